// The commands that the Windows build leaves out. Each says so, whatever its arguments.
#include "commands/common/command.h"
#include "support/error.h"

namespace jitprobe::commands {

#define JITPROBE_NEEDS_LINUX(space, word, hint)                                                    \
  namespace space {                                                                                \
  extern const Command definition{                                                                 \
      .name = (word), .define = [](Flags&) -> Action { throw Error(word " needs Linux." hint); }}; \
  }

JITPROBE_NEEDS_LINUX(attach, "attach", "")
JITPROBE_NEEDS_LINUX(doctor, "doctor", " Here, jitprobe compare checks the variables and the cache")
JITPROBE_NEEDS_LINUX(warm, "warm", " Here, one run of the program fills the cache")
JITPROBE_NEEDS_LINUX(bake, "bake", " Here, jitprobe inspect prints the flags for a rebuild")
JITPROBE_NEEDS_LINUX(repro, "repro", " Here, jitprobe inspect --extract writes out the PTX")
JITPROBE_NEEDS_LINUX(complete, "complete", "")
JITPROBE_NEEDS_LINUX(man_page, "man-page", "")
JITPROBE_NEEDS_LINUX(hook_trial, "hook-trial", "")
JITPROBE_NEEDS_LINUX(agent, "record-in-container", "")
#undef JITPROBE_NEEDS_LINUX

}  // namespace jitprobe::commands
