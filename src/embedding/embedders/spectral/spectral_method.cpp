#include "embedding/embedders/spectral/spectral_method.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace edgestep {
namespace {

/// Each stage goes on from the last. They were chosen on validation nodes of five public graphs.
struct SmoothingStage {
  double share;  ///< of the hops
  double power;  ///< of the whitening
  bool is_view;
};
constexpr std::array<SmoothingStage, 4> smoothing_stages{
    {{1.0 / 9, 0.25, true}, {2.0 / 9, 0.5, false}, {2.0 / 9, 0.5, true}, {4.0 / 9, 0.5, true}}};
constexpr std::array relating_powers{0.5, 0.5, 0.25};

// The region's views were chosen on validation nodes of seven public graphs, and on generated ones.
// The large structure needs few columns, which makes its many steps cheap.
constexpr Index most_region_axes = 16;
constexpr Index region_stages = 5;  ///< The first gives the near view, and the last the far one.
constexpr float near_weight = 1.25F;

/// The power of the far view's whitening, from the mean of the near view's unit rows. Where walks
/// soon forget their start, those rows are nearly alike, and further steps would leave only one
/// axis unless the others were held up. Where walks mix slowly, whitening would erase the large
/// parts.
double region_power(const std::vector<float>& mean) {
  const double variance = 1 - std::inner_product(mean.begin(), mean.end(), mean.begin(), 0.0);
  return std::lerp(0.3, 0.05, std::sqrt(std::max(0.0, variance)));
}

/// Whitening as many columns as there are nodes would put all nodes at one distance.
Index axes_for(const Graph& graph, Index dimension) {
  return std::min(dimension, std::max<Index>(2, graph.nodes / 8));
}

}  // namespace

SpectralMethod::SpectralMethod(Backend& backend, const Graph& graph,
                               const SpectralSettings& settings)
    : backend_(backend),
      graph_(graph),
      settings_(settings),
      axes_(axes_for(graph, settings.dimension)),
      width_(round_up(axes_, row_alignment)),
      filled_width_(round_up(filled_columns(), row_alignment)),
      region_axes_(std::min(axes_, most_region_axes)),
      region_width_(round_up(region_axes_, row_alignment)) {
  std::vector<Index> widths{width_};
  if (has_region()) widths.insert(widths.end(), {filled_width_, region_width_});
  const Index widest = std::ranges::max(widths);
  const Index joined = std::max(3 * width_, 2 * widest + region_width_);
  filters_.emplace(backend, plan_, graph, widths);
  views_ = plan_.reserve<float>("embeddings", graph.nodes, joined);
  extra_ = plan_.reserve<float>("embeddings", graph.nodes, widest);
  finder_.emplace(backend, plan_, graph.nodes, joined, filled_width_);
  scratch_ = plan_.reserve_scratch(0);  // The finder has reserved enough for any product.
  // The result takes the place of the extra table, unless it is wider.
  plan_.count_on_host(graph.nodes * std::max<Index>(0, settings.dimension - widest) *
                      Index{sizeof(float)});
}

void SpectralMethod::smooth(Work& work, Index steps) {
  for (Index step = 0; step < steps; ++step) {
    timed(backend_, Stage::products, [&] { filters_.value().smooth(work.current, work.spare); });
    std::swap(work.current, work.spare);
    pause_();
  }
}

void SpectralMethod::whiten(Work& work, double power, Index axes) {
  const StageRange range(backend_, Stage::whitening);
  backend_.gemm({work.current, finder_.value().find({work.current}, power, axes)}, work.spare,
                scratch_.get());
  std::swap(work.current, work.spare);
}

void SpectralMethod::keep(const Work& work, Matrix<float> view) {
  if (work.current.data != view.data) backend_.copy(work.current, view);
}

void SpectralMethod::fill_start(Matrix<float> table, const Embeddings& start) {
  // A warm start keeps a little noise, since products cannot fill a column that begins as 0.
  const float noise = start.values.empty() ? 1 : 0.003F;
  backend_.zero(View<float>{table.data, table.size()});
  backend_.fill_uniform(table.with_columns(0, axes_), noise,
                        {settings_.seed, RandomUse::spectral_start}, {0, table.rows});
  if (!start.values.empty())
    finder_.value().add_from_host(start.matrix().with_columns(0, axes_), table);
}

SpectralMethod::Views SpectralMethod::whitened_views(Embeddings start) {
  const Matrix<float> views = table_in(views_, 3 * width_);
  const auto view = [&](Index i) { return views.with_columns(i * width_, width_); };
  Work work{table_in(extra_, width_), view(2)};
  fill_start(work.current, start);
  start = {};
  for (const double power : relating_powers) {
    timed(backend_, Stage::products, [&] { filters_.value().relate(work.current, work.spare); });
    // S Sᵀ joins only nodes of one side, which would leave the two sides unrelated.
    smooth(work, graph_.sides.empty() ? 0 : 1);
    whiten(work, power, axes_);
    pause_();
  }
  backend_.unit_rows(work.current);

  Index kept = 0;
  for (const SmoothingStage& stage : smoothing_stages) {
    smooth(work,
           std::max<Index>(1, std::llround(stage.share * static_cast<double>(settings_.hops))));
    if (kept > 0) backend_.unit_rows(work.current);
    whiten(work, stage.power, axes_);
    backend_.unit_rows(work.current);
    if (stage.is_view) keep(work, view(kept++));
  }
  return {views};
}

/// Whitening gives a graph's few large parts no more weight than its many small ones, which suits
/// neither clustering nor a probe with few labels. Smoothing without it brings them out again.
SpectralMethod::Views SpectralMethod::add_region(const Views& whitened) {
  const auto project_into = [&](const Views& from, Index axes, Matrix<float> to) {
    const StageRange range(backend_, Stage::whitening);
    backend_.gemm({from.table, finder_.value().find(from, 0, axes)}, to, scratch_.get());
  };
  const auto steps_of = [hops = settings_.region_hops](Index stage) {
    return divide_up(hops - stage, region_stages);
  };
  // These take the whitened views' memory, once those have been projected.
  Views views{table_in(views_, 2 * filled_width_ + region_width_)};
  const Matrix<float> own = views.table.with_columns(0, filled_width_);
  const Matrix<float> near = views.table.with_columns(filled_width_, filled_width_);
  const Matrix<float> far = views.table.with_columns(2 * filled_width_, region_width_);
  views.weights.assign(views.table.columns, 1);
  std::fill_n(views.weights.begin() + filled_width_, filled_width_, near_weight);

  Work work{table_in(extra_, filled_width_), near};
  project_into(whitened, filled_columns(), work.current);
  backend_.unit_rows(work.current);
  keep(work, own);
  smooth(work, steps_of(0));
  backend_.unit_rows(work.current);
  keep(work, near);

  const double power = region_power(finder_.value().mean_of(near));
  work = {table_in(extra_, region_width_), far};
  project_into({near}, region_axes_, work.current);
  for (Index stage = 1; stage < region_stages; ++stage) {
    smooth(work, steps_of(stage));
    whiten(work, power, region_axes_);
    backend_.unit_rows(work.current);
  }
  keep(work, far);
  return views;
}

Embeddings SpectralMethod::project(const Views& views) {
  const StageRange range(backend_, Stage::whitening);
  Embeddings embeddings{settings_.dimension,
                        std::vector<float>(graph_.nodes * settings_.dimension)};
  embeddings.scoring = Scoring::cosine;
  const Matrix<float> table =
      as_matrix(view_of(embeddings.values), graph_.nodes, settings_.dimension);
  finder_.value().project_to_host(views, table.with_columns(0, filled_columns()));
  return embeddings;
}

Embeddings SpectralMethod::run(Embeddings start, std::function<void()> pause) {
  pause_ = std::move(pause);
  plan_.allocate(backend_);
  filters_.value().start();
  Views views = whitened_views(std::move(start));
  if (has_region()) views = add_region(views);
  filters_.reset();
  extra_ = {};
  return project(views);
}

}  // namespace edgestep
