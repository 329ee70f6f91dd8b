// The stand-in for cuBLAS.
#include <cublas_v2.h>

#include <vector>

#include "fixtures.h"

namespace edgestep::emulator {
namespace {

using Floats = std::vector<float>;

__global__ void negate(float* values) { values[threadIdx.x] = -values[threadIdx.x]; }

// A = [1 3 5; 2 4 6] and B = [1 0; 0 1; 1 2], so A B = [6 13; 8 16].
struct Gemm : testing::Test {
  Gemm() { cublasCreate(&handle); }
  ~Gemm() override { cublasDestroy(handle); }

  cublasStatus_t multiply(const float* left, int leading_dimension, float* output) const {
    return cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 3, &alpha, left, leading_dimension,
                       b.begin(), 3, &beta, output, 2);
  }
  cublasStatus_t multiply() const { return multiply(a.begin(), 2, c.begin()); }

  cublasHandle_t handle = nullptr;
  Array<float> a{1, 2, 3, 4, 5, 6};
  Array<float> b{1, 0, 1, 0, 1, 2};
  Array<float> c = Array<float>(4);
  float alpha = 1;
  float beta = 0;
};

TEST_F(Gemm, MultipliesColumnMajorMatricesForALaterKernel) {
  EXPECT_EQ(multiply(), CUBLAS_STATUS_SUCCESS);
  run({1, 4}, negate, c.begin());
  EXPECT_EQ(c.read(), (Floats{-6, -8, -13, -16}));
}

TEST_F(Gemm, TransposesScalesAndSkipsGaps) {
  const Array<float> output{1, 1, 9, 1, 1};
  alpha = 2;
  beta = 10;
  // The transposes of B and A, whose product is [6 8; 13 16].
  cublasSgemm_64(handle, CUBLAS_OP_T, CUBLAS_OP_T, 2, 2, 3, &alpha, b.begin(), 3, a.begin(), 2,
                 &beta, output.begin(), 3);
  EXPECT_EQ(output.read(), (Floats{22, 36, 9, 26, 42}));
}

TEST_F(Gemm, RoundsInputsInTf32Mode) {
  const Array<float> fine{1 + 0x1p-12F, 0, 0, 0, 0, 0};
  multiply(fine.begin(), 2, c.begin());
  EXPECT_EQ(c.read()[0], 1 + 0x1p-12F);
  cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH);
  multiply(fine.begin(), 2, c.begin());
  EXPECT_EQ(c.read()[0], 1);
}

bool rounds_to_tf32(cublasMath_t mode) {
  const Array<float> fine{1 + 0x1p-12F};
  const Array<float> square(1);
  const float one = 1;
  const float zero = 0;
  cublasHandle_t handle = nullptr;
  cublasCreate(&handle);
  cublasSetMathMode(handle, mode);
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, fine.begin(), 1, fine.begin(), 1,
              &zero, square.begin(), 1);
  cublasDestroy(handle);
  return square.read()[0] == 1;
}

TEST(Tf32Override, RoundsInEveryModeButThePedanticOne) {
  EXPECT_WITH_VARIABLE(
      "NVIDIA_TF32_OVERRIDE", "1",
      rounds_to_tf32(CUBLAS_DEFAULT_MATH) && !rounds_to_tf32(CUBLAS_PEDANTIC_MATH));
}

TEST_F(Gemm, CatchesBadOperands) {
  const Floats on_host(6);
  EXPECT_EQ(multiply(a.begin(), 1, c.begin()), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_DEATH(multiply(a.begin(), 3, c.begin()), "cublasSgemm: out of bounds: A needs 32 bytes");
  EXPECT_DEATH(multiply(on_host.data(), 2, c.begin()), "host pointer: A");
  EXPECT_DEATH(multiply(a.begin(), 2, a.begin() + 2), "C overlaps A");
  EXPECT_DEATH(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 3, a.begin(), a.begin(), 2,
                           b.begin(), 3, &beta, c.begin(), 2),
               "pointer mode");
}

TEST_F(Gemm, NeedsAnAlignedSufficientWorkspaceSetAfterTheStream) {
  const Array<char> workspace(16384);
  EXPECT_EQ(cublasSetWorkspace(handle, workspace.begin() + 128, 256), CUBLAS_STATUS_INVALID_VALUE);
  cublasSetWorkspace(handle, workspace.begin(), 16383);
  EXPECT_EQ(multiply(), CUBLAS_STATUS_ALLOC_FAILED);
  cublasSetWorkspace(handle, workspace.begin(), 16384);
  EXPECT_EQ(multiply(), CUBLAS_STATUS_SUCCESS);
  cublasSetStream(handle, nullptr);
  EXPECT_DEATH(multiply(), "discarded the workspace");
}

using HooksGemm = Gemm;

TEST_F(HooksGemm, CatchesAccumulationIntoUninitialisedMemory) {
  beta = 1;
  EXPECT_DEATH((multiply(), c.read()), "cublasSgemm: uninitialised read: C");
}

}  // namespace
}  // namespace edgestep::emulator
