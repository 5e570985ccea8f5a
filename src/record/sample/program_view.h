// What the sampler knows of the program that a process runs: its files, its interpreter, its
// variables, and what the kernel keeps from view. An exec makes a new one.
#pragma once

#include <set>

#include "os/process/blocking_call.h"
#include "record/sample/address_space.h"
#include "record/sample/python/reader.h"

namespace jitprobe::sample {

class ProgramView {
 public:
  ProgramView(int pid, NativeFiles& files);

  // Reads again what changes slowly, if that is due.
  void refresh(Nanos present, Nanos longest_pause);

  void note_refused_calls();
  void note_refused_perf(int error);

  // Whether its record has changed since the last call.
  bool take_change() { return std::exchange(has_changed_, false); }
  void add_record(trace::SampledProcess record, PendingRecords& records) const;

  // Null without an interpreter that can be read.
  PythonReader* python() { return python_ ? &*python_ : nullptr; }

  AddressSpace space;
  os::BlockingCallReader calls;

 private:
  // An interpreter whose layout is not known yet.
  struct UnreadPython {
    PythonVersion version;
    PythonSymbols symbols;
    int main_thread;
    int tries;
  };

  void find_python();
  void try_to_read_python();
  bool is_sampled_variable(std::string_view entry) const;
  std::optional<std::vector<std::string>> read_variables();
  void read_command();
  void note_gap(std::string sentence);

  int pid_;
  std::string executable_;
  std::optional<UnreadPython> unread_python_;
  std::optional<PythonReader> python_;
  std::string python_version_;
  std::optional<uint64_t> environ_;
  std::set<std::string, std::less<>> place_variables_;  // The names that known places advise on.
  std::vector<std::string> variables_;
  std::vector<std::string> command_;
  std::set<std::string> gaps_;
  Nanos next_refresh_{};
  Nanos pause_{};
  bool lacks_perf_events_ = false;
  bool has_changed_ = true;
};

}  // namespace jitprobe::sample
