#include "record/container/entrance.h"

#include "os/environment.h"
#include "support/text.h"
#include "support/views.h"
#include "trace/container_files.h"

namespace jitprobe::container {
namespace {

constexpr const char* by_hand =
    "mount jitprobe into the container, and put it before the program there";

std::string entry_path() {
  return format("{}/{}", trace::container_files::programs, JITPROBE_ENTRY);
}

void append(Arguments& words, const Arguments& more) {
  words.insert(words.end(), more.begin(), more.end());
}

// Those that choose which image a name stands for, and how to get it.
Arguments image_options(const CommandLine& line, std::string_view more = "") {
  Arguments words;
  for (const auto& [name, value] : line.options) {
    if (is_listed(name, "--platform --arch --os --variant") || is_listed(name, more))
      words.push_back(format("{}={}", name, value));
  }
  return words;
}

Arguments mount_options(const CommandLine& line, const Entrance& entrance) {
  Arguments words;
  const auto mount = [&](const std::string& folder, std::string_view place, bool is_read_only) {
    if (line.is_apptainer())
      return append(words,
                    {"--bind", format("{}:{}:{}", folder, place, is_read_only ? "ro" : "rw")});
    // Unlike --volume, this creates no folder on a machine that lacks it.
    words.push_back(format("--mount=type=bind,src={},dst={}{}{}", folder, place,
                           is_read_only ? ",readonly" : "",
                           line.engine == "podman" ? ",relabel=shared" : ""));
  };
  mount(entrance.programs, trace::container_files::programs, true);
  mount(entrance.shared, trace::container_files::folder, false);
  if (!entrance.work.empty()) mount(entrance.work, entrance.work, false);
  return words;
}

}  // namespace

std::optional<Obstacle> find_obstacle(const CommandLine& line, bool may_be_detached) {
  const std::string command = format("{} {}", line.engine, line.action);
  if (!line.creates_container()) {
    return Obstacle{
        format("jitprobe can only enter a container that it sees created, which it cannot with {}",
               command),
        format("use {} run, or jitprobe attach for a container that is running", line.engine)};
  }
  if (line.image.empty()) return Obstacle{"the command names no image", "name one"};
  if (line.image.starts_with("instance://"))
    return Obstacle{"that instance is running already, without jitprobe's files",
                    "name its image instead"};
  if (line.is_apptainer()) return std::nullopt;
  const std::string address = remote_address(
      line, os::environment_value(line.engine == "docker" ? "DOCKER_HOST" : "CONTAINER_HOST"));
  if (!address.empty())
    return Obstacle{format("the engine is on another machine, {}", address),
                    "run jitprobe on that machine"};
  if (!is_listed(line.value_of("--restart").value_or("no"), "no never"))
    return Obstacle{"a container that restarts by itself would need jitprobe's files for good",
                    "leave --restart out for this run"};
  if (line.is_on("-d --detach") && !may_be_detached)
    return Obstacle{format("{} --detach ends before the program has started", command),
                    "leave that option out, or end start-up with --until port:N or check:COMMAND"};
  return std::nullopt;
}

Obstacle explain_silent_agent(std::string_view errors) {
  errors = trimmed(errors);
  if (contains(errors, "version `GLIBC")) {
    return {
        "this build of jitprobe needs a newer glibc than the image has",
        "use jitprobe's wheel, tarball, .deb, .rpm or conda package, which need only glibc 2.28"};
  }
  if (errors.empty())
    return {"jitprobe cannot run in the image, which has no glibc for this processor",
            "use an image with glibc, which NVIDIA's driver needs too"};
  std::string_view last = after(errors, errors.rfind('\n') + 1);
  last = after(last, last.find(": ") + 2);
  return {format("jitprobe cannot work in the container: {}", shortened(last, 200)), by_hand};
}

bool would_pull(const CommandLine& line, bool has_image) {
  const std::string policy = line.value_of("--pull").value_or("missing");
  return has_image ? is_listed(policy, "always newer") : policy != "never";
}

Arguments pull_words(const CommandLine& line) {
  Arguments words{"pull"};
  append(words,
         image_options(line,
                       "-q --quiet --authfile --cert-dir --creds --decryption-key "
                       "--disable-content-trust --retry --retry-delay --tls-verify --verify"));
  words.push_back(line.image);
  return words;
}

// Of an option that is given twice the engines take the last, so the user's stay as they are.
Arguments run_words(const CommandLine& line, const Entrance& entrance, const Arguments& program) {
  Arguments words{line.is_apptainer() ? "exec" : "run"};
  append(words, line.option_words);
  append(words, mount_options(line, entrance));
  if (line.is_apptainer()) {
    append(words, {line.image, entry_path()});
  } else {
    append(words, {"--label=" + entrance.label, "--entrypoint=" + entry_path()});
    if (entrance.defers_removal) words.emplace_back("--rm=false");
    if (entrance.is_unattended)
      append(words, {"--detach=false", "--interactive=false", "--tty=false"});
    if (line.value_of("--pull")) words.emplace_back("--pull=missing");
    // Podman prepares a container for systemd if its command is one of these.
    if (line.engine == "podman" && !program.empty() &&
        line.value_of("--systemd").value_or("true") == "true" &&
        (base_name(program[0]) == "systemd" ||
         is_listed(program[0], "/sbin/init /usr/sbin/init /usr/local/sbin/init")))
      words.emplace_back("--systemd=always");
    words.push_back(line.image);
  }
  append(words, program);
  return words;
}

Arguments trial_words(const CommandLine& line, const Entrance& entrance) {
  CommandLine plain{.engine = line.engine, .image = line.image};
  plain.option_words =
      line.is_apptainer() ? Arguments() : image_options(line, "--rootfs --runtime --userns");
  if (!line.is_apptainer()) append(plain.option_words, {"--rm", "--network=none"});
  return run_words(plain, {entrance.programs, entrance.shared, "", "jitprobe.trial"}, {});
}

}  // namespace jitprobe::container
