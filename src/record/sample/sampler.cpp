#include "record/sample/sampler.h"

#include "cuda/frameworks/compilers.h"
#include "os/clock.h"
#include "os/machine.h"
#include "os/process/proc.h"
#include "record/sample/process_sampler.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::sample {
namespace {

using namespace std::chrono_literals;

constexpr Nanos shortest_interval = 10ms;

// `cost` and `bytes` are what a look takes and writes.
Nanos interval_after(Nanos age, Nanos cost, double bytes) {
  constexpr int looks_in_age = 1000;
  constexpr int rest_for_each_cost = 16;
  constexpr double bytes_in_age = 1 << 20;
  return std::max({shortest_interval, age / looks_in_age, cost * rest_for_each_cost,
                   std::chrono::duration_cast<Nanos>(age * (bytes / bytes_in_age))});
}

}  // namespace

struct Sampler::State {
  void add_process(int pid) { processes.try_emplace(pid, pid, home_namespace, shared); }
  void look_at_processes(const Look& look);
  void answer_probes();
  void add_call_site(const trace::DriverCalls& calls);
  void add_awaited_files();
  void write() { recording.add_lines(std::exchange(shared.records.lines, {})); }

  trace::Recording& recording;
  int root;
  uint64_t home_namespace;
  Nanos start;
  Nanos last_look = start;
  Nanos next_look = start + shortest_interval;
  Nanos next_look_at_files{};
  uint64_t looks = 0;
  // A look that had to read a file is no reason to rest for long, so these two are running means.
  Nanos usual_cost{};
  double usual_bytes = 0;
  size_t records_seen = 0;
  SharedTables shared;
  std::map<int, ProcessSampler> processes;
  std::set<std::pair<trace::Text, trace::Text>> call_sites;
};

void Sampler::State::look_at_processes(const Look& look) {
  std::vector<int> to_visit;
  to_visit.reserve(processes.size());
  for (const auto& [pid, process] : processes) to_visit.push_back(pid);
  // A trace's first sample says which process is the target.
  std::partition(to_visit.begin(), to_visit.end(), [this](int pid) { return pid != root; });
  while (!to_visit.empty()) {
    const int pid = to_visit.back();
    to_visit.pop_back();
    std::vector<int> children;
    if (!processes.at(pid).look(look, children)) processes.erase(pid);
    for (const int child : children) {
      if (processes.contains(child) || !os::is_running(child)) continue;
      add_process(child);
      to_visit.push_back(child);
    }
  }
}

void Sampler::State::add_call_site(const trace::DriverCalls& calls) {
  if (calls.addresses.empty() || !call_sites.emplace(calls.caller, calls.addresses).second) return;
  const std::string path(calls.caller);
  const auto file = shared.files.open(processes.contains(calls.pid) ? calls.pid : root, path);
  Stack stack;
  for (const std::string& word : split(calls.addresses, ' '))
    append_frames(stack, *file, path, parse_number<uint64_t>(word).value_or(0), shared.stacks);
  std::ranges::reverse(stack);
  shared.records.add(trace::CallSite{calls.caller, calls.addresses, shared.stacks.stack_id(stack)});
}

// Some of the probes' records name things that can be looked up only from outside.
void Sampler::State::answer_probes() {
  const auto& records = recording.trace().records;
  for (; records_seen < records.size(); ++records_seen) {
    if (const auto* calls = std::get_if<trace::DriverCalls>(&records[records_seen]))
      add_call_site(*calls);
    const auto* retry = std::get_if<trace::Retry>(&records[records_seen]);
    if (retry != nullptr && !retry->path.empty()) shared.awaited_files.emplace(retry->path);
  }
}

void Sampler::State::add_awaited_files() {
  if (shared.awaited_files.empty()) return;
  const std::vector<int> all_compilers = os::find_processes(is_compiler);
  for (const std::string& path : shared.awaited_files) {
    const auto status = os::status_of(path.c_str());
    const auto compilers = static_cast<uint64_t>(std::ranges::count_if(
        all_compilers, [&](int pid) { return os::works_in(pid, folder_of(path)); }));
    const int holder = status ? os::holder_of_lock(*status).value_or(0) : 0;
    const std::string executable = holder > 0 ? os::executable_of(holder) : "";
    shared.records.add(trace::AwaitedFile{
        os::now(), path, status.has_value(),
        status && (status->is_folder ? os::expand_pattern(os::literal_pattern(path) + "/*").empty()
                                     : status->size == 0),
        status ? std::max(Nanos{}, os::wall_time() - status->modified) : Nanos{}, holder,
        executable, processes.contains(holder), compilers});
  }
}

Sampler::Sampler(trace::Recording& recording, int root, uint64_t home_namespace, Nanos start)
    : state_(new State{recording, root, home_namespace, start}) {
  add_process(root);
}

Sampler::~Sampler() = default;

void Sampler::add_process(int pid) { state_->add_process(pid); }

Nanos Sampler::next_look() const { return state_->next_look; }

void Sampler::look_if_due() {
  State& state = *state_;
  const Nanos present = os::now();
  if (present < state.next_look) return;
  const Nanos work_before = os::own_processor_time();
  state.look_at_processes({++state.looks, std::exchange(state.last_look, present), present});
  state.answer_probes();
  state.shared.files.close_unused();
  if (!state.shared.awaited_files.empty() && present >= state.next_look_at_files) {
    state.add_awaited_files();
    state.next_look_at_files = present + std::max<Nanos>(500ms, (present - state.start) / 4);
  }
  state.usual_bytes +=
      (static_cast<double>(state.shared.records.lines.size()) - state.usual_bytes) / 8;
  state.write();
  const Nanos cost = os::own_processor_time() - work_before;
  state.usual_cost += (std::min<Nanos>(cost, state.usual_cost * 4 + 1ms) - state.usual_cost) / 8;
  state.next_look =
      present + interval_after(present - state.start, state.usual_cost, state.usual_bytes);
}

void Sampler::finish() {
  for (auto& [pid, process] : state_->processes) process.record_last_reads();
  state_->answer_probes();
  state_->add_awaited_files();
  state_->shared.records.add(trace::SamplingEnd{os::now(), os::usable_cores()});
  state_->write();
}

}  // namespace jitprobe::sample
