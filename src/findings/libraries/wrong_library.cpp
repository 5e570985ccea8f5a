#include "cuda/image/vendor.h"
#include "cuda/variables/names.h"
#include "findings/advice/settings.h"
#include "findings/catalogue.h"
#include "findings/libraries/library_finding.h"
#include "support/paths.h"
#include "support/python_package.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

bool is_pytorch(Text file) {
  return base_name(file).starts_with("libtorch") || base_name(file).starts_with("libc10");
}

bool has_new_strings(Text symbol) { return contains(symbol, "cxx11"); }

// "Ss" is how the old ABI's std::string is mangled.
bool is_for_other_abi(const trace::LibraryFault& fault) {
  const auto [old_form, new_form] = has_new_strings(fault.symbol)
                                        ? std::pair(fault.twin, fault.symbol)
                                        : std::pair(fault.symbol, fault.twin);
  return !fault.twin.empty() && has_new_strings(new_form) && !has_new_strings(old_form) &&
         (contains(old_form, "Ss") || contains(new_form, "B5cxx11"));
}

std::string describe_lack(const trace::LibraryFault& fault) {
  std::string text = demangled(fault.symbol);
  if (!fault.version.empty()) text += format(" of version {}", fault.version);
  if (fault.other_symbols != 0)
    text += format(", and {}", counted(fault.other_symbols, "other symbol"));
  return text;
}

std::string describe_origin(const trace::LibraryFault& fault) {
  if (fault.search_path == trace::search_path::system)
    return "The loader took that copy from the system's folders.";
  if (fault.search_entry.empty()) return "";
  return format("The entry {} of {} chose that copy.",
                fault.search_entry == "." ? "for the working folder (\".\", or an empty one)"
                                          : fault.search_entry,
                fault.search_path == variable::library_path
                    ? std::string(fault.search_path)
                    : format("a file's {}", fault.search_path));
}

Fix preload(Text library) {
  // LD_PRELOAD has no way to quote these.
  if (library.find_first_of(" :") != Text::npos)
    return {"have the loader take that copy first, through a link with a plainer path:",
            {format("mkdir -p {}", own_library_folder),
             format("ln -sfn {} {}/preloaded.so", shell_word(library), own_library_folder),
             prepend_command("LD_PRELOAD", format("{}/preloaded.so", own_library_folder))}};
  return {"have the loader take that copy first:",
          {prepend_command("LD_PRELOAD", shell_word(library))}};
}

Fix take_other_copy(const trace::LibraryFault& fault) {
  const bool is_by_variable = fault.search_path == variable::library_path;
  if (is_by_variable && (fault.fits_by_run_path || fault.is_foreign_part))
    return {.advice = format("take {} out of LD_LIBRARY_PATH:", fault.search_entry),
            .commands = {drop_from_library_path(fault.search_entry)},
            .risk = "the other libraries of that folder are then not found there either."};
  // A whole environment's folder would hide more than this one library.
  const bool has_own_folder = image::is_vendor_library(fault.fitting) ||
                              (is_by_variable && python_package_of(fault.fitting).empty() &&
                               base_name(folder_of(fault.fitting)) != "lib");
  if (has_own_folder && base_name(fault.fitting) == fault.library && !fault.search_path.empty() &&
      fault.search_path != trace::search_path::rpath)
    return {"have the loader look in that copy's folder first:", {prefer_folder_of(fault.fitting)}};
  if (!fault.defect.empty() && fault.library.ends_with(".so") &&
      base_name(fault.fitting) != fault.library)
    return {
        format("have the program ask for {}. The name without a version may be only a script for "
               "the linker.",
               base_name(fault.fitting))};
  if (fault.search_path.empty() && !fault.file.empty() && !fault.defect.empty())
    return {format("put a whole copy in its place, such as {}.", fault.fitting)};
  return preload(fault.fitting);
}

// With no other copy to take, one of the two files has to change.
void advise_other_build(const trace::LibraryFault& fault, Finding& finding) {
  const Text user = base_name(fault.needed_by);
  const Text library = base_name(fault.library);
  if (is_pytorch(fault.file) && !is_pytorch(user) && !user.empty()) {
    finding.title = format("{} was built for another PyTorch{}", user,
                           is_for_other_abi(fault) ? ", with the other C++ ABI" : "");
    const Text package = python_package_of(fault.needed_by);
    finding.fix = {
        format("install the build of {} that is made for this PyTorch, or build it again against "
               "this one, "
               "with pip's --force-reinstall --no-deps --no-build-isolation --no-cache-dir. This "
               "prints what it has to match:",
               package.empty() ? user : package),
        {"python3 -c 'import torch; print(torch.__version__, torch.compiled_with_cxx11_abi())'"}};
  } else if (is_for_other_abi(fault)) {
    finding.title = format("{} and {} were built for different C++ ABIs", user, library);
    finding.fix = {format("build {} again with the ABI of {}:", user, library),
                   {format("-D_GLIBCXX_USE_CXX11_ABI={:d}", has_new_strings(fault.twin))}};
  } else if (fault.version.starts_with("GLIBC_")) {
    finding.title = format("{} was built for a newer glibc than this system's", user);
    finding.fix = {
        format("use a build of {} for an older system, build it here, or run it in a "
               "container with glibc {} or later.",
               user, after(fault.version, fault.version.find('_') + 1))};
  } else if (library.starts_with("libstdc++")) {
    finding.fix = {
        format("install a newer libstdc++, or build {} with this system's compiler. In a "
               "conda environment, this does the first:",
               user),
        {"conda install -c conda-forge libstdcxx-ng"}};
  } else if (image::is_driver_library(library)) {
    finding.fix = {"update the NVIDIA driver, or use a build for an older CUDA."};
  } else if (fault.symbol.starts_with("Py") || fault.symbol.starts_with("_Py")) {
    finding.title = format("{} was built for another Python", user);
    finding.fix = {"install or build it again with the Python that runs it."};
  } else if (library.empty()) {
    finding.fix = {format("build or install {} again, for the libraries that are here.", user)};
  } else {
    finding.fix = {
        format("install the release of {} that {} was built for{}.", library,
               user.empty() ? "the program" : user,
               user.empty() ? "" : format(", or build {} again against this one", user))};
  }
}

Fix advise_on_defect(const trace::LibraryFault& fault) {
  if (contains(fault.defect, "static TLS")) return preload(fault.file);
  if (contains(fault.defect, "executable stack"))
    return {"install a later build, or clear the flag that asks for such a stack:",
            {shell_command({"patchelf", "--clear-execstack", std::string(fault.file)})}};
  if (contains(fault.defect, "map segment"))
    return {"move it off a file system that is mounted noexec, or raise ulimit -v."};
  return {
      "install it again, in a build for this processor. A download that was cut short, or a "
      "pointer of Git LFS, looks like this."};
}

}  // namespace

Finding wrong_library_finding(const trace::LibraryFault& fault) {
  const Text user = fault.needed_by.empty() ? "the program" : base_name(fault.needed_by);
  const Text user_path = fault.needed_by.empty() ? "The program" : fault.needed_by;
  const Text library = base_name(fault.library);
  Finding finding{.id = FindingId::wrong_library,
                  .kind = Finding::Kind::failure,
                  .owner = std::string(fault.file.empty() ? fault.needed_by : fault.file),
                  .is_owner_in_evidence = true};
  std::vector<std::string> evidence;
  if (fault.is_foreign_part) {
    finding.title = format("{} is from another installation than {}", library, user);
    evidence.push_back(format("{} loads its parts by name, and got {}.", user_path, fault.file));
    finding.fix = {
        format("keep only one cuDNN on the library path: that in {}.", folder_of(fault.needed_by))};
  } else if (!fault.defect.empty()) {
    finding.title = format("{} cannot be loaded", library);
    evidence.push_back(format("The loader refused {}: {}.", fault.file, fault.defect));
    finding.fix = advise_on_defect(fault);
  } else if (fault.file.empty()) {
    finding.title = format("{} needs a symbol that none of its libraries has", user);
    evidence.push_back(format("{} needs {}.", user_path, describe_lack(fault)));
    advise_other_build(fault, finding);
  } else {
    finding.title = format("the {} in use is not the one that {} needs", library, user);
    evidence.push_back(
        format("{} needs {}, which {} lacks.", user_path, describe_lack(fault), fault.file));
    if (!fault.twin.empty())
      evidence.push_back(is_for_other_abi(fault)
                             ? "It has that function only for the other kind of std::string."
                             : "It has that function only with other parameters.");
    if (fault.fitting.empty()) advise_other_build(fault, finding);
  }
  if (!is_pytorch(fault.file)) evidence.push_back(describe_origin(fault));
  if (!fault.fitting.empty()) {
    evidence.push_back(fault.is_foreign_part ? format("Its own is {}.", fault.fitting)
                                             : format("A copy that fits is {}.", fault.fitting));
    finding.fix = take_other_copy(fault);
  }
  std::erase(evidence, "");
  finding.evidence = join(evidence, " ");
  return finding;
}

const FindingType catalogue::wrong_library{
    .name = "wrong-library",
    .meaning =
        "The loader took a copy of a library that lacks a symbol or a version, or that it cannot "
        "load.",
    .advice =
        "The finding says which search path chose that copy, and names one that fits if there is "
        "one.",
    .rule =
        [](const Timeline& timeline) {
          return find_library_findings(timeline, FindingId::wrong_library);
        },
    .also_reported_by = {.inspect = true, .doctor = true},
    .needs_loader = true,
    .explains_absent_cuda = true,
    .is_outside_cuda = true};

}  // namespace jitprobe::analysis
