#include "embedding/model/watch_your_step.h"

#include <algorithm>
#include <cmath>

#include "base/row_blocks.h"

namespace edgestep {

WatchYourStep::WatchYourStep(Backend& backend, MemoryPlan& plan, const Graph& graph,
                             const WatchYourStepSettings& settings)
    : backend_(backend),
      seed_(settings.sampling.seed),
      given_attention_(settings.attention),
      slicing_{graph.nodes, settings.slices},
      weights_(weigh_loss(graph, settings.objective, settings.hops)) {
  const Ranks& ranks = backend.ranks();
  const Index total = settings.dimension / 2;
  const bool split = settings.method == Method::sampled;
  if (split && total < ranks.size()) {
    throw InputError(
        "each rank takes columns of both tables; raise model.dimension to twice the number of "
        "ranks");
  }
  const RowRange columns = split ? ranks.share_of(total) : RowRange{0, total};
  const Index half = columns.count;
  // The root ends up with all the columns, when it has freed three times its own.
  if (ranks.is_root())
    plan.count_on_host(2 * graph.nodes * std::max<Index>(0, total - 3 * half) *
                       Index{sizeof(float)});
  const Index width = round_up(half, row_alignment);
  parameters_ = {.half = half,
                 .share = {columns.first, total},
                 .left = plan.reserve<float>("embeddings", graph.nodes, width),
                 .right = plan.reserve<float>("embeddings", graph.nodes, width),
                 .logits = plan.reserve<float>("embeddings", 1, settings.hops),
                 .attention = plan.reserve<float>("embeddings", settings.hops)};
  left_gradient_ = plan.reserve<float>("gradients", slicing_[0].count, width);
  right_gradient_ = plan.reserve<float>("gradients", graph.nodes, width);
  right_touched_ = plan.reserve<std::uint8_t>("gradients", graph.nodes);
  logits_gradient_ = plan.reserve<float>("gradients", 1, settings.hops);
  terms_ = plan.reserve<double>("gradients", settings.hops + 1);
  loss_ = plan.reserve<double>("gradients", 1);

  plan.count_on_host(view_of(weights_.positive).bytes());

  // The slices of an epoch share the penalty. Its relative part already follows a slice's own loss.
  weights_.penalty.fixed /= static_cast<double>(settings.slices);
  if (!given_attention_.empty()) weights_.penalty = {};
  const MethodSetup setup{backend, plan, graph, weights_, slicing_, width, settings.hops};
  method_ = settings.method == Method::sampled ? make_sampled_method(setup, settings.sampling)
                                               : make_exact_method(setup);
}

void WatchYourStep::start(float table_bound, float logit) {
  method_->start();
  const auto draw = [&](const Buffer<float>& table, Purpose purpose) {
    backend_.zero(table.view());
    backend_.fill_uniform(table.matrix().with_columns(0, parameters_.half), table_bound,
                          {seed_, purpose}, parameters_.share.first);
  };
  draw(parameters_.left, Purpose::left_table);
  draw(parameters_.right, Purpose::right_table);
  std::vector<float> logits(parameters_.logits.view().size, logit);
  std::transform(given_attention_.begin(), given_attention_.end(), logits.begin(),
                 [](double weight) { return static_cast<float>(std::log(weight)); });
  backend_.upload(logits.data(), parameters_.logits.view());
  backend_.zero(loss_.view());
}

void WatchYourStep::load(const Embeddings& embeddings) {
  const auto fill = [&](Matrix<float> table, Index column) {
    for_each_row_block(table.rows, table.stride, [&](RowRange rows, Matrix<float> host) {
      for (Index i = 0; i < host.rows; ++i)
        std::copy_n(&embeddings.matrix()(rows[i], column), parameters_.half, host.row(i));
      backend_.upload(host.data, View<float>{table.row(rows.first), host.size()});
    });
  };
  fill(parameters_.left.matrix(), parameters_.share.first);
  fill(parameters_.right.matrix(), parameters_.share.total + parameters_.share.first);
}

WatchYourStepGradients WatchYourStep::differentiate(Index epoch, Index slice) {
  const RowRange sources = slicing_[slice];
  const Matrix<float> left = parameters_.left.matrix();
  const Matrix<float> right = parameters_.right.matrix();
  const View<float> attention = parameters_.attention.view();
  const TableGradients gradients{left_gradient_.matrix().with_rows({0, sources.count}),
                                 right_gradient_.matrix(), right_touched_.view()};

  backend_.softmax(parameters_.logits.view(), attention);
  backend_.zero(terms_.view());
  const View<const std::uint8_t> touched =
      method_->differentiate(epoch, slice, {left, right, attention}, gradients, terms_.view());
  backend_.attention_gradient(
      {parameters_.logits.view(), attention, terms_.view(), weights_.penalty},
      logits_gradient_.view(), loss_.view());

  const auto unpadded = [&](Matrix<float> table) {
    return table.with_columns(0, parameters_.half);
  };
  return {.sources = sources,
          .left = {unpadded(left.with_rows(sources)),
                   unpadded(gradients.left),
                   {},
                   parameters_.share.total},
          .right = {unpadded(right), unpadded(gradients.right), touched, parameters_.share.total},
          .logits = {parameters_.logits.matrix(), logits_gradient_.matrix()}};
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

Embeddings download(Backend& backend, const WatchYourStepParameters& parameters) {
  const Index nodes = parameters.left.matrix().rows;
  const Index half = parameters.share.total;
  Ranks& ranks = backend.ranks();
  Embeddings embeddings{2 * half, std::vector<float>(ranks.is_root() ? 2 * half * nodes : 0),
                        std::vector<float>(parameters.attention.view().size)};
  const Matrix<float> both = as_matrix(view_of(embeddings.values), nodes, 2 * half);
  const auto gather = [&](const Buffer<float>& table, Index column) {
    const Matrix<float> own = table.matrix().with_columns(0, parameters.half);
    for_each_row_block(nodes, half, [&](RowRange rows, Matrix<float> host) {
      gather_columns(ranks, backend, own.with_rows(rows), parameters.share, host);
      if (!ranks.is_root()) return;
      for (Index i = 0; i < host.rows; ++i) std::copy_n(host.row(i), half, &both(rows[i], column));
    });
  };
  gather(parameters.left, 0);
  gather(parameters.right, half);
  backend.softmax(parameters.logits.view(), parameters.attention.view());
  backend.download(parameters.attention.view(), embeddings.attention.data());
  return embeddings;
}

}  // namespace edgestep
