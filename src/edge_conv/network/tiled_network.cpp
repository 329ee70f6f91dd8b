#include "edge_conv/network/tiled_network.h"

#include <fmt/format.h>

#include "base/workers.h"

namespace edgestep {

TileEnds TileEnds::from(Matrix<const float> input) {
  return {input.rows, [=](RowRange rows, Matrix<float>) { return input.with_rows(rows); }};
}

TileEnds TileEnds::back(Backend& backend, Matrix<const float> input,
                        Matrix<const float> output_gradient, const InputGradient& input_gradient) {
  TileEnds ends = from(input);
  ends.give_output_gradient = [=, &backend](RowRange rows, Matrix<float> tile) {
    backend.copy(output_gradient.with_rows(rows), tile);
  };
  if (!input_gradient.is_wanted()) return ends;
  ends.take_input_gradient = [=, &backend](RowRange rows, Matrix<const float>, Matrix<float> tile) {
    const Matrix<float> to = input_gradient.matrix.with_rows(rows);
    input_gradient.adds ? backend.add(tile, to) : backend.copy(tile, to);
  };
  return ends;
}

/// One worker's memory, and the rows that it is working on.
struct TiledNetwork::Tile {
  struct OfMap {
    Matrix<float> product;
    Matrix<float> output;
    Matrix<float> weight_gradient;
    Matrix<float> bias_gradient;
  };

  Tile(Scratch& memory, const TiledNetwork& network)
      : input_workspace(memory.take<float>(network.tile_rows_, network.input_columns_)),
        scratch(memory.take<std::byte>(network.scratch_bytes_)) {
    Index widest = network.input_columns_;
    for (const Map& map : network.maps_) {
      const Index width = map.weight.rows;
      widest = std::max(widest, width);
      OfMap& own = maps.emplace_back();
      own.product = own.output = memory.take<float>(network.tile_rows_, width);
      if (!network.training_) continue;
      if (network.batch_norm_) own.product = memory.take<float>(network.tile_rows_, width);
      own.weight_gradient = memory.take<float>(width, map.weight.columns);
      own.bias_gradient = memory.take<float>(1, width);
    }
    if (!network.training_) return;
    for (View<float>& workspace : gradient_workspaces)
      workspace = memory.take<float>(network.tile_rows_ * widest);
  }

  /// For the last map's output, ask for the map after it.
  Matrix<const float> input_of(Index map) const {
    return map == 0 ? input : Matrix<const float>(maps[map - 1].output.top(rows.count));
  }

  /// Points `gradient` at the workspace that it was not in.
  Matrix<float> next_gradient(Index columns) {
    std::swap(gradient_workspaces[0], gradient_workspaces[1]);
    return gradient = as_matrix(gradient_workspaces[0], rows.count, columns);
  }

  Matrix<float> input_workspace;
  Scratch scratch;
  std::vector<OfMap> maps;
  View<float> gradient_workspaces[2];

  RowRange rows;
  Matrix<const float> input;
  Matrix<float> gradient;
};

TiledNetwork::TiledNetwork(const LayerSetup& setup, const SequenceSettings& settings,
                           const Channels& inputs, Index most_rows)
    : input_columns_(inputs.columns),
      outputs_(inputs),
      batch_norm_(settings.batch_norm && !settings.widths.empty()),
      training_(setup.training),
      tile_rows_(std::clamp<Index>(most_rows, 1, setup.tiling.rows)),
      workers_(std::clamp<Index>(divide_up(most_rows, tile_rows_), 1, setup.tiling.workers)) {
  for (const Index width : settings.widths) {
    const Channels before = std::exchange(outputs_, Channels::padded(width));
    const Index number = settings.first_number + std::ssize(maps_) * settings.modules_per_map();
    const auto module = [&](Index i) { return fmt::format("{}.{}", settings.name, number + i); };
    const Block weight = setup.layout.reserve(outputs_.columns, before.columns);
    const Norm norm(setup, outputs_, settings.bias ? 1 : 0,
                    batch_norm_ ? std::optional(module(1)) : std::nullopt);
    setup.name_linear(module(0), weight, norm.biases(), before, outputs_);
    const bool last = maps_.size() + 1 == settings.widths.size();
    maps_.push_back({weight, norm, last ? settings.last_activation : settings.activation});
    scratch_bytes_ = std::max(
        {scratch_bytes_, setup.product_scratch_bytes(tile_rows_, before.columns, outputs_.columns),
         batch_norm_ && training_ ? Backend::sums_scratch_bytes(outputs_.columns) : 0});
  }
  setup.plan.reserve_scratch(workers_ * Scratch::bytes_for<Tile>(*this));
}

Index TiledNetwork::floats_to_keep() const {
  Index floats = 0;
  for (const Map& map : maps_) floats += map.weight.rows;
  return floats;
}

void TiledNetwork::sweep(const Pass& pass, Index rows, const std::function<void(Tile&)>& work,
                         const std::function<void(Tile&)>& finish) const {
  if (rows == 0) return;
  Scratch memory = pass.scratch;
  std::vector<Tile> tiles;
  while (std::ssize(tiles) < std::min(workers_, divide_up(rows, tile_rows_))) {
    tiles.emplace_back(memory, *this);
  }
  Index next = 0;
  const auto load = [&](Index worker) {
    tiles[worker].rows = {next, std::min(tile_rows_, rows - next)};
    next += tiles[worker].rows.count;
    return tiles[worker].rows.count > 0;
  };
  run_on_workers(std::ssize(tiles), {load, [&](Index worker) { work(tiles[worker]); },
                                     [&](Index worker) { finish(tiles[worker]); }});
}

Matrix<float> TiledNetwork::product_of(const Tile& tile, Index map) const {
  return kept_.empty() ? tile.maps[map].product.top(tile.rows.count)
                       : kept_[map].with_rows(tile.rows);
}

void TiledNetwork::multiply(const Pass& pass, Tile& tile, Index map) const {
  if (map < maps_kept_) return;
  pass.backend.gemm({tile.input_of(map), maps_[map].weight.in(pass.parameters), false, true},
                    product_of(tile, map), tile.scratch);
}

void TiledNetwork::advance(const Pass& pass, const TileEnds& ends, Tile& tile, Index maps) const {
  tile.input = ends.give_input(tile.rows, tile.input_workspace.top(tile.rows.count));
  for (Index i = 0; i < maps; ++i) {
    multiply(pass, tile, i);
    pass.backend.normalise(product_of(tile, i), maps_[i].norm.coefficients(), maps_[i].activation,
                           tile.maps[i].output.top(tile.rows.count));
  }
}

void TiledNetwork::forward(const Pass& pass, const TileEnds& ends, View<float> keep) {
  const Index count = std::ssize(maps_);
  kept_.clear();
  maps_kept_ = 0;
  for (Index i = 0, used = 0; i < count && !keep.empty(); used += kept_[i++].size()) {
    kept_.push_back({keep.data + used, ends.rows, maps_[i].weight.rows});
  }

  for (Index i = 0; i < count; ++i) {
    maps_[i].norm.fit(pass, ends.rows, [&](Matrix<double> sums) {
      const auto work = [&](Tile& tile) {
        advance(pass, ends, tile, i);
        multiply(pass, tile, i);
      };
      sweep(pass, ends.rows, work, [&](Tile& tile) {
        pass.backend.add_products(product_of(tile, i), product_of(tile, i), sums, tile.scratch);
      });
      if (!kept_.empty()) maps_kept_ = i + 1;
    });
  }

  if (ends.rows == 0) ends.take_output({}, {nullptr, 0, outputs_.columns});
  const auto work = [&](Tile& tile) { advance(pass, ends, tile, count); };
  sweep(pass, ends.rows, work,
        [&](Tile& tile) { ends.take_output(tile.rows, tile.input_of(count)); });
  maps_kept_ = std::ssize(kept_);
}

bool TiledNetwork::is_differentiated_on_the_way(Index map, Index goal) const {
  return !batch_norm_ || map == goal + 1;
}

void TiledNetwork::retreat(const Pass& pass, const TileEnds& ends, Tile& tile, Index goal) const {
  Backend& backend = pass.backend;
  advance(pass, ends, tile, std::ssize(maps_));
  ends.give_output_gradient(tile.rows, tile.next_gradient(outputs_.columns));
  for (Index i = std::ssize(maps_) - 1; i >= 0; --i) {
    const Map& map = maps_[i];
    const Matrix<float> gradient = tile.gradient;
    backend.activation_backward(map.activation, tile.input_of(i + 1), gradient);
    if (i == goal) return;
    if (batch_norm_) {
      backend.batch_norm_backward(product_of(tile, i), map.norm.coefficients(), gradient);
    } else if (map.norm.biases().rows > 0) {
      backend.sum_rows(gradient, tile.maps[i].bias_gradient.data, tile.scratch);
    }
    if (is_differentiated_on_the_way(i, goal)) {
      backend.gemm({gradient, tile.input_of(i), true}, tile.maps[i].weight_gradient, tile.scratch);
    }
    if (i == 0 && !ends.take_input_gradient) return;
    backend.gemm({gradient, map.weight.in(pass.parameters)}, tile.next_gradient(map.weight.columns),
                 tile.scratch);
  }
}

void TiledNetwork::add_gradients(const Pass& pass, const Tile& tile, Index goal) const {
  for (Index i = 0; i < std::ssize(maps_); ++i) {
    if (!is_differentiated_on_the_way(i, goal)) continue;
    pass.backend.add(tile.maps[i].weight_gradient, maps_[i].weight.in(pass.gradients));
    if (batch_norm_) continue;
    pass.backend.add(tile.maps[i].bias_gradient, maps_[i].norm.biases().in(pass.gradients));
  }
}

void TiledNetwork::backward(const Pass& pass, const TileEnds& ends) const {
  for (const Map& map : maps_) {
    for (const Block block : {map.weight, map.norm.biases()}) {
      pass.backend.zero(pass.gradients.part(block.offset, block.rows * block.columns));
    }
  }
  const auto sweep_back = [&](Index goal, const std::function<void(Tile&)>& finish) {
    const auto work = [&](Tile& tile) { retreat(pass, ends, tile, goal); };
    sweep(pass, ends.rows, work, [&](Tile& tile) {
      add_gradients(pass, tile, goal);
      finish(tile);
    });
  };
  for (Index i = std::ssize(maps_) - 1; batch_norm_ && i >= 0; --i) {
    maps_[i].norm.differentiate(pass, [&](Matrix<double> sums) {
      sweep_back(i, [&](Tile& tile) {
        pass.backend.add_products(tile.gradient, product_of(tile, i), sums, tile.scratch);
      });
    });
  }
  sweep_back(-1, [&](Tile& tile) {
    if (ends.take_input_gradient) ends.take_input_gradient(tile.rows, tile.input, tile.gradient);
  });
}

}  // namespace edgestep
