// Work that Linux may hold up for good. Reading a process's memory, or the parts of /proc that show
// it, waits for any thread of that process that is stuck in a driver. So such work is done on a
// thread that can be left behind.
#pragma once

#include <future>
#include <optional>
#include <thread>

#include "support/time.h"

namespace jitprobe::os {

template <class Result>
class Errand {
 public:
  bool is_under_way() const { return result_.valid(); }

  // The work may outlive this object, so it must own all that it uses.
  template <class Work>
  void start(Work work) {
    const auto task = std::make_shared<std::packaged_task<Result()>>(std::move(work));
    result_ = task->get_future();
    try {
      std::thread([task] { (*task)(); }).detach();
    } catch (const std::system_error&) {
      (*task)();  // A limit on processes allows no further thread.
    }
  }

  // Nothing if no work is under way, or it is not done after `limit`.
  std::optional<Result> await(Nanos limit) {
    if (!is_under_way() || result_.wait_for(limit) != std::future_status::ready)
      return std::nullopt;
    return result_.get();
  }

  // Waits up to `limit` for the work. While earlier work is held up, it starts none and does not
  // wait, and gives that work's result once there is one.
  template <class Work>
  std::optional<Result> run(Nanos limit, Work work) {
    if (is_under_way()) return await({});
    start(std::move(work));
    return await(limit);
  }

 private:
  std::future<Result> result_;
};

}  // namespace jitprobe::os
