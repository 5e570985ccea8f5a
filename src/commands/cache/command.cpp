#include <unistd.h>

#include "commands/commands.h"
#include "commands/common/cure_reports.h"
#include "commands/common/outputs.h"
#include "cuda/binaries/walk.h"
#include "jitprobe/contract.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::cli {
namespace {

void add_ptx(const collect::Binary& binary, cache::PtxOwners& owners) {
  std::string storage;
  for (const image::Module& module : binary.modules) {
    for (const image::StoredEntry& stored : module.container.entries) {
      if (stored.entry.kind == image::CodeKind::ptx && stored.packing != image::Packing::unreadable)
        owners.add(image::unpack(stored, storage).text(), binary.path);
    }
  }
}

void check_readable(const cache::Place& place, bool was_named) {
  if (place.folder.empty()) throw Error("there is no cache. " + place.problem);
  // The driver makes its own folder only when it first runs.
  if (access((place.folder + "/.").c_str(), R_OK | X_OK) != 0 && (was_named || errno != ENOENT))
    throw Error(format("cannot read {}: {}", place.folder, describe_errno(errno)));
}

}  // namespace

int cache_command(const Arguments& arguments) {
  Arguments paths;
  std::string folder;
  bool shows_all = false;
  Outputs outputs(STDOUT_FILENO);
  Flags flags("jitprobe cache [OPTIONS] [PATH...]",
              "Lists the entries of the driver's JIT cache, or those that belong to these files "
              "and their libraries.\nIt only reads.");
  flags.operands(paths);
  flags.option("--cache", "DIR", "Read this folder, not the cache that the variables name", folder);
  flags.flag("--all", "List every entry, not only the newest", shows_all);
  outputs.add_flags(flags);
  if (!flags.parse(arguments)) return exit_code::success;
  outputs.open(paths);

  cache::Listing listing{
      .place = cache::find_place(launch::Environment::inherited().views(), folder),
      .names_owners = !paths.empty()};
  check_readable(listing.place, !folder.empty());
  cache::PtxOwners owners;
  const collect::Walk walk =
      collect::walk_binaries(paths, {.with_libraries = true},
                             [&owners](const collect::Binary& binary) { add_ptx(binary, owners); });
  listing.entries = cache::read_entries(listing.place.folder, owners);
  if (listing.place.is_disabled)
    listing.notes.emplace_back("CUDA_CACHE_DISABLE is on here, so programs do not use this cache.");
  outputs.write({.document = report::to_document(listing, shows_all),
                 .json = [&] { return report::to_json(listing); }});
  for (const auto& [path, message] : walk.errors) tell(format("{}: {}", path, message));
  return walk.errors.empty() ? exit_code::success : exit_code::bad_input;
}

}  // namespace jitprobe::cli
