// links/ says from the files' own tables why the loader refuses a set of them, and which other copy
// of a library it would take. It loads nothing.
#pragma once

#include <map>
#include <memory>

#include "cuda/binaries/links/linked_file.h"

namespace jitprobe::binaries {

struct LinkFault {
  std::string library;    // The name that was asked for, if it is known which library is at fault.
  std::string file;       // The copy in use. Empty if there is none.
  std::string needed_by;  // Empty for a symbol that dlsym asked for.
  std::string symbol;     // That is lacking,
  std::string version;    // with its version.
  uint64_t other_symbols = 0;
  std::string twin;                // The same C++ function with other parameters, which `file` has.
  std::string defect;              // Why `file` cannot be loaded at all.
  std::string fitting;             // Another file that has all that is needed.
  bool fits_by_run_path = false;   // It is where the run path of `needed_by` leads.
  std::vector<std::string> unfit;  // Other releases of the library that are at hand.
};

class LinkCheck {
 public:
  // `files` are loaded together. Other copies are looked for near them and near `hints`.
  explicit LinkCheck(std::vector<std::string> files, std::vector<std::string> hints = {})
      : files_(std::move(files)), hints_(std::move(hints)) {}

  // Null if it cannot be read.
  const LinkedFile* open(const std::string& path);

  // The first thing that one of `users` needs and does not get. Nothing if a library that it lists
  // is not among the files, since that one may have it.
  std::optional<LinkFault> find_fault(const std::vector<std::string>& users);

  // For a symbol that the loader has named. `file` needs it, or else was asked for it.
  LinkFault explain_symbol(const std::string& file, const Symbol& symbol);

  LinkFault explain_missing(const std::string& library, const std::string& needed_by);
  LinkFault explain_defect(const std::string& file, std::string defect);

 private:
  const LinkedFile* loaded(std::string_view name);
  const LinkedFile* definer_of(const Symbol& symbol);
  std::vector<std::string> files_named_like(std::string_view name, const std::string& near);
  bool fits(const LinkedFile& copy, std::string_view name, const LinkedFile* user);
  void add_copies(LinkFault& fault, const LinkedFile* user, const Symbol& wanted = {});
  std::optional<LinkFault> find_unloadable(const LinkedFile& user, const std::string& name);
  LinkFault blame(const LinkedFile& user, const Symbol& symbol);
  void blame_by_likeness(LinkFault& fault);

  std::vector<std::string> files_;
  std::vector<std::string> hints_;
  std::map<std::string, std::unique_ptr<LinkedFile>> opened_;
  std::map<std::string, std::vector<std::string>> folders_near_;
};

// "libcudnn" for libcudnn.so.9.
std::string_view library_stem(std::string_view path);

}  // namespace jitprobe::binaries
