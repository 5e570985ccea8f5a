// libcuda, opened at run time. Only for use inside a HelperProcess.
#pragma once

#include <string>
#include <vector>

#include "cuda/driver/machine.h"
#include "os/shared_library.h"

namespace jitprobe::driver {

// These stand in for the driver's result where it gave none.
inline constexpr int no_library = -1;
inline constexpr int no_function = -2;
inline constexpr int helper_died = -3;

const os::SharedLibrary& libcuda();

template <class... Arguments>
int call_cuda(const char* name, Arguments... arguments) {
  if (!libcuda().is_loaded()) return no_library;
  const auto function = reinterpret_cast<int (*)(Arguments...)>(libcuda().find(name));
  return function == nullptr ? no_function : function(arguments...);
}

// Takes away the variables that would change what a load does, or bring a tool along.
void clear_steering_variables();

// Makes the first GPU's primary context current.
int make_context();

// Has the driver compile the image, if it needs that, and returns the result.
int load_and_unload(const void* image);
bool loads_without_context();

// The GPUs that CUDA shows, as text that a helper can send, and that text read again.
std::string list_gpus();
std::vector<Gpu> parse_gpus(std::string_view lines);

// Why cuInit gave this result, for a message.
std::string describe_init_failure(int result);

}  // namespace jitprobe::driver
