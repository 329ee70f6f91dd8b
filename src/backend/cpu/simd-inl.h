// Building blocks of the vectorised operations. Highway compiles each operation's file once per
// instruction set, so this header's guard toggles with the target.
#if defined(EDGESTEP_CPU_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef EDGESTEP_CPU_SIMD_INL_H
#undef EDGESTEP_CPU_SIMD_INL_H
#else
#define EDGESTEP_CPU_SIMD_INL_H
#endif

#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

#include "base/mixed.h"
#include "base/random.h"
#include "ops/edge_conv/activation.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// A vector is no wider than the padding, so that whole vectors cover a row.
using Floats = hn::CappedTag<float, row_alignment>;
using OneFloat = hn::CappedTag<float, 1>;

inline constexpr bool has_avx512 = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;

HWY_INLINE Index lanes() { return static_cast<Index>(hn::Lanes(Floats{})); }

using Integers = hn::RebindToSigned<Floats>;
using Words = hn::Rebind<std::uint32_t, Floats>;
using HalfWords = hn::Rebind<std::uint16_t, Floats>;

template <class Tag>
HWY_INLINE hn::Vec<Tag> load(Tag tag, const float* floats) {
  return hn::LoadU(tag, floats);
}

template <class Tag>
HWY_INLINE hn::Vec<Tag> load(Tag tag, const Bfloat16* halves) {
  const auto words = hn::PromoteTo(hn::Rebind<std::uint32_t, Tag>{},
                                   hn::LoadU(hn::Rebind<std::uint16_t, Tag>{}, &halves->bits));
  return hn::BitCast(tag, hn::ShiftLeft<16>(words));
}

HWY_INLINE hn::Vec<Floats> load(const float* floats) { return load(Floats{}, floats); }
HWY_INLINE hn::Vec<Floats> load(const Bfloat16* halves) { return load(Floats{}, halves); }

HWY_INLINE hn::Vec<Floats> load(ConstMixed matrix, Index row, Index column) {
  return matrix.is_bfloat16() ? load(&matrix.as<Bfloat16>()(row, column))
                              : load(&matrix.as<float>()(row, column));
}

HWY_INLINE void store(hn::Vec<Floats> values, float* floats) {
  hn::StoreU(values, Floats{}, floats);
}

/// Rounds as Bfloat16's constructor does.
HWY_INLINE void store(hn::Vec<Floats> values, Bfloat16* halves) {
  const Words tag;
  const auto words = hn::BitCast(tag, values);
  const auto odd = hn::And(hn::ShiftRight<16>(words), hn::Set(tag, 1));
  const auto rounded = hn::IfThenElse(hn::RebindMask(tag, hn::IsNaN(values)), hn::Set(tag, 0x7FFF),
                                      hn::ShiftRight<16>(words + hn::Set(tag, 0x7FFF) + odd));
  hn::StoreU(hn::TruncateTo(HalfWords{}, rounded), HalfWords{}, &halves->bits);
}

HWY_INLINE void store(hn::Vec<Floats> values, Mixed matrix, Index row, Index column) {
  matrix.is_bfloat16() ? store(values, &matrix.as<Bfloat16>()(row, column))
                       : store(values, &matrix.as<float>()(row, column));
}

HWY_INLINE void add_to(float* sum, hn::Vec<Floats> addend) {
  hn::StoreU(load(sum) + addend, Floats{}, sum);
}

template <class Tag>
HWY_INLINE float sum_of(Tag tag, hn::Vec<Tag> vector) {
  return hn::GetLane(hn::SumOfLanes(tag, vector));
}

/// Calls work(tag, i) over [0, count): on whole vectors, then on single floats for the rest.
template <class Work>
HWY_INLINE void for_each_vector(Index count, const Work& work) {
  Index i = 0;
  for (; i + lanes() <= count; i += lanes()) work(Floats{}, i);
  for (; i < count; ++i) work(OneFloat{}, i);
}

/// For a score s: softplus(±s) = max(±s, 0) + tail, and sigmoid(±s), all from one exponential.
template <class Tag>
HWY_INLINE void logistic(Tag tag, hn::Vec<Tag> score, hn::Vec<Tag>& tail, hn::Vec<Tag>& sigmoid,
                         hn::Vec<Tag>& sigmoid_of_opposite) {
  // e^-40 changes no sum, and stopping there keeps slow denormal numbers out of later products.
  const auto small = hn::Exp(tag, hn::Neg(hn::Min(hn::Abs(score), hn::Set(tag, 40.0F))));
  const auto one = hn::Set(tag, 1.0F);
  const auto upper = hn::Div(one, hn::Add(one, small));
  const auto lower = hn::Mul(small, upper);
  const auto negative = hn::Lt(score, hn::Zero(tag));
  tail = hn::Log1p(tag, small);
  sigmoid = hn::IfThenElse(negative, lower, upper);
  sigmoid_of_opposite = hn::IfThenElse(negative, upper, lower);
}

/// x · p(x²) / q(x²), with quartics that were fitted for the least relative error up to |x| = 9.
/// That error is 4e-7 in float32, for a third of the instructions of an exponential.
template <class Tag>
HWY_INLINE hn::Vec<Tag> rational_tanh(Tag tag, hn::Vec<Tag> x) {
  const auto square = x * x;
  const auto one = hn::Set(tag, 1.0F);
  const auto quartic = [&](float a, float b, float c, float d) HWY_ATTR {
    auto sum = hn::MulAdd(hn::Set(tag, d), square, hn::Set(tag, c));
    sum = hn::MulAdd(sum, square, hn::Set(tag, b));
    return hn::MulAdd(hn::MulAdd(sum, square, hn::Set(tag, a)), square, one);
  };
  const auto ratio = x * quartic(0.133839801F, 0.00349899614F, 2.0661264e-05F, 1.34198244e-08F) /
                     quartic(0.46717301F, 0.0258902069F, 0.000329103845F, 7.80473044e-07F);
  // Beyond 7.8, rounding could take the ratio past 1, from which tanh is then less than 4e-7 away.
  return hn::IfThenElse(hn::Gt(square, hn::Set(tag, 7.8F * 7.8F)), hn::CopySign(one, x), ratio);
}

template <class Tag>
HWY_INLINE hn::Vec<Tag> activate(Tag tag, Activation activation, hn::Vec<Tag> input) {
  if (activation.kind == Activation::Kind::tanh) return rational_tanh(tag, input);
  return hn::IfThenElse(hn::Gt(input, hn::Zero(tag)), input,
                        hn::Mul(hn::Set(tag, activation.lower_slope()), input));
}

template <class Tag>
HWY_INLINE hn::Vec<Tag> derivative(Tag tag, Activation activation, hn::Vec<Tag> output) {
  const auto one = hn::Set(tag, 1.0F);
  if (activation.kind == Activation::Kind::tanh) return hn::NegMulAdd(output, output, one);
  return hn::IfThenElse(hn::Gt(output, hn::Zero(tag)), one, hn::Set(tag, activation.lower_slope()));
}

template <class T>
HWY_INLINE void prefetch_row(Matrix<T> matrix, Index row) {
  constexpr Index per_line = 64 / sizeof(T);
  for (Index i = 0; i < matrix.columns; i += per_line) __builtin_prefetch(&matrix(row, i));
}

/// Fetches the start of a row as far as the second cache, which leaves the first to rows in use.
template <Index Columns, class T>
HWY_INLINE void prefetch_columns(const T* row) {
  constexpr Index per_line = 64 / sizeof(T);
  HWY_UNROLL(8)
  for (Index i = 0; i < Columns; i += per_line) __builtin_prefetch(row + i, 0, 2);
}

HWY_INLINE void prefetch_row(ConstMixed matrix, Index row) {
  prefetch_row(Matrix<const std::byte>{matrix.address(row, 0), 1,
                                       matrix.columns * bytes_of(matrix.precision)},
               0);
}

/// out[0, columns) += Σ_i weights[i] · table.row(rows[i]), in order, with the sums in registers.
/// Without `Accumulate`, it starts from 0.
template <bool Accumulate = true, class T>
HWY_INLINE void add_weighted_rows(float* out, Matrix<const T> table, const Node* rows,
                                  const float* weights, Index count) {
  const Floats tag;
  const Index step = lanes();
  const auto start = [&](auto part, Index at) HWY_ATTR {
    return Accumulate ? hn::LoadU(part, out + at) : hn::Zero(part);
  };
  Index column = 0;
  for (; column + 4 * step <= table.columns; column += 4 * step) {
    auto sum0 = start(tag, column);
    auto sum1 = start(tag, column + step);
    auto sum2 = start(tag, column + 2 * step);
    auto sum3 = start(tag, column + 3 * step);
    for (Index i = 0; i < count; ++i) {
      const T* row = table.row(rows[i]) + column;
      const auto weight = hn::Set(tag, weights[i]);
      sum0 = hn::MulAdd(weight, load(row), sum0);
      sum1 = hn::MulAdd(weight, load(row + step), sum1);
      sum2 = hn::MulAdd(weight, load(row + 2 * step), sum2);
      sum3 = hn::MulAdd(weight, load(row + 3 * step), sum3);
    }
    hn::StoreU(sum0, tag, out + column);
    hn::StoreU(sum1, tag, out + column + step);
    hn::StoreU(sum2, tag, out + column + 2 * step);
    hn::StoreU(sum3, tag, out + column + 3 * step);
  }
  for_each_vector(table.columns - column, [&](auto part, Index offset) HWY_ATTR {
    auto sum = start(part, column + offset);
    for (Index i = 0; i < count; ++i) {
      const auto row = load(part, table.row(rows[i]) + column + offset);
      sum = hn::MulAdd(hn::Set(part, weights[i]), row, sum);
    }
    hn::StoreU(sum, part, out + column + offset);
  });
}

/// One random block for each of many items, laid out so that the compiler vectorises Philox.
struct RandomBatch {
  static constexpr Index size = 64;

  /// Draws block `index` of the items items[0] to items[size - 1].
  HWY_INLINE void draw(RandomStream random, RowRange items, Index index) {
    for (Index i = 0; i < size; ++i) {
      const RandomBlock block = random.block(items[i], index);
      for (int word = 0; word < RandomBlock::size; ++word) bits[word][i] = block.bits[word];
    }
  }

  std::uint32_t bits[RandomBlock::size][size];
};

}  // namespace edgestep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
