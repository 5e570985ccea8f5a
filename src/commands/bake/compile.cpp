#include "commands/bake/compile.h"

#include <sstream>

#include "commands/bake/tasks.h"
#include "cuda/arch/names.h"
#include "cuda/image/content.h"
#include "cuda/image/layout.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::commands::bake {
namespace {

std::string content_of(const image::StoredEntry& entry) {
  std::string storage;
  return std::string(image::without_byte_order_mark(unpack(entry, storage).text()));
}

// They come from a file that anyone may have made, so none may choose a file to read or write.
std::vector<std::string> stored_options_of(const Step& step) {
  const std::string_view text = step.ptx->options;
  std::istringstream words{std::string(first(text, text.find('\0')))};
  std::vector<std::string> options;
  for (std::string word; words >> word;) {
    const std::string_view name = first(word, word.find('='));
    if (name == "-arch" || name == "--gpu-name" || name == "-o" || name == "--output-file") {
      if (name == word) words >> word;
    } else if (contains(word, "/") || name == "-optf" || name == "--options-file") {
      throw Error(
          format("{}: the options stored with its PTX name a file: {}", step.binary->name, text));
    } else {
      options.push_back(word);
    }
  }
  const bool is_relocatable =
      std::ranges::count(options, "--compile-only") + std::ranges::count(options, "-c") != 0;
  if (step.is_relocatable && !is_relocatable) options.emplace_back("--compile-only");
  return options;
}

Task compile_task(const Step& step, const Toolkit& toolkit) {
  Task task{.command = {toolkit.ptxas, "-arch=" + cuda::sm_name(step.target), "-m64"},
            .input_files =
                [&step] {
                  return std::map<std::string, std::string>{{"module.ptx", content_of(*step.ptx)}};
                },
            .ptx_bytes = step.ptx->unpacked_size};
  std::ranges::copy(stored_options_of(step), std::back_inserter(task.command));
  task.command.insert(task.command.end(), {"module.ptx", "-o", std::string(task_output)});
  return task;
}

Task link_task(const Step& step, const Toolkit& toolkit) {
  const auto name_of = [](size_t index) { return format("input{}.cubin", index); };
  Task task{.command = {toolkit.nvlink, "-m64", "--arch=" + cuda::sm_name(step.target), "-o",
                        std::string(task_output)},
            .input_files = [&step, name_of] {
              std::map<std::string, std::string> files;
              for (const auto& [other, cubin] : step.link_inputs)
                files.emplace(name_of(files.size()),
                              other != nullptr ? other->cubin : content_of(*cubin));
              return files;
            }};
  if (step.is_debug) task.command.emplace_back("-g");
  for (size_t index = 0; index < step.link_inputs.size(); ++index)
    task.command.push_back(name_of(index));
  return task;
}

// A module is worth splitting if it would outlast its share of the cores.
void split_largest(std::vector<Task>& tasks, size_t jobs) {
  uint64_t total = 0;
  for (const Task& task : tasks) total += task.ptx_bytes;
  for (Task& task : tasks) {
    if (task.ptx_bytes * jobs > total) task.command.push_back(format("--split-compile={}", jobs));
  }
}

class Compiler {
 public:
  Compiler(const Toolkit& toolkit, const Request& request, os::Signals& signals, ProgressBar& bar)
      : toolkit_(toolkit), request_(request), signals_(signals), bar_(bar) {}

  void run(Steps& all, bool links) {
    std::vector<Step*> steps;
    std::vector<Task> tasks;
    uint64_t total = 0;
    for (Step& step : all) {
      if ((step.ptx == nullptr) != links) continue;
      steps.push_back(&step);
      tasks.push_back(links ? link_task(step, toolkit_) : compile_task(step, toolkit_));
      total += tasks.back().ptx_bytes + 1;
    }
    if (request_.splits) split_largest(tasks, request_.limits.jobs);
    size_t count = 0;
    uint64_t done = 0;
    const auto show = [&] {
      bar_.show(done, total,
                format("{} {} of {}", links ? "linked" : "compiled", count,
                       counted(tasks.size(), "module")));
    };
    if (!tasks.empty()) show();
    const Task* failed = run_tasks(tasks, request_.limits, signals_, [&](const Task& task) {
      done += task.ptx_bytes + 1;
      ++count;
      show();
    });
    if (failed != nullptr) fail(*steps[static_cast<size_t>(failed - tasks.data())], *failed);
    for (size_t index = 0; index < steps.size(); ++index) {
      steps[index]->cubin = std::move(tasks[index].result);
      steps[index]->time = tasks[index].time;
    }
  }

 private:
  [[noreturn]] void fail(const Step& step, const Task& task) {
    const std::string subject = format("{}: {} for {}", step.binary->name,
                                       base_name(task.command.front()), cuda::sm_name(step.target));
    if (task.status == Task::Status::failed)
      throw Error(format("{} failed, and nothing was written: {}", subject, task.result));
    throw Error(
        format("{} did not end within {}{}. Nothing was written. Raise --timeout, try --split, or "
               "study it with jitprobe repro",
               subject, human_time(request_.limits.time),
               step.ptx == nullptr ? "" : name_slow_kernel(step)));
  }

  // ptxas prints nothing until it is done, so each kernel gets a short turn alone.
  std::string name_slow_kernel(const Step& step) {
    const std::vector<std::string> kernels = read_content(*step.ptx).kernels;
    if (kernels.empty()) return "";
    if (kernels.size() == 1) return ", on the kernel " + demangled(kernels.front());
    std::vector<Task> tasks(kernels.size(), compile_task(step, toolkit_));
    for (size_t index = 0; index < kernels.size(); ++index)
      tasks[index].command.push_back("--entry=" + kernels[index]);
    Limits limits = request_.limits;
    limits.time = std::min<Nanos>(limits.time, std::chrono::minutes(1));
    size_t count = 0;
    const Task* slow = run_tasks(tasks, limits, signals_, [&](const Task& /*ended*/) {
      bar_.show(++count, tasks.size(), "timed out; looking for the slow kernel");
    });
    if (slow == nullptr || slow->status != Task::Status::timed_out)
      slow = &*std::ranges::max_element(tasks, {}, &Task::time);
    return format(". Of its {} kernels, {} alone takes {}{}", kernels.size(),
                  demangled(kernels[static_cast<size_t>(slow - tasks.data())]),
                  slow->status == Task::Status::done ? "" : "over ",
                  human_time(std::min(slow->time, limits.time)));
  }

  const Toolkit& toolkit_;
  const Request& request_;
  os::Signals& signals_;
  ProgressBar& bar_;
};

}  // namespace

void compile_steps(Steps& steps, const Toolkit& toolkit, const Request& request,
                   os::Signals& signals, ProgressBar& bar) {
  for (const bool links : {false, true}) Compiler(toolkit, request, signals, bar).run(steps, links);
}

std::string suggest_split(const Steps& steps, const Request& request) {
  constexpr Nanos worth_saving = std::chrono::seconds(5);
  constexpr size_t enough_kernels = 4;
  const auto longest = std::ranges::max_element(steps, {}, &Step::time);
  if (request.splits || longest == steps.end() || longest->ptx == nullptr) return "";
  Nanos together{};
  for (const Step& step : steps) together += step.time;
  const Nanos share = together / static_cast<long>(request.limits.jobs);
  if (longest->time < share * 3 / 2 || longest->time - share < worth_saving) return "";
  const size_t kernels = read_content(*longest->ptx).kernels.size();
  if (kernels < enough_kernels) return "";
  return format(
      "One module of {} took {}, while other cores were idle. --split spreads its {} kernels "
      "across them, and may change the bytes of the result.",
      base_name(longest->binary->name), human_time(longest->time), kernels);
}

}  // namespace jitprobe::commands::bake
