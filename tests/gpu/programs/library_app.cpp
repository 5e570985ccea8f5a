// A healthy program on one of NVIDIA's libraries, which the build chooses. It prints its result.
#include <cuda_runtime.h>

#include <array>
#include <cstdio>
#include <cstdlib>

namespace {

constexpr int side = 16;
constexpr int count = side * side;

void check(int status) {
  if (status == 0) return;
  std::printf("failed %d\n", status);
  std::exit(3);
}

template <class Value>
Value* on_device(const std::array<Value, count>& values) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, sizeof values));
  check(cudaMemcpy(memory, values.data(), sizeof values, cudaMemcpyHostToDevice));
  return static_cast<Value*>(memory);
}

// `in` and `out` hold `count` values.
void compute(float* in, float* out);

}  // namespace

#if defined(USE_cublas)
#include <cublas_v2.h>
namespace {
void compute(float* in, float* out) {
  const float one = 1;
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  check(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one, in, side, in, side,
                    &one, out, side));
}
}  // namespace

#elif defined(USE_cublasLt)
#include <cublasLt.h>
namespace {
void compute(float* in, float* out) {
  const float one = 1;
  cublasLtHandle_t handle = nullptr;
  cublasLtMatmulDesc_t product = nullptr;
  cublasLtMatrixLayout_t layout = nullptr;
  check(cublasLtCreate(&handle));
  check(cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  check(cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, side, side, side));
  check(cublasLtMatmul(handle, product, &one, in, layout, in, layout, &one, out, layout, out,
                       layout, nullptr, nullptr, 0, nullptr));
}
}  // namespace

#elif defined(USE_cufft)
#include <cufft.h>
namespace {
void compute(float* in, float* out) {
  for (const int size : {128, 60, 97}) {
    cufftHandle plan = 0;
    check(cufftPlan1d(&plan, size, CUFFT_C2C, 1));
    check(cufftExecC2C(plan, reinterpret_cast<cufftComplex*>(in),
                       reinterpret_cast<cufftComplex*>(out), CUFFT_FORWARD));
  }
}
}  // namespace

#elif defined(USE_cusparse)
#include <cusparse.h>
namespace {
void compute(float* in, float* out) {
  const float one = 1;
  std::array<int, count> steps{};
  for (size_t i = 0; i < steps.size(); ++i) steps[i] = static_cast<int>(i);
  int* indexes = on_device(steps);
  cusparseHandle_t handle = nullptr;
  cusparseSpMatDescr_t diagonal = nullptr;
  cusparseDnVecDescr_t x = nullptr;
  cusparseDnVecDescr_t y = nullptr;
  void* workspace = nullptr;
  check(cusparseCreate(&handle));
  check(cusparseCreateCsr(&diagonal, side, side, side, indexes, indexes, in, CUSPARSE_INDEX_32I,
                          CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
  check(cusparseCreateDnVec(&x, side, in, CUDA_R_32F));
  check(cusparseCreateDnVec(&y, side, out, CUDA_R_32F));
  check(cudaMalloc(&workspace, 1U << 20U));
  check(cusparseSpMV(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, diagonal, x, &one, y,
                     CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, workspace));
}
}  // namespace

#elif defined(USE_curand)
#include <curand.h>
namespace {
void compute(float* /*in*/, float* out) {
  curandGenerator_t generator = nullptr;
  check(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT));
  check(curandGenerateUniform(generator, out, count));
}
}  // namespace

#elif defined(USE_cudnn)
#include <cudnn.h>
namespace {
void compute(float* in, float* out) {
  const float one = 1;
  cudnnHandle_t handle = nullptr;
  cudnnTensorDescriptor_t tensor = nullptr;
  cudnnFilterDescriptor_t filter = nullptr;
  cudnnConvolutionDescriptor_t convolution = nullptr;
  check(cudnnCreate(&handle));
  check(cudnnCreateTensorDescriptor(&tensor));
  check(cudnnSetTensor4dDescriptor(tensor, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 1, side, side));
  check(cudnnCreateFilterDescriptor(&filter));
  check(cudnnSetFilter4dDescriptor(filter, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, 1, 1, 3, 3));
  check(cudnnCreateConvolutionDescriptor(&convolution));
  check(cudnnSetConvolution2dDescriptor(convolution, 1, 1, 1, 1, 1, 1, CUDNN_CROSS_CORRELATION,
                                        CUDNN_DATA_FLOAT));
  check(cudnnConvolutionForward(handle, &one, tensor, in, filter, in, convolution,
                                CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, nullptr, 0, &one, tensor,
                                out));
}
}  // namespace

#elif defined(USE_nccl)
#include <nccl.h>
namespace {
void compute(float* in, float* out) {
  ncclComm_t communicator = nullptr;
  check(ncclCommInitAll(&communicator, 1, nullptr));
  check(ncclAllReduce(in, out, count, ncclFloat, ncclSum, communicator, nullptr));
  check(cudaDeviceSynchronize());
  check(ncclCommDestroy(communicator));
}
}  // namespace

#else
namespace {
void compute(float* in, float* out) {
  check(cudaMemcpy(out, in, count * sizeof(float), cudaMemcpyDeviceToDevice));
}
}  // namespace
#endif

int main() {
  std::array<float, count> values{};
  values.fill(2);
  float* out = on_device(values);
  compute(on_device(values), out);
  check(cudaMemcpy(values.data(), out, sizeof values, cudaMemcpyDeviceToHost));
  std::printf("%g %g\n", values[0], values[side + 1]);
}
