// trace/ holds the records of a run and their file format. A trace is all that the later stages
// know of a run, so a report can be made again on any machine and by any later release.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <unordered_set>
#include <variant>
#include <vector>

#include "trace/records.h"
#include "trace/records/clues.h"
#include "trace/records/container.h"
#include "trace/records/disk.h"
#include "trace/records/failure.h"
#include "trace/records/sample.h"

namespace jitprobe::trace {

using Record =
    std::variant<Process, Blind, UnknownCall, LoadedFile, Busy, CacheGain, Span, SpanEnd, Setting,
                 CompilerSetting, Import, Range, Usage, Device, ImageContent, FoundImage, HookTrial,
                 CacheState, Installation, ProcessState, FailedCall, VersionCheck, ChildEnd, Pause,
                 BuiltWith, MemoryHolder, SampledProcess, Code, Frames, Sample, SamplingEnd,
                 DriverCalls, CallSite, Retry, AwaitedFile, FrameworkCache, SetupCall, FilledCache,
                 GeneratedFile, OptionalImport, CompiledFunction, SourceWord, DiskRate,
                 LibrarySearch, FailedLoad, LibraryFault, SharedMemoryRequest, Crash, ErrorOutput,
                 ProcessError, StuckThread, RankMeeting, Container, ContainerView, ContainerStep,
                 Mark, Exit, Close>;

// Owns the text that records view. Equal texts are kept once, since paths repeat on most lines.
class TextPool {
 public:
  TextPool() = default;
  TextPool(TextPool&&) = default;
  TextPool& operator=(TextPool&&) = default;
  ~TextPool() = default;

  Text keep(Text text) {
    const auto known = texts_.find(text);
    return known != texts_.end() ? *known : *texts_.emplace(text).first;
  }

  // Its texts must have been kept.
  TextList keep_list(std::vector<Text> texts) { return lists_.emplace_back(std::move(texts)); }

 private:
  struct Hash : std::hash<Text> {
    using is_transparent = void;
  };

  std::unordered_set<std::string, Hash, std::equal_to<>> texts_;
  std::deque<std::vector<Text>> lists_;
};

// What ties a SpanEnd to its Span or Range.
struct SpanKey {
  int pid;
  Source source;
  uint64_t id;

  auto operator<=>(const SpanKey&) const = default;
};

struct Trace {
  Header header;
  std::string path;            // Where it is saved; empty if it is not.
  std::deque<Record> records;  // In file order. A deque, so that pointers to them stay valid.
  size_t damaged_lines = 0;
  size_t first_damaged_line = 0;
  TextPool pool;
  std::map<SpanKey, Record*> open;  // The spans and ranges whose end has not come.

  // A SpanEnd is written into its Span or Range here, so nothing else has to pair them.
  void add(const Record& record);

  template <class Kind>
  std::vector<const Kind*> all() const {
    std::vector<const Kind*> found;
    for (const Record& record : records) {
      if (const auto* match = std::get_if<Kind>(&record)) found.push_back(match);
    }
    return found;
  }
};

}  // namespace jitprobe::trace
