#pragma once

#include "edge_conv/network/norm.h"

namespace edgestep {

/// The linear maps of an nn.Sequential, each followed by its batch norm, if any, and an activation.
struct SequenceSettings {
  std::string name;
  std::vector<Index> widths;
  bool bias = true;
  bool batch_norm = false;
  Activation activation;
  Activation last_activation = activation;
  Index first_number = 0;  ///< of the first map, among the sequence's modules

  Index modules_per_map() const { return batch_norm ? 3 : 2; }
};

/// Where a network's rows come from and go to. Each function is given a tile's range of rows.
/// Those that take are called one at a time and in order; those that give, from any thread.
struct TileEnds {
  /// Gives the input from a matrix.
  static TileEnds from(Matrix<const float> input);
  /// For a backward pass whose gradients are matrices too.
  static TileEnds back(Backend& backend, Matrix<const float> input,
                       Matrix<const float> output_gradient, const InputGradient& input_gradient);

  Index rows = 0;
  /// May put its result in `workspace`.
  std::function<Matrix<const float>(RowRange, Matrix<float> workspace)> give_input;
  std::function<void(RowRange, Matrix<const float>)> take_output;
  std::function<void(RowRange, Matrix<float>)> give_output_gradient;
  /// Empty if that gradient is not wanted.
  std::function<void(RowRange, Matrix<const float> input, Matrix<float> gradient)>
      take_input_gradient;
};

/// A sequence of linear maps on any number of rows, in the memory of a few tiles of them. The
/// backward pass computes each tile again. A batch norm needs sums over all rows before anything
/// can go past it, so each adds one sweep over the tiles in either direction.
class TiledNetwork {
 public:
  TiledNetwork(const LayerSetup& setup, const SequenceSettings& settings, const Channels& inputs,
               Index most_rows);

  const Channels& outputs() const { return outputs_; }
  /// For each row.
  Index floats_to_keep() const;

  /// With no rows, take_output is called once, for an empty tile. If `keep` is not empty, it holds
  /// the maps' outputs until the backward pass, which spares computing them again.
  void forward(const Pass& pass, const TileEnds& ends, View<float> keep = {});
  void backward(const Pass& pass, const TileEnds& ends) const;

 private:
  struct Map {
    Block weight;
    Norm norm;
    Activation activation;
  };
  struct Tile;

  void sweep(const Pass& pass, Index rows, const std::function<void(Tile&)>& work,
             const std::function<void(Tile&)>& finish) const;
  Matrix<float> product_of(const Tile& tile, Index map) const;
  void multiply(const Pass& pass, Tile& tile, Index map) const;
  /// Takes the tile through the first maps.
  void advance(const Pass& pass, const TileEnds& ends, Tile& tile, Index maps) const;
  /// Takes the tile forward, and its gradient back to the batch norm of the map `goal`, or to the
  /// input for −1. On the way it differentiates the maps that are no earlier sweep's.
  void retreat(const Pass& pass, const TileEnds& ends, Tile& tile, Index goal) const;
  void add_gradients(const Pass& pass, const Tile& tile, Index goal) const;
  bool is_differentiated_on_the_way(Index map, Index goal) const;

  std::vector<Map> maps_;
  Index input_columns_;
  Channels outputs_;
  bool batch_norm_;
  bool training_;
  Index tile_rows_;
  Index workers_;
  Index scratch_bytes_ = 0;  ///< of one tile's operations

  // Of the last forward pass.
  std::vector<Matrix<float>> kept_;
  Index maps_kept_ = 0;
};

}  // namespace edgestep
