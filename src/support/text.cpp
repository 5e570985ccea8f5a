#include "support/text.h"

#include <cxxabi.h>
#include <utf8proc.h>

#include <cmath>
#include <cstdlib>
#include <memory>
#include <numeric>

#include "support/error.h"
#include "support/secrets.h"
#include "support/utf8.h"
#include "support/views.h"

namespace jitprobe {
namespace {

bool is_visible(CodePoint point) {
  const char32_t c = point.value;
  const bool control = c < 0x20 || (c >= 0x7F && c <= 0x9F);
  const bool steers_layout = c == 0x061C || c == 0x200E || c == 0x200F ||
                             (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
  return point.length != 0 && !control && !steers_layout;
}

std::string escaped(std::string_view text, std::string_view also_escape) {
  std::string out;
  while (!text.empty()) {
    const CodePoint point = first_code_point(text);
    const bool plain = is_visible(point) && !contains(also_escape, first(text, 1));
    const size_t length = plain ? point.length : 1;
    out += plain ? first(text, length) : format("\\x{:02x}", static_cast<uint8_t>(text[0]));
    text.remove_prefix(length);
  }
  return out;
}

// Zero for an unknown unit.
double seconds_in(std::string_view unit) {
  constexpr auto units = std::to_array<std::pair<std::string_view, double>>(
      {{"us usec microsecond microseconds", 1e-6},
       {"ms msec msecs millisecond milliseconds", 1e-3},
       {"s sec secs second seconds", 1},
       {"m min mins minute minutes", 60},
       {"h hr hrs hour hours", 3600},
       {"d day days", 86400}});
  for (const auto& [names, seconds] : units) {
    if (secrets::is_listed_ignoring_case(unit, names)) return seconds;
  }
  return 0;
}

// "1m30s" or "2 min 5 s". Zero unless each number has a unit, and the units get smaller.
double seconds_with_units(std::string_view text) {
  double total = 0;
  for (double previous_unit = HUGE_VAL; !text.empty();) {
    const double number = consume_number<double>(text).value_or(-1);
    const std::string_view name = first(text, text.find_first_of("0123456789."));
    const double unit = seconds_in(trimmed(name));
    if (number < 0 || unit == 0 || unit >= previous_unit) return 0;
    previous_unit = unit;
    total += number * unit;
    text.remove_prefix(name.size());
  }
  return total;
}

std::string powershell_word(std::string_view text) {
  // It would split a word such as -Da.b at the dot.
  const bool is_split = text.starts_with('-') && text.find_first_of(".:") != std::string_view::npos;
  return is_word(text, "_-+=/\\.:") && !is_split ? std::string(text) : powershell_string(text);
}

}  // namespace

std::string powershell_string(std::string_view text) {
  std::string quoted = "'";
  for (const char c : printable(text)) {
    quoted += c;
    // PowerShell also takes typographic quotes for quotes.
    for (const std::string_view quote : {"'", "\u2018", "\u2019", "\u201A", "\u201B"}) {
      if (quoted.size() > 1 && quoted.ends_with(quote)) quoted += quote;
    }
  }
  return quoted + "'";
}

bool is_word(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [punctuation](char c) {
    return secrets::is_alphanumeric(c) || secrets::is_among(c, punctuation);
  });
}

std::string upper_case(std::string_view text) {
  std::string out(text);
  std::ranges::transform(out, out.begin(), upper);
  return out;
}

std::string printable(std::string_view text) { return escaped(text, ""); }

std::string shell_word(std::string_view text) {
  if (users_shell == Shell::powershell) return powershell_word(text);
  if (is_word(text, "_-+=/.,:@%")) return std::string(text);
  if (printable(text) != text) return "$'" + escaped(text, "\\'") + "'";
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

std::string shell_command(const std::vector<std::string>& words) {
  return join(transformed(words, shell_word), " ");
}

std::string masked(std::string_view text) {
  std::string out;
  append_masked(out, text);
  return out;
}

std::vector<std::string> masked_command(const std::vector<std::string>& words) {
  using namespace secrets;
  std::vector<std::string> out;
  std::string_view option;  // The one that this word may be a value of.
  for (const std::string& word : words) {
    const bool is_first_value = !out.empty() && out.back() == option;
    std::string_view rest = word;
    std::string& shown = out.emplace_back();
    if (names_secret(option) && !word.starts_with(is_first_value ? "--" : "-") &&
        (is_first_value || takes_several(option))) {
      shown = secret_mask;
      continue;
    }
    if (is_first_value && (takes_header(option) || takes_login(option)))
      mask_after_colon(shown, rest, "");
    append_masked(shown, rest);
    option = word.starts_with('-') && std::ranges::all_of(word, is_name_letter)
                 ? std::string_view(word)
                 : "";
  }
  return out;
}

std::string human_time(Nanos time) {
  const double seconds = to_seconds(time);
  if (seconds < 0.00995) return format("{:.1f} ms", seconds * 1000);
  if (seconds < 0.0995) return format("{:.0f} ms", seconds * 1000);
  if (seconds < 9.995) return format("{:.2f} s", seconds);
  if (seconds < 120) return format("{:.1f} s", seconds);
  const long whole = std::lround(seconds);
  if (whole >= 2L * 3600) return format("{} h {} min", whole / 3600, whole / 60 % 60);
  return format("{} min {} s", whole / 60, whole % 60);
}

std::string human_size(uint64_t bytes) {
  if (bytes < 1024) return counted(bytes, "byte");
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB"};
  double size = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < units.size(); ++unit) size /= 1024;
  return format("{:.1f} {}", size, units[unit]);
}

std::string counted(uint64_t count, std::string_view singular, std::string_view plural) {
  if (count == 1) return format("1 {}", singular);
  return plural.empty() ? format("{} {}s", count, singular) : format("{} {}", count, plural);
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string out;
  for (const std::string& part : parts) {
    if (&part != parts.data()) out += separator;
    out += part;
  }
  return out;
}

std::string listed(const std::vector<std::string>& parts) {
  if (parts.size() < 2) return join(parts, "");
  return join({parts.begin(), parts.end() - 1}, ", ") + " and " + parts.back();
}

std::string listed_briefly(std::vector<std::string> parts, size_t most) {
  if (parts.size() > most) parts[most - 1] = format("{} more", parts.size() - most + 1);
  parts.resize(std::min(parts.size(), most));
  return listed(parts);
}

std::string shortened(std::string_view text, size_t size) {
  if (text.size() <= size) return std::string(text);
  while (size != 0 && (static_cast<uint8_t>(text[size]) & 0xC0U) == 0x80) --size;
  return format("{}...", first(text, size));
}

std::string demangled(std::string_view symbol) {
  constexpr size_t longest_demangled = 512;  // Nested substitutions grow exponentially.
  std::string name(symbol);
  if (!symbol.starts_with("_Z") || symbol.size() > longest_demangled) return name;
  const std::unique_ptr<char, decltype(&std::free)> full(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  if (full == nullptr) return name;
  std::string_view text = full.get();
  consume(text, "void ");
  int depth = 0;
  for (size_t at = text.size(); text.ends_with(')') && at-- > 0;) {
    depth += static_cast<int>(text[at] == ')') - static_cast<int>(text[at] == '(');
    if (depth == 0) return std::string(first(text, at));
  }
  return std::string(text);
}

Nanos parse_duration(std::string_view text) {
  constexpr double year = 365.0 * 24 * 3600;
  std::string_view rest = trimmed(text);
  const double seconds = parse_number<double>(rest).value_or(seconds_with_units(rest));
  if (seconds >= 1e-9 && seconds <= year) return Nanos(std::llround(seconds * 1e9));
  throw Error(format(
      "'{}' is not a duration above zero and up to a year; write it like 500ms, 10s, 1m30s or 1h",
      text));
}

uint64_t parse_size(std::string_view text) {
  std::string_view unit = text;
  double size = consume_number<double>(unit).value_or(0);
  unit = trimmed(unit);
  const size_t power = unit.empty() ? 0 : std::string_view("KMGT").find(upper(unit[0])) + 1;
  size *= std::pow(1024.0, static_cast<double>(power));
  const std::string_view rest = after(unit, power == 0 ? 0 : 1);
  if (size >= 1 && size < 1e18 && (rest.empty() || rest == "B" || rest == "iB"))
    return static_cast<uint64_t>(size);
  throw Error(format("'{}' is not a size such as 512M or 8G", text));
}

size_t parse_count(std::string_view text, size_t most) {
  const size_t count = parse_number<size_t>(text).value_or(0);
  if (count < 1 || count > most)
    throw Error(format("'{}' is not a number from 1 to {}", text, most));
  return count;
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (c == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> fields;
  while (!text.empty()) fields.emplace_back(next_field(text, separator));
  return fields;
}

std::string fill_template(std::string_view pattern,
                          const std::map<std::string_view, std::string_view>& values) {
  std::string out;
  for (size_t at = 0; (at = pattern.find("{{")) != std::string_view::npos;) {
    const size_t end = pattern.find("}}", at);
    out.append(first(pattern, at)).append(values.at(pattern.substr(at + 2, end - at - 2)));
    pattern = after(pattern, end + 2);
  }
  return out.append(pattern);
}

std::string utf8_of(char32_t point) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(point), bytes.data());
  return {bytes.begin(), bytes.begin() + size};
}

size_t display_width(std::string_view text) {
  size_t width = 0;
  for (CodePoint point; (point = first_code_point(text)).length != 0;
       text.remove_prefix(point.length))
    width += static_cast<size_t>(utf8proc_charwidth(static_cast<utf8proc_int32_t>(point.value)));
  return width;
}

}  // namespace jitprobe
