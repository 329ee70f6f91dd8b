// The two sums for each channel that batch norm needs, in double.
#include <algorithm>

#include "backend/cpu/cpu_backend.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/moments.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

using Doubles = hn::CappedTag<double, row_alignment / 2>;

HWY_INLINE hn::Vec<Doubles> widen(const float* floats) {
  return hn::PromoteTo(Doubles{}, hn::LoadU(hn::Rebind<float, Doubles>{}, floats));
}

HWY_INLINE void add_to(double* sum, hn::Vec<Doubles> addend) {
  hn::StoreU(hn::LoadU(Doubles{}, sum) + addend, Doubles{}, sum);
}

void sum_products(Matrix<const float> a, Matrix<const float> b, Matrix<double> sums, Index begin,
                  Index end) {
  constexpr Index strip = 8;
  const Doubles tag;
  for (Index first = begin; first < end; first += strip) {
    for (Index column = 0; column < a.columns; column += static_cast<Index>(hn::Lanes(tag))) {
      auto plain = hn::Zero(tag);
      auto products = hn::Zero(tag);
      for (Index row = first; row < std::min(first + strip, end); ++row) {
        const auto value = widen(&a(row, column));
        plain += value;
        products = hn::MulAdd(value, widen(&b(row, column)), products);
      }
      add_to(&sums(0, column), plain);
      add_to(&sums(1, column), products);
    }
  }
}

/// With d = relative[j] − relative[i], which is centred already and so is summed in float:
/// Σz = degree · own + Σd, and Σz² = own · (Σz + Σd) + Σd².
void sum_messages(Neighbours neighbours, Messages messages, Matrix<double> sums, Index begin,
                  Index end) {
  const Doubles tag;
  const Matrix<const float> relative = messages.relative;
  for (Index place = begin; place < end; ++place) {
    const Index centre = neighbours.node_at(place);
    const View<const Node> sources = neighbours.of(centre);
    const auto degree = hn::Set(tag, static_cast<double>(sources.size));
    for (Index column = 0; column < sums.columns; column += lanes()) {
      const auto middle = load(&relative(centre, column));
      auto differences = hn::Zero(Floats{});
      auto squares = hn::Zero(Floats{});
      for (const Node source : sources) {
        const auto difference = load(&relative(source, column)) - middle;
        differences += difference;
        squares = hn::MulAdd(difference, difference, squares);
      }
      HWY_ALIGN float staged[2][row_alignment];
      hn::Store(differences, Floats{}, staged[0]);
      hn::Store(squares, Floats{}, staged[1]);
      for (Index i = 0; i < lanes(); i += static_cast<Index>(hn::Lanes(tag))) {
        const auto own = widen(&messages.own(centre, column + i));
        const auto plain = hn::MulAdd(degree, own, widen(staged[0] + i));
        add_to(&sums(0, column + i), plain);
        add_to(&sums(1, column + i),
               hn::MulAdd(own, plain + widen(staged[0] + i), widen(staged[1] + i)));
      }
    }
  }
}

}  // namespace edgestep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgestep {

HWY_EXPORT(sum_products);
HWY_EXPORT(sum_messages);

namespace {

/// Calls add(arguments..., partial sums, begin, end) on strips of rows, and adds those up in order.
template <class Add, class... Arguments>
void sum_in_strips(Index rows, Matrix<double> sums, Scratch scratch, Add add,
                   const Arguments&... arguments) {
  const Index strip = std::max<Index>(512, divide_up(rows, NormOperations::most_strips));
  const Matrix<double> partial = scratch.take<double>(2 * divide_up(rows, strip), sums.columns);
  parallel_blocks(rows, strip, [&](Index begin, Index end) {
    const Matrix<double> own = partial.with_rows({2 * (begin / strip), 2});
    std::fill_n(own.data, own.size(), 0.0);
    add(arguments..., own, begin, end);
  });
  for (Index row = 0; row < partial.rows; ++row) {
    for (Index i = 0; i < sums.columns; ++i) sums(row % 2, i) += partial(row, i);
  }
}

}  // namespace

void CpuBackend::add_products(Matrix<const float> a, Matrix<const float> b, Matrix<double> sums,
                              Scratch scratch) {
  sum_in_strips(a.rows, sums, scratch, HWY_DYNAMIC_DISPATCH(sum_products), a, b);
}

void CpuBackend::add_message_moments(const Neighbours& neighbours, const Messages& messages,
                                     Matrix<double> sums, Scratch scratch) {
  sum_in_strips(neighbours.nodes(), sums, scratch, HWY_DYNAMIC_DISPATCH(sum_messages), neighbours,
                messages);
}

}  // namespace edgestep
#endif
