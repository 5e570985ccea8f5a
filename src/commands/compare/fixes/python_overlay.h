// Has each Python process of a run apply some changes, through a sitecustomize on PYTHONPATH.
#pragma once

#include <span>

#include "findings/candidates.h"
#include "os/environment.h"

namespace jitprobe::commands::compare {

extern const std::string_view sitecustomize_py;

using Changes = std::vector<analysis::Candidate>;

bool needs_python(const analysis::Candidate& change);

class PythonOverlay {
 public:
  // It does nothing unless a change needs it.
  PythonOverlay(const std::string& parent_folder, const Changes& changes,
                os::Environment& environment);

  // The user's lines that this change overruled. Nothing if no process applied it.
  std::optional<std::vector<std::string>> lines_of(size_t change) const;

 private:
  std::string folder_;
};

}  // namespace jitprobe::commands::compare
