#include "record/container/agent.h"

#include "cuda/cache/copy.h"
#include "cuda/cache/location.h"
#include "cuda/variables/names.h"
#include "jitprobe/contract.h"
#include "os/clock.h"
#include "os/file_system.h"
#include "os/machine.h"
#include "os/mapped_file.h"
#include "os/process/proc.h"
#include "os/process/proc_folder.h"
#include "os/process/spawn.h"
#include "record/container/messages.h"
#include "record/container/store.h"
#include "record/launch/passed_trial.h"
#include "record/watch/local_lookout.h"
#include "support/error.h"
#include "trace/container_files.h"

namespace jitprobe::container {
namespace {

using namespace std::chrono_literals;
namespace agent_files = trace::container_files;

AgentSettings settle_in() {
  launch::PassedTrial::remember_nothing();  // The container's home is the user's.
  os::take_root_as_ephemeral();
  return settings_from(os::read_small_file(agent_files::settings));
}

std::string with_zero_bytes(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) (text += item) += '\0';
  return text;
}

void take_survey(const AgentSettings& settings, const os::Environment& environment) {
  const auto path_of = [&](std::string_view name) {
    return format("{}/{}", settings.work_folder, name);
  };
  if (settings.survey.files.empty()) {
    cache::refresh_copy(cache::find_location(environment.views()).folder,
                        path_of(survey_files::cache));
    os::write_new_file(path_of(survey_files::variables), with_zero_bytes(environment.entries()));
  } else {
    std::vector<std::string> found = settings.survey.files;
    std::erase_if(found, std::not_fn(os::is_regular_file));
    os::write_new_file(path_of(survey_files::found), with_zero_bytes(found));
  }
  open_up(settings.work_folder);
}

bool has_gpu_device() {
  // Those of Linux's driver, of WSL2 and of Jetson.
  return std::ranges::any_of(std::array{"/dev/nvidiactl", "/dev/dxg", "/dev/nvmap"},
                             [](const char* path) { return os::status_of(path).has_value(); });
}

// With the variables of the program that is about to start.
launch::ProbeSetup plan_probe_for(int pid, const AgentSettings& settings) {
  os::Environment environment(os::first_environment_of(pid));
  if (settings.survey.is_wanted) take_survey(settings, environment);
  for (std::string_view change : settings.changes) {
    const bool is_set = contains(change, "=");
    const std::string_view name = next_field(change, '=');
    is_set ? environment.set(name, change) : environment.unset(name);
  }
  launch::ProbeSetup probe = launch::plan_probe(environment, settings.spool, settings.probe);
  if (settings.takes_samples && os::may_read_only_descendants())
    probe.variables.emplace_back(variable::sampler_pid, std::to_string(os::own_pid()));
  return probe;
}

void release_program(const AgentSettings& settings, const launch::ProbeSetup& probe) {
  std::vector<std::string> changes = settings.changes;
  for (const auto& [name, value] : probe.variables) changes.push_back(format("{}={}", name, value));
  const os::Descriptor to_entry(agent_files::variables_descriptor);
  os::write_all(to_entry.get(), with_zero_bytes(changes));
}

class Agent {
 public:
  Agent(const watch::LocalLookout::Target& target, os::OutputFile& sightings,
        trace::Recording& recording)
      : pid_(target.pid),
        sightings_(sightings),
        recording_(recording),
        lookout_(target, recording, records_) {}

  // jitprobe removes the file of orders as it goes.
  void work() {
    while (os::status_of(orders_.descriptor()).value_or(os::FileStatus()).links != 0) {
      const bool is_running = os::is_running(pid_);
      os::wait_until_readable(
          {}, std::min<Nanos>(is_running ? lookout_.time_to_next_look() : Nanos::max(), 20ms));
      lookout_.measure_usage();
      std::vector<std::string> orders;
      lookout_.take_records([&] {
        for (const std::string& line : split(orders_.read_lines(), '\n'))
          line.starts_with(order_sign) ? orders.push_back(line)
                                       : recording_.add_known_lines(line + '\n');
        return "";
      });
      if (is_running) lookout_.look();
      for (const std::string& line : orders) obey(line);
    }
  }

 private:
  void obey(const std::string& line) {
    std::string_view rest = after(line, 1);
    const std::string_view word = next_field(rest, ' ');
    const bool is_set = rest == "1";
    if (word == order::add_servers) lookout_.add_servers(is_set);
    if (word == order::end_sampling) lookout_.end_sampling(is_set);
    if (word == order::end_startup) lookout_.end_startup(is_set);
    if (word == order::answer) answer_question();
    sightings_.write(line + '\n');
  }

  int pid_;
  os::OutputFile& sightings_;
  trace::Recording& recording_;
  GrowingFile orders_{os::open_for_reading(agent_files::orders)};
  watch::RecordWatch records_{""};
  watch::LocalLookout lookout_;
};

}  // namespace

void watch_program(int pid) {
  os::close_on_exec(agent_files::variables_descriptor);
  const AgentSettings settings = settle_in();
  if (!os::is_proc_of_own_namespace()) throw Error("it has no /proc of its own");
  if (std::chrono::abs(os::wall_time() - os::now() - settings.clock_offset) > 2s)
    throw Error("it has another clock than this machine, as in a virtual machine");
  os::OutputFile sightings(agent_files::sightings);
  const os::Descriptor lock = os::open_and_lock(agent_files::sightings);
  const launch::ProbeSetup probe = plan_probe_for(pid, settings);

  trace::Recording recording(&sightings);
  std::string header;
  trace::encode(header, trace::Header{.version = trace_format_version});
  recording.add_known_lines(header);
  for (const auto& [source, reason] : probe.left_out)
    recording.add(trace::Blind{0, source, reason});
  const Nanos start = os::now();
  recording.add(trace::ContainerView{.time = start,
                                     .first_process = os::start_time_of(1).value_or(Nanos{}),
                                     .sources = probe.sources,
                                     .user = os::own_user(),
                                     .has_gpu = has_gpu_device(),
                                     .cores = os::usable_cores(),
                                     .millicores = os::limit_in_millicores()});
  Agent agent({.pid = pid,
               .key = pid,
               .start = start,
               .home_namespace = probe.home_namespace,
               .is_sampled = settings.takes_samples,
               .records_loads = probe.sources != trace::SourceChoice::cupti,
               .own_child = pid == 1 ? os::parent_pid() : 0},
              sightings, recording);
  release_program(settings, probe);
  agent.work();
}

void answer_question() {
  const AgentSettings settings = settle_in();
  const os::MappedFile file(agent_files::question);
  std::string_view question = file.content();
  const launch::Completion completion = take_completion(question);
  trace::Recording recording(nullptr);
  recording.add_known_lines(question);
  recording.hold_back();
  const bool is_whole = launch::complete_trace(recording, completion);
  if (!settings.work_folder.empty() && !completion.target_is_running) open_up(settings.work_folder);
  const os::Descriptor answer = os::open_for_appending(agent_files::answer);
  os::write_all(answer.get(),
                recording.take_held_back().append(is_whole ? whole_answer : partial_answer));
}

}  // namespace jitprobe::container
