#include "record/container/engine.h"

#include <nlohmann/json.hpp>

#include "os/clock.h"
#include "os/process/proc.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::container {
namespace {

using nlohmann::json;

// The engines print a list with an object for each name, and null for a part that is empty.
template <class Value>
Value inspected(const json& list, const char* path) {
  const json::json_pointer pointer(format("/0/{}", path));
  return list.contains(pointer) && !list.at(pointer).is_null() ? list.at(pointer).get<Value>()
                                                               : Value();
}

template <class Read>
auto read_inspection(const std::optional<std::string>& text, Read read)
    -> std::optional<decltype(read(json()))> {
  try {
    const json list = json::parse(text.value_or(""));
    if (list.is_array() && !list.empty()) return read(list);
    return std::nullopt;
  } catch (const json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

Arguments Engine::command(const Arguments& words) const {
  Arguments whole = caller_;
  whole.insert(whole.end(), words.begin(), words.end());
  return whole;
}

os::Spawned Engine::start_quietly(const Arguments& words, std::optional<int> output) const {
  const os::Descriptor no_input = os::open_for_reading("/dev/null");
  const os::Descriptor no_output = os::open_for_writing("/dev/null");
  return os::spawn(command(words), os::Environment::inherited(),
                   {.input = no_input.get(),
                    .output = output.value_or(no_output.get()),
                    .errors = no_output.get(),
                    .before_exec = [this] {
                      if (signals_ != nullptr) signals_->restore_inherited();
                    }});
}

std::optional<std::string> Engine::ask(const Arguments& words, Nanos limit) const {
  constexpr Nanos pause = std::chrono::milliseconds(20);
  constexpr size_t pipe_size = 65536;
  os::Pipe pipe = os::make_pipe();
  os::Spawned child = start_quietly(words, pipe.write_end.get());
  pipe.write_end.reset();
  std::string output;
  const auto read_more = [&](Nanos patience) {
    return os::wait_until_readable(std::array{pipe.read_end.get()}, patience)[0] &&
           os::read_into(output, pipe.read_end.get(), pipe_size).value_or(0) != 0;
  };
  // A helper that the engine leaves behind may keep the pipe open, so its end says nothing.
  while (os::now() - child.exec_time < limit) {
    if (read_more(pause)) continue;
    const auto exit = child.wait(pause);
    if (!exit) continue;
    while (read_more({})) {
    }
    return exit->is_success() ? std::optional(output) : std::nullopt;
  }
  child.abandon();
  return std::nullopt;
}

std::optional<Image> Engine::find_image(const std::string& name) const {
  return read_inspection(ask({"image", "inspect", name}), [](const json& list) {
    return Image{inspected<Arguments>(list, "Config/Entrypoint"),
                 inspected<Arguments>(list, "Config/Cmd"), inspected<uint64_t>(list, "Size")};
  });
}

std::string Engine::find_container(const std::string& label) const {
  const std::string list =
      ask({"ps", "--all", "--quiet", "--filter", "label=" + label}).value_or("");
  // Whatever else it printed must not be taken for a container to stop.
  return is_word(trimmed(list), "") ? std::string(trimmed(list)) : "";
}

std::optional<ContainerState> Engine::state_of(const std::string& container) const {
  return read_inspection(ask({"container", "inspect", container}), [](const json& list) {
    return ContainerState{inspected<bool>(list, "State/Running"), inspected<int>(list, "State/Pid"),
                          inspected<int>(list, "State/ExitCode")};
  });
}

std::optional<RunningContainer> find_running(const std::string& name) {
  if (!is_word(name, "-_.") || name.starts_with('-')) return std::nullopt;
  for (const char* program : {"docker", "podman", "nerdctl"}) {
    const auto state = os::find_on_path(program).empty()
                           ? std::nullopt
                           : Engine({program}, nullptr).state_of(name);
    if (!state || !state->is_running) continue;
    if (!os::is_running(state->pid) || !os::has_other_root(state->pid))
      throw Error(format("{} runs {} on another machine, or in a virtual one; run jitprobe there",
                         program, name));
    return RunningContainer{program, state->pid};
  }
  return std::nullopt;
}

}  // namespace jitprobe::container
