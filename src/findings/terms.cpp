#include "findings/terms.h"

#include <algorithm>

#include "cuda/arch/gpu_table.h"
#include "cuda/arch/names.h"
#include "support/secrets.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

struct GlossaryEntry {
  std::string_view name;
  std::string_view spellings;  // With '|' between them. A plural in s need not be listed.
  std::string_view meaning;

  Term term() const { return {std::string(name), std::string(meaning)}; }
};

constexpr auto glossary = std::to_array<GlossaryEntry>({
#include "findings/glossary.inc"
});

std::string describe_gpus_of(cuda::Arch arch) {
  const cuda::KnownGpu* gpu = cuda::find_known_gpu(arch);
  if (gpu == nullptr) return "GPUs that this release of jitprobe does not know";
  return format("{} GPUs{}{}", gpu->generation, gpu->best_known.empty() ? "" : " such as the ",
                listed(split(gpu->best_known, ',')));
}

// sm_90 or compute_90a, at the start of the text.
std::optional<Term> consume_architecture(std::string_view& text) {
  const bool is_ptx = consume(text, "compute_");
  const auto arch = is_ptx || consume(text, "sm_") ? cuda::consume_arch(text) : std::nullopt;
  if (!arch) return std::nullopt;
  const cuda::Arch plain{arch->number};
  std::string meaning =
      is_ptx ? format("PTX for {}, which are {}.", cuda::sm_name(plain), describe_gpus_of(plain))
             : format("The architecture of {}, and the machine code for them.",
                      describe_gpus_of(plain));
  if (arch->suffix == cuda::Arch::Suffix::specific) {
    meaning += " With the a, it uses special instructions and suits no other GPU.";
  } else if (arch->suffix == cuda::Arch::Suffix::family) {
    meaning += " With the f, it suits only the GPUs of that family.";
  } else if (is_ptx) {
    meaning += " The driver can compile it for those and for all later ones.";
  }
  if (const cuda::KnownGpu* gpu = cuda::find_known_gpu(plain); gpu != nullptr && !is_ptx)
    meaning += format(" The first toolkit for it is CUDA {}.",
                      cuda::cuda_version_name(gpu->first_toolkit));
  return Term{(is_ptx ? "compute_" : "sm_") + cuda::to_string(*arch), meaning};
}

bool is_within_name(std::string_view text, size_t at) {
  // As in a file's name, but not at the end of a sentence.
  if (at < text.size() && text[at] == '.')
    return at + 1 < text.size() && secrets::is_alphanumeric(text[at + 1]);
  return at < text.size() &&
         (secrets::is_alphanumeric(text[at]) || secrets::is_among(text[at], "_-/["));
}

bool has_word(std::string_view text, std::string_view word) {
  for (size_t at = 0; (at = text.find(word, at)) != std::string_view::npos; ++at) {
    const size_t end = at + word.size() + (after(text, at + word.size()).starts_with('s') ? 1 : 0);
    if (!is_within_name(text, at - 1) && !is_within_name(text, end)) return true;
  }
  return false;
}

// The first of each of the two kinds stands for all.
void add_architectures(std::string_view text, std::vector<Term>& terms) {
  for (const std::string_view prefix : {"sm_", "compute_"}) {
    std::string_view rest = after(text, text.find(prefix));
    if (const auto term = consume_architecture(rest)) terms.push_back(*term);
  }
}

}  // namespace

std::vector<Term> all_terms() {
  std::vector<Term> terms(glossary.size());
  std::ranges::transform(glossary, terms.begin(), &GlossaryEntry::term);
  return terms;
}

std::optional<Term> find_term(std::string_view words) {
  std::string lower(words);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  std::string_view rest = lower;
  if (auto term = consume_architecture(rest); term && rest.empty()) return term;
  const auto is_same = [&](std::string spelling) {
    std::string wanted = lower;
    std::ranges::replace(spelling, '-', ' ');
    std::ranges::replace(wanted, '-', ' ');
    return equal_ignoring_case(spelling, wanted) || equal_ignoring_case(spelling + 's', wanted);
  };
  for (const GlossaryEntry& entry : glossary) {
    if (is_same(std::string(entry.name)) ||
        std::ranges::any_of(split(entry.spellings, '|'), is_same))
      return entry.term();
  }
  return std::nullopt;
}

std::vector<Term> terms_in(std::string_view text) {
  std::string line;
  for (const char c : text) {
    const bool is_blank = c == ' ' || c == '\n';
    if (!is_blank || !line.ends_with(' ')) line += is_blank ? ' ' : c;
  }
  // It is neither a kernel nor a module in CUDA's sense, so it has to be one word.
  for (size_t at = 0; (at = line.find("kernel module", at)) != std::string::npos;)
    line[line.find(' ', at)] = '-';
  std::vector<Term> terms;
  for (const GlossaryEntry& entry : glossary) {
    if (entry.name == "architecture") add_architectures(line, terms);
    if (std::ranges::any_of(split(entry.spellings, '|'),
                            [&line](const std::string& word) { return has_word(line, word); }))
      terms.push_back(entry.term());
  }
  return terms;
}

}  // namespace jitprobe::analysis
