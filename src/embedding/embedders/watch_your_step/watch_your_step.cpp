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

Index width_of(const WatchYourStepSettings& settings) {
  return round_up(settings.dimension / 2, row_alignment);
}

Precision precision_of(const Backend& backend, const WatchYourStepSettings& settings) {
  return settings.method == Method::sampled && backend.precision() == Precision::bfloat16
             ? Precision::bfloat16
             : Precision::float32;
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
    : backend_(backend),
      settings_(settings),
      slicing_{size.graph.nodes, settings.slices},
      shares_(backend, plan, slicing_, width_of(settings), precision_of(backend, settings),
              settings.method == Method::sampled) {
  const bool sampled = settings.method == Method::sampled;
  const Index rows = shares_.most_rows();
  const Index width = width_of(settings);
  const Precision precision = precision_of(backend, settings);
  parameters_ = {.half = settings.dimension / 2,
                 .left = {plan.reserve("embeddings", rows, width, precision), shares_.left()},
                 .right = {plan.reserve("embeddings", rows, width, precision), shares_.right()},
                 .logits = plan.reserve<float>("embeddings", 1, settings.hops),
                 .attention = plan.reserve<float>("embeddings", settings.hops)};

  const Index block = sampled && gradient == Gradient::in_blocks ? rows_per_block(rows) : rows;
  left_gradient_ = plan.reserve<float>("gradients", shares_.padded_sources(), width);
  logits_gradient_ = plan.reserve<float>("gradients", 1, settings.hops);
  right_gradient_ = plan.reserve<float>("gradients", block, width);
  right_touched_ = plan.reserve<std::uint8_t>("gradients", block);
  widened_ = plan.reserve<float>("gradients", precision == Precision::bfloat16 ? block : 0, width);
  start_state_ = plan.reserve<float>("gradients", block, RowRms::state_floats);
  terms_ = plan.reserve<double>("gradients", settings.hops + 1);
  loss_ = plan.reserve<double>("gradients", 1);

  const MethodSetup setup{backend, plan, size, slicing_, shares_.right(), width, settings.hops};
  method_ = sampled ? make_sampled_method(setup, settings.sampling) : make_exact_method(setup);
}

template <class Visit>
void WatchYourStep::for_each_block(Index rows, const Visit& visit) const {
  const Index block = right_gradient_.matrix().rows;
  for (Index first = 0; first == 0 || first < rows; first += block)
    visit(RowRange{first, std::min(block, rows - first)});
}

void WatchYourStep::start(const Graph& graph, float table_bound, float logit) {
  const LossWeights weights = weigh_loss(graph, settings_.objective, settings_.hops);
  method_->start(graph, weights);
  if (settings_.attention.empty()) penalty_ = weights.penalty;
  // The slices of an epoch share the penalty. Its relative part already follows a slice's own loss.
  penalty_.fixed /= static_cast<double>(settings_.slices);

  const auto draw = [&](const Table& table, RandomUse use) {
    backend_.zero(table.buffer.bytes.view());
    backend_.fill_uniform(table.matrix().with_columns(0, parameters_.half), table_bound,
                          {settings_.sampling.seed, use}, table.share.own);
  };
  draw(parameters_.left, RandomUse::left_table);
  draw(parameters_.right, RandomUse::right_table);
  std::vector<float> logits(parameters_.logits.view().size, logit);
  std::ranges::transform(settings_.attention, logits.begin(),
                         [](double weight) { return static_cast<float>(std::log(weight)); });
  backend_.upload(logits.data(), parameters_.logits.view());
  backend_.zero(loss_.view());
  backend_.zero(left_gradient_.view());
  shares_.start();
}

void WatchYourStep::smooth() {
  // Both were chosen on held-out training edges of generated and public graphs.
  constexpr int rounds = 5;
  constexpr float length = 0.7F;
  const Mixed left = parameters_.left.matrix();
  const Mixed right = parameters_.right.matrix();
  Mixed from = left;
  Mixed to = parameters_.right.buffer.matrix().top(left.rows);
  for (int round = 0; round < rounds; ++round) {
    shares_.for_each_strip(from, [&](ConstMixed strip, Index column) {
      backend_.average_neighbours(method_->graph(), strip, parameters_.left.share.own.first,
                                  to.with_columns(column, strip.columns));
    });
    std::swap(from, to);
  }
  // A first step of RowRms has one length in every row.
  const RowRms to_length{.rate = -length / std::sqrt(static_cast<float>(parameters_.half)),
                         .kept = 0};
  for_each_block(from.rows, [&](RowRange rows) {
    const Matrix<float> block = right_gradient_.matrix().top(rows.count);
    const Matrix<float> unpadded = block.with_columns(0, parameters_.half);
    backend_.copy(from.with_rows(rows), block);
    backend_.zero(start_state_.view());
    backend_.row_rms({unpadded, unpadded}, start_state_.matrix().top(rows.count), to_length);
    backend_.copy(block, left.with_rows(rows));
  });
  shares_.for_each_strip(left, [&](ConstMixed strip, Index column) {
    backend_.copy(strip.with_rows(parameters_.right.share.own),
                  right.with_columns(column, strip.columns));
  });
}

void WatchYourStep::load(const Embeddings& embeddings) {
  const Index half = parameters_.half;
  const auto fill = [&](const Table& table, Index column) {
    upload_own_rows(backend_, table.matrix().with_columns(0, half), table.share,
                    [&](RowRange rows) {
                      return embeddings.matrix().with_rows(rows).with_columns(column, half);
                    });
  };
  fill(parameters_.left, 0);
  fill(parameters_.right, half);
}

void WatchYourStep::hand_over(Parameter table, RowRange rows, const Update& update,
                              const GradientVisitor& visit) {
  const StageRange range(backend_, Stage::update);
  const Mixed stored = (table == Parameter::left ? parameters_.left : parameters_.right).matrix();
  const auto visit_values = [&](RowRange some, Matrix<float> values) {
    visit(table, {rows[some.first], some.count, rows.step},
          {values.with_columns(0, parameters_.half),
           update.gradient.with_rows(some).with_columns(0, parameters_.half),
           update.touched.empty() ? update.touched : update.touched.part(some.first, some.count),
           parameters_.left.share.is_split ? update.rows_of_all_ranks : 0});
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
  const Index sources = slicing_[slice].count;
  const View<float> attention = parameters_.attention.view();
  const Tables tables{
      timed(backend_, Stage::gradients,
            [&] { return shares_.gather_sources(parameters_.left.matrix(), slice); }),
      parameters_.right.matrix(), attention};
  const TableGradients gradients{left_gradient_.matrix().top(sources), right_gradient_.matrix()};

  backend_.softmax(parameters_.logits.view(), attention);
  backend_.zero(terms_.view());
  method_->differentiate(epoch, slice, tables, gradients, terms_.view());

  // The right gradient reads the left table, which must therefore change last.
  for_each_block(tables.right.rows, [&](RowRange rows) {
    const TargetBlock block{rows.first, gradients.right.top(rows.count),
                            right_touched_.view().part(0, rows.count)};
    hand_over(Parameter::right, rows,
              {{}, block.gradient, method_->complete(tables.left, block), slicing_.nodes}, visit);
  });
  const Matrix<float> of_sources = timed(backend_, Stage::gradients, [&] {
    return shares_.sum(left_gradient_.matrix(), terms_.view(), slice);
  });
  hand_over(Parameter::left, shares_.own_sources(slice), {{}, of_sources, {}, sources}, visit);
  backend_.attention_gradient({parameters_.logits.view(), attention, terms_.view(), penalty_},
                              logits_gradient_.view(), loss_.view());
  visit(Parameter::logits, {0, 1}, {parameters_.logits.matrix(), logits_gradient_.matrix()});
}

void WatchYourStep::transfer(Archive& archive) {
  for (const auto& [name, table] :
       {std::pair{"left/values", parameters_.left}, {"right/values", parameters_.right}})
    archive.transfer(name, backend_, table.matrix().with_columns(0, parameters_.half), table.share);
  archive.transfer("logits/values", backend_, parameters_.logits.matrix(), RowShare::whole(1));
  archive.transfer_total("loss_sum", backend_, loss_.view());
}

double WatchYourStep::take_loss() {
  double loss = 0;
  backend_.download(loss_.view(), &loss);
  backend_.zero(loss_.view());
  return loss;
}

Embeddings take_embeddings(Backend& backend, const WatchYourStepParameters& parameters) {
  const Index half = parameters.half;
  Embeddings embeddings{2 * half, {}, std::vector<float>(parameters.attention.view().size)};
  embeddings.download = [&backend, parameters, half](const auto& visit) {
    Ranks& ranks = backend.ranks();
    std::vector<float> joined;
    for_each_row_block(parameters.left.share.total, half, [&](RowRange rows, Matrix<float> host) {
      joined.resize(2 * host.size());
      for (const Index side : {0, 1}) {
        const Table& table = side == 0 ? parameters.left : parameters.right;
        const Mixed own = table.matrix().with_columns(0, half);
        gather_rows(ranks, backend, own, table.share, rows.first, host);
        // The result takes its pages as the tables give theirs back, so the two never exist in
        // full.
        const Index done = table.share.own_before(rows.first + rows.count);
        backend.discard({own.data, own.address(done, 0) - own.data});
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
