// A text is kept only where it is known to be safe, so a field that is new is hidden until it has a
// row here.
#include "trace/redaction.h"

#include <set>

#include "cuda/frameworks/frameworks.h"
#include "cuda/frameworks/places.h"
#include "cuda/variables/descriptions.h"
#include "support/text.h"
#include "trace/encode.h"
#include "trace/reader.h"

namespace jitprobe::trace {
namespace {

// What a field holds.
enum class Content : uint8_t {
  anything,
  public_words,  // jitprobe's or the driver's own, numbers, and the names of functions and modules.
  sentence,      // jitprobe's, which may end in a path.
  code_path,
  code_or_data_path,
  object,  // A path or a network address.
  command,
  until,
  variable,
  label,  // Chosen by the program as it runs.
  dropped,
};

struct FieldRule {
  Text records;  // Empty for all.
  Text fields;
  Content content;
};

// The first that fits counts.
constexpr auto field_rules = std::to_array<FieldRule>({
    {"",
     "tool call entries link_inputs api importing package first_kernel python function "
     "chain addresses framework network ephemeral superseded_build kernel_module bus "
     "asker_function importer distribution condition symbol symbol_version twin search_path "
     "exception known kernel closed_device engine system",
     Content::public_words},
    {"device", "name", Content::public_words},
    {"container container-step", "image name", Content::anything},
    {"", "reason problem remedy gaps message defect", Content::sentence},
    {"", "executable binary caller api_file asker runtime driver drivers tracer debugger",
     Content::code_path},
    {"", "library needed_by_file root fitting unfit lock", Content::code_path},
    {"code compiled-function library-fault process-error", "file", Content::code_path},
    {"", "missing cache_entry", Content::code_path},
    {"", "file image source_name changed", Content::code_or_data_path},
    {"span", "name", Content::code_or_data_path},
    {"", "object address", Content::object},
    {"", "command", Content::command},
    {"", "until detail", Content::until},
    {"", "variables", Content::variable},
    {"range", "name domain", Content::label},
    {"", "rank", Content::label},
    {"generated-file", "path", Content::code_or_data_path},
    {"", "arguments options places launch", Content::dropped},
});

Content content_of(Text record, Text field) {
  for (const FieldRule& rule : field_rules) {
    if ((rule.records.empty() || is_listed(record, rule.records)) && is_listed(field, rule.fields))
      return rule.content;
  }
  return Content::anything;
}

bool has_only(Text text, Text letters) { return text.find_first_not_of(letters) == Text::npos; }

constexpr Text digits = "0123456789";
constexpr Text hexadecimal_digits = "0123456789abcdef";

bool is_python(Text name) { return consume(name, "python") && has_only(name, ".t0123456789"); }

bool is_common_name(Text name) {
  constexpr Text common =
      ". .. usr lib lib64 bin sbin local include share opt var tmp dev shm home root etc wsl "
      "x86_64-linux-gnu aarch64-linux-gnu nvidia cuda compat stubs c++ .cache cache .nv "
      "ComputeCache index .triton triton vllm sglang torch_compile_cache flashinfer deep_gemm "
      ".deep_gemm .dj .cupy kernel_cache torch_extensions __pycache__ lock gs: s3: file: hdfs:";
  return name.empty() || is_listed(name, common) || is_python(name) ||
         (name.size() == 1 && has_only(name, hexadecimal_digits));
}

bool is_code_file(Text name) {
  constexpr Text endings =
      ".dll .exe .pyd .so .a .o .py .pyc .pyx .cu .cuh .c .cc .cpp .cxx .h .hpp .ii .ptx .cubin "
      ".fatbin .ltoir";
  const Text unversioned = first(name, name.find_last_not_of(".0123456789") + 1);
  const bool is_cache_key = name.size() >= 12 && has_only(name, hexadecimal_digits);
  return is_listed(after(unversioned, unversioned.rfind('.')), endings) || is_cache_key;
}

// Switches, counts, sizes and lists of GPUs. An address has more dots, or more digits.
bool is_plain_value(Text value) {
  constexpr Text words =
      "TRUE FALSE YES NO ON OFF Y N T F ALL NONE DEFAULT LAZY EAGER PCI_BUS_ID FASTEST_FIRST";
  constexpr size_t most_digits = 10;
  for (const std::string& each : split(upper_case(value), ',')) {
    const Text item = trimmed(each);
    const Text number = first(item, item.find_first_not_of("-.0123456789"));
    const bool is_number = !number.empty() && number.size() <= most_digits &&
                           std::ranges::count(number, '.') <= 2 &&
                           has_only(after(item, number.size()), " KMGIB");
    if (!is_number && !is_listed(item, words)) return false;
  }
  return true;
}

// A trace has every variable that begins with CUDA_, so that a misspelt one can be found.
bool is_known_variable(Text name) {
  constexpr size_t near_miss = 2;
  const std::string spelling = upper_case(name);
  const auto is_known_word = [](const std::string& word) {
    return is_listed(word,
                     "CUDA CACHE DIR DIRECTORY PATH HOME VERSION JIT PTX MAX SIZE DISABLE MODULE "
                     "LOAD LOADING MODE DEVICE ORDER INJECTION64");
  };
  return !spelling.starts_with("CUDA_") ||
         std::ranges::all_of(split(spelling, '_'), is_known_word) ||
         std::ranges::any_of(variable::descriptions(), [&](const variable::Description& known) {
           return edit_distance(spelling, known.name) <= near_miss;
         });
}

// A number, or words such as "load weights". Whatever was made from data mostly has more than that.
bool is_plain_label(Text label) {
  return has_only(label, digits) ||
         (is_word(label, " _") && label.find_first_of(digits) == Text::npos);
}

// How much of a range's name a framework chose, with the name of the function that it compiles.
size_t public_length_of(Text label) {
  for (const Framework& framework : frameworks()) {
    const Text prefix = framework.range_of_compile;
    if (!prefix.empty() && label.starts_with(prefix))
      return std::min(label.size(), label.find_first_of("#,", prefix.size()));
  }
  for (const Place& place : known_places()) {
    for (Text pattern : place.frames) {
      const bool is_range = next_field(pattern, ':') == nvtx_file;
      const Text prefix = first(pattern, pattern.find('*'));
      if (is_range && label.starts_with(prefix)) return prefix.size();
    }
  }
  return 0;
}

class Redactor {
 public:
  explicit Redactor(const Trace& trace) {
    for (const auto* process : trace.all<Process>())
      programs_.insert(base_name(process->executable));
    for (const auto* span : trace.all<Span>()) {
      if (span->kind == SpanKind::library_map || span->kind == SpanKind::compiler_process)
        programs_.insert(base_name(span->file));
    }
  }

  template <class Kind>
  Kind redact(Kind record) {
    Kind::fields(record, [this](Text field, auto& value) {
      using Field = std::remove_reference_t<decltype(value)>;
      if constexpr (std::is_same_v<Field, Text>) {
        if (!value.empty()) value = pool_.keep(hide(content_of(Kind::type, field), value));
      } else if constexpr (std::is_same_v<Field, TextList>) {
        value = hide_list(content_of(Kind::type, field), value);
      }
    });
    return record;
  }

 private:
  std::string stand_in(Text kind, Text name) {
    const auto entry = numbers_.try_emplace(std::string(name), numbers_.size() + 1).first;
    return format("{}-{}", kind, entry->second);
  }

  // The tree of an installed package is public, as is that of Python's own library.
  std::string hide_path(Text path, bool keeps_name) {
    std::vector<std::string> parts = split(path, '/');
    bool is_public = false;
    for (size_t index = 0; index < parts.size(); ++index) {
      std::string& part = parts[index];
      if (part == "..") is_public = false;
      is_public |= is_listed(part, "site-packages dist-packages") ||
                   (is_python(part) && index != 0 && is_listed(parts[index - 1], "lib lib64"));
      if (is_public || is_common_name(part) || (keeps_name && index + 1 == parts.size())) continue;
      part = part.starts_with("torchinductor_") ? "torchinductor_user" : stand_in("name", part);
    }
    return path == "/" ? "/" : join(parts, "/");
  }

  std::string hide_object(Text object) {
    const Text host = first(object, object.rfind(':'));
    const Text port = after(object, host.size());
    if (object == os::name_of_standard_input || object.starts_with("/dev/nvidia"))
      return std::string(object);
    if (contains(object, "/") || !parse_number<uint16_t>(after(port, 1)))
      return hide_path(object, false);
    const bool is_local = (host.starts_with("127.") && has_only(host, ".0123456789")) ||
                          is_listed(host, "0.0.0.0 [::] [::1]");
    return is_local ? std::string(object) : stand_in("host", host) + std::string(port);
  }

  std::string hide_variable(Text entry) {
    const Text name = next_field(entry, '=');
    return format("{}={}", is_known_variable(name) ? std::string(name) : stand_in("CUDA", name),
                  is_plain_value(entry) ? std::string(entry) : hide_path(entry, false));
  }

  std::string hide(Content content, Text text) {
    switch (content) {
      case Content::public_words:
        return std::string(text);
      case Content::sentence:
        // A path may hold spaces, so all from the first path on goes.
        if (const size_t slash = text.find_first_of("/\\"); slash != Text::npos)
          return format("{}(path hidden)", first(text, text.rfind(' ', slash) + 1));
        return std::string(text);
      case Content::code_path:
        return hide_path(text, true);
      case Content::code_or_data_path:
        return hide_path(text,
                         is_code_file(base_name(text)) || programs_.contains(base_name(text)));
      case Content::object:
        return hide_object(text);
      case Content::command:
        return std::string(after(text, text.find_last_of("/\\") + 1));
      case Content::until:
        if (!contains(text, ":") || text.starts_with("port:")) return std::string(text);
        return format("{}:{}", first(text, text.find(':')), hidden_value);
      case Content::variable:
        return hide_variable(text);
      case Content::label:
        if (const size_t length = public_length_of(text)) return std::string(first(text, length));
        return is_plain_label(text) ? std::string(text) : stand_in("name", text);
      case Content::anything:
      case Content::dropped:
        break;
    }
    return hide_path(text, false);
  }

  TextList hide_list(Content content, TextList list) {
    if (content == Content::dropped) return {};
    std::vector<Text> texts;
    for (const Text text : list) texts.push_back(pool_.keep(hide(content, text)));
    if (content == Content::command && texts.size() > 1) texts = {texts.front(), hidden_arguments};
    return pool_.keep_list(std::move(texts));
  }

  TextPool pool_;
  std::set<Text> programs_;  // The names of the executables and libraries, which need no ending.
  std::map<std::string, size_t> numbers_;
};

}  // namespace

std::string redacted_lines(const Trace& trace) {
  Redactor redactor(trace);
  std::string lines;
  encode(lines, redactor.redact(trace.header));
  for (const Record& record : trace.records) {
    if (!std::holds_alternative<ErrorOutput>(record))
      std::visit([&](const auto& each) { encode(lines, redactor.redact(each)); }, record);
  }
  return lines;
}

Trace redacted(const Trace& trace) {
  Reader reader("the trace");
  reader.feed(redacted_lines(trace));
  Trace copy = std::move(reader).finish();
  copy.damaged_lines = trace.damaged_lines;
  copy.first_damaged_line = trace.first_damaged_line;
  return copy;
}

}  // namespace jitprobe::trace
