// cuBLAS is column-major, so it sees each of our matrices transposed: outᵀ = op(b)ᵀ · op(a)ᵀ.
#include <cstdlib>

#include "cuda_backend.cuh"

namespace edgestep::cuda {
namespace {

/// What NVIDIA recommends for its most demanding architectures.
constexpr Index workspace_bytes = Index{32} << 20;

void check_cublas(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Error(std::string("cuBLAS failed to ") + action + ": " + cublasGetStatusString(status));
}

cublasOperation_t operation(bool transpose) { return transpose ? CUBLAS_OP_T : CUBLAS_OP_N; }

}  // namespace

cublasHandle_t CudaBackend::cublas() {
  if (!cublas_) {
    cublasHandle_t handle = nullptr;
    check_cublas(cublasCreate(&handle), "start");
    cublas_.reset(handle);
    check_cublas(cublasSetStream(handle, queue_.stream), "join the stream");
    // The variable can make the default mode round the operands to TF32. The pedantic mode never
    // does, but may be slower.
    if (std::getenv("NVIDIA_TF32_OVERRIDE") != nullptr)
      check_cublas(cublasSetMathMode(handle, CUBLAS_PEDANTIC_MATH), "choose float32 arithmetic");
  }
  return cublas_.get();
}

Index CudaBackend::gemm_scratch_bytes(Index /*rows*/, Index /*columns*/, Index /*depth*/) {
  cublas();  // It takes memory of its own, which must be gone before the plan is checked.
  return workspace_bytes;
}

void CudaBackend::gemm(const Product& product, Matrix<float> out, Scratch scratch) {
  product.check(out);
  if (settle_if_empty(product, out)) return;
  const View<std::byte> workspace = scratch.take<std::byte>(workspace_bytes);
  check_cublas(cublasSetWorkspace(cublas(), workspace.data, workspace.size), "take its workspace");
  const float alpha = 1;
  const float beta = product.accumulate ? 1 : 0;
  check_cublas(cublasSgemm_64(cublas(), operation(product.transpose_b),
                              operation(product.transpose_a), out.columns, out.rows,
                              product.depth(), &alpha, product.b.data, product.b.stride,
                              product.a.data, product.a.stride, &beta, out.data, out.stride),
               "multiply");
}

}  // namespace edgestep::cuda
