#include "record/container/pod_history.h"

#include <nlohmann/json.hpp>
#include <sstream>

#include "jitprobe/contract.h"
#include "os/descriptor.h"
#include "support/error.h"
#include "support/text.h"
#include "trace/recording.h"

namespace jitprobe::container {
namespace {

using namespace std::chrono_literals;
using Object = nlohmann::json;
using trace::SpanKind;

constexpr const char* how_to_save = "kubectl get pod NAME -o json, and kubectl get events -o json";

const Object& part_of(const Object& object, const char* path) {
  static const Object none;
  const Object::json_pointer pointer(path);
  return object.contains(pointer) ? object.at(pointer) : none;
}

std::string text_of(const Object& object, const char* path) {
  const Object& part = part_of(object, path);
  return part.is_string() ? part.get<std::string>() : "";
}

// Kubernetes writes all times in UTC, as 2026-01-31T12:00:00Z, some with a fraction.
std::optional<Nanos> time_of(const Object& object, const char* path) {
  const std::string text = text_of(object, path);
  std::string_view rest = text;
  std::array<unsigned, 6> parts{};
  for (unsigned& part : parts) {
    const auto number = consume_number<uint16_t>(rest);
    if (!number) return std::nullopt;
    part = *number;
    rest = after(rest, 1);
  }
  using namespace std::chrono;
  if (parts[0] < 2000 || parts[0] > 2200) return std::nullopt;
  const sys_days date = year(static_cast<int>(parts[0])) / month(parts[1]) / day(parts[2]);
  return date.time_since_epoch() + hours(parts[3]) + minutes(parts[4]) + seconds(parts[5]);
}

std::string read_saved_output(const std::string& path) {
  constexpr size_t largest = size_t{64} << 20U;
  const os::Descriptor file = os::open_for_reading(path);
  std::string text;
  for (std::optional<size_t> count = 1; count != 0;) {
    count = file.is_open() ? os::read_into(text, file.get(), size_t{1} << 16U) : std::nullopt;
    if (!count) throw Error(format("cannot read {}: {}", path, describe_errno(errno)));
    if (text.size() > largest)
      throw Error(format("{} is larger than {}; save only one pod and its events", path,
                         human_size(largest)));
  }
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw Error(path + " is UTF-16 text; save it as UTF-8");
  return text;
}

// A file may hold several outputs, and each may be a list.
void add_objects(const std::string& path, std::vector<Object>& objects) {
  std::istringstream stream(read_saved_output(path));
  do {
    Object object;
    try {
      stream >> object;
    } catch (const Object::exception&) {
      object = nullptr;  // Its message would quote the file.
    }
    if (!object.is_object())
      throw Error(format("{} is not JSON from kubectl; save it with {}", path, how_to_save));
    if (object.contains("items")) {
      std::ranges::move(object["items"], std::back_inserter(objects));
    } else {
      objects.push_back(std::move(object));
    }
  } while (!(stream >> std::ws).eof());
}

// A pod's name is its host's, unless it shares the node's network.
const Object& find_pod(const std::vector<Object>& objects, trace::Text host) {
  std::vector<const Object*> pods;
  for (const Object& object : objects) {
    if (text_of(object, "/kind") != "Pod") continue;
    if (text_of(object, "/metadata/name") == host) return object;
    pods.push_back(&object);
  }
  if (pods.size() == 1) return *pods.front();
  throw Error(pods.empty() ? format("--kubectl names no pod; save it with {}", how_to_save)
                           : format("none of the {} pods is {}, which recorded the trace",
                                    pods.size(), host));
}

// The one that began when the trace did.
const Object& find_container(const Object& pod, Nanos began) {
  const std::string name = text_of(pod, "/metadata/name");
  const Object* nearest = nullptr;
  Nanos distance = 10s;
  for (const Object& status : part_of(pod, "/status/containerStatuses")) {
    for (const char* path : {"/state/running/startedAt", "/state/terminated/startedAt"}) {
      const Nanos own = std::chrono::abs(time_of(status, path).value_or(Nanos{}) - began);
      if (own < distance) std::tie(nearest, distance) = std::pair(&status, own);
    }
  }
  if (nearest == nullptr)
    throw Error(format("no container of the pod {} began when the trace did", name));
  if (const Object& count = part_of(*nearest, "/restartCount"); count.is_number() && count != 0)
    throw Error(
        format("the trace is of a restart in the pod {}, which was not scheduled for it", name));
  return *nearest;
}

struct Pull {
  Nanos start{};
  Nanos end{};
  uint64_t bytes = 0;
};

// The kubelet says: Successfully pulled image "x" in 1m2.5s (1m5s including waiting). Image size:
// 123 bytes. Older ones end after the first time.
std::optional<Pull> read_pull(const Object& event, const Object& pod, const Object& status) {
  const bool is_new_api = event.contains("regarding");
  const Object& subject = part_of(event, is_new_api ? "/regarding" : "/involvedObject");
  const std::string message = text_of(event, is_new_api ? "/note" : "/message");
  if (text_of(subject, "/uid") != text_of(pod, "/metadata/uid") ||
      text_of(subject, "/fieldPath") != format("spec.containers{{{}}}", text_of(status, "/name")) ||
      !message.starts_with("Successfully pulled image"))
    return std::nullopt;
  auto end = time_of(event, is_new_api ? "/deprecatedFirstTimestamp" : "/firstTimestamp");
  if (!end) end = time_of(event, "/eventTime");
  const auto words = split(trimmed(after(message, message.rfind('"') + 1)), ' ');
  if (!end || words.size() < 2) return std::nullopt;
  const bool has_waiting = words.size() > 3 && words[2].starts_with('(');
  const auto size = std::ranges::find(words, "size:");
  return Pull{*end - parse_duration(has_waiting ? after(words[2], 1) : words[1]), *end,
              size + 1 < words.end() ? parse_number<uint64_t>(size[1]).value_or(0) : 0};
}

template <class Record>
Record later_by(Record record, Nanos delay) {
  Record::fields(record, [delay](trace::Text key, auto& value) {
    if constexpr (std::is_same_v<decltype(value), Nanos&>) {
      if ((key == "t" || key == "end") && value != Nanos{}) value += delay;
    }
  });
  return record;
}

}  // namespace

trace::Trace with_pod_history(const trace::Trace& trace, const std::vector<std::string>& paths) {
  if (!trace.all<trace::Container>().empty())
    throw Error(
        "--kubectl is for a trace from inside a pod, and this one has its container's steps "
        "already");
  std::vector<Object> objects;
  for (const std::string& path : paths) add_objects(path, objects);
  const Nanos began = trace.header.wall_time;
  const Object& pod = find_pod(objects, trace.header.host);
  const Object& status = find_container(pod, began);
  const Nanos created =
      std::min(began, time_of(pod, "/metadata/creationTimestamp").value_or(began));

  trace::Header header = trace.header;
  header.version = trace_format_version;
  header.wall_time = created;
  trace::Recording recording(nullptr);
  recording.add(header);
  const std::string image = text_of(status, "/image");
  recording.add(
      trace::Container{.engine = trace::kubernetes, .image = image, .program = header.command});
  // The machines' clocks may differ a little, so each step is kept behind the one before.
  Nanos reached = created;
  const auto add_step = [&](SpanKind kind, Nanos end, uint64_t bytes = 0) {
    const Nanos start = std::exchange(reached, std::clamp(end, reached, began));
    if (reached == start) return;
    recording.add(
        trace::ContainerStep{header.time + (start - created), header.time + (reached - created),
                             kind, kind == SpanKind::scheduling ? "" : trace::Text(image), bytes});
  };
  for (const Object& condition : part_of(pod, "/status/conditions")) {
    if (text_of(condition, "/type") == "PodScheduled")
      add_step(SpanKind::scheduling, time_of(condition, "/lastTransitionTime").value_or(created));
  }
  for (const Object& event : objects) {
    const auto pull = read_pull(event, pod, status);
    if (!pull) continue;
    add_step(SpanKind::container_create, pull->start);
    add_step(SpanKind::image_pull, pull->end, pull->bytes);
  }
  add_step(SpanKind::container_create, began);
  // The node may be younger than the pod, so the trace's clock cannot be turned back.
  for (const trace::Record& record : trace.records)
    std::visit([&](const auto& each) { recording.add(later_by(each, began - created)); }, record);
  trace::Trace whole = std::move(recording).finish();
  whole.damaged_lines = trace.damaged_lines;
  whole.first_damaged_line = trace.first_damaged_line;
  return whole;
}

}  // namespace jitprobe::container
