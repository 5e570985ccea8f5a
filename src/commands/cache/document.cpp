#include <algorithm>

#include "commands/cache/report.h"
#include "commands/common/machine_output.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::commands::list_cache {
namespace {

using namespace render;
std::string describe_age(Nanos age) {
  using namespace std::chrono;
  if (age < 2min) return format("{} s", floor<seconds>(age).count());
  if (age < 2h) return format("{} min", floor<minutes>(age).count());
  return age < 48h ? format("{} h", floor<hours>(age).count())
                   : format("{} days", floor<days>(age).count());
}

std::string describe_kernels(const ListedEntry& entry) {
  constexpr size_t longest = 40;
  if (!entry.is_readable) return "unreadable: cut, or in another layout";
  if (entry.kernels.empty()) return entry.holds_ptx ? "none" : "a step of NVRTC or nvJitLink";
  const std::string name = demangled(entry.kernels.front());
  return format("{}{}{}", first(name, longest), name.size() > longest ? "..." : "",
                entry.kernels.size() == 1 ? "" : format(" and {} more", entry.kernels.size() - 1));
}

}  // namespace

Document to_document(const Listing& listing, bool shows_all) {
  constexpr size_t most_shown = 20;
  Table table{"age",          "size",    "target",
              "driver built", "kernels", listing.names_owners ? "belongs to" : ""};
  size_t wanted = 0;
  uint64_t wanted_bytes = 0;
  for (const ListedEntry& entry : listing.entries) {
    if (listing.names_owners && entry.owners.empty()) continue;
    wanted_bytes += entry.bytes;
    if (++wanted > most_shown && !shows_all) continue;
    table.rows.push_back(
        {describe_age(entry.age), human_size(entry.bytes), entry.target, entry.build,
         describe_kernels(entry),
         entry.owners.empty() ? "" : std::string(base_name(entry.owners.front()))});
  }
  const bool holds_ptx = std::ranges::any_of(listing.entries, &ListedEntry::holds_ptx);
  const size_t hidden = wanted - table.rows.size();
  return {{"",
           {headline(describe_fill(listing.place) + "."),
            Paragraph{listing.names_owners
                          ? format("{} to the files named, {} in all.",
                                   counted(wanted, "belongs", "belong"), human_size(wanted_bytes))
                          : ""}},
           Section::Role::summary},
          {"Entries",
           {table, Paragraph{hidden == 0 ? "" : format("and {} older; --all lists them", hidden),
                             Paragraph::Tone::quiet, "  "}}},
          {"",
           {Paragraph{holds_ptx ? "These entries hold their PTX in plain text. Whoever can read "
                                  "the folder can read that code, however the program guards it."
                                : ""}}},
          notes_section(listing.notes)};
}

}  // namespace jitprobe::commands::list_cache
