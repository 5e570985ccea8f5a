#include "commands/bake/toolkit.h"

#include "cuda/arch/names.h"
#include "cuda/arch/toolkits.h"
#include "cuda/driver/machine.h"
#include "cuda/driver/toolkit.h"
#include "os/files.h"
#include "os/process/spawn.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::commands::bake {
namespace {

// Throws Error if it cannot be run.
Toolkit toolkit_of(const std::string& ptxas) {
  const std::string output = os::output_of({ptxas, "--version"});
  std::string_view release = after(output, output.find("release "));
  // A release is spelt as a version of PTX is.
  const auto version =
      consume(release, "release ") ? cuda::consume_ptx_version(release) : std::nullopt;
  if (!version) throw Error("it does not give its release");
  const std::string nvlink = folder_of(ptxas) + "/nvlink";
  return {ptxas, os::is_regular_file(nvlink) ? nvlink : "",
          version->major_version * 1000 + version->minor_version * 10};
}

void check_can_do(const Toolkit& toolkit, const Steps& steps) {
  const std::string help = os::output_of({toolkit.ptxas, "--help"});
  const std::string release = cuda::cuda_version_name(toolkit.version);
  for (const Step& step : steps) {
    if (!contains(help, format("'{}'", cuda::sm_name(step.target)))) {
      throw Error(format("CUDA {} does not build for {}{}", release, cuda::sm_name(step.target),
                         step.purpose == Step::Purpose::keeps_source
                             ? ", which would then run another GPU's code in place of its own"
                             : ""));
    }
    if (step.ptx == nullptr && toolkit.nvlink.empty())
      throw Error(
          format("it has no nvlink beside it, which {} needs", base_name(step.binary->name)));
    const auto needed =
        step.ptx == nullptr ? std::nullopt : cuda::toolkit_of_ptx(step.ptx->entry.ptx_version);
    if (needed > toolkit.version) {
      throw Error(format("it is of CUDA {}, and the PTX in {} needs {}", release,
                         base_name(step.binary->name), cuda::cuda_version_name(*needed)));
    }
  }
}

// The driver never goes back from machine code that it cannot load to the PTX beside it, so such
// code would break a program that ran.
void check_suits_driver(const Toolkit& toolkit, const Steps& steps, const Request& request) {
  if (!request.driver && !raises_driver(toolkit, steps)) return;
  const int driver = request.driver ? request.driver->cuda_version : driver::query_cuda_version();
  if (!cuda::needs_newer_driver(toolkit.version, driver)) return;
  throw Error(format("its code is for CUDA {}, which {} driver for CUDA {} cannot load{}",
                     toolkit.version / 1000, request.driver ? "a" : "this machine's",
                     cuda::cuda_version_name(driver),
                     request.driver ? "" : "; --driver names another machine's"));
}

std::vector<std::string> candidates_for(const Request& request) {
  if (contains(request.ptxas, "/")) return {os::absolute_path(request.ptxas)};
  if (request.ptxas.empty()) return driver::find_all_ptxas(os::Environment::inherited());
  const std::vector<std::string> found = os::find_on_path(request.ptxas);
  return {found.empty() ? request.ptxas : os::real_path(found.front())};
}

}  // namespace

std::optional<int> Toolkit::first_driver() const {
  constexpr int first_for_cuda_11 =
      450;  // Its PTX is listed with a branch that was never for Linux.
  const auto release = cuda::release_of_cuda_version(version / 1000 * 1000);
  return release ? std::optional(std::max(release->driver_branch, first_for_cuda_11))
                 : std::nullopt;
}

bool raises_driver(const Toolkit& toolkit, const Steps& steps) {
  return std::ranges::any_of(steps, [&](const Step& step) {
    return step.ptx != nullptr &&
           cuda::toolkit_of_ptx(step.ptx->entry.ptx_version).value_or(0) / 1000 <
               toolkit.version / 1000;
  });
}

Toolkit choose_toolkit(const Steps& steps, const Request& request) {
  std::vector<Toolkit> able;
  std::string refusals;
  const auto try_to = [&refusals](const std::string& ptxas, const std::function<void()>& check) {
    try {
      check();
      return true;
    } catch (const Error& error) {
      refusals += format(" {} will not do: {}.", ptxas, error.what());
      return false;
    }
  };
  for (const std::string& ptxas : candidates_for(request)) {
    try_to(ptxas, [&] {
      Toolkit toolkit = toolkit_of(ptxas);
      check_can_do(toolkit, steps);
      able.push_back(std::move(toolkit));
    });
  }
  const auto best =
      std::ranges::min_element(able, {}, [](const Toolkit& each) { return each.version / 1000; });
  if (best != able.end() && try_to(best->ptxas, [&] { check_suits_driver(*best, steps, request); }))
    return *best;
  throw Error(
      format("bake needs a ptxas that can compile this PTX for these GPUs.{} Get one with \"conda "
             "install -c conda-forge "
             "cuda-nvcc-tools\", \"pip install nvidia-cuda-nvcc\" (for CUDA 12, "
             "nvidia-cuda-nvcc-cu12) or a CUDA toolkit, or "
             "name it with --ptxas",
             refusals.empty() ? " None was found." : refusals));
}

}  // namespace jitprobe::commands::bake
