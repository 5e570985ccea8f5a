#include "findings/container/container.h"

#include <set>

#include "cuda/variables/names.h"
#include "findings/advice/settings.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

using Lines = std::vector<std::string>;

// They keep their quotes.
Lines shell_words_of(Text line) {
  Lines words(1);
  char quote = 0;
  for (const char letter : line) {
    if (letter == ' ' && quote == 0) {
      words.emplace_back();
      continue;
    }
    if (quote == 0 ? letter == '\'' || letter == '"' : letter == quote)
      quote = quote == 0 ? letter : '\0';
    words.back() += letter;
  }
  return words;
}

// An image is built before it has a user with a home.
std::string without_home(std::string line) {
  for (const Text folder : {"~/.config/", "~/.local/"}) {
    for (size_t at = 0; (at = line.find(folder)) != std::string::npos;)
      line.replace(at, folder.size(), "/opt/");
  }
  return line;
}

bool changes_image(Text line) {
  constexpr std::array starts{"pip ",
                              "apt-get ",
                              "patchelf ",
                              "ldconfig",
                              "ln ",
                              "mkdir -p ",
                              "echo ",
                              "jitprobe bake ",
                              "python3 -c 'import matplotlib"};
  return contains(line, " -m pip install ") || contains(line, " -m compileall ") ||
         std::ranges::any_of(starts, [line](Text start) { return line.starts_with(start); });
}

class Restater {
 public:
  explicit Restater(const Container& container) : container_(container) {}

  void add(const std::string& line) {
    Text rest = line;
    if (const auto folder = read_lasting_folder(line); folder && !container_.is_apptainer()) {
      add_volume(folder->variable, folder->short_name, "/caches/" + folder->short_name);
    } else if (is_guard_of_folder(line) && !container_.is_apptainer()) {
      return;
    } else if (consume(rest, "export ") && !contains(rest, "$(") && !contains(rest, "&&")) {
      add_assignments(rest);
    } else if (consume(rest, "unset ")) {
      for (const std::string& name : shell_words_of(rest)) add_removal(name, line);
    } else if (line == "ulimit -l unlimited" && has_options()) {
      add_option("--ulimit memlock=-1");
    } else if (changes_image(line)) {
      add_to_image("RUN ", line);
    } else {
      lines_.push_back(line);
    }
  }

  // With a variable, the cache moves to `place`. Otherwise it lies there already.
  void add_volume(Text variable, Text short_name, const std::string& place) {
    if (container_.is_pod()) {
      places_.emplace(
          format("with a volume that lasts at {}", variable.empty() ? place : "/caches"));
      if (!variable.empty()) add_assignments(format("{}={}", variable, place));
      return;
    }
    const uint64_t user = container_.user;
    const std::string volume =
        format("{}-cache{}", short_name, user == 0 ? "" : format("-{}", user));
    // Only Podman gives a new volume to the container's user.
    if (user != 0 && container_.engine != "podman") {
      lines_.push_back(shell_command({container_.engine, "run", "--rm", "-u", "0", "-v",
                                      volume + ":/cache", "--entrypoint", "chown", container_.image,
                                      std::to_string(user), "/cache"}));
      places_.emplace("after one command that gives the volume to the container's user");
    }
    add_option(shell_command({"-v", format("{}:{}", volume, place)}) +
               (variable.empty() ? "" : format(" -e {}={}", variable, place)));
  }

  const Lines& lines() const { return lines_; }

  // Says in the advice where the lines go.
  void amend(std::string& advice) const {
    if (!places_.empty() && !lines_.empty()) {
      if (advice.ends_with(':') || advice.ends_with('.')) advice.pop_back();
      advice += format(" ({}):", join({places_.rbegin(), places_.rend()}, "; "));
    }
    if (removals_.empty()) return;
    const std::string removal =
        format("take {} out of {}", listed(removals_),
               container_.is_pod() ? "the pod or its image" : "your command");
    advice = lines_.empty() ? removal + "." : format("{}. Then {}", removal, advice);
  }

 private:
  bool has_options() const { return !container_.is_pod() && !container_.is_apptainer(); }

  void add_option(std::string option) {
    places_.insert(container_.is_pod() ? "in the container's env"
                                       : format("as options of {} run", container_.engine));
    lines_.push_back(std::move(option));
  }

  void add_to_image(Text instruction, std::string line) {
    if (line.starts_with("pip uninstall ")) line.insert(Text("pip uninstall").size(), " -y");
    if (line.starts_with("apt-get ")) line.insert(0, "apt-get update && ");
    if (container_.is_apptainer()) {
      const bool is_variable = instruction == "ENV ";
      places_.insert(format("in the definition file's {}", is_variable ? "%environment" : "%post"));
      instruction = is_variable ? "export " : "";
    } else {
      places_.emplace("in the Dockerfile");
    }
    lines_.push_back(std::string(instruction) + without_home(std::move(line)));
  }

  void add_assignments(Text assignments) {
    for (const std::string& word : shell_words_of(assignments)) {
      Text value = word;
      const Text name = next_field(value, '=');
      // Only a line of the image can add to the value that the image gives.
      if (contains(value, "$") || (container_.is_pod() && !is_word(value, "-_./:,=+"))) {
        add_to_image("ENV ", word);
      } else if (container_.is_pod()) {
        add_option(format("- {{name: {}, value: \"{}\"}}", name, value));
      } else {
        add_option(format("{} {}", container_.is_apptainer() ? "--env" : "-e", word));
      }
    }
  }

  void add_removal(const std::string& name, const std::string& line) {
    const bool is_in_command = std::ranges::any_of(container_.launch, [&](Text word) {
      (void)(consume(word, "--env=") || consume(word, "-e"));
      return word == name || word.starts_with(name + "=");
    });
    if (is_in_command || container_.is_pod()) {
      removals_.push_back(name);
    } else if (container_.is_apptainer()) {
      lines_.push_back(line);
    } else {
      // Docker unsets a variable that is named without a value, unless the shell has it.
      add_option(format("{} {}", container_.engine == "podman" ? "--unsetenv" : "-e", name));
    }
  }

  const Container& container_;
  Lines lines_;
  std::set<std::string> places_;
  Lines removals_;
};

void restate_lines(const Container& container, std::string& advice, Lines& lines) {
  Restater restater(container);
  for (const std::string& line : lines) restater.add(line);
  restater.amend(advice);
  lines = restater.lines();
}

}  // namespace

std::optional<Container> describe_container(const Timeline& timeline) {
  const trace::Container* record = timeline.container;
  if (record == nullptr) return std::nullopt;
  Container container{
      .engine = std::string(record->engine),
      .image = std::string(record->image),
      .program = {record->program.begin(), record->program.end()},
      .user = timeline.container_view == nullptr ? 0 : timeline.container_view->user,
      .is_entered = record->problem.empty()};
  // If jitprobe stayed outside, the user's own command ran.
  const trace::TextList launch =
      record->launch.empty() ? timeline.trace->header.command : record->launch;
  container.launch.assign(launch.begin(), launch.end());
  return container;
}

void restate_for(const Container& container, Fix& fix) {
  // `warm` fills this machine's cache from this machine's files.
  fix.warm_command = fix.quick_advice = "";
  if (std::ranges::any_of(fix.commands,
                          [](Text line) { return line.starts_with("jitprobe warm "); })) {
    fix = {"keep the driver's cache, so that only the first container compiles:"};
    add_lasting_folder(fix, variable::cache_path, "cuda");
  }
  restate_lines(container, fix.advice, fix.commands);
  restate_lines(container, fix.overlay.advice, fix.overlay.commands);
  if (fix.bake_command.starts_with("jitprobe ") && !container.is_apptainer())
    fix.bake_command.insert(0, "RUN ");
}

std::vector<std::string> volume_lines(const Container& container,
                                      const std::vector<CacheToKeep>& caches) {
  Restater restater(container);
  for (const CacheToKeep& cache : caches) {
    if (!cache.is_ephemeral) continue;
    if (cache.variable.empty()) {
      restater.add_volume("", format("app-{:08x}", hash_of(cache.path)), cache.path);
    } else {
      restater.add_volume(cache.variable, cache.short_name, "/caches/" + cache.short_name);
    }
  }
  return restater.lines();
}

}  // namespace jitprobe::analysis
