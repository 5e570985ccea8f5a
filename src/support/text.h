// support/ holds text, errors, time and small algorithms. It knows neither the operating system nor
// CUDA, so everything may use it, and its tests need no set-up.
//
// Turns values, and text from users' programs, into text for people.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/host.h"
#include "support/lists.h"
#include "support/time.h"

namespace jitprobe {

// The one place where fmt's own code is compiled, so that no library has to be loaded for it.
std::string format_values(fmt::string_view pattern, fmt::format_args values);

// An object, so that a std::string argument does not bring std::format into the look-up.
inline constexpr struct {
  template <class... Values>
  std::string operator()(fmt::format_string<Values...> pattern, Values&&... values) const {
    return format_values(pattern, fmt::make_format_args(values...));
  }
} format;

// Escapes what a terminal would act on or hide: control codes, direction marks, invalid UTF-8.
std::string printable(std::string_view text);

// Whether the text is not empty, and has only ASCII letters, digits and this punctuation.
bool is_word(std::string_view text, std::string_view punctuation);

// Only ASCII letters change.
std::string upper_case(std::string_view text);

// The shell that printed commands are for. It is this system's own, unless a command changes that
// before it starts its work.
enum class Shell : uint8_t { posix, powershell };
inline Shell users_shell = on_windows ? Shell::powershell : Shell::posix;

// One word of a shell command, safe to paste.
std::string shell_word(std::string_view text);

// Always in quotes, as the value in an assignment must be.
std::string powershell_string(std::string_view text);

std::string shell_command(const std::vector<std::string>& words);

// With credentials masked (secrets.h).
std::string masked(std::string_view text);
std::vector<std::string> masked_command(const std::vector<std::string>& words);

// "25.6 s", "0.14 s", "3 ms", "2 min 5 s".
std::string human_time(Nanos time);

// "512 bytes", "1.5 MiB".
std::string human_size(uint64_t bytes);

// "1 kernel", "24 kernels".
std::string counted(uint64_t count, std::string_view singular, std::string_view plural = {});

std::string join(const std::vector<std::string>& parts, std::string_view separator);

// "a, b and c".
std::string listed(const std::vector<std::string>& parts);

// "a, b and 7 more", in at most that many parts.
std::string listed_briefly(std::vector<std::string> parts, size_t most);

// Cut to `size` bytes and "...", between two characters.
std::string shortened(std::string_view text, size_t size);

// The readable name of a C++ symbol, without its parameters; other names as they are.
std::string demangled(std::string_view symbol);

// "500ms", "2sec", "1m30s", "1 hour" or plain seconds. Throws Error for anything else.
Nanos parse_duration(std::string_view text);

// "512M", "8G" or plain bytes. Throws Error for anything else.
uint64_t parse_size(std::string_view text);

// Throws Error unless it is a number from 1 to `most`.
size_t parse_count(std::string_view text, size_t most);

size_t edit_distance(std::string_view a, std::string_view b);

std::vector<std::string> split(std::string_view text, char separator);

// Replaces each {{name}} of the template. What is put in is not looked at again.
std::string fill_template(std::string_view pattern,
                          const std::map<std::string_view, std::string_view>& values);

// Empty for a value that is no code point.
std::string utf8_of(char32_t point);

// How many columns of a terminal the text takes. It must be printable.
size_t display_width(std::string_view text);

}  // namespace jitprobe
