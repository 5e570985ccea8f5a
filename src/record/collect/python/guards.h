// Whether Python code goes on without a package. A report advises uninstalling on the strength of
// these answers, so what is not understood counts as no.
#pragma once

#include "record/collect/python/source.h"

namespace jitprobe::collect::python {

// Whether the statement is an import whose failure is caught, and not raised again.
bool survives_failed_import(const Statement& statement);

// Whether the source imports the package outside any block.
bool always_imports(const Source& source, std::string_view package);

// Whether it lies under an `if` that tests for a package with one of these names.
bool runs_only_with(const Statement& statement, const std::vector<std::string>& names);

}  // namespace jitprobe::collect::python
