#include "commands/common/progress_bar.h"

#include <unistd.h>

#include <algorithm>

#include "commands/common/outputs.h"
#include "support/text.h"

namespace jitprobe::cli {

ProgressBar::ProgressBar(bool is_quiet) : is_quiet_(is_quiet) {}

ProgressBar::~ProgressBar() {
  if (is_drawn_) write_all(STDERR_FILENO, "\r\x1b[K");
}

void ProgressBar::show(double done, std::string_view label) {
  constexpr size_t width = 24;
  if (is_quiet_) return;
  if (tcgetpgrp(STDERR_FILENO) == getpgrp()) {
    const auto filled = static_cast<size_t>(std::clamp(done, 0.0, 1.0) * width);
    write_all(STDERR_FILENO,
              format("\r\x1b[K[{:<{}}] {}", std::string(filled, '#'), width, printable(label)));
    is_drawn_ = true;
  } else if (now() - last_line_ >= std::chrono::seconds(15)) {
    tell(label);
    last_line_ = now();
  }
}

}  // namespace jitprobe::cli
