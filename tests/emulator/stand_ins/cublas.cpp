// cuBLAS: C = alpha op(A) op(B) + beta C, summed in float32, with every matrix in column-major
// order.
#include <cublas_v2.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "../engine/device.h"
#include "../engine/memory.h"
#include "../engine/settings.h"
#include "../engine/stream.h"
#include "handles.h"
#include "matrix.h"

using namespace edgestep::emulator;

namespace {

constexpr std::size_t workspace_alignment = 256;
// NVIDIA promises that no routine fails for want of workspace from this size on.
constexpr std::size_t sufficient_workspace = std::size_t{16} << 10;

struct Context {
  static constexpr const char* kind = "cuBLAS handle";
  cudaStream_t stream = nullptr;
  std::optional<std::span<std::byte>> workspace;  ///< None means the library's own pool.
  bool lost_workspace = false;
  bool allows_reduced_sums = true;
};

using Contexts = Handles<Context>;

/// `left` and `right` are op(A) and op(B).
struct Product {
  Matrix left;
  Matrix right;
  Matrix output;
  float alpha;
  float beta;
  cublasComputeType_t compute_type;

  /// NVIDIA_TF32_OVERRIDE overrules every type but the pedantic one.
  bool uses_tf32() const {
    return compute_type != CUBLAS_COMPUTE_32F_PEDANTIC &&
           settings().tf32_override.value_or(compute_type == CUBLAS_COMPUTE_32F_FAST_TF32);
  }

  bool reads_inputs() const { return alpha != 0 && left.columns > 0; }
};

/// Keeps 10 of the 23 bits of the fraction.
float round_to_tf32(float value) {
  if (!std::isfinite(value)) return value;
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x1000) & 0xFFFFE000);
}

/// A copy in column-major order without gaps, over which the inner loop vectorises.
std::vector<float> pack(const Matrix& matrix, bool tf32) {
  require_written(matrix);
  std::vector<float> packed(matrix.rows * matrix.columns);
  for (std::int64_t column = 0; column < matrix.columns; ++column) {
    for (std::int64_t row = 0; row < matrix.rows; ++row) {
      packed[column * matrix.rows + row] = matrix.get(row, column);
    }
  }
  if (tf32) std::ranges::transform(packed, packed.begin(), round_to_tf32);
  return packed;
}

void multiply(const Product& product, const Context& context) {
  const Activity activity(Activity::Kind::library_call, "cublasGemmEx");
  if (context.workspace) discard_contents(context.workspace->data(), sufficient_workspace);
  const Matrix& output = product.output;
  if (product.beta != 0) require_written(output);
  const std::int64_t depth = product.reads_inputs() ? product.left.columns : 0;
  const std::vector<float> left =
      depth > 0 ? pack(product.left, product.uses_tf32()) : std::vector<float>();
  const std::vector<float> right =
      depth > 0 ? pack(product.right, product.uses_tf32()) : std::vector<float>();
  const std::int64_t rows = output.rows;
  std::vector<float> sums;
  for (std::int64_t column = 0; column < output.columns; ++column) {
    sums.assign(rows, 0);
    for (std::int64_t inner = 0; inner < depth; ++inner) {
      const float factor = right[column * depth + inner];
      for (std::int64_t row = 0; row < rows; ++row) sums[row] += left[inner * rows + row] * factor;
    }
    for (std::int64_t row = 0; row < rows; ++row) {
      const float before = product.beta == 0 ? 0 : product.beta * output.get(row, column);
      output.set(row, column, before + product.alpha * sums[row]);
    }
  }
  mark_written(output);
}

/// op(X), of the given shape.
Matrix operand(const char* name, cublasOperation_t operation, const void* values, cudaDataType type,
               std::int64_t rows, std::int64_t columns, std::int64_t leading_dimension) {
  return {name,
          static_cast<std::byte*>(const_cast<void*>(values)),
          rows,
          columns,
          leading_dimension,
          operation != CUBLAS_OP_N,
          type == CUDA_R_16BF};
}

/// The rows of NVIDIA's table that have float32 sums, and operands of float32 or bfloat16.
bool is_supported(cudaDataType a, cudaDataType b, cudaDataType c, cublasComputeType_t compute) {
  const bool is_plain = compute == CUBLAS_COMPUTE_32F || compute == CUBLAS_COMPUTE_32F_PEDANTIC;
  if (a == CUDA_R_16BF) return b == a && (c == a || c == CUDA_R_32F) && is_plain;
  return a == CUDA_R_32F && b == a && c == a &&
         (is_plain || compute == CUBLAS_COMPUTE_32F_FAST_TF32);
}

bool is_known(cublasOperation_t operation) {
  return operation == CUBLAS_OP_N || operation == CUBLAS_OP_T || operation == CUBLAS_OP_C;
}

cublasStatus_t validate(const Matrix& matrix) {
  if (matrix.rows < 0 || matrix.columns < 0) {
    return refuse(CUBLAS_STATUS_INVALID_VALUE, "cublasGemmEx: {} is {} by {}", matrix.name,
                  matrix.rows, matrix.columns);
  }
  const auto least = std::max<std::int64_t>(1, matrix.line_length());
  if (matrix.leading_dimension < least) {
    return refuse(CUBLAS_STATUS_INVALID_VALUE,
                  "cublasGemmEx: the leading dimension of {} is {}; expected at least {}",
                  matrix.name, matrix.leading_dimension, least);
  }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t submit(const Product& product, const Context& context) {
  for (const Matrix& matrix : {product.left, product.right, product.output}) {
    if (const auto status = validate(matrix)) return status;
  }
  if (product.output.empty()) return CUBLAS_STATUS_SUCCESS;
  if (context.workspace && context.workspace->size() < sufficient_workspace) {
    return refuse(CUBLAS_STATUS_ALLOC_FAILED,
                  "cublasGemmEx: the workspace has {} bytes; expected at least {}",
                  context.workspace->size(), sufficient_workspace);
  }

  const Activity activity(Activity::Kind::library_call, "cublasGemmEx");
  if (context.lost_workspace) {
    fail("cublasSetStream discarded the workspace; call cublasSetWorkspace after it");
  }
  if (context.workspace) {
    require_on_device("the workspace", context.workspace->data(), context.workspace->size());
  }
  require_on_device(product.output);
  if (product.reads_inputs()) {
    for (const Matrix& input : {product.left, product.right}) {
      require_on_device(input);
      require_apart(product.output, input);
    }
  }
  if (product.output.is_bfloat16 && context.allows_reduced_sums) {
    fail(
        "partial sums may be added in bfloat16; set "
        "CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION");
  }
  ++counters().launches;
  counters().multiply_adds += product.output.rows * product.output.columns * product.left.columns;
  stream_of(context.stream).enqueue([product, context] { multiply(product, context); });
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace

extern "C" {

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  if (initialise() != cudaSuccess) return CUBLAS_STATUS_NOT_INITIALIZED;
  Contexts::create(handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  synchronise_device();
  Contexts::destroy(handle);
  return CUBLAS_STATUS_SUCCESS;
}

// This always returns the handle to the library's own pool of workspace.
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  Context& context = Contexts::find(handle);
  context.stream = stream;
  context.lost_workspace |= context.workspace.has_value();
  context.workspace.reset();
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, std::size_t bytes) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (reinterpret_cast<std::uintptr_t>(workspace) % workspace_alignment != 0) {
    return refuse(CUBLAS_STATUS_INVALID_VALUE, "cublasSetWorkspace: {} is not aligned to {} bytes",
                  describe_address(workspace), workspace_alignment);
  }
  Context& context = Contexts::find(handle);
  context.workspace.emplace(static_cast<std::byte*>(workspace), bytes);
  context.lost_workspace = false;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  if ((mode & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION) != CUBLAS_DEFAULT_MATH) {
    fail("cublasSetMathMode: only the default mode is emulated; choose a compute type instead");
  }
  Contexts::find(handle).allows_reduced_sums = mode == CUBLAS_DEFAULT_MATH;
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusString(cublasStatus_t status) {
  switch (status) {
    case CUBLAS_STATUS_SUCCESS:
      return "success";
    case CUBLAS_STATUS_NOT_INITIALIZED:
      return "the library was not initialized";
    case CUBLAS_STATUS_ALLOC_FAILED:
      return "the resource allocation failed";
    case CUBLAS_STATUS_INVALID_VALUE:
      return "an unsupported value or parameter was passed to the function";
    case CUBLAS_STATUS_NOT_SUPPORTED:
      return "the requested functionality is not supported";
    default:
      return "unknown status";
  }
}

cublasStatus_t cublasGemmEx_64(cublasHandle_t handle, cublasOperation_t operation_a,
                               cublasOperation_t operation_b, std::int64_t m, std::int64_t n,
                               std::int64_t k, const void* alpha, const void* a,
                               cudaDataType a_type, std::int64_t lda, const void* b,
                               cudaDataType b_type, std::int64_t ldb, const void* beta, void* c,
                               cudaDataType c_type, std::int64_t ldc,
                               cublasComputeType_t compute_type, cublasGemmAlgo_t /*algorithm*/) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (!is_known(operation_a) || !is_known(operation_b) || alpha == nullptr || beta == nullptr) {
    return refuse(CUBLAS_STATUS_INVALID_VALUE, "cublasGemmEx: unknown operation or null scalar");
  }
  if (!is_supported(a_type, b_type, c_type, compute_type) ||
      (a_type == CUDA_R_16BF && settings().architecture < 80)) {
    return refuse(CUBLAS_STATUS_NOT_SUPPORTED, "cublasGemmEx: these types do not go together here");
  }
  return submit({.left = operand("A", operation_a, a, a_type, m, k, lda),
                 .right = operand("B", operation_b, b, b_type, k, n, ldb),
                 .output = operand("C", CUBLAS_OP_N, c, c_type, m, n, ldc),
                 .alpha = host_scalar("cublasGemmEx's alpha", alpha),
                 .beta = host_scalar("cublasGemmEx's beta", beta),
                 .compute_type = compute_type},
                Contexts::find(handle));
}

}  // extern "C"
