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

#include "base/random.h"
#include "ops/activation.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// No wider than the padding, so that whole vectors cover a row.
using Floats = hn::CappedTag<float, row_alignment>;
using OneFloat = hn::CappedTag<float, 1>;

HWY_INLINE Index lanes() { return static_cast<Index>(hn::Lanes(Floats{})); }

HWY_INLINE hn::Vec<Floats> load(const float* floats) { return hn::LoadU(Floats{}, floats); }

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

template <class Tag>
HWY_INLINE hn::Vec<Tag> activate(Tag tag, Activation activation, hn::Vec<Tag> input) {
  if (activation.kind == Activation::Kind::tanh) return hn::Tanh(tag, input);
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

/// out[0, columns) += Σ_i weights[i] · table.row(rows[i]), in order, with the sums in registers.
/// Without `Accumulate`, it starts from 0.
template <bool Accumulate = true>
HWY_INLINE void add_weighted_rows(float* out, Matrix<const float> table, const Node* rows,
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
      const float* row = table.row(rows[i]) + column;
      const auto weight = hn::Set(tag, weights[i]);
      sum0 = hn::MulAdd(weight, hn::LoadU(tag, row), sum0);
      sum1 = hn::MulAdd(weight, hn::LoadU(tag, row + step), sum1);
      sum2 = hn::MulAdd(weight, hn::LoadU(tag, row + 2 * step), sum2);
      sum3 = hn::MulAdd(weight, hn::LoadU(tag, row + 3 * step), sum3);
    }
    hn::StoreU(sum0, tag, out + column);
    hn::StoreU(sum1, tag, out + column + step);
    hn::StoreU(sum2, tag, out + column + 2 * step);
    hn::StoreU(sum3, tag, out + column + 3 * step);
  }
  for_each_vector(table.columns - column, [&](auto part, Index offset) HWY_ATTR {
    auto sum = start(part, column + offset);
    for (Index i = 0; i < count; ++i) {
      const auto row = hn::LoadU(part, table.row(rows[i]) + column + offset);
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
