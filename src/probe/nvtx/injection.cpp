// The NVTX source's entry point, and the functions that it puts behind NVTX's API.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <string>

#include "probe/common/process_view.h"
#include "probe/nvtx/ranges.h"
#include "support/views.h"

namespace jitprobe::probe {
namespace {

// A range's name, from any of the forms that NVTX takes.
class Name {
 public:
  explicit Name(const char* text) { take(text); }
  explicit Name(const wchar_t* text) { take(text); }
  explicit Name(const nvtxEventAttributes_t* attributes) {
    if (attributes == nullptr || attributes->size < sizeof *attributes) return;
    const nvtxMessageValue_t& message = attributes->message;
    if (attributes->messageType == NVTX_MESSAGE_TYPE_ASCII) take(message.ascii);
    if (attributes->messageType == NVTX_MESSAGE_TYPE_UNICODE) take(message.unicode);
    if (attributes->messageType == NVTX_MESSAGE_TYPE_REGISTERED)
      take(reinterpret_cast<const char*>(message.registered));
  }

  std::string_view text() const { return text_; }

 private:
  void take(const char* text) {
    if (text != nullptr) text_ = {text, strnlen(text, longest_range_name)};
  }

  void take(const wchar_t* text) {
    size_t size = 0;
    for (; text != nullptr && *text != 0 && size < longest_range_name; ++text) {
      uint32_t point = std::char_traits<wchar_t>::to_int_type(*text);
      // On Windows it is UTF-16.
      if (on_windows && point >> 10U == 0x36 && text[1] != 0)
        point = 0x10000 + ((point & 0x3FFU) << 10U | (static_cast<uint32_t>(*++text) & 0x3FFU));
      const unsigned tail = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
      constexpr std::array<uint32_t, 4> leads{0, 0xC0, 0xE0, 0xF0};
      utf8_[size++] = static_cast<char>(leads[tail] | point >> (6 * tail));
      for (unsigned left = tail; left-- > 0;)
        utf8_[size++] = static_cast<char>(0x80U | (point >> (6 * left) & 0x3FU));
    }
    text_ = {utf8_.data(), size};
  }

  std::string_view text_;
  std::array<char, longest_range_name + 4> utf8_;
};

// The handle of a domain or a registered string is a pointer to its text. Equal texts get the same
// one, so a program that registers in a loop uses no more memory, and its domains keep one stack.
const char* keep(std::string_view text) {
  struct Kept {
    Kept* next;
    std::array<char, longest_range_name + 4> text;
  };
  static std::array<std::atomic<Kept*>, 1024> buckets{};
  auto& bucket = buckets[hash_of(text) % buckets.size()];
  for (const Kept* kept = bucket; kept != nullptr; kept = kept->next) {
    if (kept->text.data() == text) return kept->text.data();
  }
  auto* kept = static_cast<Kept*>(std::calloc(1, sizeof(Kept)));
  if (kept == nullptr) return nullptr;
  std::ranges::copy(text, kept->text.begin());
  kept->next = bucket;
  while (!bucket.compare_exchange_weak(kept->next, kept)) {
  }
  return kept->text.data();
}

// The ranges of all domains, innermost last.
struct ThreadRanges {
  std::array<OpenRange, 32> open;
  size_t depth;
  size_t too_deep;
};
thread_local ThreadRanges thread_ranges{};

struct ProcessRange {
  std::atomic<bool> is_taken;
  OpenRange range;
};
std::array<ProcessRange, 256> process_ranges{};

template <class Text>
void mark(const char* domain, Text text) {
  record_mark(domain, Name(text).text());
}

// Push and pop return what they do without a tool, since programs print it.
template <class Text>
int push(const char* domain, Text text) {
  ThreadRanges& own = thread_ranges;
  if (own.depth < own.open.size()) {
    begin_range(own.open[own.depth++], domain, Name(text).text(), true);
  } else {
    ++own.too_deep;
    note_range_lost();
  }
  return NVTX_NO_PUSH_POP_TRACKING;
}

int pop(const char* domain) {
  ThreadRanges& own = thread_ranges;
  if (own.too_deep != 0) {
    --own.too_deep;
    return NVTX_NO_PUSH_POP_TRACKING;
  }
  for (size_t at = own.depth; at-- > 0;) {
    if (own.open[at].domain != domain) continue;
    end_range(own.open[at]);
    std::copy(own.open.begin() + at + 1, own.open.begin() + own.depth, own.open.begin() + at);
    --own.depth;
    break;
  }
  return NVTX_NO_PUSH_POP_TRACKING;
}

template <class Text>
nvtxRangeId_t start(const char* domain, Text text) {
  for (size_t index = 0; index < process_ranges.size(); ++index) {
    if (process_ranges[index].is_taken.exchange(true)) continue;
    begin_range(process_ranges[index].range, domain, Name(text).text(), false);
    return index + 1;
  }
  note_range_lost();
  return 0;
}

void end(const char* /*domain*/, nvtxRangeId_t id) {
  if (id - 1 >= process_ranges.size() || !process_ranges[id - 1].is_taken) return;
  end_range(process_ranges[id - 1].range);
  process_ranges[id - 1].is_taken = false;
}

template <class Text>
const char* make_handle(Text text) {
  return keep(Name(text).text());
}

template <class Text>
const char* register_string(const char* /*domain*/, Text text) {
  return make_handle(text);
}

template <auto function, class... Arguments>
auto in_default_domain(Arguments... arguments) {
  return function(nullptr, arguments...);
}

class FunctionTable {
 public:
  FunctionTable(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &slots_, &size_) == 0) size_ = 0;
  }

  template <class Function>
  void set(unsigned id, Function* function) const {
    if (id < size_ && slots_[id] != nullptr)
      *slots_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
  }

 private:
  NvtxFunctionTable slots_ = nullptr;
  unsigned size_ = 0;
};

template <class Text>
void set_core_functions(const FunctionTable& core, unsigned mark_id, unsigned start_id,
                        unsigned push_id) {
  core.set(mark_id, in_default_domain<mark<Text>, Text>);
  core.set(start_id, in_default_domain<start<Text>, Text>);
  core.set(push_id, in_default_domain<push<Text>, Text>);
}

void install(const NvtxExportTableCallbacks& callbacks) {
  using Attributes = const nvtxEventAttributes_t*;
  const FunctionTable core(callbacks, NVTX_CB_MODULE_CORE);
  set_core_functions<Attributes>(core, NVTX_CBID_CORE_MarkEx, NVTX_CBID_CORE_RangeStartEx,
                                 NVTX_CBID_CORE_RangePushEx);
  set_core_functions<const char*>(core, NVTX_CBID_CORE_MarkA, NVTX_CBID_CORE_RangeStartA,
                                  NVTX_CBID_CORE_RangePushA);
  set_core_functions<const wchar_t*>(core, NVTX_CBID_CORE_MarkW, NVTX_CBID_CORE_RangeStartW,
                                     NVTX_CBID_CORE_RangePushW);
  core.set(NVTX_CBID_CORE_RangeEnd, in_default_domain<end, nvtxRangeId_t>);
  core.set(NVTX_CBID_CORE_RangePop, in_default_domain<pop>);

  const FunctionTable domains(callbacks, NVTX_CB_MODULE_CORE2);
  domains.set(NVTX_CBID_CORE2_DomainMarkEx, mark<Attributes>);
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, start<Attributes>);
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, end);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, push<Attributes>);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, pop);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, register_string<const char*>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, register_string<const wchar_t*>);
  domains.set(NVTX_CBID_CORE2_DomainCreateA, make_handle<const char*>);
  domains.set(NVTX_CBID_CORE2_DomainCreateW, make_handle<const wchar_t*>);
}

// How an extension of NVTX offers its functions (nvtxExtTypes.h, which older toolkits lack).
struct Extension {
  struct Segment {
    size_t id;
    size_t slot_count;
    intptr_t* slots;
  };

  uint16_t nvtx_version;
  uint16_t size;
  uint16_t module;
  uint16_t compatibility;
  size_t segment_count;
  Segment* segments;
};

// The name of a range that begins with a payload is inside that payload, in the program's own
// layout.
constexpr const char* payload_range_name = "(a range with a payload)";

int push_with_payload(const char* domain) { return push(domain, payload_range_name); }
nvtxRangeId_t start_with_payload(const char* domain) { return start(domain, payload_range_name); }

// A range may begin in NVTX's core and end in its payload extension, as NCCL's do.
bool install_payload_functions(const Extension& extension) {
  // From nvToolsExtPayload.h. The functions take the payloads last, which are not read.
  constexpr uint16_t payload_module = 2;
  constexpr size_t push_slot = 3;
  constexpr size_t pop_slot = 4;
  constexpr size_t start_slot = 5;
  constexpr size_t end_slot = 6;
  if (extension.module != payload_module || extension.segment_count == 0 ||
      extension.segments->slot_count <= end_slot)
    return false;
  intptr_t* slots = extension.segments->slots;
  slots[push_slot] = reinterpret_cast<intptr_t>(push_with_payload);
  slots[pop_slot] = reinterpret_cast<intptr_t>(pop);
  slots[start_slot] = reinterpret_cast<intptr_t>(start_with_payload);
  slots[end_slot] = reinterpret_cast<intptr_t>(end);
  return true;
}

}  // namespace
}  // namespace jitprobe::probe

// NOLINTNEXTLINE(readability-identifier-naming)
JITPROBE_EXPORTED int InitializeInjectionNvtxExtension(const void* offer) {
  using namespace jitprobe::probe;
  return start_recording_ranges() &&
                 install_payload_functions(*static_cast<const Extension*>(offer))
             ? 1
             : 0;
}

// NVTX calls this before its first function. Zero makes it go on without a tool.
// NOLINTNEXTLINE(readability-identifier-naming)
JITPROBE_EXPORTED int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr || !jitprobe::probe::start_recording_ranges()) return 0;
  jitprobe::probe::install(*callbacks);
  return 1;
}
