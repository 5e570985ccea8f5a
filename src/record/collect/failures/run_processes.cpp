#include "record/collect/failures/run_processes.h"

namespace jitprobe::collect {
namespace {

class ProcessLister {
 public:
  void operator()(const trace::Process& record) {
    if (record.source != trace::Source::loader) return;
    RunProcess process{.pid = record.pid, .executable = record.executable};
    if (record.forked) process.libraries = of(record.parent).libraries;
    index_of_[record.pid] = processes.size();
    key_of_child_[{record.parent, record.local_pid == 0 ? record.pid : record.local_pid}] =
        record.pid;
    processes.push_back(std::move(process));
  }

  void operator()(const trace::Span& span) {
    using enum trace::SpanKind;
    RunProcess& process = of(span.pid);
    if (span.kind == library_map || span.kind == library_relocate || span.kind == library_construct)
      process.libraries.push_back(&span);
    process.has_called_driver |= span.kind == driver_init;
    process.has_context |=
        (span.kind == context || span.kind == launch) && span.outcome.result == 0;
  }

  void operator()(const trace::ErrorOutput& record) {
    of(record.pid).output = &record;
    of(record.pid).error = find_last_error(record.text);
  }

  void operator()(const trace::Exit& exit) { end(exit.pid, exit.time, exit.status, exit.signal); }

  void operator()(const trace::ChildEnd& record) {
    end(key_of_child_[{record.pid, record.child}], record.time, record.status, record.signal);
    of(record.pid).status_of_last_child = record.status;
  }

  void operator()(const trace::LibrarySearch& record) {
    of(record.pid).searches.push_back(&record);
  }
  void operator()(const trace::FailedLoad& record) {
    of(record.pid).failed_loads.push_back(&record);
  }
  void operator()(const trace::Crash& record) { of(record.pid).crash = &record; }
  void operator()(const auto& /*other*/) {}

  std::vector<RunProcess> processes;

 private:
  RunProcess& of(int pid) {
    const auto found = index_of_.find(pid);
    return found == index_of_.end() ? unrecorded_ = {} : processes[found->second];
  }

  void end(int pid, Nanos time, int status, int signal) {
    if (status == 0 && signal == 0) return;
    of(pid).failure = time;
    of(pid).status = status;
  }

  std::map<int, size_t> index_of_;
  std::map<std::pair<int, int>, int> key_of_child_;  // By its parent, and the pid that this sees.
  RunProcess unrecorded_;
};

}  // namespace

std::vector<RunProcess> list_processes(const trace::Trace& trace) {
  ProcessLister lister;
  for (const trace::Record& record : trace.records) std::visit(lister, record);
  return std::move(lister.processes);
}

}  // namespace jitprobe::collect
