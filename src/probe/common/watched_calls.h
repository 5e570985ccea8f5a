// The table of calls that the probe watches. Both sources use it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "trace/sample_records.h"

namespace jitprobe::probe {

struct WatchedCall {
  // The argument that says what the call works on.
  enum class Input : char {
    none = 0,
    image = 'I',
    path = 'F',
    handle = 'H',
    name = 'N',
    size = 'S'
  };

  // `signature` has a letter for each argument: `i` if it has 32 bits, and `p` if it is as wide as
  // a pointer. An Input's letter marks the input, and `O` the place where the call puts a new
  // handle. Versions of a call may differ only within their first six arguments.
  consteval WatchedCall(std::string_view call_name, trace::Activity call_activity,
                        std::string_view signature, int newest_known_version = 1)
      : name(call_name),
        activity(call_activity),
        newest_version(newest_known_version),
        argument_count(signature.size()),
        makes_handle(signature.starts_with('O')) {
    size_t offset = 0;
    for (size_t index = 0; index < signature.size(); ++index) {
      const char letter = signature[index];
      const size_t size = letter == 'i' ? 4 : 8;
      offset = (offset + size - 1) / size * size;
      if (std::string_view("IFHNS").find(letter) != std::string_view::npos) {
        input = static_cast<Input>(letter);
        input_argument = index;
        input_offset = offset;
      }
      offset += size;
    }
  }

  consteval WatchedCall timed(trace::CallKind kind) const {
    WatchedCall call = *this;
    call.timed_as = kind;
    return call;
  }

  std::string_view name;
  trace::Activity activity;
  int newest_version;  // The 2 of "_v2". A later version may have another signature.
  size_t argument_count;
  bool makes_handle;
  std::optional<trace::CallKind> timed_as;  // If the loader source adds up its time.
  Input input = Input::none;
  size_t input_argument = 0;
  size_t input_offset = 0;  // In the struct in which CUPTI passes the arguments.
};

inline constexpr size_t max_watched_calls = 128;

struct CallVersion {
  const WatchedCall* call = nullptr;  // Null if the symbol is not watched.
  int version = 1;

  bool is_known() const { return call != nullptr && version <= call->newest_version; }
};

// `symbol` may have version and stream suffixes, as in "cuGraphLaunch_ptsz".
CallVersion find_watched_call(std::string_view symbol);

// The call's place in the table, which is below `max_watched_calls`.
size_t index_of(const WatchedCall& call);

}  // namespace jitprobe::probe
