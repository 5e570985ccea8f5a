// Programs try many libraries that they do not need. So a load that failed is looked into only if
// it ended its process, if the process's last error names it, or if it kept GPU code from starting.
#include "cuda/binaries/library_search.h"
#include "cuda/image/vendor.h"
#include "cuda/variables/names.h"
#include "os/environment.h"
#include "os/files.h"
#include "record/collect/collect.h"
#include "record/collect/failures/fault_record.h"
#include "record/collect/failures/run_processes.h"
#include "record/collect/run_files.h"
#include "support/paths.h"
#include "support/pattern.h"
#include "support/text.h"

namespace jitprobe::collect {
namespace {

using namespace std::chrono_literals;
using binaries::library_stem;
using trace::SpanKind;
using trace::Text;

// One dlopen or dlsym that failed, or the launch.
struct Attempt {
  Nanos time{};
  const trace::LibrarySearch* search = nullptr;  // That found nothing.
  Text root;
  Text message;
  bool is_gpu_off = false;
  bool is_fatal = false;

  // The file that the loader's message is about, and what it says of that.
  Text subject() const { return first(message, message.find(": ")); }
  Text complaint() const { return after(message, subject().size() + 2); }

  Text symbol() const {
    Text rest = complaint();
    return consume(rest, "undefined symbol: ") ? next_field(rest, ',') : "";
  }

  Text library() const { return search != nullptr ? search->library : subject(); }
};

bool has_found_nothing(const RunProcess& process, const trace::LibrarySearch& search) {
  // The loader also stays silent if it finds a file that it has under another name.
  const auto holds_it = [&](const std::string& folder) {
    return os::is_regular_file(format("{}/{}", folder, search.library));
  };
  return std::ranges::count(process.libraries, search.time, &trace::Span::time) == 0 &&
         (contains(search.library, "/") ||
          std::ranges::none_of(binaries::system_library_folders(), holds_it));
}

std::vector<Attempt> list_attempts(const RunProcess& process) {
  constexpr int status_of_loader = 127;
  std::vector<Attempt> attempts;
  auto search = process.searches.begin();
  const auto take_searches_before = [&](Nanos time) {
    for (; search != process.searches.end() && (*search)->time <= time; ++search) {
      if (has_found_nothing(process, **search))
        attempts.push_back({(*search)->time, *search, (*search)->root, {}, (*search)->is_gpu_off});
    }
  };
  for (const trace::FailedLoad* load : process.failed_loads) {
    take_searches_before(load->time);
    Attempt* last =
        attempts.empty() || !attempts.back().message.empty() ? nullptr : &attempts.back();
    const bool is_same = last != nullptr && (load->message.empty() ? last->root == load->root
                                             : last->search != nullptr
                                                 ? load->message.starts_with(last->search->library)
                                                 : load->time - last->time < 100ms);
    if (!is_same) attempts.push_back({load->time, nullptr, load->root, {}, load->is_gpu_off});
    attempts.back().message = load->message;
  }
  take_searches_before(Nanos::max());
  const bool has_run =
      std::ranges::count(process.libraries, SpanKind::library_relocate, &trace::Span::kind) != 0;
  // For a version that is missing at the launch, the loader exits with 1.
  if (!process.failure || process.status == process.status_of_last_child ||
      (process.status != status_of_loader && (process.status != 1 || has_run)))
    return attempts;
  if (has_run || attempts.empty() || attempts.back().root != process.executable)
    attempts.push_back({.time = *process.failure, .root = process.executable});
  attempts.back().is_fatal = true;
  return attempts;
}

// As when a program tries one version after another, or loads what was missing and tries again.
bool was_made_up_for(const RunProcess& process, const Attempt& attempt) {
  const Text stem = library_stem(attempt.root.empty() ? attempt.library() : attempt.root);
  return std::ranges::any_of(process.libraries, [&](const trace::Span* span) {
    return span->kind != SpanKind::library_map && span->time > attempt.time &&
           library_stem(span->file) == stem;
  });
}

bool is_driver(Text library) { return library_stem(library) == "libcuda"; }

// An error may call NVIDIA's library by its product's name, and leave it to an earlier line of that
// product's to say that something did not load.
bool names_product(const RunProcess& process, Text messages, Text library) {
  if (!image::is_vendor_library(library) || process.output == nullptr) return false;
  Text name = after(library_stem(library), 3);
  const std::string product = is_driver(library)    ? "DRIVER"
                              : name == "nvidia-ml" ? "NVML"
                                                    : upper_case(next_field(name, '_'));
  const Pattern trouble(
      format("{0}.*{1}|{1}.*{0}", product, "(LOAD|FOUND|FIND|OPEN|MISSING|INSTALL)"));
  return contains(upper_case(messages), product) &&
         trouble.is_in_lines(upper_case(process.output->text) + '\n');
}

bool speaks_of_loading(std::string_view lines) {
  static const Pattern about_loading("[Ll]oad|[Pp]lug-?in|[Bb]ack ?end|[Ll]ibrar|dlopen");
  return about_loading.is_in_lines(lines);
}

bool is_named(const RunProcess& process, const Attempt& attempt) {
  const std::vector<std::string>& words = process.error.words;
  // Where its last line is about something else, one before it was only a warning.
  const bool is_last_line_alone = process.error.exception.empty() && !words.empty() &&
                                  process.status != 0 && !speaks_of_loading(words.back() + '\n');
  const std::string& messages = is_last_line_alone ? words.back() : process.error.messages;
  if (!attempt.message.empty() && contains(messages, attempt.message)) return true;
  if (!attempt.symbol().empty()) return contains(messages, attempt.symbol());
  if (was_made_up_for(process, attempt)) return false;
  return (!attempt.library().empty() && contains(messages, base_name(attempt.library()))) ||
         (!attempt.root.empty() && contains(messages, base_name(attempt.root))) ||
         (attempt.search != nullptr && names_product(process, messages, attempt.library()));
}

// A native program may end over a load without naming it.
bool is_last_act(const RunProcess& process, const Attempt& attempt) {
  return process.failure && *process.failure - attempt.time < 250ms &&
         !base_name(process.executable).starts_with("python") &&
         (!attempt.root.empty() || image::is_vendor_library(attempt.library())) &&
         (process.error.words.empty() || speaks_of_loading(process.error.words.back() + '\n')) &&
         std::ranges::none_of(process.libraries,
                              [&](const trace::Span* span) { return span->time > attempt.time; });
}

bool is_named_for_gpu(Text file) {
  const std::string name = upper_case(base_name(file));
  return contains(name, "CUDA") || contains(name, "GPU") || contains(name, "TENSORRT");
}

bool is_core_library(Text library) {
  return is_listed(library_stem(library),
                   "libcuda libcudart libcublas libcublasLt libcudnn libcufft libcurand "
                   "libcusolver libcusparse libnvrtc");
}

bool is_back_end(const RunProcess& process, const Attempt& attempt, binaries::LinkCheck& check) {
  if (attempt.is_gpu_off || attempt.is_fatal || was_made_up_for(process, attempt)) return false;
  const auto is_gpu_code = [&check](Text path) {
    if (is_core_library(path) || is_named_for_gpu(path)) return true;
    const binaries::LinkedFile* file = check.open(std::string(path));
    return file != nullptr && (file->has_device_code() ||
                               std::ranges::any_of(file->dynamic().needed, is_core_library));
  };
  if (!attempt.root.empty()) return is_gpu_code(attempt.root);
  const trace::LibrarySearch* search = attempt.search;
  if (search == nullptr || !is_core_library(search->library)) return false;
  if (process.output != nullptr && contains(process.output->text, base_name(search->library)))
    return true;
  // NVIDIA's libraries look for the driver as they load, whether or not the program wants a GPU.
  return !search->is_from_constructor && !contains(base_name(search->needed_by), "_ctypes") &&
         (process.has_called_driver || is_gpu_code(search->needed_by));
}

// The executable comes first.
std::vector<std::string> files_mapped(const RunProcess& process, Nanos until) {
  std::vector<std::string> files{std::string(process.executable)};
  for (const trace::Span* span : process.libraries) {
    if (span->kind == SpanKind::library_map && span->time <= until) files.emplace_back(span->file);
  }
  return files;
}

std::optional<binaries::LinkFault> explain(const Attempt& attempt, std::vector<std::string> files,
                                           binaries::LinkCheck& check) {
  if (const trace::LibrarySearch* search = attempt.search)
    return check.explain_missing(std::string(search->library), std::string(search->needed_by));
  std::string subject(attempt.subject());
  if (!attempt.symbol().empty()) {
    // The message has the path as the program spelt it.
    for (const std::string& file : files) {
      if (base_name(file).starts_with(base_name(attempt.subject()))) subject = file;
    }
    binaries::LinkFault fault = check.explain_symbol(subject, {attempt.symbol()});
    // What dlsym does not find may be only misspelt, or mangled.
    const bool is_of_release =
        !fault.needed_by.empty() || !fault.fitting.empty() || image::is_vendor_library(subject);
    return is_of_release ? std::optional(std::move(fault)) : std::nullopt;
  }
  if (!attempt.message.empty() && !attempt.complaint().starts_with("version "))
    return check.explain_defect(subject, std::string(attempt.complaint()));
  files.erase(files.begin(), std::find(files.rbegin(), files.rend() - 1, attempt.root).base() - 1);
  return check.find_fault(files);
}

void add_origin(const RunProcess& process, trace::LibraryFault& record) {
  for (const trace::Span* span : process.libraries) {
    if (span->kind != SpanKind::library_map || span->file != record.file) continue;
    record.search_path = span->search_path;
    record.search_entry = span->search_entry;
  }
  const auto is_entry = [&record](const std::string& folder) {
    return os::is_same_file(folder, std::string(record.search_entry));
  };
  record.is_path_set_by_run |= record.search_path == variable::library_path &&
                               record.search_entry.starts_with('/') &&
                               std::ranges::none_of(binaries::library_path_folders(), is_entry);
}

// libcudnn loads its parts by name, and refuses those of another release.
void add_mixed_cudnn(trace::Recording& recording, const RunProcess& process) {
  if (!contains(upper_case(process.error.messages), "CUDNN")) return;
  Text main_part;
  for (const trace::Span* span : process.libraries) {
    const Text stem = library_stem(span->file);
    if (stem == "libcudnn") main_part = span->file;
    if (!stem.starts_with("libcudnn_") || main_part.empty() ||
        folder_of(main_part) == folder_of(span->file))
      continue;
    const auto own = os::expand_pattern(
        os::literal_pattern(format("{}/{}", folder_of(main_part), stem)) + ".so.[0-9]*");
    // A package may bring only libcudnn itself, and rely on the same release's parts elsewhere.
    const auto size_of = [](Text path) {
      return os::status_of(std::string(path).c_str()).value_or(os::FileStatus()).size;
    };
    if (own.empty() ? !contains(process.error.messages, "VERSION_MISMATCH")
                    : size_of(own.front()) == size_of(span->file))
      continue;
    trace::LibraryFault record{.time = span->time,
                               .pid = process.pid,
                               .library = base_name(span->file),
                               .file = span->file,
                               .needed_by = main_part,
                               .fitting = own.empty() ? Text() : own.front(),
                               .is_foreign_part = true,
                               .is_named = true};
    add_origin(process, record);
    return recording.add(record);
  }
}

// `failed` may have raised a worker's error again.
void add_faults_of(trace::Recording& recording, const RunProcess& process,
                   const std::vector<const RunProcess*>& failed, bool is_gpu_unused) {
  constexpr int most_explained = 8;
  const bool may_have_failed = process.failure || !process.error.exception.empty();
  std::vector<Attempt> attempts = list_attempts(process);
  std::ranges::reverse(attempts);
  const auto sources = attempts.empty() ? std::set<Text>() : sampled_sources(recording.trace());
  int explained = 0;
  for (const Attempt& attempt : attempts) {
    std::vector<std::string> files = files_mapped(process, attempt.time);
    binaries::LinkCheck check(files, {sources.begin(), sources.end()});
    const auto teller = std::ranges::find_if(failed, [&attempt](const RunProcess* each) {
      return !attempt.message.empty() && !each->error.exception.empty() &&
             contains(each->error.messages, attempt.message);
    });
    const bool is_own_error = may_have_failed && is_named(process, attempt);
    const bool is_in_error = is_own_error || teller != failed.end();
    const bool stops_gpu = is_gpu_unused && is_back_end(process, attempt, check);
    const bool is_last = is_last_act(process, attempt);
    if (!attempt.is_fatal && !is_in_error && !stops_gpu && !is_last) continue;
    const auto fault = explain(attempt, std::move(files), check);
    if (!fault) continue;
    trace::TextPool pool;
    trace::LibraryFault record = as_record(*fault, pool);
    record.time = attempt.time;
    record.pid = is_own_error || !is_in_error ? process.pid : (*teller)->pid;
    record.root = attempt.root;
    record.is_fatal = attempt.is_fatal;
    record.is_named = is_in_error;
    record.is_last_act = is_last;
    record.is_back_end = stops_gpu;
    const auto resolved = [&pool](Text folder) {
      return pool.keep(os::real_path(std::string(folder)));
    };
    if (attempt.search != nullptr)
      record.folders = pool.keep_list(transformed(attempt.search->folders, resolved));
    record.is_path_set_by_run =
        attempt.search != nullptr &&
        attempt.search->library_path != os::environment_value(variable::library_path);
    record.is_in_searched_folder = std::ranges::any_of(record.folders, [&](Text folder) {
      return os::is_same_file(std::string(folder), folder_of(record.fitting));
    });
    add_origin(process, record);
    recording.add(record);
    if (++explained == most_explained) return;
  }
  if (may_have_failed && explained == 0) add_mixed_cudnn(recording, process);
}

}  // namespace

void add_library_faults(trace::Recording& recording) {
  // A build may run thousands of processes that fail alike.
  constexpr size_t most_faults = 32;
  const std::vector<RunProcess> processes = list_processes(recording.trace());
  const bool is_gpu_unused = std::ranges::none_of(processes, &RunProcess::has_context);
  std::vector<const RunProcess*> failed;
  for (const RunProcess& process : processes) {
    if (process.failure || !process.error.exception.empty()) failed.push_back(&process);
  }
  if (failed.empty() && !is_gpu_unused) return;
  const size_t before = recording.trace().records.size();
  for (size_t index = processes.size();
       index-- > 0 && recording.trace().records.size() - before < most_faults;) {
    add_faults_of(recording, processes[index], failed, is_gpu_unused);
  }
}

}  // namespace jitprobe::collect
