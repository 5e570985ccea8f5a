#include "cuda/binaries/links/link_check.h"

#include "cuda/binaries/links/nearby_folders.h"
#include "cuda/image/elf.h"
#include "cuda/image/vendor.h"
#include "os/files.h"
#include "support/error.h"
#include "support/paths.h"
#include "support/python_package.h"
#include "support/text.h"

namespace jitprobe::binaries {
namespace {

// The kernel maps it, so no list of loaded files has it.
bool is_loader(std::string_view name) { return name.starts_with("ld-linux"); }

// No other copy can take its place: it is one piece with the loader, or with PyTorch's Python code.
bool is_irreplaceable(std::string_view path) {
  return is_listed(library_stem(path), "libc libm libpthread libdl librt") ||
         (python_package_of(path) == "torch" && !image::is_vendor_library(path));
}

bool is_no_elf_file(const std::string& path) {
  try {
    return !image::is_elf(image::Bytes(os::MappedFile(path).content()));
  } catch (const Error&) {
    return false;
  }
}

size_t common_length(std::string_view a, std::string_view b) {
  return static_cast<size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
}

std::string function_name(std::string_view symbol) {
  std::string name = demangled(symbol);
  return name.erase(std::min(name.find("[abi:"), name.size()));
}

}  // namespace

std::string_view library_stem(std::string_view path) {
  return first(base_name(path), base_name(path).find('.'));
}

const LinkedFile* LinkCheck::open(const std::string& path) {
  const auto [entry, is_new] = opened_.try_emplace(path);
  try {
    if (is_new) entry->second = std::make_unique<LinkedFile>(path);
  } catch (const Error&) {
    return nullptr;
  }
  return entry->second.get();
}

// An earlier copy may have been unloaded since, so the last counts.
const LinkedFile* LinkCheck::loaded(std::string_view name) {
  for (size_t index = files_.size(); index-- > 0;) {
    const LinkedFile* file = open(files_[index]);
    if (file != nullptr && file->answers_to(name)) return file;
  }
  return nullptr;
}

const LinkedFile* LinkCheck::definer_of(const Symbol& symbol) {
  for (const std::string& path : files_) {
    if (const LinkedFile* file = open(path); file != nullptr && file->defines(symbol)) return file;
  }
  return nullptr;
}

// In each folder, the file of that very name comes first, and a name without a version last.
std::vector<std::string> LinkCheck::files_named_like(std::string_view name,
                                                     const std::string& near) {
  const auto [folders, is_new] = folders_near_.try_emplace(near);
  if (is_new) {
    std::vector<std::string> origins(near.empty() ? 0 : 1, near);
    origins.insert(origins.end(), files_.rbegin(), files_.rend());
    origins.insert(origins.end(), hints_.begin(), hints_.end());
    folders->second = find_nearby_folders(origins);
    if (const LinkedFile* user = open(near)) {
      const auto own = run_path_folders(user->dynamic(), folder_of(near));
      folders->second.insert(folders->second.begin(), own.begin(), own.end());
    }
  }
  std::vector<std::string> paths;
  std::set<std::string> seen;
  for (const std::string& folder : folders->second) {
    std::vector<std::string> found = os::expand_pattern(
        os::literal_pattern(format("{}/{}", os::real_path(folder), first(name, name.find(".so")))) +
        ".so*");
    std::ranges::stable_sort(found, {}, [name](std::string_view path) {
      return std::pair(base_name(path) != name, path.ends_with(".so"));
    });
    std::ranges::copy_if(found, std::back_inserter(paths), [&seen](const std::string& path) {
      return os::is_regular_file(path) && seen.insert(os::real_path(path)).second;
    });
  }
  return paths;
}

bool LinkCheck::fits(const LinkedFile& copy, std::string_view name, const LinkedFile* user) {
  // A name without a version, as in dlopen("libcuda.so"), is a link to any release.
  const std::string& soname = copy.dynamic().soname;
  const bool is_same_release = soname == name || base_name(copy.path()) == name ||
                               (name.ends_with(".so") && soname.starts_with(name));
  if (!is_same_release || (user != nullptr && user->dynamic().machine != copy.dynamic().machine))
    return false;
  const LinkedFile* in_use = loaded(name);
  for (const std::string& path : files_) {
    const LinkedFile* file = open(path);
    if (file == nullptr || std::ranges::count(file->dynamic().needed, name) == 0) continue;
    for (const Symbol& symbol : file->needs()) {
      const bool is_its_own =
          symbol.library == name ||
          (symbol.library.empty() && in_use != nullptr && in_use->defines(symbol));
      if (is_its_own && !copy.defines(symbol) &&
          (in_use == nullptr || file == user || in_use->defines(symbol)))
        return false;
    }
  }
  return std::ranges::all_of(find_dependencies(copy.path()).missing, [&](const auto& missing) {
    return loaded(missing.second) != nullptr ||
           os::is_regular_file(format("{}/{}", folder_of(copy.path()), missing.second));
  });
}

void LinkCheck::add_copies(LinkFault& fault, const LinkedFile* user, const Symbol& wanted) {
  constexpr size_t most_unfit = 4;
  const std::string_view name = base_name(fault.library);
  if (name.empty() || (fault.defect.empty() && is_irreplaceable(fault.file))) return;
  for (const std::string& path : files_named_like(name, fault.needed_by)) {
    const LinkedFile* copy = open(path);
    if (copy == nullptr || os::is_same_file(path, fault.file)) continue;
    if ((wanted.name.empty() || copy->defines(wanted)) && fits(*copy, name, user)) {
      fault.fitting = path;
      fault.unfit.clear();
      if (user == nullptr) return;
      const auto holds_it = [&](const std::string& folder) {
        return os::is_same_file(format("{}/{}", folder, name), path);
      };
      fault.fits_by_run_path =
          std::ranges::any_of(run_path_folders(user->dynamic(), folder_of(user->path())), holds_it);
      return;
    }
    if (fault.unfit.size() < most_unfit) fault.unfit.push_back(path);
  }
}

// A library's symbols share their beginnings: a prefix in C, and a namespace in C++.
void LinkCheck::blame_by_likeness(LinkFault& fault) {
  const std::string_view wanted = fault.symbol;
  const bool is_mangled = wanted.starts_with("_Z");
  const std::string function = function_name(wanted);
  // A mangled name is "_ZN", and then each part with its length before it.
  std::string_view rest = after(wanted, wanted.find_first_of("0123456789"));
  const size_t scope = consume_number<size_t>(rest).value_or(0);
  const size_t shortest = is_mangled ? wanted.size() - after(rest, scope).size()
                                     : std::min(wanted.find_first_not_of('_'), wanted.size()) + 4;
  const auto has_new_strings = [](std::string_view name) { return contains(name, "cxx11"); };
  std::tuple<bool, bool, size_t> best{false, false, shortest - 1};
  for (const std::string& path : files_) {
    const LinkedFile* file = open(path);
    if (file == nullptr || path == fault.needed_by || library_stem(path) == "libc") continue;
    for (const auto& [name, version] : file->definitions()) {
      const size_t length = common_length(name, wanted);
      if (length < shortest) continue;
      const bool is_twin = is_mangled && name != wanted && function_name(name) == function;
      const std::tuple likeness(
          is_twin, is_twin && has_new_strings(name) != has_new_strings(wanted), length);
      if (likeness <= best) continue;
      best = likeness;
      fault.file = path;
      fault.library = file->name();
      fault.twin = is_twin ? name : "";
    }
  }
}

LinkFault LinkCheck::blame(const LinkedFile& user, const Symbol& symbol) {
  const LinkFault plain{.needed_by = user.path(),
                        .symbol = std::string(symbol.name),
                        .version = std::string(symbol.version)};
  // Without a version, a symbol does not say where it is expected. Another copy that has it does.
  for (const std::string& name : user.dynamic().needed) {
    const LinkedFile* in_use = loaded(name);
    if (in_use == nullptr || (!symbol.library.empty() && name != symbol.library)) continue;
    LinkFault fault = plain;
    fault.library = name;
    fault.file = in_use->path();
    add_copies(fault, &user, symbol);
    if (!symbol.library.empty() || !fault.fitting.empty()) return fault;
  }
  LinkFault fault = plain;
  blame_by_likeness(fault);
  add_copies(fault, &user, symbol);
  return fault;
}

// The loader stops at a file of the right name that is no library. It passes over one for another
// processor.
std::optional<LinkFault> LinkCheck::find_unloadable(const LinkedFile& user,
                                                    const std::string& name) {
  for (const std::string& path : files_named_like(name, user.path())) {
    if (base_name(path) != name) continue;
    if (!is_no_elf_file(path)) break;
    LinkFault fault = explain_defect(path, "it is not a library");
    fault.needed_by = user.path();
    return fault;
  }
  return std::nullopt;
}

std::optional<LinkFault> LinkCheck::find_fault(const std::vector<std::string>& users) {
  std::vector<const LinkedFile*> files;
  for (const std::string& path : users) {
    const LinkedFile* user = open(path);
    if (user == nullptr) return std::nullopt;
    const auto is_there = [this](const std::string& name) {
      return is_loader(name) || loaded(name) != nullptr;
    };
    const auto absent = std::ranges::find_if_not(user->dynamic().needed, is_there);
    if (absent != user->dynamic().needed.end()) return find_unloadable(*user, *absent);
    files.push_back(user);
  }
  // The loader checks all versions first, and then binds the last file's symbols first.
  for (const LinkedFile* user : files) {
    std::set<std::pair<std::string_view, std::string_view>> checked;
    for (const Symbol& symbol : user->needs()) {
      if (symbol.library.empty() || !checked.emplace(symbol.library, symbol.version).second)
        continue;
      const LinkedFile* library = loaded(symbol.library);
      if (library != nullptr && library->lacks_version(symbol.version)) return blame(*user, symbol);
    }
  }
  std::ranges::reverse(files);
  for (const LinkedFile* user : files) {
    std::vector<Symbol> lacking = user->needs();
    std::erase_if(lacking, [this](const Symbol& symbol) {
      return is_loader(symbol.library) || definer_of(symbol) != nullptr;
    });
    if (lacking.empty()) continue;
    LinkFault fault = blame(*user, lacking.front());
    fault.other_symbols = lacking.size() - 1;
    return fault;
  }
  return std::nullopt;
}

LinkFault LinkCheck::explain_symbol(const std::string& file, const Symbol& symbol) {
  LinkFault fault{.symbol = std::string(symbol.name), .version = std::string(symbol.version)};
  const LinkedFile* named = open(file);
  if (named == nullptr) return fault;
  const auto needed = std::ranges::find(named->needs(), symbol.name, &Symbol::name);
  if (needed == named->needs().end()) {
    fault.file = file;
    fault.library = named->name();
    add_copies(fault, nullptr, symbol);
    return fault;
  }
  const LinkedFile* definer = definer_of(*needed);
  if (definer == nullptr || !needed->library.empty()) return blame(*named, *needed);
  // That one was loaded for another's use only, and `file` does not list it.
  fault.needed_by = file;
  fault.fitting = definer->path();
  return fault;
}

LinkFault LinkCheck::explain_missing(const std::string& library, const std::string& needed_by) {
  LinkFault fault{.library = library, .needed_by = needed_by};
  hints_.push_back(library);
  add_copies(fault, open(needed_by));
  return fault;
}

LinkFault LinkCheck::explain_defect(const std::string& file, std::string defect) {
  LinkFault fault{
      .library = std::string(base_name(file)), .file = file, .defect = std::move(defect)};
  hints_.push_back(file);
  // Another copy helps only where this one is damaged.
  if (os::is_regular_file(file) && open(file) == nullptr) add_copies(fault, nullptr);
  return fault;
}

}  // namespace jitprobe::binaries
