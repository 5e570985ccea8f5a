// Stands in for all of NVIDIA's libraries that have set-up calls. Each prints what it was given.
#include <cerrno>
#include <iostream>
#include <string_view>

#include "setup_calls.h"

namespace {

template <class... Arguments>
int echo(const char* name, Arguments... arguments) {
  std::cout << name;
  ((std::cout << ' ' << arguments), ...);
  std::cout << '\n';
  errno = ENOTTY;
  return -7;
}

std::string_view text_of(const UniqueId& id) { return {id.bytes.data(), id.bytes.size()}; }

}  // namespace

int cublasCreate_v2(void* handle) { return echo(__func__, handle); }
int cublasLtCreate(void* handle) { return echo(__func__, handle); }
int cusolverDnCreate(void* handle) { return cublasCreate_v2(handle) + echo(__func__, handle); }
int cusolverSpCreate(void* handle) { return echo(__func__, handle); }
int cusparseCreate(void* handle) { return echo(__func__, handle); }
int cudnnCreate(void* handle) { return echo(__func__, handle); }

int ncclCommInitRank(void* communicator, int ranks, UniqueId id, int rank) {
  return echo(__func__, communicator, ranks, text_of(id), rank);
}

int ncclCommInitRankConfig(void* communicator, int ranks, UniqueId id, int rank, void* config) {
  return echo(__func__, communicator, ranks, text_of(id), rank, config);
}

int ncclCommInitRankScalable(void* communicator, int ranks, int rank, int count, void* ids,
                             void* config) {
  return echo(__func__, communicator, ranks, rank, count, ids, config);
}

int ncclCommInitAll(void* communicators, int count, void* devices) {
  return echo(__func__, communicators, count, devices);
}

int ncclCommSplit(void* communicator, int color, int key, void* result, void* config) {
  return echo(__func__, communicator, color, key, result, config);
}

void* createInferBuilder_INTERNAL(void* logger, int version) {
  echo(__func__, version);
  return logger;
}

void* createInferRuntime_INTERNAL(void* logger, int version) {
  echo(__func__, version);
  return logger;
}

int cudnnBackendFinalize(void* descriptor) {
  return nvrtcCompileProgram(descriptor, 0, nullptr) + 1;
}
