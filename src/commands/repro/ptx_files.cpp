#include "commands/repro/ptx_files.h"

#include <algorithm>

#include "commands/repro/cuda_source.h"
#include "commands/repro/source_names.h"
#include "cuda/arch/names.h"
#include "cuda/binaries/archives.h"
#include "cuda/driver/machine.h"
#include "cuda/frameworks/compilers.h"
#include "cuda/frameworks/nvcc_options.h"
#include "cuda/image/content.h"
#include "cuda/image/prediction.h"
#include "os/files.h"
#include "os/mapped_file.h"
#include "os/temporary_folder.h"
#include "record/collect/saved_trace.h"
#include "record/collect/used_ptx.h"
#include "support/error.h"
#include "support/paths.h"
#include "support/text.h"
#include "trace/records.h"

namespace jitprobe::commands::repro {
namespace {

bool is_trace(const std::string& path) {
  try {
    const os::MappedFile file(path);
    if (binaries::is_packed({}, file.content())) return contains(base_name(path), ".jitprobe");
    return image::kind_of(image::Bytes(file.content())) == image::FileKind::unknown &&
           contains(first(file.content(), 256), trace::Header::type);
  } catch (const Error&) {
    return false;
  }
}

// The one that the driver would compile for this GPU; without a GPU, the newest.
const image::StoredEntry* choose_ptx(const image::Container& container,
                                     std::optional<cuda::Arch> gpu) {
  if (gpu) return picked_entry(container, {.gpu = {gpu->number}, .force_jit = true});
  const image::StoredEntry* newest = nullptr;
  for (const image::StoredEntry& stored : container.entries) {
    if (stored.entry.kind == image::CodeKind::ptx &&
        (newest == nullptr || newest->entry.arch < stored.entry.arch))
      newest = &stored;
  }
  return newest;
}

void write_ptx(const binaries::Binary& binary, size_t index, const std::string& source_name,
               std::optional<cuda::Arch> gpu, Reproduction& reproduction) {
  const image::StoredEntry* stored = choose_ptx(binary.modules[index].container, gpu);
  if (stored == nullptr) return;
  std::string storage;
  std::string_view text = image::unpack(*stored, storage).text();
  text = first(text, text.find('\0'));
  if (!image::read_ptx(text).has_code) return;
  std::string name = source_name.empty() ? safe_stem(binary.path) : safe_stem(source_name) + ".ptx";
  if (!name.ends_with(".ptx") || std::ranges::count(reproduction.files, name, &PtxFile::name) != 0)
    name = format("{}.{}.ptx", first(name, name.rfind(".ptx")), reproduction.files.size() + 1);
  os::make_folder(reproduction.folder);
  os::write_new_file(format("{}/{}", reproduction.folder, name), text);
  // PTX for sm_90a compiles for nothing else.
  const cuda::Arch own = stored->entry.arch;
  reproduction.files.push_back({name, binary.path, text.size(),
                                gpu && own.suffix != cuda::Arch::Suffix::specific ? *gpu : own,
                                binary.modules[index].is_link_input(),
                                find_bodies(text, binary.modules[index].is_link_input())});
}

void extract_from_trace(const std::string& path, const trace::Trace& trace,
                        std::optional<cuda::Arch> gpu, Reproduction& reproduction) {
  const auto devices = trace.all<trace::Device>();
  const image::Host host{.gpu = {devices.front()->capability},
                         .force_jit = collect::forces_jit(trace)};
  reproduction.versions.emplace_back(
      "GPU of the run", format("{}, with a driver for CUDA {}", devices.front()->name,
                               cuda::cuda_version_name(devices.front()->cuda_version)));
  const auto write_used = [&](const binaries::Binary& binary, const std::vector<size_t>& used) {
    const std::vector<std::string> names = find_source_names(binary);
    for (const size_t index : used)
      write_ptx(binary, index, names[index], gpu.value_or(host.gpu), reproduction);
  };
  for (const auto& [file, message] : collect::walk_used_ptx(trace, host, write_used))
    reproduction.notes.push_back(format("Left out {}: {}.", file, message));
  if (reproduction.files.empty())
    throw Error(format("the run of {} compiled no PTX that lies in a file. {}", path,
                       join(reproduction.notes, " ")));
}

void extract_from_binary(const std::string& path, std::optional<cuda::Arch> gpu,
                         Reproduction& reproduction) {
  const binaries::Walk walk =
      binaries::walk_binaries({path}, {}, [&](const binaries::Binary& binary) {
        const auto needing_jit =
            gpu ? image::modules_needing_jit(binary.modules, binary.is_vendor_library(),
                                             {{gpu->number}}, false)
                : std::vector<size_t>();
        const std::vector<std::string> names = find_source_names(binary);
        for (size_t index = 0; index < binary.modules.size(); ++index) {
          if (needing_jit.empty() || std::ranges::count(needing_jit, index) != 0)
            write_ptx(binary, index, names[index], gpu, reproduction);
        }
      });
  if (!walk.errors.empty())
    throw Error(format("{}: {}", walk.errors.front().path, walk.errors.front().message));
  if (reproduction.files.empty())
    throw Error(format("{} holds no PTX{}", path,
                       gpu ? format(" for {}; --gpu names another GPU", cuda::sm_name(*gpu)) : ""));
}

void extract_from_source(analysis::DeviceCompile compile, std::optional<cuda::Arch> gpu,
                         Reproduction& reproduction) {
  const std::string path = compile.source.starts_with('/') || compile.folder.empty()
                               ? compile.source
                               : format("{}/{}", compile.folder, compile.source);
  if (!os::is_regular_file(path)) throw Error(format("the source file {} is not there", path));
  compile.target = gpu;
  const os::TemporaryFolder scratch;
  extract_from_binary(path.ends_with(".ptx")
                          ? path
                          : compile_to_ptx(compile, scratch.path(), reproduction.limits.time),
                      gpu, reproduction);
  PtxFile& file = reproduction.files.front();
  file.origin = path;
  file.is_relocatable = is_relocatable(compile);
  const os::MappedFile text(format("{}/{}", reproduction.folder, file.name));
  file.bodies = find_bodies(text.content(), file.is_relocatable);
}

// nvcc hands its options to a shell, and a trace may come from anyone.
void check_is_harmless(const std::string& path, const analysis::DeviceCompile& compile) {
  const auto refuse = [&](const std::string& word) {
    throw Error(
        format("{} has nvcc run with {}, which is not safe to repeat unseen. jitprobe report shows "
               "the whole repro command",
               path, shell_word(word)));
  };
  std::vector<std::string> words = compile.nvcc_options;
  words.push_back(compile.source);
  for (size_t at = 0; at < words.size(); ++at) {
    if (words[at].find_first_of("$`;|&<>\\\n") != std::string::npos) refuse(words[at]);
    if (!is_listed(nvcc::option_of(words[at]), "-ccbin --compiler-bindir")) continue;
    const std::string& program = contains(words[at], "=") ? words[at] : words.at(at + 1);
    if (!is_compiler(base_name(after(program, program.find('=') + 1)))) refuse(program);
  }
}

}  // namespace

Input open_input(const std::string& path, const std::vector<std::string>& arguments) {
  if (is_cuda_source(path)) return {.path = path, .source = read_nvcc_line(path, arguments)};
  if (!is_trace(path)) return {path};
  Input input{path, collect::open_trace_of_this_machine(path)};
  if (!input.run->all<trace::Device>().empty()) return input;
  const analysis::Timeline timeline = analysis::build_timeline(*input.run);
  const auto recorded = analysis::slowest_device_compile(
      timeline, analysis::find_build_steps(timeline, analysis::find_runtime_compiles(timeline)));
  if (!recorded)
    throw Error(format("the run of {} used no GPU, and ran neither nvcc nor ptxas", path));
  analysis::DeviceCompile compile = *recorded;
  compile.nvcc_options = read_nvcc_line(path, recorded->nvcc_options).nvcc_options;
  check_is_harmless(path, compile);
  return {.path = path, .source = compile};
}

void extract_ptx(const Input& input, std::optional<cuda::Arch> gpu, Reproduction& reproduction) {
  if (input.run) {
    extract_from_trace(input.path, *input.run, gpu, reproduction);
    return;
  }
  if (!gpu && input.source) gpu = input.source->target;
  const driver::Machine machine = driver::query_machine();
  if (!machine.gpus.empty()) {
    reproduction.versions.emplace_back(
        "GPU", format("{}, driver {}", machine.gpus.front().name, driver::kernel_module_version()));
    gpu = gpu.value_or(machine.gpus.front().arch);
  }
  if (input.source) {
    extract_from_source(*input.source, gpu, reproduction);
  } else {
    extract_from_binary(input.path, gpu, reproduction);
  }
}

void remove_unrelated_code(Reproduction& reproduction) {
  const Compile& culprit = reproduction.culprit();
  for (PtxFile& file : reproduction.files) {
    const std::string path = format("{}/{}", reproduction.folder, file.name);
    file.is_kept = &file == &reproduction.files[culprit.file];
    if (file.is_kept && culprit.part.empty()) continue;
    std::string text;
    if (file.is_kept) {
      text = with_only(os::MappedFile(path).content(), file.bodies, culprit.part);
      // The fault of a compile that failed may lie in any declaration.
      if (culprit.status != Compile::Status::failed) text = needed_by(text, culprit.part);
      reproduction.has_only_culprit = !has_debug_data(text);
      file.bytes = text.size();
    }
    os::remove_file(path);
    if (file.is_kept) os::write_new_file(path, text);
  }
}

}  // namespace jitprobe::commands::repro
