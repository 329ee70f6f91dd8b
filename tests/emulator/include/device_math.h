// The arithmetic that CUDA adds to <cmath>.
#pragma once

#include <bit>
#include <climits>
#include <cmath>
#include <type_traits>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)

using std::abs;
using std::isfinite;
using std::isinf;
using std::isnan;

// Emulated code is compiled with -ffp-contract=off, so each of these rounds once.
inline float __fadd_rn(float left, float right) { return left + right; }
inline float __fsub_rn(float left, float right) { return left - right; }
inline float __fmul_rn(float left, float right) { return left * right; }
inline float __fdiv_rn(float left, float right) { return left / right; }
inline float __fmaf_rn(float left, float right, float addend) { return fmaf(left, right, addend); }
inline float __fsqrt_rn(float value) { return sqrtf(value); }
inline float rsqrtf(float value) { return 1 / sqrtf(value); }

// NaN gives the lowest 64-bit integer and a 32-bit 0. A GPU saturates what is out of range, which
// no kernel may rely on here.
inline int __float2int_rn(float value) { return isnan(value) ? 0 : static_cast<int>(rintf(value)); }
inline long long __float2ll_rn(float value) { return isnan(value) ? LLONG_MIN : llrintf(value); }

inline int __popc(unsigned bits) { return std::popcount(bits); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __clz(int bits) { return std::countl_zero(static_cast<unsigned>(bits)); }

inline int __float_as_int(float value) { return std::bit_cast<int>(value); }
inline unsigned __float_as_uint(float value) { return std::bit_cast<unsigned>(value); }
inline float __int_as_float(int bits) { return std::bit_cast<float>(bits); }
inline float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }

template <class Value>
Value __ldg(const Value* address) {
  return *address;
}

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

template <class Left, class Right>
requires std::is_integral_v<Left> && std::is_integral_v<Right>
auto min(Left left, Right right) {
  using Common = std::common_type_t<Left, Right>;
  return Common(right) < Common(left) ? Common(right) : Common(left);
}

template <class Left, class Right>
requires std::is_integral_v<Left> && std::is_integral_v<Right>
auto max(Left left, Right right) {
  using Common = std::common_type_t<Left, Right>;
  return Common(left) < Common(right) ? Common(right) : Common(left);
}

inline float min(float left, float right) { return fminf(left, right); }
inline float max(float left, float right) { return fmaxf(left, right); }
inline double min(double left, double right) { return fmin(left, right); }
inline double max(double left, double right) { return fmax(left, right); }
