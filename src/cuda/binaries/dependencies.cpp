#include "cuda/binaries/dependencies.h"

#include <deque>
#include <set>

#include "cuda/binaries/library_search.h"
#include "cuda/image/elf.h"
#include "cuda/image/host_files/pe.h"
#include "os/files.h"
#include "os/mapped_file.h"
#include "support/error.h"
#include "support/paths.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::binaries {
namespace {

using Folders = std::vector<std::string>;

struct Pending {
  std::string path;
  std::string origin;
  Folders inherited_rpath;
};

std::string with_origin(std::string text, const std::string& origin) {
  for (const std::string_view token : {"${ORIGIN}", "$ORIGIN"}) {
    for (size_t at = 0; (at = text.find(token, at)) != std::string::npos; at += origin.size())
      text.replace(at, token.size(), origin);
  }
  return text;
}

void append_folders(Folders& folders, const std::string& list, const std::string& origin) {
  for (const std::string& folder : split(list, ':')) {
    // To Windows, a folder of the machine that built it means nothing, or a network share.
    if (on_windows && !folder.starts_with('$')) continue;
    folders.push_back(folder.empty() ? "." : with_origin(folder, origin));
  }
}

// The loader passes over a library that is built for another processor.
bool suits(const std::string& path, uint16_t machine) {
  if (!os::is_regular_file(path)) return false;
  try {
    const os::MappedFile file(path);
    const auto header = image::Bytes(file.content()).read<Elf64_Ehdr>(0, "");
    return header.e_machine == machine && header.e_ident[EI_CLASS] == ELFCLASS64;
  } catch (const Error&) {
    return true;  // The loader would pick it and fail; the caller reports why.
  }
}

std::optional<std::string> search(const std::string& name, const Folders& folders,
                                  uint16_t machine) {
  if (contains(name, "/"))
    return !on_windows && suits(name, machine) ? std::optional(name) : std::nullopt;
  for (std::string path : folders) {
    if (suits(path.append("/").append(name), machine)) return path;
  }
  return std::nullopt;
}

class Search {
 public:
  explicit Search(const std::string& path) : queue_{{path, folder_of(os::real_path(path)), {}}} {}

  Dependencies run() && {
    for (; !queue_.empty(); queue_.pop_front()) {
      try {
        const os::MappedFile file(queue_.front().path);
        const image::Bytes bytes(file.content());
        image::is_pe(bytes) ? follow_pe(bytes) : follow_elf(bytes);
      } catch (const Error&) {
        continue;  // The caller reads this file too, and reports the error then.
      }
    }
    return std::move(result_);
  }

 private:
  void add(const std::string& path, const Folders& rpath) {
    result_.found.push_back(os::real_path(path));
    queue_.push_back({path, folder_of(path), rpath});
  }

  void follow_elf(image::Bytes bytes) {
    const Pending& user = queue_.front();
    const DynamicSection dynamic = read_dynamic_section(bytes);
    names_.insert(dynamic.soname);
    // RPATH comes before LD_LIBRARY_PATH and is inherited; RUNPATH comes after it and is not.
    Folders rpath;
    if (!dynamic.runpath) append_folders(rpath, dynamic.rpath, user.origin);
    rpath.insert(rpath.end(), user.inherited_rpath.begin(), user.inherited_rpath.end());
    Folders folders = dynamic.runpath ? Folders() : rpath;
    std::ranges::copy(library_path_folders(), std::back_inserter(folders));
    append_folders(folders, dynamic.runpath.value_or(""), user.origin);
    std::ranges::copy(system_library_folders(), std::back_inserter(folders));
    for (const std::string& name : dynamic.needed) {
      if (!names_.insert(name).second) continue;
      if (const auto path = search(with_origin(name, user.origin), folders, dynamic.machine)) {
        add(*path, rpath);
      } else if (!comes_with_machine(name)) {
        result_.missing.emplace_back(user.path, name);
      }
    }
  }

  void follow_pe(image::Bytes bytes) {
    const Pending& user = queue_.front();
    for (const std::string& name : image::read_pe_imports(bytes)) {
      if (!names_.insert(upper_case(name)).second) continue;
      const Dll dll = find_dll(name, user.origin, image::machine_of_pe(bytes));
      if (dll.kind == Dll::Kind::missing) result_.missing.emplace_back(user.path, name);
      if (!dll.path.empty()) result_.found.push_back(os::real_path(dll.path));
      // A DLL's own imports are looked for beside the program, and not beside the DLL.
      if (dll.kind == Dll::Kind::own) queue_.push_back({dll.path, user.origin, {}});
    }
  }

  std::deque<Pending> queue_;
  std::set<std::string> names_;
  Dependencies result_;
};

}  // namespace

DynamicSection read_dynamic_section(image::Bytes file) {
  constexpr size_t max_entries = 4096;
  const image::Elf elf = image::parse_elf(file);
  DynamicSection dynamic{.machine = elf.header.e_machine};
  const auto segment = std::ranges::find(elf.segments, uint32_t{PT_DYNAMIC}, &Elf64_Phdr::p_type);
  if (segment == elf.segments.end() || segment->p_filesz == 0) return dynamic;
  const image::Bytes table = file.part(segment->p_offset, segment->p_filesz, "the dynamic section");
  std::vector<Elf64_Dyn> entries;
  std::optional<uint64_t> strings;
  for (uint64_t at = 0; table.holds(at, sizeof(Elf64_Dyn)) && entries.size() < max_entries;
       at += sizeof(Elf64_Dyn)) {
    const auto entry = entries.emplace_back(table.read<Elf64_Dyn>(at, ""));
    if (entry.d_tag == DT_NULL) break;
    if (entry.d_tag == DT_STRTAB) strings = image::offset_of_address(elf, entry.d_un.d_ptr);
  }
  if (!strings) return dynamic;
  for (const Elf64_Dyn& entry : entries) {
    const auto text = [&] {
      return std::string(
          file.from(*strings, "the string table").name_at(entry.d_un.d_val, "a name"));
    };
    if (entry.d_tag == DT_NEEDED) dynamic.needed.push_back(text());
    if (entry.d_tag == DT_SONAME) dynamic.soname = text();
    if (entry.d_tag == DT_RPATH) dynamic.rpath = text();
    if (entry.d_tag == DT_RUNPATH) dynamic.runpath = text();
  }
  return dynamic;
}

Folders run_path_folders(const DynamicSection& dynamic, const std::string& origin) {
  Folders folders;
  append_folders(folders, dynamic.runpath.value_or(dynamic.rpath), origin);
  return folders;
}

Dependencies find_dependencies(const std::string& path) { return Search(path).run(); }

}  // namespace jitprobe::binaries
