// The sampled stacks of a trace, as one tree of frames. Each frame also holds what is true of the
// whole stack that ends in it, so no question needs a walk.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "cuda/frameworks/places.h"
#include "trace/trace.h"

namespace jitprobe::analysis {

// An index in CallStacks. The root, 0, is the stack that was not seen.
using FrameIndex = size_t;

struct Frame {
  using Role = Place::Role;

  const trace::Code* code = nullptr;
  int line = 0;
  FrameIndex parent = 0;
  size_t depth = 0;

  FrameIndex own = 0;      // The innermost line of the user's own code.
  FrameIndex program = 0;  // The innermost in the outermost package or executable.
  FrameIndex python = 0;   // The innermost in Python.
  FrameIndex module = 0;   // The innermost top level of a module that is being imported.
  FrameIndex entry = 0;    // Through which the innermost native library or executable was entered.
  FrameIndex task = 0;     // The function that its thread or process was started to run.
  FrameIndex known = 0;    // The innermost that lies in a known place.
  const Place* step = nullptr;     // The outermost known place.
  const Place* process = nullptr;  // The innermost that names its process.
  Stage stage = Stage::none;       // That of the innermost place that has one.
  Role role = Role::none;          // That of the innermost place that has one.
  FrameIndex role_frame = 0;
  const Framework* framework = nullptr;  // The outermost that is compiling or tuning,
  FrameIndex framework_caller = 0;       // and who called it.
  std::optional<bool> is_cacheable;      // Nothing if no known place says.
  bool is_in_backend = false;            // In a function that runs once for each compile.
  bool asks_a_server = false;
  bool is_spawned = false;     // In a new interpreter that Python's multiprocessing started.
  bool is_in_target = false;   // In the function that multiprocessing runs in a child.
  trace::Text importing;       // The innermost package whose top level is running.
  trace::Text called_package;  // The first package below the user's line.

  // An installed program, such as a server, has no line of the user's.
  FrameIndex where() const { return own != 0 ? own : program; }
};

class CallStacks {
 public:
  void add(const trace::Code& code);
  void add(const trace::Frames& frames);

  FrameIndex find(uint64_t id) const;
  const Frame& operator[](FrameIndex index) const { return frames_[index]; }

  // The innermost place of a stack whose advice is wanted. A compiler's advice does not suit
  // another that drives it. Null if there is none.
  const Place* advising_place(FrameIndex index,
                              const std::function<bool(const Place&)>& is_wanted) const;

  // The nearest frame outside a native library that called into it. The root if none was seen.
  FrameIndex caller_of(FrameIndex entry) const;

  // "FILE:LINE", or "FUNCTION in FILE" for native code without lines. Empty for the root.
  std::string place_of(FrameIndex index) const;

  // "torch.nn.init.normal_", or "FUNCTION in libname.so".
  std::string function_of(FrameIndex index) const;

 private:
  struct KnownCode {
    const trace::Code* record = nullptr;
    bool is_own = false;
    std::vector<const Place*> places;
  };

  void add_place(Frame& frame, const Place& place) const;
  void add_frame(FrameIndex parent, const KnownCode& code, int line);

  std::unordered_map<uint64_t, KnownCode> codes_;
  std::unordered_map<uint64_t, FrameIndex> index_of_id_;
  std::vector<Frame> frames_{1};
  // Whether the first Python program is code from -c or the input. If not, such code is a
  // library's.
  std::optional<bool> runs_typed_code_;
};

// A place with its file's name for its path, or the path within its Python package.
std::string short_place(std::string_view place);

}  // namespace jitprobe::analysis
