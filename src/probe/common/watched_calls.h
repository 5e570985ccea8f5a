// How the probe describes the calls that it watches. Both sources use the table of them, which is
// watched_calls.inc.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "support/views.h"
#include "trace/records/sample.h"

namespace jitprobe::probe {

// The argument that says what a call works on.
enum class CallInput : uint8_t {
  none,
  image,
  path,
  handle,
  name,
  size,
  sizes,  // Their count is the next argument.
  copy_2d,
  copy_3d,
  copy_operation,
  copy_operations  // Their count is the previous argument.
};

// The words of the table's rows.
namespace row {

template <CallInput>
struct InputWord {
  uintptr_t word;
};
using Image = InputWord<CallInput::image>;
using Path = InputWord<CallInput::path>;
using Handle = InputWord<CallInput::handle>;
using Name = InputWord<CallInput::name>;
using Size = InputWord<CallInput::size>;
using Sizes = InputWord<CallInput::sizes>;
using Copy2D = InputWord<CallInput::copy_2d>;
using Copy3D = InputWord<CallInput::copy_3d>;
using CopyOperation = InputWord<CallInput::copy_operation>;
using CopyOperations = InputWord<CallInput::copy_operations>;
enum class NewHandle : uintptr_t {};  // Where the call puts the handle that it makes.

template <class Argument>
inline constexpr CallInput input_of = CallInput::none;
template <CallInput input>
inline constexpr CallInput input_of<InputWord<input>> = input;

struct Role {
  constexpr Role(trace::SpanKind own_kind, std::optional<trace::CallKind> timed = {})
      : kind(own_kind), timed_as(timed) {}

  // cuGetProcAddress hands out this version of the call to those who ask for that CUDA or a later.
  constexpr Role since(int cuda_version) const {
    Role role = *this;
    role.first_cuda_version = cuda_version;
    return role;
  }

  trace::SpanKind kind;
  std::optional<trace::CallKind> timed_as;  // If the loader source adds up its time.
  int first_cuda_version = 0;               // Zero if the row stands for earlier versions too.
};

using enum trace::SpanKind;
inline constexpr Role allocation(checked_call, trace::CallKind::alloc);
inline constexpr Role memory(timed_call, trace::CallKind::alloc);
inline constexpr Role pin(timed_call, trace::CallKind::pin);
inline constexpr Role upload(timed_call, trace::CallKind::upload);
inline constexpr Role copy(timed_call, trace::CallKind::copy);
inline constexpr Role gpu_wait(timed_call, trace::CallKind::sync);
inline constexpr Role timing(timed_call, trace::CallKind::timing);
inline constexpr Role capture(timed_call, trace::CallKind::capture);

}  // namespace row

struct VersionedName {
  // `symbol` may have version and stream suffixes, as in "cuMemcpyHtoD_v2_ptds".
  constexpr explicit VersionedName(std::string_view symbol)
      : name(symbol.starts_with("__") ? symbol : first(symbol, symbol.find('_'))) {
    std::string_view suffix = after(symbol, name.size());
    if (!consume(suffix, "_v")) return;
    for (version = 0; !suffix.empty() && suffix[0] != '_'; suffix.remove_prefix(1))
      version = std::min(version * 10 + (suffix[0] - '0'), 1000);
  }

  std::string_view name;
  int version = 1;  // The 2 of "_v2". A later version may have another signature.
};

struct WatchedCall : VersionedName, row::Role {
  template <class... Arguments>
  consteval WatchedCall(std::string_view symbol, row::Role role, int (* /*type*/)(Arguments...))
      : VersionedName(symbol),
        row::Role(role),
        argument_count(sizeof...(Arguments)),
        makes_handle((std::is_same_v<Arguments, row::NewHandle> || ...)) {
    constexpr std::array inputs{row::input_of<Arguments>...};
    constexpr std::array sizes{sizeof(Arguments)...};
    size_t offset = 0;
    for (size_t index = 0; index < argument_count; offset += sizes[index++]) {
      offset = (offset + sizes[index] - 1) / sizes[index] * sizes[index];
      if (inputs[index] == CallInput::none) continue;
      input = inputs[index];
      input_argument = index;
      input_offset = offset;
    }
  }

  size_t argument_count;
  bool makes_handle;
  CallInput input = CallInput::none;
  size_t input_argument = 0;
  size_t input_offset = 0;  // In the struct in which CUPTI passes the arguments.
};

inline constexpr size_t max_watched_calls = 192;

struct FoundCall {
  const WatchedCall* call = nullptr;  // Null if the symbol is not watched.
  bool is_known = false;              // Whether the row describes this version.
};

// The rows of the call with that plain name, the oldest version first.
std::span<const WatchedCall> watched_versions_of(std::string_view name);

FoundCall find_watched_call(std::string_view symbol);

// The call's place in the table, which is below `max_watched_calls`.
size_t index_of(const WatchedCall& call);

}  // namespace jitprobe::probe
