// Masks the credentials in a command line or a variable, since traces and reports are made to be
// shared. It neither allocates nor throws, so the probe can use it too.
#pragma once

#include "support/views.h"

namespace jitprobe {

inline constexpr std::string_view secret_mask = "***";

namespace secrets {

inline constexpr std::string_view blanks = " \t\r\n";
inline constexpr std::string_view quotes = "'\"";

constexpr bool is_among(char c, std::string_view set) { return set.find(c) != set.npos; }

constexpr bool is_alphanumeric(char c) {
  return (upper(c) >= 'A' && upper(c) <= 'Z') || (c >= '0' && c <= '9');
}

constexpr bool is_name_letter(char c) { return is_alphanumeric(c) || is_among(c, "_-."); }

constexpr std::string_view leading(std::string_view text, bool (*belongs)(char)) {
  return first(text, static_cast<size_t>(std::ranges::find_if_not(text, belongs) - text.begin()));
}

constexpr bool ends_ignoring_case(std::string_view text, std::string_view end) {
  return text.size() >= end.size() &&
         equal_ignoring_case(after(text, text.size() - end.size()), end);
}

// True for "--hf-token", "PGPASSWORD" and "apiKey"; false for "--max-tokens" and "--token-file".
constexpr bool names_secret(std::string_view name) {
  bool found = false;
  std::string_view part;
  for (; !name.empty(); name = after(name, part.size() + 1)) {
    part = leading(name, is_alphanumeric);
    for (const char* end : {"token", "secret", "password", "passwd", "passphrase", "key",
                            "credential", "credentials", "authorization", "cookie", "signature"})
      found = found || ends_ignoring_case(part, end);
    for (const char* whole : {"pass", "auth", "sig", "pat", "bearer", "jwt"})
      found = found || equal_ignoring_case(part, whole);
  }
  for (const char* place : {"file", "path", "dir"})
    found = found && !equal_ignoring_case(part, place);
  return found;
}

// The tokens of Hugging Face, OpenAI and its kin, GitHub, GitLab, NVIDIA, Slack and AWS.
constexpr bool looks_like_token(std::string_view word) {
  constexpr size_t shortest_random_part = 16;
  const auto prefixes =
      std::to_array<std::string_view>({"hf_", "sk-", "ghp_", "gho_", "ghs_", "github_pat_",
                                       "glpat-", "nvapi-", "xoxb-", "xoxp-", "AKIA"});
  if (std::ranges::none_of(prefixes,
                           [&word](std::string_view prefix) { return consume(word, prefix); }))
    return false;
  for (; !word.empty(); word.remove_prefix(1)) {
    if (leading(word, is_alphanumeric).size() >= shortest_random_part) return true;
  }
  return false;
}

// Moves the first `count` bytes of `text` to `out`.
template <class Out>
void keep(Out& out, std::string_view& text, size_t count) {
  out.append(first(text, count));
  text = after(text, count);
}

// Masks the value that `text` starts with: up to its closing quote, or else to one of `ends`.
template <class Out>
void mask_value(Out& out, std::string_view& text, std::string_view ends) {
  if (!text.empty() && is_among(text[0], quotes)) {
    ends = first(text, 1);
    keep(out, text, 1);
  }
  const size_t size = first(text, text.find_first_of(ends)).size();
  if (size != 0) out.append(secret_mask);
  text.remove_prefix(size);
}

// `text` follows "://". A user without a password is often a token.
template <class Out>
void mask_user_of_url(Out& out, std::string_view& text) {
  const std::string_view url = first(text, text.find_first_of(" \t\r\n'\""));
  // A password that was typed as it is may hold a slash.
  const size_t colon = url.find(':');
  const bool has_password =
      colon < url.find('/') &&
      !parse_number<int>(first(after(url, colon + 1), after(url, colon + 1).find('/')));
  const size_t at = (has_password ? url : first(url, url.find('/'))).rfind('@');
  if (at == url.npos) return;
  const size_t kept = colon < at ? colon + 1 : 0;
  keep(out, text, kept);
  out.append(secret_mask);
  text.remove_prefix(at - kept);
}

// `text` follows the name of a secret. `is_whole` is for a name that begins an argument.
template <class Out>
void mask_after_name(Out& out, std::string_view& text, std::string_view name, bool is_whole) {
  if (is_whole && text.starts_with('=')) {
    keep(out, text, 1);
    // In a shell's script, the rest is a command.
    mask_value(out, text, name.starts_with('-') || !contains(text, " ") ? "\n" : blanks);
    return;
  }
  const size_t quote = !text.empty() && is_among(text[0], quotes) ? 1 : 0;
  const size_t sign = text.find_first_not_of(blanks, quote);
  if (sign == text.npos) return;
  if (is_among(text[sign], "=:") && !after(text, sign).starts_with("://")) {
    // An HTTP header's value has several words.
    const bool is_header = text.starts_with(": ");
    keep(out, text, text.find_first_not_of(blanks, sign + 1));
    mask_value(out, text, is_header ? "\r\n'\",}" : " \t\r\n'\",;&)}");
  } else if (name.starts_with('-') && sign > quote && !after(text, sign).starts_with("--")) {
    keep(out, text, sign);
    mask_value(out, text, " \t\r\n;&|)");
  }
}

}  // namespace secrets

// Appends `text`, which is one argument, a script or NAME=VALUE, with its credentials masked.
template <class Out>
void append_masked(Out& out, std::string_view text) {
  using namespace secrets;
  for (bool is_first = true; !text.empty(); is_first = false) {
    const std::string_view name = leading(text, is_name_letter);
    if (looks_like_token(name)) {
      out.append(secret_mask);
      text.remove_prefix(name.size());
    } else if (!name.empty()) {
      keep(out, text, name.size());
      if (names_secret(name)) mask_after_name(out, text, name, is_first);
    } else if (text.starts_with("://")) {
      keep(out, text, 3);
      mask_user_of_url(out, text);
    } else {
      keep(out, text, 1);
    }
  }
}

}  // namespace jitprobe
