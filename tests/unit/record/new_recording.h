#pragma once

#include <gtest/gtest.h>

#include <filesystem>

#include "jitprobe/contract.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/temporary_folder.h"
#include "support/paths.h"
#include "trace/recording.h"

namespace jitprobe {

// A run that began a minute ago, with a folder for its files.
class NewRecording : public testing::Test {
 protected:
  NewRecording() {
    recording.add(trace::Header{.version = trace_format_version,
                                .wall_time = os::wall_time() - std::chrono::minutes(1)});
  }

  std::string path_of(const std::string& name) const { return folder.path() + "/" + name; }

  std::string write_during_run(const std::string& name, std::string_view content = "x") const {
    os::make_folder(folder_of(path_of(name)));
    os::write_new_file(path_of(name), content);
    return path_of(name);
  }

  std::string write_before_run(const std::string& name, std::string_view content = "x") const {
    std::string path = write_during_run(name, content);
    std::filesystem::last_write_time(
        path, std::filesystem::last_write_time(path) - std::chrono::hours(1));
    return path;
  }

  template <class Kind>
  std::vector<const Kind*> all() const {
    return recording.trace().all<Kind>();
  }

  // Throws, and so fails the test, unless there is exactly one.
  template <class Kind>
  const Kind& only() const {
    const auto found = all<Kind>();
    if (found.size() != 1) throw std::runtime_error(std::to_string(found.size()) + " records");
    return *found.front();
  }

  os::TemporaryFolder folder;
  trace::Recording recording{nullptr};
};

}  // namespace jitprobe
