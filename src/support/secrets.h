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

constexpr bool is_listed_ignoring_case(std::string_view word, std::string_view list) {
  while (!list.empty()) {
    if (equal_ignoring_case(next_field(list, ' '), word)) return true;
  }
  return false;
}

constexpr bool ends_in_any(std::string_view word, std::string_view list) {
  while (!list.empty()) {
    if (ends_ignoring_case(word, next_field(list, ' '))) return true;
  }
  return false;
}

// True for "--hf-token", "PGPASSWORD" and "apiKeys"; false for "--max-tokens" and "--token-file".
constexpr bool names_secret(std::string_view name) {
  bool found = false;
  std::string_view part;
  for (std::string_view previous; !name.empty(); name = after(name, part.size() + 1)) {
    previous = part;
    part = leading(name, is_alphanumeric);
    // A language model counts its tokens, so these need a word that says whose they are.
    const bool are_credentials =
        ends_ignoring_case(part, "tokens") &&
        ends_in_any(part.size() == 6 ? previous : first(part, part.size() - 6),
                    "api auth access admin bearer client hf hub oauth refresh service user");
    found = found || are_credentials ||
            ends_in_any(part,
                        "token secret secrets password passwords passwd passphrase key keys "
                        "credential credentials authorization cookie cookies signature") ||
            is_listed_ignoring_case(part, "pass pw auth creds sig pat bearer jwt sessionid");
  }
  return found && !is_listed_ignoring_case(part, "file path dir");
}

// "Pwd" is a password in a connection string and in MYSQL_PWD, but the working folder elsewhere.
constexpr bool sets_pwd_to_password(std::string_view name, std::string_view rest) {
  return ends_ignoring_case(name, "pwd") && consume(rest, "=") && !rest.empty() &&
         !is_among(rest[0], "/$");
}

// As "--api-keys A B" does.
constexpr bool takes_several(std::string_view option) {
  return ends_in_any(option, "keys tokens secrets passwords");
}

// The options of curl, wget and HTTPie whose value may be a credential under any name.
constexpr bool takes_header(std::string_view option) {
  return is_listed(option, "-H --header --headers --proxy-header");
}

constexpr bool takes_login(std::string_view option) {
  return is_listed(option, "-u -U -a --user --proxy-user --login");
}

// The tokens of Hugging Face, OpenAI and its kin, GitHub, GitLab, NVIDIA, Slack, AWS, Google,
// PyPI and Weights & Biases, and JSON web tokens.
constexpr bool looks_like_token(std::string_view word) {
  constexpr size_t shortest_random_part = 16;
  const auto prefixes = std::to_array<std::string_view>(
      {"hf_", "sk-", "ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "nvapi-", "xoxb-", "xoxp-",
       "AKIA", "ASIA", "AIza", "ya29.", "pypi-", "wandb_v1_", "eyJ"});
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

// The quote that `text` starts with, also as Python's """ or with a shell's backslash before it.
constexpr std::string_view opening_quote(std::string_view text) {
  if (text.starts_with("\"\"\"") || text.starts_with("'''")) return first(text, 3);
  const size_t backslashes = std::min(text.find_first_not_of('\\'), text.size());
  return backslashes < text.size() && is_among(text[backslashes], quotes)
             ? first(text, backslashes + 1)
             : "";
}

// Masks the value that `text` starts with: up to its closing quote, or else to one of `ends`.
template <class Out>
void mask_value(Out& out, std::string_view& text, std::string_view ends) {
  if (!text.empty() && is_among(text[0], "bfr$") && !opening_quote(after(text, 1)).empty())
    keep(out, text, 1);
  const std::string_view quote = opening_quote(text);
  keep(out, text, quote.size());
  size_t size = 0;
  while (size < text.size() &&
         (quote.empty() ? !is_among(text[size], ends) : !after(text, size).starts_with(quote))) {
    // A backslash keeps a space in a word, or a quote in a string, but not in the shell's '...'.
    const bool escapes = text[size] == '\\' && size + 1 < text.size() &&
                         text[size + 1] == (quote.empty() ? ' ' : '"');
    size += escapes ? 2 : 1;
  }
  if (size != 0) out.append(secret_mask);
  text.remove_prefix(size);
}

// The same for a value that may be a list, as in ["x", "y"].
template <class Out>
void mask_values(Out& out, std::string_view& text, std::string_view ends) {
  const bool is_list = text.starts_with('[') && contains(text, "]");
  if (!is_list) return mask_value(out, text, ends);
  keep(out, text, 1);
  out.append(secret_mask);
  text.remove_prefix(text.find(']'));
}

// `text` starts with "Name: value" or "user:password", perhaps in quotes. It is left as it is if it
// has no such form. `ends` are as for mask_value.
template <class Out>
void mask_after_colon(Out& out, std::string_view& text, std::string_view ends) {
  const std::string_view quote = opening_quote(text);
  const std::string_view rest = after(text, quote.size());
  const size_t colon = rest.find_first_of(": \t\r\n'\"/");
  if (colon == rest.npos || rest[colon] != ':') return;
  const std::string_view name = first(rest, colon);
  // A container's user and group are given as 1000:1000.
  if (is_listed_ignoring_case(name, "Accept Content-Type Host") || parse_number<int>(name)) return;
  keep(out, text, quote.size() + colon + 1);
  if (!quote.empty() || ends.empty()) keep(out, text, text.find_first_not_of(blanks));
  mask_value(out, text, quote.empty() ? ends : after(quote, quote.size() - 1));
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
  // As in os.environ["HF_TOKEN"] = "x", and setdefault("HF_TOKEN", "x").
  const size_t quote = opening_quote(text).size();
  const size_t sign = text.find_first_not_of(quote == 0 ? blanks : " \t\r\n]", quote);
  if (sign == text.npos) return;
  const size_t value = std::min(text.find_first_not_of(blanks, sign + 1), text.size());
  const bool is_next_argument = quote != 0 && text[sign] == ',' &&
                                !opening_quote(after(text, value)).empty() &&
                                !after(text, value + 1).starts_with("--");
  if (is_next_argument || (is_among(text[sign], "=:") && !after(text, sign).starts_with("://"))) {
    // An HTTP header's value has several words.
    const bool is_header = text.starts_with(": ") ||
                           (text.starts_with(':') && ends_ignoring_case(name, "authorization"));
    keep(out, text, value);
    mask_values(out, text, is_header ? "\r\n'\",}" : " \t\r\n'\",;&)}");
  } else if (sign > quote && !after(text, sign).starts_with("--") &&
             (name.starts_with('-') || name == "Bearer")) {
    do {
      keep(out, text, text.find_first_not_of(blanks, text.starts_with(' ') ? 0 : quote));
      mask_value(out, text, name == "Bearer" ? " \t\r\n'\"" : " \t\r\n;&|)");
      if (const size_t closing = opening_quote(text).size(); name != "Bearer")
        keep(out, text, closing);
    } while (takes_several(name) && text.size() > 1 && text[0] == ' ' &&
             !is_among(text[1], " \t\r\n-;&|)<>"));
  }
}

// `text` follows the option of a header or a login, or is the rest of such a word, as in -uuser:x.
template <class Out>
void mask_after_option(Out& out, std::string_view& text, bool is_whole) {
  const bool is_one_argument = is_whole && !text.starts_with(' ');
  keep(out, text, text.find_first_not_of(" ="));
  mask_after_colon(out, text, is_one_argument ? "" : " \t\r\n;&|)");
}

}  // namespace secrets

// Appends `text`, which is one argument, a script or NAME=VALUE, with its credentials masked.
template <class Out>
void append_masked(Out& out, std::string_view text) {
  using namespace secrets;
  for (bool is_first = true; !text.empty(); is_first = false) {
    const std::string_view name = leading(text, is_name_letter);
    const bool is_joined_option = (takes_header(first(name, 2)) || first(name, 2) == "-u") &&
                                  after(text, name.size()).starts_with(':');
    if (looks_like_token(name)) {
      out.append(secret_mask);
      text.remove_prefix(name.size());
    } else if (takes_header(name) || takes_login(name) || is_joined_option) {
      keep(out, text, is_joined_option ? 2 : name.size());
      mask_after_option(out, text, is_first);
    } else if (!name.empty()) {
      keep(out, text, name.size());
      if (names_secret(name) || sets_pwd_to_password(name, text))
        mask_after_name(out, text, name, is_first);
    } else if (text.starts_with("://")) {
      keep(out, text, 3);
      mask_user_of_url(out, text);
    } else {
      keep(out, text, 1);
    }
  }
}

}  // namespace jitprobe
