// Who asked for the slow parts of a start.
#pragma once

#include <string>
#include <vector>

#include "timeline/ledger.h"

namespace jitprobe::analysis {

// All that came of one file's calls to one function of NVIDIA's libraries.
struct Request {
  std::string api;  // Empty if the function left no frame.
  std::string library;
  std::string caller;
  Nanos time{};  // As the ledger charged it.
  Category main_category{};
  std::string main_owner;  // Within that category; may be empty.
};

// The slowest first, down to 10 ms.
std::vector<Request> find_requests(const Timeline& timeline, const Ledger& ledger);

// The span that says who asked for this span: its own, or that of the call it is in. May be null.
const trace::Span* request_behind(const Timeline& timeline, const Span& span);

}  // namespace jitprobe::analysis
