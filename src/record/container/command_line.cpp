#include "record/container/command_line.h"

#include <nlohmann/json.hpp>

#include "support/text.h"
#include "support/views.h"

namespace jitprobe::container {
namespace {

using Word = Arguments::const_iterator;

Word skip_sudo(Word word, Word end) {
  if (!is_listed(base_name(*word), "sudo doas")) return word;
  constexpr std::string_view valued =
      "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir";
  for (++word; word != end && (word->starts_with('-') || contains(*word, "=")); ++word) {
    if (is_listed(*word, valued) && word + 1 != end) ++word;
  }
  return word;
}

Word skip_global_options(Word word, Word end) {
  constexpr std::string_view switches =
      "-D -d -q -r -s -v --debug --debug-full --experimental --insecure-registry --kube-hide-dupe "
      "--nocolor --noout --quiet --remote --silent --syslog --tls --tlsverify --transient-store "
      "--verbose";
  for (; word != end && word->starts_with('-'); ++word) {
    const bool has_value = word->starts_with("--") ? contains(*word, "=") : word->size() > 2;
    if (!has_value && !is_listed(*word, switches) && word + 1 != end) ++word;
  }
  return word;
}

// All these engines list an option as "  -v, --volume list   Text", and a switch without that type.
// One that is not listed is an alias such as --net, and those take values.
bool is_listed_as_switch(std::string_view help, std::string_view name) {
  while (!help.empty()) {
    const std::string_view whole = next_field(help, '\n');
    if (!whole.starts_with("  -") && !whole.starts_with("      --")) continue;
    std::string_view line = trimmed(whole);
    const std::string_view letter = line.starts_with("--") ? "" : next_field(line, ',');
    line = trimmed(line);
    const std::string_view word = first(line, line.find_first_of(" ["));
    if (word != name && letter != name) continue;
    line = after(line, word.size());
    // As in `--sig-proxy string[="true"]`, whose value can follow only an equals sign.
    return !line.starts_with(' ') || line.starts_with("  ") ||
           contains(first(line, line.find("  ")), "[=");
  }
  return false;
}

bool is_local_host(std::string_view address) {
  return address.starts_with("localhost:") || address.starts_with("127.") ||
         address.starts_with("[::1]");
}

}  // namespace

std::vector<std::string> CommandLine::values_of(std::string_view names) const {
  std::vector<std::string> values;
  for (const Option& option : options) {
    if (is_listed(option.name, names)) values.push_back(option.value);
  }
  return values;
}

std::optional<std::string> CommandLine::value_of(std::string_view names) const {
  const std::vector<std::string> values = values_of(names);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

bool CommandLine::is_on(std::string_view names) const {
  return is_listed(upper_case(value_of(names).value_or("")), "1 T TRUE");
}

std::optional<CommandLine> find_engine_command(const Arguments& command) {
  const auto end = command.end();
  const auto engine = command.empty() ? end : skip_sudo(command.begin(), end);
  if (engine == end ||
      !is_listed(base_name(*engine), "docker podman nerdctl apptainer singularity"))
    return std::nullopt;
  auto action = skip_global_options(engine + 1, end);
  CommandLine line{.engine = std::string(base_name(*engine)),
                   .caller = {command.begin(), action},
                   .engine_at = static_cast<size_t>(engine - command.begin())};
  if (action != end && *action == "container") ++action;
  if (action == end || !is_listed(*action, "run exec start restart compose shell instance"))
    return std::nullopt;
  line.action = *action;
  line.rest.assign(action + 1, end);
  return line;
}

void read_options(CommandLine& line, const std::function<std::string()>& read_help) {
  std::optional<std::string> help;
  // The commonest are known, since asking takes up to a tenth of a second of the start.
  const auto is_switch = [&](const std::string& name) {
    if (!line.is_apptainer() && is_listed(name, "-d -i -t --rm --init --read-only")) return true;
    if (!line.is_apptainer() &&
        is_listed(name,
                  "-e -p -u -v -w --device --entrypoint --gpus --ipc --name --network --shm-size"))
      return false;
    if (!help) help = read_help();
    return is_listed_as_switch(*help, name);
  };
  const Arguments words = std::move(line.rest);
  auto word = words.begin();
  const auto next_value = [&] { return word + 1 == words.end() ? "" : *++word; };
  for (; word != words.end() && word->size() > 1 && word->starts_with('-') && *word != "--";
       ++word) {
    const auto begin = word;
    std::string_view text = *word;
    if (text.starts_with("--")) {
      const bool has_value = contains(text, "=");
      std::string name(next_field(text, '='));
      std::string value = has_value ? std::string(text) : is_switch(name) ? "true" : next_value();
      // nerdctl would put it before jitprobe's own.
      if (name != "--entrypoint")
        line.option_words.insert(line.option_words.end(), begin, word + 1);
      line.options.push_back({std::move(name), std::move(value)});
      continue;
    }
    for (text.remove_prefix(1); !text.empty();) {
      Option& option = line.options.emplace_back(Option{format("-{}", text.front()), "true"});
      text.remove_prefix(1);
      if (!consume(text, "=") && is_switch(option.name)) continue;
      option.value = text.empty() ? next_value() : std::string(text);
      break;
    }
    line.option_words.insert(line.option_words.end(), begin, word + 1);
  }
  if (word != words.end() && *word == "--") ++word;
  if (word == words.end() || line.value_of("--help")) return;
  line.image = *word;
  line.rest.assign(word + 1, words.end());
}

Arguments program_of(const CommandLine& line, Arguments entry_point, const Arguments& command) {
  const auto chosen = line.value_of("--entrypoint");
  if (chosen) {
    entry_point = chosen->empty() ? Arguments() : Arguments{*chosen};
    if (line.engine == "nerdctl") entry_point = line.values_of("--entrypoint");
    const auto list = nlohmann::json::parse(*chosen, nullptr, false);
    if (line.engine == "podman" && list.is_array() &&
        std::ranges::all_of(list, &nlohmann::json::is_string))
      entry_point = list.get<Arguments>();
  }
  if (entry_point == Arguments{""}) entry_point.clear();
  // Another entry point also drops the image's command.
  const Arguments& arguments = line.rest.empty() && !chosen ? command : line.rest;
  entry_point.insert(entry_point.end(), arguments.begin(), arguments.end());
  return entry_point;
}

bool may_share_network(const CommandLine& line) {
  const std::string words = format(" {} ", join(line.rest, " "));
  return line.is_apptainer() || !line.creates_container() ||
         std::ranges::any_of(
             std::array{" --network=host ", " --network host ", " --net=host ", " --net host "},
             [&words](const char* option) { return contains(words, option); });
}

uint16_t inner_port(const CommandLine& line, uint16_t port) {
  // [ADDRESS:]OUTER:INNER[/PROTOCOL], where each port may be a range.
  for (const std::string& list : line.values_of("-p --publish")) {
    for (const std::string& item : split(list, ',')) {
      if (!contains(item, ":") || item.ends_with("/udp")) continue;
      std::string_view inner = after(item, item.rfind(':') + 1);
      std::string_view outer = first(item, item.rfind(':'));
      outer = after(outer, outer.rfind(':') + 1);
      const auto from = consume_number<uint16_t>(outer);
      const auto to = consume(outer, "-") ? consume_number<uint16_t>(outer) : from;
      const auto base = consume_number<uint16_t>(inner);
      if (from && to && base && *from <= port && port <= *to)
        return static_cast<uint16_t>(*base + (inner.starts_with('-') ? port - *from : 0));
    }
  }
  return port;
}

std::string remote_address(const CommandLine& line, const std::string& variable) {
  // sudo drops the variable.
  std::string address = line.engine_at == 0 ? variable : "";
  for (const std::string& word : line.caller) {
    if (contains(word, "://")) address = word;
  }
  for (const std::string_view scheme : {"ssh://", "tcp://"}) {
    std::string_view rest = after(address, address.find(scheme));
    const std::string whole(rest);
    if (consume(rest, scheme) && !is_local_host(rest)) return masked(whole);
  }
  return "";
}

}  // namespace jitprobe::container
