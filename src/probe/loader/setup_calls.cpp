#include "probe/loader/setup_calls.h"

#include <utility>

#include "os/clock.h"
#include "probe/common/debug_log.h"
#include "probe/common/sink.h"
#include "probe/common/system.h"
#include "support/views.h"

namespace jitprobe::probe {
namespace {

// These take at most six integers and pointers, which travel in registers.
constexpr auto plain_setup_calls = std::to_array<std::string_view>(
    {"cublasCreate_v2", "cublasLtCreate", "cusolverDnCreate", "cusolverSpCreate", "cusparseCreate",
     "cudnnCreate", "ncclCommInitRankScalable", "ncclCommInitAll", "ncclCommSplit",
     "createInferBuilder_INTERNAL", "createInferRuntime_INTERNAL"});

// These take an ncclUniqueId by value, after two words and before at most two more.
constexpr auto setup_calls_with_id =
    std::to_array<std::string_view>({"ncclCommInitRank", "ncclCommInitRankConfig"});

struct NcclUniqueId {
  std::array<char, 128> bytes;
};

[[gnu::noinline]] void emit_setup_call(std::string_view name, Nanos start, uintptr_t caller) {
  // A program may make a handle for each request.
  constexpr int most_recorded = 1024;
  static std::atomic<int> recorded{0};
  if (!take_one(recorded, most_recorded)) return;
  emit(trace::SetupCall{.time = start,
                        .thread = thread_id(),
                        .end = os::now(),
                        .call = name,
                        .caller = file_holding(caller)});
}

template <const auto& names, class... Arguments>
class SetupWrappers {
 public:
  static uintptr_t wrap(std::string_view symbol, uintptr_t function) {
    const auto* name = std::ranges::find(names, symbol);
    if (name == names.end() || unwrap(function) != function) return function;
    const size_t start = static_cast<size_t>(name - names.begin()) * copies;
    for (size_t slot = start; slot < start + copies; ++slot) {
      uintptr_t known = 0;
      if (functions[slot].compare_exchange_strong(known, function) || known == function)
        return wrapper_at(slot);
    }
    debug_log({"has no wrapper left for ", symbol});
    return function;
  }

  static uintptr_t unwrap(uintptr_t address) {
    for (size_t slot = 0; slot < functions.size(); ++slot) {
      if (address == wrapper_at(slot)) return functions[slot];
    }
    return address;
  }

 private:
  // A process may hold several releases of a library, or load one again at another address.
  static constexpr size_t copies = 4;
  static inline std::array<std::atomic<uintptr_t>, names.size() * copies> functions{};

  template <size_t slot>
  static uintptr_t wrapper(Arguments... arguments) {
    const Nanos start = os::now();
    const uintptr_t result =
        reinterpret_cast<uintptr_t (*)(Arguments...)>(functions[slot].load())(arguments...);
    emit_setup_call(names[slot / copies], start,
                    reinterpret_cast<uintptr_t>(__builtin_return_address(0)));
    return result;
  }

  static uintptr_t wrapper_at(size_t slot) {
    static constexpr auto wrappers = []<size_t... each>(std::index_sequence<each...>) {
      return std::array{&wrapper<each>...};
    }
    (std::make_index_sequence<names.size() * copies>());
    return reinterpret_cast<uintptr_t>(wrappers[slot]);
  }
};

using PlainSetupWrappers = SetupWrappers<plain_setup_calls, uintptr_t, uintptr_t, uintptr_t,
                                         uintptr_t, uintptr_t, uintptr_t>;
using SetupWrappersWithId =
    SetupWrappers<setup_calls_with_id, uintptr_t, uintptr_t, NcclUniqueId, uintptr_t, uintptr_t>;

}  // namespace

bool may_define_setup_calls(const LoadedObject& object) {
  constexpr auto prefixes = std::to_array<std::string_view>(
      {"libcublas", "libcusolver", "libcusparse", "libcudnn", "libnccl", "libnvinfer"});
  return object.is_vendor_library && std::ranges::any_of(prefixes, [&object](auto prefix) {
           return base_name(object.path).starts_with(prefix);
         });
}

bool is_setup_call(std::string_view symbol) {
  return std::ranges::count(plain_setup_calls, symbol) != 0 ||
         std::ranges::count(setup_calls_with_id, symbol) != 0;
}

uintptr_t wrap_setup_call(std::string_view symbol, uintptr_t function) {
  return SetupWrappersWithId::wrap(symbol, PlainSetupWrappers::wrap(symbol, function));
}

uintptr_t unwrap_setup_call(uintptr_t address) {
  return SetupWrappersWithId::unwrap(PlainSetupWrappers::unwrap(address));
}

}  // namespace jitprobe::probe
