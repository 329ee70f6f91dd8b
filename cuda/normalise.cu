// A thread owns 16 bytes of one row, or else one channel.
#include "cuda_backend.cuh"
#include "pack.cuh"

namespace edgestep::cuda {
namespace {

using Wide = Pack<wide>;

// Without the second bound, ptxas spills registers for the sake of occupancy.
__global__ void __launch_bounds__(block_size, 1) fit_channels(NormState norm) {
  for (Index i = thread_index(); i < norm.biases.columns; i += thread_count()) norm.fit(i);
}

__global__ void __launch_bounds__(block_size)
    differentiate_channels(NormState norm, NormGradients gradients) {
  for (Index i = thread_index(); i < norm.biases.columns; i += thread_count()) {
    norm.differentiate(i, gradients);
  }
}

__global__ void __launch_bounds__(block_size)
    normalise_rows(Matrix<const float> z, Coefficients of, Activation activation,
                   Matrix<float> out) {
  for (Index item = thread_index(); item < z.size() / wide; item += thread_count()) {
    const auto [row, column] = PackPlace(item, z.columns);
    const Wide scale = Wide::load(of.scale + column);
    const Wide shift = Wide::load(of.shift + column);
    Wide value = Wide::load(&z(row, column)) - Wide::load(of.mean + column);
    for (int i = 0; i < wide; ++i) value[i] = activation(value[i] * scale[i] + shift[i]);
    value.store(&out(row, column));
  }
}

__global__ void __launch_bounds__(block_size)
    batch_norm_backward_rows(Matrix<const float> z, Coefficients of, Matrix<float> gradient) {
  for (Index item = thread_index(); item < z.size() / wide; item += thread_count()) {
    const auto [row, column] = PackPlace(item, z.columns);
    const Wide centred = Wide::load(&z(row, column)) - Wide::load(of.mean + column);
    Wide value = Wide::load(of.offset + column);
    value.add(Wide::load(of.slope + column), centred);
    value.add(Wide::load(of.scale + column), Wide::load(&gradient(row, column)));
    value.store(&gradient(row, column));
  }
}

__global__ void __launch_bounds__(block_size)
    activate_rows(Activation activation, Matrix<float> values) {
  for (Index item = thread_index(); item < values.size() / wide; item += thread_count()) {
    const auto [row, column] = PackPlace(item, values.columns);
    Wide value = Wide::load(&values(row, column));
    for (int i = 0; i < wide; ++i) value[i] = activation(value[i]);
    value.store(&values(row, column));
  }
}

__global__ void __launch_bounds__(block_size)
    activation_backward_rows(Activation activation, Matrix<const float> out,
                             Matrix<float> gradient) {
  for (Index item = thread_index(); item < out.size() / wide; item += thread_count()) {
    const auto [row, column] = PackPlace(item, out.columns);
    const Wide output = Wide::load(&out(row, column));
    Wide value = Wide::load(&gradient(row, column));
    for (int i = 0; i < wide; ++i) value[i] *= activation.derivative(output[i]);
    value.store(&gradient(row, column));
  }
}

}  // namespace

void CudaBackend::fit_norm(const NormState& norm) {
  launch(queue_, "fit_channels", fit_channels, queue_.blocks_for(norm.biases.columns), norm);
}

void CudaBackend::differentiate_norm(const NormState& norm, const NormGradients& gradients) {
  launch(queue_, "differentiate_channels", differentiate_channels,
         queue_.blocks_for(norm.biases.columns), norm, gradients);
}

void CudaBackend::normalise(Matrix<const float> z, const Coefficients& coefficients,
                            Activation activation, Matrix<float> out) {
  launch(queue_, "normalise_rows", normalise_rows, queue_.blocks_for(z.size() / wide), z,
         coefficients, activation, out);
}

void CudaBackend::batch_norm_backward(Matrix<const float> z, const Coefficients& coefficients,
                                      Matrix<float> gradient) {
  launch(queue_, "batch_norm_backward_rows", batch_norm_backward_rows,
         queue_.blocks_for(z.size() / wide), z, coefficients, gradient);
}

void CudaBackend::activate(Activation activation, Matrix<float> values) {
  if (activation.kind == Activation::Kind::none) return;
  launch(queue_, "activate_rows", activate_rows, queue_.blocks_for(values.size() / wide),
         activation, values);
}

void CudaBackend::activation_backward(Activation activation, Matrix<const float> out,
                                      Matrix<float> gradient) {
  if (activation.kind == Activation::Kind::none) return;
  launch(queue_, "activation_backward_rows", activation_backward_rows,
         queue_.blocks_for(out.size() / wide), activation, out, gradient);
}

}  // namespace edgestep::cuda
