#include "record/container/messages.h"

#include "support/views.h"

namespace jitprobe::container {
namespace {

// Paths and variables may hold any byte but zero, so a message is a row of words that end with it.
class WordWriter {
 public:
  void operator()(const std::string& word) { (text += word) += '\0'; }
  void operator()(Nanos time) { (*this)(time.count()); }

  void operator()(const std::vector<std::string>& words) {
    (*this)(words.size());
    for (const std::string& word : words) (*this)(word);
  }

  template <class Number>
  void operator()(Number number) {
    (*this)(std::to_string(static_cast<int64_t>(number)));
  }

  std::string text;
};

class WordReader {
 public:
  void operator()(std::string& word) { word = next_field(text, '\0'); }
  void operator()(Nanos& time) { time = Nanos(next_number()); }

  void operator()(std::vector<std::string>& words) {
    for (int64_t left = next_number(); left > 0 && !text.empty(); --left)
      (*this)(words.emplace_back());
  }

  template <class Number>
  void operator()(Number& number) {
    number = static_cast<Number>(next_number());
  }

  std::string_view text;

 private:
  int64_t next_number() { return parse_number<int64_t>(next_field(text, '\0')).value_or(0); }
};

void visit_all(auto& visit, auto&... values) { (visit(values), ...); }

void visit_settings(auto& settings, auto& visit) {
  visit_all(visit, settings.spool, settings.probe.sources, settings.probe.records_crash_stack,
            settings.probe.awaited_range, settings.takes_samples, settings.clock_offset,
            settings.changes, settings.work_folder, settings.survey.is_wanted,
            settings.survey.files);
}

void visit_completion(auto& completion, auto& visit) {
  visit_all(visit, completion.extent, completion.target_is_running, completion.patience,
            completion.written);
}

}  // namespace

std::string to_text(const AgentSettings& settings) {
  WordWriter writer;
  visit_settings(settings, writer);
  return writer.text;
}

AgentSettings settings_from(std::string_view text) {
  AgentSettings settings;
  WordReader reader{text};
  visit_settings(settings, reader);
  return settings;
}

std::string to_text(const launch::Completion& completion) {
  WordWriter writer;
  visit_completion(completion, writer);
  return writer.text;
}

launch::Completion take_completion(std::string_view& question) {
  launch::Completion completion;
  WordReader reader{question};
  visit_completion(completion, reader);
  question = reader.text;
  return completion;
}

std::string GrowingFile::read_lines() {
  // The writer may be a container's, which must not fill jitprobe's memory.
  constexpr uint64_t most_bytes = uint64_t{256} << 20U;
  constexpr size_t chunk = 65536;
  std::string text = std::exchange(partial_line_, "");
  for (size_t count = chunk; count == chunk && size_ < most_bytes; size_ += count)
    count = os::read_into(text, file_.get(), chunk).value_or(0);
  const size_t whole = text.rfind('\n') + 1;
  partial_line_ = text.substr(whole);
  text.resize(whole);
  return text;
}

}  // namespace jitprobe::container
