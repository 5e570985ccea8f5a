// Makes each set-up call, and prints all that it can see of them.
#include <dlfcn.h>

#include <cerrno>
#include <cstdint>
#include <iostream>

#include "setup_calls.h"

extern "C" int attention_forward();

namespace {

void* pointer(uintptr_t number) { return reinterpret_cast<void*>(0xABCD00000000 + number); }

void show(auto result) {
  const int error = errno;
  std::cout << result << ' ' << error << '\n';
  errno = 0;
}

}  // namespace

int main() {
  UniqueId id{};
  for (size_t index = 0; index < id.bytes.size(); ++index)
    id.bytes[index] = static_cast<char>('!' + index % 89);
  show(cublasCreate_v2(pointer(1)));
  show(cublasLtCreate(pointer(2)));
  show(cusolverDnCreate(pointer(3)));
  show(cusolverSpCreate(pointer(4)));
  show(cusparseCreate(pointer(5)));
  show(cudnnCreate(pointer(6)));
  show(ncclCommInitRank(pointer(7), 8, id, -9));
  show(ncclCommInitRankConfig(pointer(10), 11, id, 12, pointer(13)));
  show(ncclCommInitRankScalable(pointer(14), 15, 16, 17, pointer(18), pointer(19)));
  show(ncclCommInitAll(pointer(20), 21, pointer(22)));
  show(ncclCommSplit(pointer(23), 24, 25, pointer(26), pointer(27)));
  show(createInferBuilder_INTERNAL(pointer(28), 29));
  show(createInferRuntime_INTERNAL(pointer(30), 31));
  show(attention_forward());

  Dl_info found{};
  void* by_name = dlsym(RTLD_DEFAULT, "ncclCommInitRank");
  if (dladdr(by_name, &found) != 0) std::cout << found.dli_fname << ' ' << found.dli_sname << '\n';
  show(by_name == reinterpret_cast<void*>(ncclCommInitRank));
}
