#include "record/container/agent_line.h"

#include "os/clock.h"
#include "os/file_status.h"
#include "support/error.h"
#include "trace/container_files.h"
#include "trace/decode.h"

namespace jitprobe::container {
namespace {

namespace shared_files = trace::container_files;

// The container may run as any user.
os::Descriptor create_shared(const std::string& folder, std::string_view name, bool is_incoming) {
  const std::string path = format("{}/{}", folder, base_name(name));
  os::Descriptor file =
      is_incoming ? os::create_for_reading(path, 0666) : os::open_for_appending(path);
  if (!file.is_open() || (!is_incoming && !os::set_permissions(path.c_str(), 0644)))
    throw Error(format("cannot create {}: {}", path, describe_errno(errno)));
  return file;
}

// How the run began and ended is for jitprobe alone to say. Any other line counts as damage.
std::string without_forgeries(const std::string& lines) {
  std::string kept;
  trace::TextPool pool;
  for (const std::string& line : split(lines, '\n')) {
    const auto record = trace::decode_record(line, pool);
    const auto* exit = record ? std::get_if<trace::Exit>(&*record) : nullptr;
    const auto is_one_of = [&record]<class... Kinds>(const Kinds&... /*kinds*/) {
      return (std::holds_alternative<Kinds>(*record) || ...);
    };
    const bool is_allowed = record && !(exit != nullptr && exit->target) &&
                            !is_one_of(trace::Mark(), trace::Close(), trace::Container(),
                                       trace::ContainerStep(), trace::ErrorOutput());
    (kept += is_allowed ? line : "?") += '\n';
  }
  return kept;
}

// The agent's steps ask about the program, and not about the engine's command.
std::string lines_for_agent(const trace::Trace& trace) {
  trace::Header header = trace.header;
  header.command = trace.all<trace::Container>().back()->program;
  std::string lines;
  trace::encode(lines, header);
  for (const trace::Record& record : trace.records) {
    if (!std::holds_alternative<trace::Container>(record))
      std::visit([&lines](const auto& each) { trace::encode(lines, each); }, record);
  }
  return lines;
}

bool replace_content(const os::Descriptor& file, std::string_view content) {
  return os::make_empty(file.get()) && os::write_all(file.get(), content) == 0;
}

}  // namespace

AgentLine::AgentLine(const std::string& folder, trace::Recording& recording)
    : recording_(recording),
      settings_(create_shared(folder, shared_files::settings, false)),
      orders_(create_shared(folder, shared_files::orders, false)),
      question_(create_shared(folder, shared_files::question, false)),
      revisit_(create_shared(folder, shared_files::revisit, false)),
      arrivals_(create_shared(folder, shared_files::arrival, true)),
      sightings_(create_shared(folder, shared_files::sightings, true)),
      answers_(create_shared(folder, shared_files::answer, true)),
      errors_(create_shared(folder, shared_files::errors, true)) {}

void AgentLine::send(const AgentSettings& settings) {
  replace_content(settings_, to_text(settings));
  is_sampling_ = settings.takes_samples;
}

bool AgentLine::is_alive() const {
  return view_ != nullptr && os::is_locked(sightings_.descriptor());
}

std::string AgentLine::read_errors() { return errors_.read_lines(); }

void AgentLine::take_sightings(const std::string& lines) {
  std::string records;
  for (const std::string& line : split(lines, '\n')) {
    if (line.starts_with(order_sign)) {
      ++orders_done_;
    } else {
      (records += line) += '\n';
    }
  }
  recording_.add_lines(without_forgeries(records));
  if (view_ != nullptr || records.empty()) return;
  const auto views = recording_.trace().all<trace::ContainerView>();
  if (!views.empty()) view_ = views.front();
}

void AgentLine::take_records(const std::function<std::string()>& read_lines) {
  if (view_ != nullptr && !end_time_ && !is_alive()) end_time_ = os::now();
  // They are read first and added last, so that an exit follows all of its process's records.
  const std::string sightings = sightings_.read_lines();
  const std::string lines = without_forgeries(read_lines());
  recording_.add_lines(lines);
  if (!end_time_) os::write_all(orders_.get(), lines);
  take_sightings(sightings);
  if (arrival_) return;
  const std::vector<std::string> words = split(trimmed(arrivals_.read_lines()), ' ');
  if (words.size() != 2) return;
  arrival_ = {parse_number<int>(words[0]).value_or(0),
              Nanos(parse_number<int64_t>(words[1]).value_or(0))};
}

bool AgentLine::give(std::string_view word, bool is_set, Nanos limit) {
  if (!is_alive()) return false;
  os::write_all(orders_.get(), format("{}{} {:d}\n", order_sign, word, is_set));
  ++orders_given_;
  for (const Nanos deadline = os::now() + limit; orders_done_ < orders_given_;) {
    const bool is_hopeless = !is_alive() || os::now() > deadline;
    os::wait_until_readable({}, std::chrono::milliseconds(2));
    take_sightings(sightings_.read_lines());
    if (is_hopeless) break;
  }
  return orders_done_ >= orders_given_;
}

void AgentLine::add_servers(bool looks_again) { give(order::add_servers, looks_again); }

void AgentLine::end_sampling(bool goes_on_slowly) {
  if (!is_sampling_ || view_ == nullptr) return;
  is_sampling_ = give(order::end_sampling, goes_on_slowly);
  if (!is_sampling_)
    recording_.add(trace::SamplingEnd{end_time_.value_or(os::now()), view_->cores});
  is_sampling_ &= goes_on_slowly;
}

void AgentLine::end_startup(bool target_has_ended) { give(order::end_startup, target_has_ended); }

void AgentLine::leave_question(const launch::Completion& completion) {
  replace_content(question_, to_text(completion) + lines_for_agent(recording_.trace()));
}

bool AgentLine::ask_agent(Nanos limit) { return give(order::answer, false, limit); }

bool AgentLine::ask_at_next_start(int status) {
  return os::status_of(revisit_.get()).value_or(os::FileStatus()).links != 0 &&
         replace_content(revisit_, std::string(1, static_cast<char>(status)));
}

std::optional<bool> AgentLine::take_answer() {
  replace_content(revisit_, "");
  std::string lines = answers_.read_lines();
  const bool is_whole = lines.ends_with(whole_answer);
  if (!is_whole && !lines.ends_with(partial_answer)) return std::nullopt;
  lines.resize(lines.size() - (is_whole ? whole_answer : partial_answer).size());
  recording_.add_lines(without_forgeries(lines));
  return is_whole;
}

}  // namespace jitprobe::container
