// The operations that every back end defines. A back end includes this list in its class, and so
// declares them all. The interfaces beside this file say what each operation computes.
//
// An includer may first define EDGESTEP_OPERATION, in order to give every operation the same body.
#ifndef EDGESTEP_OPERATION
#define EDGESTEP_OPERATION(Result, declarator) Result declarator override
#endif

// SharedOperations
EDGESTEP_OPERATION(void, copy(ConstMixed, Mixed));
EDGESTEP_OPERATION(void, add(Matrix<const float>, Matrix<float>));
EDGESTEP_OPERATION(void, gemm(const Product&, Mixed, Scratch));
EDGESTEP_OPERATION(Index, gemm_scratch_bytes(Index, Index, Index));
EDGESTEP_OPERATION(void, sum_rows(ConstMixed, float*, Scratch));
EDGESTEP_OPERATION(Index, sum_rows_scratch_bytes(Index));

EDGESTEP_OPERATION(void, adam(const Update&, const Moments&, const Adam&));
EDGESTEP_OPERATION(void, sgd(const Update&, Matrix<float>, const Sgd&));
EDGESTEP_OPERATION(void, percent_delta(const Update&, const PercentDelta&));
EDGESTEP_OPERATION(void, row_rms(const Update&, Matrix<float>, const RowRms&));

// EmbeddingOperations
EDGESTEP_OPERATION(void, build_csr(const EdgesView&, const Csr&, Scratch));
EDGESTEP_OPERATION(Index, build_csr_scratch_bytes(Index, Index));
EDGESTEP_OPERATION(void, transpose(const Csr&, const SparseMatrix&, Scratch));
EDGESTEP_OPERATION(Index, transpose_scratch_bytes(Index));
EDGESTEP_OPERATION(void, walk(const Csr&, const Walks&, Matrix<Node>));
EDGESTEP_OPERATION(void, draw_negatives(const Csr&, const Negatives&, Matrix<Node>));
EDGESTEP_OPERATION(void, locate_nodes(RowRange, View<Node>));
EDGESTEP_OPERATION(void, average_neighbours(const Csr&, ConstMixed, Index, Mixed));
EDGESTEP_OPERATION(void, transition_rows(const Csr&, RowRange, View<const float>, Matrix<float>));

EDGESTEP_OPERATION(void, fill_uniform(Mixed, float, RandomStream, RowRange));
EDGESTEP_OPERATION(void, unit_rows(Matrix<float>));
EDGESTEP_OPERATION(void, spmm(const SparseMatrix&, Matrix<const float>, Matrix<float>, Scratch));
EDGESTEP_OPERATION(Index, spmm_scratch_bytes(Index, Index, Index));

EDGESTEP_OPERATION(void, softmax(View<const float>, View<float>));
EDGESTEP_OPERATION(void, source_gradients(const Pairs&, const Tables&, Matrix<float>, View<double>,
                                          Scratch));
EDGESTEP_OPERATION(void,
                   target_gradients(const PairCounts&, ConstMixed, const TargetBlock&, Scratch));
EDGESTEP_OPERATION(Index, pair_gradients_scratch_bytes(const PairCounts&));
EDGESTEP_OPERATION(void, tile_loss(const Tile&, Matrix<float>, View<double>, Scratch));
EDGESTEP_OPERATION(Index, tile_loss_scratch_bytes(Index, Index));
EDGESTEP_OPERATION(void, attention_gradient(const AttentionLoss&, View<float>, View<double>));

EDGESTEP_OPERATION(void, propagate(const WalkStep&, const StepLists&, Scratch));
EDGESTEP_OPERATION(Index, propagate_scratch_bytes(Index, Index, Index));
EDGESTEP_OPERATION(void, band_products(const RowPairs&, Matrix<float>));
EDGESTEP_OPERATION(void, best_rows(const RowSearch&, const Rankings&, Scratch));
EDGESTEP_OPERATION(Index, best_rows_scratch_bytes(const SearchShape&));

// EdgeConvOperations
EDGESTEP_OPERATION(void, choose_nodes(const Subsets&, View<Node>, View<Index>));
EDGESTEP_OPERATION(void, assemble(const Assembly&, Matrix<float>, Matrix<float>));
EDGESTEP_OPERATION(void, move_points(const Moves&, Matrix<float>, Matrix<float>));
EDGESTEP_OPERATION(void, standardise(View<const double>, View<const double>, Matrix<float>));
EDGESTEP_OPERATION(void, centre_graphs(View<const Index>, View<const double>, Matrix<float>));
EDGESTEP_OPERATION(void, list_offsets(const Offsets&, View<Index>));

EDGESTEP_OPERATION(void, knn(Matrix<const float>, const Neighbours&, Scratch));
EDGESTEP_OPERATION(Index, knn_scratch_bytes(const BatchShape&, Index));
EDGESTEP_OPERATION(void, pad_neighbours(View<const Node>, const Neighbours&));
EDGESTEP_OPERATION(void, homophily(const Neighbours&, const Homophily&));
EDGESTEP_OPERATION(void, reverse(const Neighbours&, View<std::byte>, Scratch));
EDGESTEP_OPERATION(Index, reversed_bytes(const BatchShape&));
EDGESTEP_OPERATION(Index, reverse_scratch_bytes(const BatchShape&));

EDGESTEP_OPERATION(void,
                   expand(const Neighbours&, const EdgeTile&, const Messages&, Activation, Mixed));
EDGESTEP_OPERATION(void, collect(const Neighbours&, View<std::byte>, const EdgeTile&,
                                 const ActivatedGradient&, const MessageGradients&));

EDGESTEP_OPERATION(void, add_products(ConstMixed, ConstMixed, Matrix<double>, Scratch));
EDGESTEP_OPERATION(void, add_gradient_sums(const Normalised&, const OutputGradient&, Matrix<double>,
                                           Scratch));
EDGESTEP_OPERATION(void, add_sums(Matrix<const double>, Matrix<double>));
EDGESTEP_OPERATION(void, fit_norm(const NormState&));
EDGESTEP_OPERATION(void, differentiate_norm(const NormState&, const NormGradients&));
EDGESTEP_OPERATION(void, normalise(const Normalised&, Mixed, bool));
EDGESTEP_OPERATION(void, normalise_backward(const Normalised&, const OutputGradient&, Mixed));
EDGESTEP_OPERATION(void, activation_backward(Activation, ConstMixed, Mixed));

EDGESTEP_OPERATION(void, pool(const Pool&, const Normalised&, Mixed));
EDGESTEP_OPERATION(void, pool_backward(const Pool&, ConstMixed, Mixed, bool));
EDGESTEP_OPERATION(void, dropout(const Dropout&, Matrix<float>));

EDGESTEP_OPERATION(void, cross_entropy(const CrossEntropy&, Matrix<float>, Matrix<float>));
EDGESTEP_OPERATION(void, regression_loss(const RegressionLoss&, Matrix<float>, Matrix<float>));
EDGESTEP_OPERATION(void, add_terms(Matrix<const float>, View<double>));
EDGESTEP_OPERATION(void, average_step(View<const double>, View<float>, View<double>));

// The fused operations for which every back end replaces the default.
EDGESTEP_OPERATION(void, gather_max(const Neighbours&, const Messages&, const Maxima&, Scratch));
EDGESTEP_OPERATION(void, scatter_max(const Neighbours&, View<std::byte>, const Maxima&, ConstMixed,
                                     const MixedGradients&, Scratch));
EDGESTEP_OPERATION(Index,
                   gather_max_scratch_bytes(const BatchShape&, Index, std::optional<Precision>));
bool scatter_needs_reversed() const override { return false; }
Index winner_columns(Index channels) override { return channels; }

EDGESTEP_OPERATION(void, add_message_moments(const Neighbours&, const Messages&, Matrix<double>,
                                             Scratch));
EDGESTEP_OPERATION(void,
                   message_norm_backward(const Neighbours&, View<std::byte>, const Messages&,
                                         const Coefficients&, const MessageGradients&, Scratch));
Index message_norm_scratch_bytes(const BatchShape&, Index channels) override {
  return sums_scratch_bytes(channels);
}

#undef EDGESTEP_OPERATION
