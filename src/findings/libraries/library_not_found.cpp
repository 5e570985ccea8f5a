#include "cuda/frameworks/known_failures.h"
#include "cuda/variables/names.h"
#include "findings/advice/settings.h"
#include "findings/catalogue.h"
#include "findings/libraries/library_finding.h"
#include "support/installed_code.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

std::vector<std::string> distinct(trace::TextList texts) {
  std::vector<std::string> found;
  for (const Text text : texts) {
    if (std::ranges::count(found, text) == 0) found.emplace_back(text);
  }
  return found;
}

Fix use_copy(const trace::LibraryFault& fault) {
  const Text name = base_name(fault.library);
  const std::string copy(fault.fitting);
  if (contains(fault.library, "/")) return {format("have the program load {} instead.", copy)};
  if (base_name(copy) == name && python_package_of(copy) == "torch" && !fault.root.empty())
    return {
        "import torch before this module, which then finds PyTorch's libraries loaded. Or have "
        "the loader look in their folder:",
        {prefer_folder_of(copy)}};
  if (base_name(copy) == name)
    return {"have the loader look in that folder:", {prefer_folder_of(copy)}};
  if (!is_installed_code(copy) && fault.is_in_searched_folder)
    return {"give that file the name that the loader looks for:",
            {shell_command({"ln", "-sfn", as_operand(base_name(copy)),
                            format("{}/{}", folder_of(copy), name)})}};
  return {"give that file the name that the loader looks for, in a folder of your own:",
          {format("mkdir -p {}", own_library_folder),
           format("ln -sfn {} {}/{}", shell_word(copy), own_library_folder, shell_word(name)),
           prepend_command(variable::library_path, own_library_folder)}};
}

Fix install(const trace::LibraryFault& fault) {
  const Text name = base_name(fault.library);
  if (const KnownLibrary* known = find_known_library(name)) {
    if (known->wheel.empty())
      return {std::string(known->fix), {known->lines.begin(), known->lines.end()}};
    // pip does not add to a folder that another wheel's package is in.
    const std::string target =
        format("{}/{}", own_library_folder, first(known->wheel, known->wheel.find('=')));
    return {
        .advice = "install that release, apart from your other packages:",
        .commands = {format("python3 -m pip install --target {} {}", target,
                            shell_word(known->wheel)),
                     prepend_command(variable::library_path,
                                     format("{}/{}", target, known->folder))},
        .alternative = fault.unfit.empty() || contains(base_name(fault.needed_by), "_ctypes")
                           ? ""
                           : format("Or use a build of {} for the release that is here.",
                                    base_name(fault.root.empty() ? fault.needed_by : fault.root))};
  }
  if (contains(fault.library, "/"))
    return {
        "build or install that file, or correct its path. A relative path starts at the working "
        "folder."};
  return {format("install the package that has {}{}, or add its folder to LD_LIBRARY_PATH.", name,
                 fault.unfit.empty() ? "" : ", use a build for the release that is here")};
}

}  // namespace

Finding missing_library_finding(const trace::LibraryFault& fault) {
  constexpr size_t most_folders = 5;
  const bool is_by_name = !contains(fault.library, "/");
  const bool is_listed_in_file = !fault.root.empty();
  std::vector<std::string> evidence;
  if (is_listed_in_file && fault.root != fault.needed_by)
    evidence.push_back(format("{} could not be loaded without it.", fault.root));
  if (!fault.needed_by.empty())
    evidence.push_back(
        format("{} {} it.", fault.needed_by, is_listed_in_file ? "needs" : "called dlopen for"));
  if (is_by_name) {
    const std::vector<std::string> folders = distinct(fault.folders);
    evidence.push_back(folders.empty()
                           ? "The loader looked only in the system's folders."
                           : format("The loader looked in {}, and in the system's folders.",
                                    listed_briefly(folders, most_folders)));
  } else {
    evidence.push_back(format("There is no file at {}.", fault.library));
  }
  if (!fault.fitting.empty()) {
    evidence.push_back(format("A copy that fits is {}.", fault.fitting));
  } else if (!fault.unfit.empty()) {
    evidence.push_back(format("Only other releases are at hand, which cannot take its place: {}.",
                              listed(distinct(fault.unfit))));
  } else {
    evidence.emplace_back("No copy is in the wheels, environments or toolkits at hand.");
  }
  const Text user = is_listed_in_file ? fault.needed_by : Text();
  return {.id = FindingId::library_not_found,
          .kind = Finding::Kind::failure,
          .owner = std::string(fault.library),
          .title = user.empty() ? format("{} was not found", base_name(fault.library))
                                : format("{} needs {}, which was not found", base_name(user),
                                         base_name(fault.library)),
          .evidence = join(evidence, " "),
          .fix = fault.fitting.empty() ? install(fault) : use_copy(fault),
          .is_owner_in_evidence = true};
}

const FindingType catalogue::library_not_found{
    .name = "library-not-found",
    .meaning = "The loader did not find a library that the program needs.",
    .advice = "The finding says where it looked, and names a copy that fits if there is one.",
    .rule =
        [](const Timeline& timeline) {
          return find_library_findings(timeline, FindingId::library_not_found);
        },
    .also_reported_by = {.inspect = true},
    .needs_loader = true,
    .explains_absent_cuda = true,
    .is_outside_cuda = true};

}  // namespace jitprobe::analysis
