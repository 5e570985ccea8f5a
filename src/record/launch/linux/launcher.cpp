#include "record/launch/launcher.h"

#include "record/launch/supervisor.h"

namespace jitprobe::launch {
namespace {

class LinuxLauncher : public Launcher {
 public:
  int take_interruption() override {
    int interruption = 0;
    while (const auto signal = signals_.next()) {
      if (os::asks_to_end(signal->number)) interruption = signal->number;
    }
    return interruption;
  }

  std::unique_ptr<Run> start(const LaunchPlan& plan, trace::Recording& recording) override {
    return std::make_unique<Supervisor>(plan, signals_, recording);
  }

 private:
  os::Signals signals_;
};

}  // namespace

std::unique_ptr<Launcher> make_launcher() { return std::make_unique<LinuxLauncher>(); }

void end_by_signal(int signal) { os::die_by_signal(signal); }

}  // namespace jitprobe::launch
