// Factorises a small matrix with cuSOLVER.
#include <cuda_runtime.h>
#include <cusolverDn.h>

#include <cstdio>

int main() {
  constexpr int size = 2;
  double matrix[size * size] = {4, 2, 2, 10};
  cusolverDnHandle_t solver = nullptr;
  if (cusolverDnCreate(&solver) != CUSOLVER_STATUS_SUCCESS) return 3;
  double* device_matrix = nullptr;
  double* workspace = nullptr;
  int* info = nullptr;
  int workspace_size = 0;
  cudaMalloc(&device_matrix, sizeof matrix);
  cudaMalloc(&info, sizeof(int));
  cudaMemcpy(device_matrix, matrix, sizeof matrix, cudaMemcpyHostToDevice);
  cusolverDnDpotrf_bufferSize(solver, CUBLAS_FILL_MODE_LOWER, size, device_matrix, size,
                              &workspace_size);
  cudaMalloc(&workspace, (workspace_size + 1) * sizeof(double));
  if (cusolverDnDpotrf(solver, CUBLAS_FILL_MODE_LOWER, size, device_matrix, size, workspace,
                       workspace_size, info) != CUSOLVER_STATUS_SUCCESS ||
      cudaMemcpy(matrix, device_matrix, sizeof matrix, cudaMemcpyDeviceToHost) != cudaSuccess) {
    return 3;
  }
  std::printf("%g %g %g\n", matrix[0], matrix[1], matrix[3]);
  std::fflush(stdout);
}
