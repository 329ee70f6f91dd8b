#include "io/arrays/binary_numbers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

namespace edgestep {
namespace {

static_assert(std::endian::native == std::endian::little);

struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    const double finite =
        exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    const double size = exponent < 31 ? finite : fraction == 0 ? HUGE_VAL : std::nan("");
    return bits >> 15 != 0 ? -size : size;
  }
};

struct BrainFloat {
  std::uint16_t bits;

  explicit operator double() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

template <class T, bool Swap>
void convert(std::string_view data, std::vector<double>& values) {
  for (double& value : values) {
    std::array<char, sizeof(T)> bytes{};
    data.remove_prefix(data.copy(bytes.data(), sizeof(T)));
    if (Swap) std::reverse(bytes.begin(), bytes.end());
    value = static_cast<double>(std::bit_cast<T>(bytes));
  }
}

/// Converts as whichever of the types has the format's size.
template <class... Types>
void convert_as(const NumberFormat& format, std::string_view data, std::vector<double>& values) {
  const auto attempt = [&]<class T>(T /*type*/) {
    if (format.bytes != sizeof(T)) return;
    (format.big_endian ? convert<T, true> : convert<T, false>)(data, values);
  };
  (attempt(Types{}), ...);
}

}  // namespace

bool NumberFormat::is_supported() const {
  if (kind == Kind::brain_floating) return bytes == 2;
  return bytes == 2 || bytes == 4 || bytes == 8 || (bytes == 1 && kind != Kind::floating);
}

void NumberFormat::decode(std::string_view data, std::vector<double>& values) const {
  using namespace std;  // For the integer types.
  values.resize(data.size() / bytes);
  switch (kind) {
    case Kind::signed_integer:
      return convert_as<int8_t, int16_t, int32_t, int64_t>(*this, data, values);
    case Kind::unsigned_integer:
      return convert_as<uint8_t, uint16_t, uint32_t, uint64_t>(*this, data, values);
    case Kind::floating:
      return convert_as<Half, float, double>(*this, data, values);
    case Kind::brain_floating:
      return convert_as<BrainFloat>(*this, data, values);
  }
}

std::vector<std::string> NumberFormat::spell(std::string_view data) const {
  std::vector<std::string> texts(data.size() / bytes);
  for (std::string& text : texts) {
    std::uint64_t top = 0;  // The number, in the highest bytes.
    for (Index i = 0; i < bytes; ++i) {
      top = top >> 8 |
            std::uint64_t{static_cast<std::uint8_t>(data[big_endian ? bytes - 1 - i : i])} << 56;
    }
    const Index spare = 64 - 8 * bytes;
    text = kind == Kind::signed_integer ? std::to_string(static_cast<Index>(top) >> spare)
                                        : std::to_string(top >> spare);
    data.remove_prefix(bytes);
  }
  return texts;
}

bool fills(const std::vector<Index>& shape, Index bytes_each, Index bytes) {
  Index total = bytes_each;
  for (const Index length : shape) {
    // An empty array's other lengths must be of a sane size too.
    if (length < 0 || __builtin_mul_overflow(total, std::max<Index>(1, length), &total))
      return false;
  }
  return std::count(shape.begin(), shape.end(), 0) == 0 ? total == bytes
                                                        : bytes == 0 && total <= 1 << 24;
}

}  // namespace edgestep
