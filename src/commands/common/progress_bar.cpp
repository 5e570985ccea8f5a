#include "commands/common/progress_bar.h"

#include <algorithm>

#include "commands/common/outputs.h"
#include "os/terminal.h"
#include "support/text.h"

namespace jitprobe::commands {

ProgressBar::~ProgressBar() {
  if (is_drawn_) os::write_all(os::standard_error, "\r\x1b[K");
}

void ProgressBar::show(uint64_t done, uint64_t total, std::string_view label) {
  constexpr size_t width = 24;
  if (is_quiet_) return;
  if (os::is_in_foreground(os::standard_error)) {
    const size_t filled = total == 0 ? 0 : std::min(done, total) * width / total;
    os::write_all(os::standard_error,
                  format("\r\x1b[K[{:<{}}] {}", std::string(filled, '#'), width, printable(label)));
    is_drawn_ = true;
  } else if (os::now() - last_line_ >= std::chrono::seconds(15)) {
    tell(label);
    last_line_ = os::now();
  }
}

}  // namespace jitprobe::commands
