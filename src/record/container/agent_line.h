// jitprobe's end of the folder that it shares with a container.
#pragma once

#include "record/container/messages.h"
#include "record/watch/lookout.h"

namespace jitprobe::container {

// When and as what the entry point began.
struct Arrival {
  int pid = 0;  // In the container.
  Nanos time{};
};

class AgentLine : public watch::Lookout {
 public:
  // `folder` must be empty. Throws Error.
  AgentLine(const std::string& folder, trace::Recording& recording);

  void send(const AgentSettings& settings);

  const std::optional<Arrival>& arrival() const { return arrival_; }
  const trace::ContainerView* view() const { return view_; }  // Null until the agent works.
  bool is_alive() const;

  // When it was first missed. With pid 1, that is when the program ended.
  std::optional<Nanos> end_time() const { return end_time_; }

  // What the agent, or the loader that was to start it, has printed.
  std::string read_errors();

  void take_records(const std::function<std::string()>& read_lines) override;
  void add_servers(bool looks_again) override;
  void end_sampling(bool goes_on_slowly) override;
  void end_startup(bool target_has_ended) override;

  // Leaves the trace and what it needs for the agent. It is answered by a living agent after
  // `ask_agent`, or at the container's next start after `ask_at_next_start`.
  void leave_question(const launch::Completion& completion);
  bool ask_agent(Nanos limit);
  bool ask_at_next_start(int status);

  // Adds the answer to the trace, and withdraws the question. Says whether it was whole, if it
  // came.
  std::optional<bool> take_answer();

 private:
  // Returns whether the agent has carried it out.
  bool give(std::string_view word, bool is_set, Nanos limit = std::chrono::seconds(3));
  void take_sightings(const std::string& lines);

  trace::Recording& recording_;
  os::Descriptor settings_;
  os::Descriptor orders_;
  os::Descriptor question_;
  os::Descriptor revisit_;
  GrowingFile arrivals_;
  GrowingFile sightings_;
  GrowingFile answers_;
  GrowingFile errors_;
  std::optional<Arrival> arrival_;
  const trace::ContainerView* view_ = nullptr;
  std::optional<Nanos> end_time_;
  size_t orders_given_ = 0;
  size_t orders_done_ = 0;
  bool is_sampling_ = false;
};

}  // namespace jitprobe::container
