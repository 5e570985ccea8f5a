#include "findings/glossary.h"

#include <algorithm>
#include <array>

#include "cuda/variables/names.h"

namespace jitprobe::analysis {
namespace {

constexpr auto findings = std::to_array<Term>({
    {"jit",
     "A file has no machine code for this GPU, so the driver compiles its PTX, or reads the result "
     "from its cache.",
     "Rebuild it with -gencode for this GPU. If you cannot, jitprobe warm compiles it ahead of "
     "time on all cores."},
    {"jit-by-design",
     "One of NVIDIA's libraries, such as cuFFT, ships some kernels only as PTX, so the driver "
     "compiles "
     "them on every GPU. No build or release avoids that.",
     "Keep the cache between starts. jitprobe warm --from TRACE fills it ahead of time."},
    {"forced-jit",
     "CUDA_FORCE_PTX_JIT or CUDA_FORCE_JIT makes the driver ignore machine code and its cache, and "
     "compile on every start.",
     "Unset it. It is a test of whether the PTX works, and often left behind in an IDE's launch "
     "settings."},
    {"cache-cold",
     "The driver compiled PTX and stored the result: this was the first start with this code, GPU "
     "model and cache.",
     "The next start is fast if it finds the same cache."},
    {"cache-stale",
     "The cache held the same PTX, but compiled by another build of the driver, whose entries this "
     "one does not use.",
     "The next start is fast. Run jitprobe warm after each driver update."},
    {"cache-disabled", "CUDA_CACHE_DISABLE is on, so every start compiles again.", "Unset it."},
    {"cache-unwritable",
     "The process has no cache folder, no right to write to it, or a full disk. A cache whose "
     "index is read-only gives no hits either.",
     "Point CUDA_CACHE_PATH at an absolute path that this user can write to."},
    {"cache-too-small",
     "The driver stored entries that were gone afterwards, because the cache's limit is too low "
     "for them.",
     "Raise CUDA_CACHE_MAXSIZE, in bytes, up to 4294967296."},
    {"cache-ephemeral",
     "The cache lies on tmpfs or in a container's own layer, so the next container or boot "
     "compiles again.",
     "Put CUDA_CACHE_PATH on a volume, or ship a cache that jitprobe warm --cache has filled."},
    {"cache-slow",
     "The driver waited for another process's lock on the cache, or the cache lies on a network "
     "file system and took long.",
     "End a process that hangs with the lock. Keep the cache on a local disk."},
    {"changing-input", "What is compiled differs in each run, so no cache can help.",
     "Keep addresses, times and random names out of generated code."},
    {"no-image", "Error 209: nothing in an image fits this GPU, neither machine code nor PTX.",
     "Rebuild the file with -gencode for this GPU, or install a build that supports it."},
    {"ptx-too-new", "Error 222: the PTX comes from a newer toolkit than this driver knows.",
     "Update the driver, or build machine code for this GPU. jitprobe doctor --max-ptx prints the "
     "driver's limit."},
    {"jit-disabled",
     "Error 223: PTX has to be compiled, and CUDA_DISABLE_PTX_JIT or CUDA_DISABLE_JIT forbids it.",
     "Build machine code for this GPU, or unset the variable."},
    {"invalid-ptx", "Error 218: the driver could not compile the PTX.",
     "Have ptxas name the fault: jitprobe repro extracts the PTX and runs it."},
    {"no-jit-compiler", "Error 221: the driver cannot load libnvidia-ptxjitcompiler.",
     "Install the one that belongs to the driver; in a container, mount it too."},
    {"eager-loading",
     "The driver loads every module at the start, and some of them were never used.",
     "Set CUDA_MODULE_LOADING=LAZY. A program whose kernels wait for each other can then "
     "deadlock."},
    {"slow-library-load",
     "One library took long to read from disk, to relocate, or in its constructors.",
     "The finding says which. Move constructors' work to first use, or load the library on "
     "demand."},
    {"slow-driver-init", "cuInit took a second or more, where 0.1 to 0.2 s is usual.",
     "Turn persistence mode on, and show the program only the GPUs that it uses."},
    {"extra-contexts",
     "A process made three or more contexts on one GPU, or one on a GPU where it ran no kernel.",
     "Keep one context, and select the process's GPU before its first CUDA call."},
    {"driver-failed",
     "cuInit failed: there is no GPU or driver, or libcuda does not match the kernel module.",
     "jitprobe doctor names the libcuda in use, and any that it hides."},
    {"stub-driver",
     "Error 34: the libcuda that was loaded is the toolkit's stub, which is only there to link "
     "against.",
     "Take the stubs folder out of LD_LIBRARY_PATH and the program's run path."},
    {"driver-too-old",
     "Error 35: a file was built with a newer major version of CUDA than the driver supports.",
     "Update the driver, or use a build for the driver's major version of CUDA."},
    {"forked-after-init",
     "Error 3: a process started CUDA and then forked, and such a child cannot use the GPU.",
     "Fork before the first CUDA call, or start the child with exec, as Python's spawn does."},
    {"out-of-memory",
     "Error 2: the GPU had too little free memory for an allocation, and the program then failed.",
     "The finding says who holds the memory. End those programs, or ask for less."},
    {"nvrtc-builtins-missing",
     "NVRTC could not load libnvrtc-builtins, which it needs for every compile.",
     "Put the one of the same release beside libnvrtc, and that folder on LD_LIBRARY_PATH."},
    {"incomplete",
     "A part of the start was not seen, so the report may lack a cause: records were lost, or a "
     "process used the driver out of the probe's reach.",
     "The finding says what was missed and how to see it. Add it to --fail-on in a gate."},
    {"runtime-compiler",
     "The program compiles code as it runs, with NVRTC, NVVM or nvJitLink, or with ptxas, nvcc or "
     "a host compiler as a child.",
     "Keep the framework's own cache between starts; the finding names its variable."},
    {"duplicate-jit",
     "Several processes or ranks compiled the same code, because none of them found it in a cache.",
     "Fill the cache once on each machine before they start, with jitprobe warm."},
    {"debugger", "A debugger or sanitizer was attached.",
     "jitprobe compare --debugger shows what it costs, and jitprobe diff what else its launch "
     "changes."},
    {"misspelt-variable",
     "A variable's name is close to one that the driver reads, or its value is one that the driver "
     "misreads.",
     "Write it as the finding shows."},
    {"ptx-shipped", "PTX can be read from the file, which makes its kernels easy to study.",
     "Build with code=sm_NN only, and without -G or -lineinfo. It then cannot run on future GPUs."},
    {"no-ptx", "The file has no portable PTX, so it cannot run on a future GPU.",
     "Add -gencode arch=compute_NN,code=compute_NN for the newest architecture."},
});

constexpr auto variables = std::to_array<Term>({
    {variable::cache_disable,
     "At 1, the driver neither reads nor writes its cache, so every start compiles. It does not "
     "stop JIT.",
     "Use it to time a cold start."},
    {variable::cache_path,
     "The cache's folder, in place of $HOME/.nv/ComputeCache. If it is empty or relative, nothing "
     "is cached.",
     "Give an absolute path on a local disk that lasts."},
    {variable::cache_max_size,
     "The cache's limit in bytes: 1 GiB by default, 4 GiB at most. It takes no units, so 4G means "
     "4 bytes.",
     "4294967296 is the most."},
    {variable::force_ptx_jit,
     "At 1, the driver ignores machine code and its cache, and compiles PTX on every start. An "
     "image without PTX fails.",
     "Use it once, to test that a program will run on future GPUs."},
    {variable::force_jit,
     "The same as CUDA_FORCE_PTX_JIT, which decides if it is set too, even to 0.",
     "Use it once, to test that a program will run on future GPUs."},
    {variable::disable_ptx_jit,
     "At 1, the driver refuses to compile PTX, with error 223, but still reads its cache.",
     "As a test for JIT it needs an empty cache; jitprobe compare sees to that."},
    {variable::disable_jit,
     "The same as CUDA_DISABLE_PTX_JIT, which decides if it is set too, even to 0.",
     "As a test for JIT it needs an empty cache; jitprobe compare sees to that."},
    {variable::module_loading,
     "LAZY, the default, loads and compiles a module at its first use; EAGER does so for all at "
     "the start.",
     "Keep LAZY, unless the program's kernels wait for each other."},
    {variable::module_data_loading,
     "LAZY or EAGER for a module's data alone. By default it follows CUDA_MODULE_LOADING.",
     "Leave it unset."},
    {variable::visible_devices,
     "The GPUs that a process sees, in this order. Empty means none, and cuInit then fails with "
     "error 100.",
     "cuInit sets up each visible GPU, so fewer start faster."},
    {variable::launch_blocking,
     "At 1, each launch waits for its kernel to end. It does not change JIT.",
     "Use it for debugging only."},
    {variable::injection,
     "A tool's library that the driver loads at the start of cuInit, as profilers have it do.",
     "Unset it when the tool is not wanted."},
    {"CUDA_FORCE_PRELOAD_LIBRARIES",
     "At 1, the driver loads its compilers at the start, which is slower but avoids some deadlocks "
     "between threads.",
     "Leave it unset unless the program deadlocks."},
    {"CUDA_BINARY_LOADER_THREAD_COUNT",
     "The number of threads that load device code. It does not make JIT parallel.",
     "jitprobe warm does."},
});

}  // namespace

std::span<const Term> finding_terms() { return findings; }

std::span<const Term> variable_terms() { return variables; }

const Term* find_term(std::string_view name) {
  for (const std::span<const Term> terms : {finding_terms(), variable_terms()}) {
    for (const Term& term : terms) {
      if (equal_ignoring_case(term.name, name)) return &term;
    }
  }
  return nullptr;
}

std::string_view effect_of_variable(std::string_view name) {
  const auto* term = std::ranges::find(variables, name, &Term::name);
  return term == variables.end() ? std::string_view() : term->meaning;
}

}  // namespace jitprobe::analysis
