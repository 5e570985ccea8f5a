#include "commands/attach/attachment.h"

#include "cuda/binaries/walk.h"
#include "cuda/driver/machine.h"
#include "cuda/image/prediction.h"
#include "cuda/image/vendor.h"
#include "cuda/variables/names.h"
#include "jitprobe/contract.h"
#include "os/clock.h"
#include "os/machine.h"
#include "os/process/memory.h"
#include "os/process/proc.h"
#include "os/process/proc_folder.h"
#include "record/collect/collect.h"
#include "record/sample/sampler.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::commands::attach {
namespace {

std::string explain_refusal(int pid) {
  const int error = os::memory_access_error(pid);
  if (error == 0) return "";
  const uint64_t scope = os::read_counter("/proc/sys/kernel/yama/ptrace_scope", "");
  std::string remedy =
      "Run jitprobe as the process's own user or with sudo; in a container, add --cap-add "
      "SYS_PTRACE.";
  if (scope == 1) {
    remedy =
        "Yama lets only a process's ancestors read it. Run jitprobe with sudo, or set: sudo "
        "sysctl kernel.yama.ptrace_scope=0. In a container, add --cap-add SYS_PTRACE.";
  }
  if (scope == 3) remedy = "kernel.yama.ptrace_scope is 3, which forbids that until the next boot.";
  return format("Linux refuses to let jitprobe look into it ({}). {}", describe_errno(error),
                remedy);
}

trace::Trace sample_for(int pid, Nanos duration, const std::string& engine) {
  trace::Recording recording(nullptr);
  const std::vector<std::string> words = masked_command(os::command_line_of(pid));
  const std::vector<trace::Text> command(words.begin(), words.end());
  const Nanos start = os::now();
  recording.add(
      trace::Header{trace_format_version, JITPROBE_VERSION, start, os::wall_time(), command});
  if (!engine.empty()) recording.add(trace::Container{.engine = engine, .program = command});
  // The files that a container names are not those that have the same paths out here.
  const bool shares_files = !os::has_other_root(pid);
  sample::Sampler sampler(recording, pid, os::pid_namespace_of(), start);
  if (!shares_files) sampler.leave_files_alone();
  while (os::now() < start + duration && os::is_running(pid)) {
    os::wait_until_readable({}, std::max(Nanos{}, sampler.next_look() - os::now()));
    sampler.look_if_due();
  }
  sampler.finish();
  if (shares_files)
    collect::take_steps(recording, {collect::add_framework_caches}, std::chrono::seconds(2));
  return std::move(recording).finish();
}

std::set<std::string> loaded_files(int pid) {
  std::set<std::string> paths;
  for (const os::Mapping& mapping : os::file_mappings_of(os::living_thread_of(pid))) {
    if (mapping.is_executable && !mapping.path.starts_with("/dev/") &&
        !mapping.path.starts_with("/memfd:"))
      paths.insert(mapping.path);
  }
  for (const int child : os::children_of(pid)) paths.merge(loaded_files(child));
  return paths;
}

void add_files_needing_jit(Attachment& attachment, const std::set<std::string>& files,
                           Variables variables) {
  // The process may live in another container.
  const std::string root = format("/proc/{}/root", attachment.pid);
  std::vector<std::string> paths;
  for (const std::string& file : files) {
    if (!image::is_driver_library(base_name(file)))
      paths.push_back(attachment.has_ended ? file : root + file);
  }
  const auto shown = [&root](std::string_view path) {
    consume(path, root);
    return std::string(path);
  };
  const bool is_forced = !read_driver_settings(variables).force_jit.empty();
  const binaries::Walk walk =
      binaries::walk_binaries(paths, {}, [&](const binaries::Binary& binary) {
        const auto needs_jit = [&](cuda::Arch gpu) {
          return !image::modules_needing_jit(binary.modules, binary.is_vendor_library(),
                                             {gpu, std::nullopt, is_forced}, false)
                      .empty();
        };
        if (std::ranges::any_of(attachment.gpus, needs_jit))
          attachment.files_needing_jit.push_back(shown(binary.path));
      });
  for (const binaries::FileProblem& problem : walk.errors)
    attachment.unread_files.push_back(shown(problem.path));
}

std::optional<bool> is_driver_compiling(const trace::Trace& trace, const Attachment& attachment,
                                        const std::set<std::string>& files) {
  if (std::ranges::any_of(trace.all<trace::Code>(), image::is_jit_library, &trace::Code::binary))
    return true;
  const auto processes = trace.all<trace::SampledProcess>();
  const auto is_running = [](const trace::Sample* sample) {
    return sample->state == trace::ThreadState::running;
  };
  // Its children, too, may be another user's.
  const auto is_unread = [](const trace::SampledProcess* process) {
    return os::memory_access_error(process->pid) != 0;
  };
  if (!attachment.refusal.empty() || processes.empty() || std::ranges::any_of(processes, is_unread))
    return std::nullopt;
  const bool is_hidden =
      std::ranges::any_of(processes, &trace::SampledProcess::lacks_perf_events) &&
      std::ranges::any_of(files, image::is_jit_library);
  if (is_hidden && std::ranges::any_of(trace.all<trace::Sample>(), is_running)) return std::nullopt;
  return false;
}

}  // namespace

Attachment attach_to(int pid, Nanos duration, std::set<cuda::Arch> gpus,
                     const std::string& engine) {
  if (!os::is_running(pid)) throw Error(format("no process with pid {} is running", pid));
  if (!os::is_proc_of_own_namespace())
    throw Error("/proc belongs to another pid namespace, so its pids name other processes");
  Attachment attachment{.pid = pid, .refusal = explain_refusal(pid), .gpus = std::move(gpus)};
  for (const std::string& entry : os::first_environment_of(pid)) {
    const std::string_view name = first(entry, entry.find('='));
    if (variable::belongs_in_trace(name) && name != variable::home)
      attachment.variables.push_back(masked(entry));
  }
  std::set<std::string> files = loaded_files(pid);
  const trace::Trace trace = sample_for(pid, duration, engine);
  files.merge(loaded_files(pid));
  attachment.has_ended = !os::is_running(pid);
  attachment.diagnosis = analysis::diagnose_samples(trace);
  attachment.has_driver = std::ranges::any_of(files, image::is_libcuda);
  attachment.is_compiling = is_driver_compiling(trace, attachment, files);
  if (attachment.gpus.empty() && attachment.has_driver)
    attachment.gpus = driver::query_machine().architectures();
  const std::vector<std::string_view> variables(attachment.variables.begin(),
                                                attachment.variables.end());
  if (!attachment.gpus.empty()) add_files_needing_jit(attachment, files, variables);
  return attachment;
}

}  // namespace jitprobe::commands::attach
