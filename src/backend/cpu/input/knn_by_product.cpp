// |p − q|² = |p|² + |q|² − 2 p · q, a tile at a time, so that no n × n matrix exists. The points
// are centred first, or the subtraction would cancel most digits.
#include <numeric>

#include "backend/cpu/edge_conv/parallel_graphs.h"
#include "backend/cpu/gemm.h"
#include "backend/cpu/input/knn.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/input/knn_by_product.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/input/nearest-inl.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

constexpr Index tile_queries = 60;
constexpr Index tile_candidates = 1024;

void centre_points(Matrix<const float> points, Matrix<float> centred, float* squares) {
  for_each_vector(points.columns, [&](auto tag, Index column) HWY_ATTR {
    auto sum = hn::Zero(tag);
    for (Index row = 0; row < points.rows; ++row) sum += hn::LoadU(tag, &points(row, column));
    const auto mean = hn::Div(sum, hn::Set(tag, static_cast<float>(points.rows)));
    for (Index row = 0; row < points.rows; ++row) {
      const auto value = hn::Sub(hn::LoadU(tag, &points(row, column)), mean);
      hn::StoreU(value, tag, &centred(row, column));
      squares[row] = (column == 0 ? 0 : squares[row]) + sum_of(tag, hn::Mul(value, value));
    }
  });
}

/// The queries are the rows [begin, end) of a graph whose first node is `first`.
void search_tiles(Matrix<const float> centred, const float* squares, const Neighbours& neighbours,
                  Index first, Index begin, Index end) {
  const Floats tag;
  const Index queries = end - begin;
  HWY_ALIGN float products[tile_queries * tile_candidates];
  HWY_ALIGN float candidate_squares[tile_candidates];
  Nearest nearest[tile_queries];
  for (Index i = 0; i < queries; ++i) {
    nearest[i].numbers_rise = true;
    nearest[i].start(neighbours.others(first).size, INFINITY);
  }

  for (Index start = 0; start < centred.rows; start += tile_candidates) {
    const Index count = std::min(tile_candidates, centred.rows - start);
    const Matrix<float> tile{products, queries, count, round_up(count, row_alignment)};
    // Whole vectors are multiplied fastest, so the remaining candidates get a product of their own.
    const Index whole = count / row_alignment * row_alignment;
    for (const RowRange part : {RowRange{0, whole}, RowRange{whole, count - whole}}) {
      if (part.count == 0) continue;
      multiply_tile({centred.with_rows({begin, queries}),
                     centred.with_rows({start + part.first, part.count}), false, true},
                    tile.with_columns(part.first, part.count));
    }
    std::fill(std::copy_n(squares + start, count, candidate_squares),
              candidate_squares + tile.stride, NAN);
    for (Index i = 0; i < queries; ++i) {
      const auto square = hn::Set(tag, squares[begin + i]);
      for (Index part = 0; part < count; part += Nearest::most_offered) {
        const Index vectors = divide_up(std::min(Nearest::most_offered, count - part), lanes());
        nearest[i].offer(vectors, static_cast<Node>(first + begin + i), [&](Index v) HWY_ATTR {
          const Index j = part + v * lanes();
          const auto distances =
              hn::NegMulAdd(hn::Set(tag, 2.0F), hn::Load(tag, products + i * tile.stride + j),
                            hn::Add(square, hn::Load(tag, candidate_squares + j)));
          return Nearest::Candidates{
              hn::IfThenZeroElse(hn::Le(distances, hn::Zero(tag)), distances),
              numbers_from(first + start + j)};
        });
      }
    }
  }
  for (Index i = 0; i < queries; ++i) {
    const auto centre = static_cast<Node>(first + begin + i);
    nearest[i].finish(neighbours.others(centre).data, centre);
  }
}

}  // namespace edgestep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgestep {

HWY_EXPORT(centre_points);
HWY_EXPORT(search_tiles);

namespace {

struct CentredPoints {
  CentredPoints(Scratch& scratch, Index nodes, Index coordinates)
      : points(scratch.take<float>(nodes, coordinates)), squares(scratch.take<float>(nodes)) {}

  Matrix<float> points;
  View<float> squares;
};

}  // namespace

Index knn_by_product_scratch_bytes(const BatchShape& shape, Index coordinates) {
  return Scratch::bytes_for<CentredPoints>(shape.nodes, coordinates);
}

void knn_by_product(Matrix<const float> points, const Neighbours& neighbours, Scratch scratch) {
  const CentredPoints all(scratch, points.rows, points.columns);
  const View<const Index> offsets = neighbours.graph_offsets;
  std::iota(neighbours.order.begin(), neighbours.order.end(), 0);
  parallel_each(neighbours.graphs(), graphs_per_task(offsets), [&](Index graph) {
    const RowRange rows{offsets[graph], offsets[graph + 1] - offsets[graph]};
    if (rows.count == 0 || neighbours.others(rows.first).empty()) return;
    const Matrix<float> centred = all.points.with_rows(rows);
    float* squares = &all.squares[rows.first];
    HWY_DYNAMIC_DISPATCH(centre_points)(points.with_rows(rows), centred, squares);
    parallel_blocks(rows.count, HWY_NAMESPACE::tile_queries, [&](Index begin, Index end) {
      HWY_DYNAMIC_DISPATCH(search_tiles)(centred, squares, neighbours, rows.first, begin, end);
    });
  });
}

}  // namespace edgestep
#endif
