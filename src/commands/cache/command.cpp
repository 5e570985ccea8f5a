#include "commands/common/command.h"

#include "commands/cache/listing.h"
#include "commands/cache/report.h"
#include "commands/common/flags.h"
#include "commands/common/outputs.h"
#include "cuda/binaries/walk.h"
#include "cuda/cache/entry.h"
#include "cuda/cache/location.h"
#include "jitprobe/contract.h"
#include "os/descriptor.h"
#include "os/environment.h"
#include "os/file_status.h"
#include "os/inputs.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::commands::list_cache {
namespace {

void check_readable(const cache::Location& place, bool was_named) {
  if (place.folder.empty()) throw Error("there is no cache. " + place.problem);
  // The driver makes its own folder only when it first runs.
  const int error = os::access_error((place.folder + "/.").c_str(), os::Access::list_folder);
  if (error != 0 && (was_named || error != ENOENT))
    throw Error(format("cannot read {}: {}", place.folder, describe_errno(error)));
}

struct Options {
  explicit Options(Flags& flags) {
    flags.operands(paths);
    flags.option("--cache", "DIR", "Read this folder, not the cache that the variables name",
                 folder);
    flags.flag("--all", "List every entry, not only the newest", shows_all);
    outputs.add_flags(flags);
  }

  int execute() {
    outputs.open(paths);

    Listing listing{.place = cache::find_location(os::Environment::inherited().views(), folder),
                    .names_owners = !paths.empty()};
    check_readable(listing.place, !folder.empty());
    os::note_input(listing.place.folder);
    PtxOwners owners;
    const binaries::Walk walk = binaries::walk_binaries(
        paths, {.with_libraries = true}, [&owners](const binaries::Binary& binary) {
          for (const size_t hash : cache::ptx_hashes_of(binary.modules))
            owners[hash].push_back(binary.path);
        });
    listing.entries = read_entries(listing.place.folder, owners);
    if (listing.place.is_disabled)
      listing.notes.emplace_back(
          "CUDA_CACHE_DISABLE is on here, so programs do not use this cache.");
    outputs.write(
        {.document = to_document(listing, shows_all), .json = [&] { return to_json(listing); }});
    for (const auto& [path, message] : walk.errors) tell(format("{}: {}", path, message));
    return walk.errors.empty() ? exit_code::success : exit_code::bad_input;
  }

  Arguments paths;
  std::string folder;
  bool shows_all = false;
  Outputs outputs{os::standard_output};
};

}  // namespace

extern const Command definition{
    .name = "cache",
    .summary = "List what is in the driver's JIT cache, and whose it is",
    .usage = "jitprobe cache [OPTIONS] [PATH...]",
    .description =
        "Lists the entries of the driver's JIT cache, or those that belong to these files "
        "and their libraries.\nIt only reads.",
    .define = define_with<Options>};

}  // namespace jitprobe::commands::list_cache
