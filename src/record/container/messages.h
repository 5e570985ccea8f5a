// What jitprobe and its agent tell each other, in the files of trace/container_files.h.
#pragma once

#include "os/descriptor.h"
#include "record/launch/completion.h"
#include "record/launch/plan.h"

namespace jitprobe::container {

struct AgentSettings {
  std::string spool;  // As the container names it.
  launch::ProbeChoice probe;
  bool takes_samples = false;
  Nanos clock_offset{};              // Of the wall clock from the trace's, outside.
  std::vector<std::string> changes;  // To the variables: NAME=VALUE, or a NAME to unset.
  std::string work_folder;           // Of `compare`.
  launch::Survey survey;
};

std::string to_text(const AgentSettings& settings);
AgentSettings settings_from(std::string_view text);

// An order is a line with this sign, its word and a number. The agent repeats it when it is done.
inline constexpr char order_sign = '!';

namespace order {
inline constexpr std::string_view add_servers = "add-servers";
inline constexpr std::string_view end_sampling = "end-sampling";
inline constexpr std::string_view end_startup = "end-startup";
inline constexpr std::string_view answer = "answer";
}  // namespace order

// The question has the completion, and then the trace.
std::string to_text(const launch::Completion& completion);
launch::Completion take_completion(std::string_view& question);

// The answer has the added records, and then one of these lines.
inline constexpr std::string_view whole_answer = "!whole\n";
inline constexpr std::string_view partial_answer = "!partial\n";

// Reads a file that another process appends to.
class GrowingFile {
 public:
  explicit GrowingFile(os::Descriptor file) : file_(std::move(file)) {}

  // The whole lines that have come since the last call.
  std::string read_lines();

  int descriptor() const { return file_.get(); }

 private:
  os::Descriptor file_;
  std::string partial_line_;
  uint64_t size_ = 0;
};

}  // namespace jitprobe::container
