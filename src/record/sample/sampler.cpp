#include "record/sample/sampler.h"

#include "os/clock.h"
#include "os/machine.h"
#include "os/process/proc.h"
#include "record/sample/process_sampler.h"
#include "support/text.h"

namespace jitprobe::sample {
namespace {

using namespace std::chrono_literals;

constexpr Nanos shortest_interval = 10ms;
constexpr Nanos shortest_slow_interval = 100ms;

// `cost` and `bytes` are what a look takes and writes.
Nanos interval_after(Nanos age, Nanos cost, double bytes, bool is_slow) {
  constexpr int looks_in_age = 1000;
  const int rest_for_each_cost = is_slow ? 100 : 16;
  constexpr double bytes_in_age = 1 << 20;
  return std::max({is_slow ? shortest_slow_interval : shortest_interval, age / looks_in_age,
                   cost * rest_for_each_cost,
                   std::chrono::duration_cast<Nanos>(age * (bytes / bytes_in_age))});
}

// A native driver call, whose stack the probe has recorded only as addresses.
struct UnnamedCallSite {
  int pid;
  std::string caller;
  std::string addresses;
};

}  // namespace

class Sampler::Processes {
 public:
  Processes(int root, uint64_t home_namespace, Nanos start, int left_out)
      : root_(root), left_out_(left_out), home_namespace_(home_namespace), last_look_(start) {
    add(root);
  }

  void add(int pid) { samplers_.try_emplace(pid, pid, home_namespace_, shared_); }

  Nanos cost_so_far() const { return os::own_processor_time() + shared_.files.cost(); }

  void look_at_all(Nanos present, bool is_slow) {
    const Look look{++looks_, std::exchange(last_look_, present), present, is_slow};
    std::vector<int> to_visit;
    to_visit.reserve(samplers_.size());
    for (const auto& [pid, sampler] : samplers_) to_visit.push_back(pid);
    // A trace's first sample says which process is the target.
    std::partition(to_visit.begin(), to_visit.end(), [this](int pid) { return pid != root_; });
    while (!to_visit.empty()) {
      const int pid = to_visit.back();
      to_visit.pop_back();
      std::vector<int> children;
      if (!samplers_.at(pid).look(look, children)) samplers_.erase(pid);
      for (const int child : children) {
        if (child == left_out_ || samplers_.contains(child) || !os::is_running(child)) continue;
        add(child);
        to_visit.push_back(child);
      }
    }
  }

  void finish(Nanos present) {
    for (auto& [pid, sampler] : samplers_) sampler.finish({looks_, last_look_, present});
  }

  void name_call_site(const UnnamedCallSite& site) {
    NativeFile* file =
        shared_.files.find(samplers_.contains(site.pid) ? site.pid : root_, site.caller);
    if (file == nullptr) return;
    Stack stack;
    for (const std::string& word : split(site.addresses, ' '))
      append_frames(stack, *file, site.caller, parse_number<uint64_t>(word).value_or(0),
                    shared_.stacks);
    std::ranges::reverse(stack);
    shared_.records.add(
        trace::CallSite{site.caller, site.addresses, shared_.stacks.stack_id(stack)});
  }

  LookResult take_result(Nanos time, Nanos cost) {
    LookResult result{time, cost, std::exchange(shared_.records.lines, {})};
    for (const auto& [pid, sampler] : samplers_) result.pids.insert(pid);
    result.awaited_files = std::exchange(shared_.awaited_files, {});
    return result;
  }

 private:
  int root_;
  int left_out_;
  uint64_t home_namespace_;
  Nanos last_look_;
  uint64_t looks_ = 0;
  SharedTables shared_;
  std::map<int, ProcessSampler> samplers_;
};

Sampler::Sampler(trace::Recording& recording, int root, uint64_t home_namespace, Nanos start,
                 int left_out)
    : recording_(recording),
      start_(start),
      processes_(std::make_shared<Processes>(root, home_namespace, start, left_out)),
      next_look_(start + shortest_interval) {}

void Sampler::start_look(bool is_last) {
  // Some of the probes' records name things that can be looked up only from outside.
  std::vector<UnnamedCallSite> sites;
  for (const auto& records = recording_.trace().records;
       !is_slow_ && records_seen_ < records.size(); ++records_seen_) {
    const auto* calls = std::get_if<trace::DriverCalls>(&records[records_seen_]);
    if (calls != nullptr && !calls->addresses.empty() &&
        call_sites_.emplace(calls->caller, calls->addresses).second)
      sites.push_back({calls->pid, std::string(calls->caller), std::string(calls->addresses)});
    const auto* retry = std::get_if<trace::Retry>(&records[records_seen_]);
    if (retry != nullptr && !retry->path.empty()) awaited_files_.add(std::string(retry->path));
  }
  look_.start([processes = processes_, pids = std::exchange(new_pids_, {}), sites, is_last,
               is_slow = is_slow_] {
    const Nanos present = os::now();
    const Nanos cost_before = processes->cost_so_far();
    if (is_last) {
      processes->finish(present);
    } else {
      for (const int pid : pids) processes->add(pid);
      processes->look_at_all(present, is_slow);
    }
    for (const UnnamedCallSite& site : sites) processes->name_call_site(site);
    return processes->take_result(present, processes->cost_so_far() - cost_before);
  });
}

// False if the look is still under way.
bool Sampler::await_look(Nanos limit) {
  auto result = look_.await(limit);
  if (!result) return !look_.is_under_way();
  recording_.add_lines(result->lines);
  if (!is_slow_) {
    for (const std::string& path : result->awaited_files) awaited_files_.add(path);
  }
  pids_ = std::move(result->pids);
  last_look_ = result->time;
  usual_bytes_ += (static_cast<double>(result->lines.size()) - usual_bytes_) / 8;
  usual_cost_ += (std::clamp<Nanos>(result->cost, {}, usual_cost_ * 4 + 1ms) - usual_cost_) / 8;
  next_look_ =
      last_look_ + interval_after(last_look_ - start_, usual_cost_, usual_bytes_, is_slow_);
  return true;
}

void Sampler::look_if_due() {
  const Nanos present = os::now();
  if (present < next_look_) return;
  if (!look_.is_under_way()) start_look(false);
  await_look(20ms);
  if (is_slow_) {
    // A look that is held up must not keep the supervisor awake.
    next_look_ = std::max(next_look_, present + shortest_slow_interval);
    return;
  }
  awaited_files_.await_look({});
  if (!awaited_files_.is_empty() && present >= next_look_at_files_) {
    awaited_files_.start_look(pids_);
    next_look_at_files_ = present + std::max<Nanos>(500ms, (present - start_) / 4);
  }
}

void Sampler::finish() {
  // A look may have to wait a second for a file.
  constexpr Nanos patience = 1500ms;
  if (await_look(patience)) {
    start_look(true);
    await_look(patience);
  }
  if (!is_slow_) {
    awaited_files_.await_look({});
    awaited_files_.start_look(pids_);
    awaited_files_.await_look(1s);
  }
  recording_.add(trace::SamplingEnd{last_look_, os::usable_cores()});
}

void Sampler::slow_down() {
  is_slow_ = true;
  next_look_ = last_look_ + shortest_slow_interval;
}

}  // namespace jitprobe::sample
