#include <span>

#include "record/collect/collect.h"
#include "record/collect/python/distributions.h"
#include "record/collect/python/guards.h"
#include "record/collect/run_files.h"
#include "record/collect/sampled_stacks.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::collect {
namespace {

using trace::Text;
using Line = std::pair<Text, int>;

// The importer's own part of a stack, from the line that imports outwards.
using ImportSite = std::vector<Line>;

struct ImportsOfPair {
  Nanos time{};
  std::set<ImportSite> sites;
};

// By the package, and then its importer. For the user's code that is a file, and not a package.
using Imports = std::map<Text, std::map<Text, ImportsOfPair>>;

// Empty for the standard library, which only passes an import on.
Text owner_of(const trace::Code& code) {
  const Text package = python_package_of(code.file);
  const bool is_users = is_users_source(code.file) || is_listed(code.file, "<string> <stdin>");
  return package.empty() && is_users ? code.file : package;
}

void note_import(Text package, std::span<const SampledFrame> above, Nanos time, Imports& imports) {
  Text importer;
  ImportSite site;
  for (size_t index = above.size(); index-- > 0;) {
    const Text owner = owner_of(*above[index].code);
    // A package that loads its parts lazily imports them for its caller.
    if (owner.empty() || (importer.empty() && owner == package)) continue;
    if (!importer.empty() && owner != importer) break;
    importer = owner;
    site.emplace_back(above[index].code->file, above[index].line);
  }
  ImportsOfPair& pair = imports[package][importer.empty() ? "the command" : importer];
  pair.time += time;
  pair.sites.insert(std::move(site));
}

Imports find_imports(const trace::Trace& trace) {
  Imports imports;
  for (const auto& [frames, time] : sampled_python_stacks(trace)) {
    Text importing;
    for (size_t index = 0; index < frames.size(); ++index) {
      const trace::Code& code = *frames[index].code;
      const Text owner = code.function == "<module>" ? owner_of(code) : Text();
      if (owner.empty() || std::exchange(importing, owner) == owner) continue;
      if (owner != code.file) note_import(owner, std::span(frames).first(index), time, imports);
    }
  }
  return imports;
}

// Reads the disk only as far as the questions need it.
class InstalledPackages {
 public:
  explicit InstalledPackages(const trace::Trace& trace) : trace_(trace) {}

  bool is_optional(Text package, Text importer, const ImportsOfPair& pair) {
    const auto guards = [&](const ImportSite& site) { return is_guarded(package, site); };
    if (!is_word(importer, "_") || !std::ranges::all_of(pair.sites, guards)) return false;
    // Matplotlib can do without mpl_toolkits, but one cannot be uninstalled without the other.
    const std::vector<std::string> own = distributions_of(importer);
    const std::vector<std::string> others = distributions_of(package);
    return std::ranges::find_first_of(own, others) == own.end();
  }

  // Several may share a package, as they do `google`.
  std::vector<std::string> distributions_of(Text package) {
    std::vector<std::string> names;
    for (const python::Distribution& each : imported_distributions()) {
      if (each.packages.contains(package) && std::ranges::count(names, each.name) == 0)
        names.push_back(each.name);
    }
    return names;
  }

  // Empty if neither a distribution nor the user's code is known to need it.
  std::string find_need(Text package) {
    std::vector<std::string> names = distributions_of(package);
    names.emplace_back(package);
    for (const std::string& name : names) {
      if (const auto* requirer = python::find_requirer(imported_distributions(), name))
        return requirer->name;
    }
    const auto user = users_imports().find(package);
    return user == users_imports().end() ? "" : user->second;
  }

 private:
  using FilesByPackage = std::map<std::string, std::string, std::less<>>;

  bool is_guarded(Text package, const ImportSite& site) {
    std::vector<std::string> names = distributions_of(package);
    names.emplace_back(package);
    if (package == "tensorflow") names.emplace_back("tf");
    return std::ranges::any_of(site, [&](const Line& line) {
      const python::Source& source = sources_.of(line.first);
      const python::Statement* statement = source.statement_at(line.second);
      // A `try` may be about one module of a package that its file needs all the same.
      return statement != nullptr &&
             ((&line == site.data() && python::survives_failed_import(*statement) &&
               !python::always_imports(source, package)) ||
              python::runs_only_with(*statement, names));
    });
  }

  const std::vector<python::Distribution>& imported_distributions() {
    if (distributions_) return *distributions_;
    std::set<Text> folders;
    std::set<Text> packages;
    for (const Text file : sampled_sources(trace_)) {
      folders.insert(site_packages_of(file));
      packages.insert(python_package_of(file));
    }
    for (const auto* import : trace_.all<trace::Import>()) packages.insert(import->package);
    for (const auto& [package, file] : users_imports()) packages.insert(package);
    folders.erase("");
    packages.erase("");
    return distributions_.emplace(python::find_distributions(folders, packages));
  }

  // An import of what is already loaded takes no time, so no sample shows it. Nor does one show a
  // short module of the user's, so the imports are followed from those that were caught.
  const FilesByPackage& users_imports() {
    constexpr size_t most_files = 1000;
    if (users_imports_) return *users_imports_;
    FilesByPackage& found = users_imports_.emplace();
    std::vector<std::string> files;
    std::set<std::string> roots;
    const auto read = [&](const python::Source& source, const std::string& file) {
      for (const python::Statement& statement : source.statements()) {
        for (const std::string& module : python::imported_modules(statement)) {
          found.emplace(module.substr(0, module.find('.')), file);
          add_files_of(module, module.starts_with('.') ? std::set{folder_of(file)} : roots, files);
        }
      }
    };
    for (const Text file : sampled_sources(trace_)) {
      if (!is_users_source(file)) continue;
      files.emplace_back(file);
      roots.insert(folder_of(file));
    }
    const trace::TextList command = trace_.header.command;
    for (size_t index = 1; index < command.size(); ++index) {
      if (command[index - 1] == "-c") read(python::Source(command[index]), "the command");
    }
    for (size_t index = 0; index < std::min(files.size(), most_files); ++index)
      read(sources_.of(files[index]), std::string(files[index]));
    return found;
  }

  static void add_files_of(Text module, const std::set<std::string>& roots,
                           std::vector<std::string>& files) {
    std::string below;
    consume(module, ".");
    while (consume(module, ".")) below += "/..";
    while (!module.empty()) {
      below += format("/{}", next_field(module, '.'));
      for (const std::string& root : roots) {
        for (const char* ending : {".py", "/__init__.py"}) {
          const std::string path = format("{}{}{}", root, below, ending);
          if (!os::is_regular_file(path)) continue;
          if (std::string real = os::real_path(path); std::ranges::count(files, real) == 0)
            files.push_back(std::move(real));
        }
      }
    }
  }

  const trace::Trace& trace_;
  python::Sources sources_;
  std::optional<std::vector<python::Distribution>> distributions_;
  std::optional<FilesByPackage> users_imports_;
};

}  // namespace

void add_optional_imports(trace::Recording& recording) {
  constexpr Nanos noticeable = std::chrono::milliseconds(20);
  InstalledPackages installed(recording.trace());
  for (const auto& [package, importers] : find_imports(recording.trace())) {
    std::vector<Text> optional_for;
    for (const auto& [importer, pair] : importers) {
      if (pair.time >= noticeable && installed.is_optional(package, importer, pair))
        optional_for.push_back(importer);
    }
    if (optional_for.empty()) continue;
    std::string needed_by = installed.find_need(package);
    for (const auto& [importer, pair] : importers) {
      if (needed_by.empty() && !installed.is_optional(package, importer, pair))
        needed_by = importer;
    }
    const std::vector<std::string> names = installed.distributions_of(package);
    for (const Text importer : optional_for) {
      recording.add(trace::OptionalImport{importer, package, names.size() == 1 ? names[0] : Text(),
                                          needed_by});
    }
  }
}

}  // namespace jitprobe::collect
