#include "record/launch/rank.h"

#include "cuda/variables/ranks.h"
#include "os/environment.h"
#include "os/machine.h"
#include "os/process/spawn.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::launch {
namespace {

std::string expand(std::string_view path, const std::string& rank) {
  std::string out;
  while (!path.empty()) {
    if (consume(path, "%h")) {
      out += os::host_name();
    } else if (consume(path, "%r")) {
      out += rank;
    } else if (consume(path, "%p")) {
      out += std::to_string(os::own_pid());
    } else {
      out += path.front();
      path.remove_prefix(path.starts_with("%%") ? 2 : 1);
    }
  }
  return out;
}

}  // namespace

std::string own_rank() {
  const std::string rank = variable::find_rank(os::environment_value);
  // A batch script is no rank, but one name with %r should serve it with and without srun.
  return rank.empty() && os::environment_value(variable::slurm_rank) == "0" ? "0" : rank;
}

bool names_rank(std::string_view path) { return expand(path, "") != expand(path, "0"); }

std::string expand_place(std::string_view path) {
  if (own_rank().empty() && names_rank(path)) {
    throw Error(format(
        "{} has %r, but none of {} gives a rank. Put jitprobe behind mpirun or srun, or use %p",
        path, listed({variable::rank_names.begin(), variable::rank_names.end()})));
  }
  return expand(path, own_rank());
}

}  // namespace jitprobe::launch
