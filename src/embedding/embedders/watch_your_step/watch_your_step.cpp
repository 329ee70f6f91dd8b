#include "embedding/embedders/watch_your_step/watch_your_step.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/row_blocks.h"

namespace edgestep {

namespace {

/// Enough to keep a device busy, and at most 16 blocks to a table.
Index rows_per_block(Index nodes) {
  return std::min(nodes,
                  round_up(std::max<Index>(1 << 15, divide_up(nodes, 16)), TargetBlock::alignment));
}

}  // namespace

TrainingSize measure_training(const Graph& graph, const WatchYourStepSettings& settings) {
  TrainingSize size{graph.size()};
  if (settings.method != Method::sampled) return size;
  const std::vector<Index> walks =
      count_walks(weigh_loss(graph, settings.objective, settings.hops), settings.sampling);
  std::vector<Index> by_slice(settings.slices);
  for (Index node = 0; node < graph.nodes; ++node) by_slice[node % settings.slices] += walks[node];
  size.walks = std::accumulate(by_slice.begin(), by_slice.end(), Index{0});
  size.most_walks_per_step = std::ranges::max(by_slice);
  return size;
}

WatchYourStep::WatchYourStep(Backend& backend, MemoryPlan& plan, const TrainingSize& size,
                             const WatchYourStepSettings& settings, Gradient gradient)
    : backend_(backend), settings_(settings), slicing_{size.graph.nodes, settings.slices} {
  const Ranks& ranks = backend.ranks();
  const Index nodes = size.graph.nodes;
  const Index total = settings.dimension / 2;
  const bool sampled = settings.method == Method::sampled;
  if (sampled && total < ranks.size()) {
    throw InputError(
        "each rank takes columns of both tables; raise model.dimension to twice the number of "
        "ranks");
  }
  const RowRange columns = sampled ? ranks.share_of(total) : RowRange{0, total};
  const Index width = round_up(columns.count, row_alignment);
  const bool is_narrow = sampled && backend.precision() == Precision::bfloat16;
  const Precision precision = is_narrow ? Precision::bfloat16 : Precision::float32;
  parameters_ = {.half = columns.count,
                 .share = {columns.first, total},
                 .left = plan.reserve("embeddings", nodes, width, precision),
                 .right = plan.reserve("embeddings", nodes, width, precision),
                 .logits = plan.reserve<float>("embeddings", 1, settings.hops),
                 .attention = plan.reserve<float>("embeddings", settings.hops)};

  const Index block = sampled && gradient == Gradient::in_blocks ? rows_per_block(nodes) : nodes;
  left_gradient_ = plan.reserve<float>("gradients", slicing_[0].count, width);
  logits_gradient_ = plan.reserve<float>("gradients", 1, settings.hops);
  right_gradient_ = plan.reserve<float>("gradients", block, width);
  right_touched_ = plan.reserve<std::uint8_t>("gradients", block);
  widened_ = plan.reserve<float>("gradients", is_narrow ? block : 0, width);
  start_state_ = plan.reserve<float>("gradients", block, RowRms::state_floats);
  start_squares_ = plan.reserve<float>("gradients", block);
  terms_ = plan.reserve<double>("gradients", settings.hops + 1);
  loss_ = plan.reserve<double>("gradients", 1);

  const MethodSetup setup{backend, plan, size, slicing_, width, settings.hops};
  method_ = sampled ? make_sampled_method(setup, settings.sampling) : make_exact_method(setup);
}

template <class Visit>
void WatchYourStep::for_each_block(Index rows, const Visit& visit) const {
  const Index block = right_gradient_.matrix().rows;
  for (Index first = 0; first < rows; first += block)
    visit(RowRange{first, std::min(block, rows - first)});
}

void WatchYourStep::start(const Graph& graph, float table_bound, float logit) {
  const LossWeights weights = weigh_loss(graph, settings_.objective, settings_.hops);
  method_->start(graph, weights);
  if (settings_.attention.empty()) penalty_ = weights.penalty;
  // The slices of an epoch share the penalty. Its relative part already follows a slice's own loss.
  penalty_.fixed /= static_cast<double>(settings_.slices);

  const auto draw = [&](const MixedBuffer& table, RandomUse use) {
    backend_.zero(table.bytes.view());
    backend_.fill_uniform(table.matrix().with_columns(0, parameters_.half), table_bound,
                          {settings_.sampling.seed, use}, parameters_.share.first);
  };
  draw(parameters_.left, RandomUse::left_table);
  draw(parameters_.right, RandomUse::right_table);
  std::vector<float> logits(parameters_.logits.view().size, logit);
  std::ranges::transform(settings_.attention, logits.begin(),
                         [](double weight) { return static_cast<float>(std::log(weight)); });
  backend_.upload(logits.data(), parameters_.logits.view());
  backend_.zero(loss_.view());
}

void WatchYourStep::smooth() {
  // Both were chosen on held-out training edges of generated and public graphs.
  constexpr int rounds = 5;
  constexpr float length = 0.7F;
  Mixed from = parameters_.left.matrix();
  Mixed to = parameters_.right.matrix();
  for (int round = 0; round < rounds; ++round) {
    backend_.average_neighbours(method_->graph(), from, to);
    std::swap(from, to);
  }
  // A first step of RowRms has one length in every row, over the columns of all the ranks.
  const Index total = parameters_.share.total;
  const RowRms to_length{.rate = -length / std::sqrt(static_cast<float>(total)), .kept = 0};
  for_each_block(from.rows, [&](RowRange rows) {
    const Matrix<float> block = right_gradient_.matrix().top(rows.count);
    const Matrix<float> unpadded = block.with_columns(0, parameters_.half);
    backend_.copy(from.with_rows(rows), block);
    backend_.zero(start_state_.view());
    backend_.row_rms({unpadded, unpadded, {}, total}, start_state_.matrix().top(rows.count),
                     start_squares_.view().part(0, rows.count), to_length);
    for (const Mixed& table : {from, to}) backend_.copy(block, table.with_rows(rows));
  });
}

void WatchYourStep::load(const Embeddings& embeddings) {
  const auto fill = [&](Mixed table, Index column) {
    for_each_row_block(table.rows, table.stride, [&](RowRange rows, Matrix<float> host) {
      for (Index i = 0; i < host.rows; ++i)
        std::copy_n(&embeddings.matrix()(rows[i], column), parameters_.half, host.row(i));
      backend_.upload_rows(host.data, table.with_rows(rows));
    });
  };
  fill(parameters_.left.matrix(), parameters_.share.first);
  fill(parameters_.right.matrix(), parameters_.share.total + parameters_.share.first);
}

void WatchYourStep::hand_over(Parameter table, RowRange rows, Matrix<const float> gradient,
                              View<const std::uint8_t> touched, const GradientVisitor& visit) {
  const StageRange range(backend_, Stage::update);
  const Mixed stored = (table == Parameter::left ? parameters_.left : parameters_.right).matrix();
  const auto visit_values = [&](RowRange some, Matrix<float> values) {
    visit(table, {rows[some.first], some.count, rows.step},
          {values.with_columns(0, parameters_.half),
           gradient.with_rows(some).with_columns(0, parameters_.half),
           touched.empty() ? touched : touched.part(some.first, some.count),
           parameters_.share.total});
  };
  if (!stored.is_bfloat16())
    return visit_values({0, rows.count}, stored.as<float>().with_rows(rows));
  for_each_block(rows.count, [&](RowRange some) {
    const Mixed narrow = stored.with_rows(rows).with_rows(some);
    const Matrix<float> wide = widened_.matrix().top(some.count);
    backend_.copy(narrow, wide);
    visit_values(some, wide);
    backend_.copy(wide, narrow);
  });
}

void WatchYourStep::differentiate(Index epoch, Index slice, const GradientVisitor& visit) {
  const RowRange sources = slicing_[slice];
  const View<float> attention = parameters_.attention.view();
  const Tables tables{parameters_.left.matrix(), parameters_.right.matrix(), attention};
  const TableGradients gradients{left_gradient_.matrix().top(sources.count),
                                 right_gradient_.matrix()};

  backend_.softmax(parameters_.logits.view(), attention);
  backend_.zero(terms_.view());
  method_->differentiate(epoch, slice, tables, gradients, terms_.view());
  backend_.attention_gradient({parameters_.logits.view(), attention, terms_.view(), penalty_},
                              logits_gradient_.view(), loss_.view());

  // The right gradient reads the left table, which must therefore change last.
  for_each_block(slicing_.nodes, [&](RowRange rows) {
    const TargetBlock block{rows.first, gradients.right.top(rows.count),
                            right_touched_.view().part(0, rows.count)};
    hand_over(Parameter::right, rows, block.gradient, method_->complete(tables.left, block), visit);
  });
  hand_over(Parameter::left, sources, gradients.left, {}, visit);
  visit(Parameter::logits, {0, 1}, {parameters_.logits.matrix(), logits_gradient_.matrix()});
}

void WatchYourStep::transfer(Archive& archive) {
  archive.transfer("left/values", backend_,
                   parameters_.left.matrix().with_columns(0, parameters_.half), parameters_.share);
  archive.transfer("right/values", backend_,
                   parameters_.right.matrix().with_columns(0, parameters_.half), parameters_.share);
  archive.transfer("logits/values", backend_, parameters_.logits.matrix(),
                   {0, parameters_.logits.view().size});
  archive.transfer_total("loss_sum", backend_, loss_.view());
}

double WatchYourStep::take_loss() {
  double loss = 0;
  backend_.download(loss_.view(), &loss);
  backend_.zero(loss_.view());
  return loss;
}

Embeddings take_embeddings(Backend& backend, const WatchYourStepParameters& parameters) {
  const Index half = parameters.share.total;
  Embeddings embeddings{2 * half, {}, std::vector<float>(parameters.attention.view().size)};
  embeddings.download = [&backend, parameters, half](const auto& visit) {
    Ranks& ranks = backend.ranks();
    std::vector<float> joined;
    for_each_row_block(parameters.left.matrix().rows, half, [&](RowRange rows, Matrix<float> host) {
      joined.resize(2 * host.size());
      for (const Index side : {0, 1}) {
        const Mixed table = (side == 0 ? parameters.left : parameters.right).matrix();
        gather_columns(ranks, backend, table.with_rows(rows).with_columns(0, parameters.half),
                       parameters.share, host);
        // The result takes its pages as the tables give theirs back, so the two never exist in
        // full.
        backend.discard({table.data, table.address(rows.first + rows.count, 0) - table.data});
        for (Index i = 0; i < host.rows; ++i)
          std::copy_n(host.row(i), half, &joined[(2 * i + side) * half]);
      }
      if (ranks.is_root()) visit(as_matrix(view_of(joined), rows.count, 2 * half));
    });
  };
  backend.softmax(parameters.logits.view(), parameters.attention.view());
  backend.download(parameters.attention.view(), embeddings.attention.data());
  return embeddings;
}

}  // namespace edgestep
