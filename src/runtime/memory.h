#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <vector>

#include "base/mixed.h"

namespace edgestep {

/// A device's memory. Copies and operations take effect in the order of their calls.
class Memory {
 public:
  virtual ~Memory() = default;

  virtual Index available_bytes() = 0;
  virtual std::byte* allocate(Index bytes) = 0;
  virtual void release(std::byte* data) noexcept = 0;
  /// The least allocation that gets huge pages, or 0 if its size does not matter.
  virtual Index huge_page_bytes() const { return 0; }
  /// Says that the start of an allocation will not be read again, so the host may take it back.
  virtual void discard(View<std::byte> /*start*/) {}

  template <class T>
  void zero(View<T> device) {
    if (!device.empty()) zero_bytes(device.data, device.bytes());
  }

  /// Fills `device` from the start of `host`, which may be reused as soon as this returns.
  template <class T>
  void upload(const std::type_identity_t<T>* host, View<T> device) {
    if (!device.empty()) upload_bytes(host, device.data, device.bytes());
  }

  /// Uploads rows in the device's precision. `host` has the same stride, and its padding goes too.
  void upload_rows(const float* host, Mixed device) {
    const Index count = device.rows * device.stride;
    if (!device.is_bfloat16()) return upload(host, View<float>{device.as<float>().data, count});
    const std::vector<Bfloat16> values(host, host + count);
    upload(values.data(), View<Bfloat16>{device.as<Bfloat16>().data, count});
  }

  /// Waits for earlier operations. The matrices may differ in stride.
  template <class T>
  void download(Matrix<const std::type_identity_t<T>> device, Matrix<T> host) {
    constexpr Index size = sizeof(T);
    if (device.size() == 0) return;
    download_bytes({reinterpret_cast<const std::byte*>(device.data), device.rows,
                    device.columns * size, device.stride * size},
                   {reinterpret_cast<std::byte*>(host.data), host.rows, host.columns * size,
                    host.stride * size});
  }

  template <class T>
  void download(View<const std::type_identity_t<T>> device, T* host) {
    download<T>(as_matrix(device, 1, device.size), Matrix<T>{host, 1, device.size});
  }

  void download(ConstMixed device, Matrix<float> host) {
    if (!device.is_bfloat16()) return download<float>(device.as<float>(), host);
    std::vector<Bfloat16> values(device.size());
    const Matrix<Bfloat16> rows = as_matrix(view_of(values), device.rows, device.columns);
    download<Bfloat16>(device.as<Bfloat16>(), rows);
    for (Index i = 0; i < rows.rows; ++i) std::copy_n(rows.row(i), rows.columns, host.row(i));
  }

 private:
  virtual void zero_bytes(void* device, Index bytes) = 0;
  virtual void upload_bytes(const void* host, void* device, Index bytes) = 0;
  virtual void download_bytes(Matrix<const std::byte> device, Matrix<std::byte> host) = 0;
};

}  // namespace edgestep
