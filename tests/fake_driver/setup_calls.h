// The calls that set NVIDIA's libraries up, with the signatures of their headers.
#pragma once

#include <array>

struct UniqueId {
  std::array<char, 128> bytes;
};

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int cublasCreate_v2(void* handle);
int cublasLtCreate(void* handle);
int cusolverDnCreate(void* handle);
int cusolverSpCreate(void* handle);
int cusparseCreate(void* handle);
int cudnnCreate(void* handle);
int ncclCommInitRank(void* communicator, int ranks, UniqueId id, int rank);
int ncclCommInitRankConfig(void* communicator, int ranks, UniqueId id, int rank, void* config);
int ncclCommInitRankScalable(void* communicator, int ranks, int rank, int count, void* ids,
                             void* config);
int ncclCommInitAll(void* communicators, int count, void* devices);
int ncclCommSplit(void* communicator, int color, int key, void* result, void* config);
void* createInferBuilder_INTERNAL(void* logger, int version);
void* createInferRuntime_INTERNAL(void* logger, int version);

// This one has the fake NVRTC compile.
int cudnnBackendFinalize(void* descriptor);
int nvrtcCompileProgram(void* program, int count, void* options);
}
// NOLINTEND(readability-identifier-naming)
