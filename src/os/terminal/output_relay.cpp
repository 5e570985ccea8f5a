#include "os/terminal/output_relay.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>

#include "os/clock.h"
#include "os/files.h"
#include "os/process/child.h"
#include "os/process/signals.h"
#include "support/text.h"

namespace jitprobe::os {
namespace {

// From the relay to jitprobe.
struct RelayMessage {
  Nanos match_time{};
  int64_t write_error = 0;
};

class Relay {
 public:
  Relay(std::vector<OutputStream>& streams, Descriptor messages, Descriptor drain_request)
      : streams_(streams),
        messages_(std::move(messages)),
        drain_request_(std::move(drain_request)) {}

  [[noreturn]] void run() {
    for (bool has_more = false;
         messages_.is_open() || std::ranges::any_of(streams_, &OutputStream::is_relayed);) {
      const bool is_asked_to_drain = wait_for_output(has_more);
      has_more = false;
      for (OutputStream& stream : streams_) has_more |= stream.advance();
      if (is_asked_to_drain) drain();
      send_message();
      if (is_asked_to_drain) messages_.reset();
    }
    _exit(0);
  }

 private:
  bool wait_for_output(bool has_more) {
    constexpr int tick_ms = 5;
    std::vector<pollfd> watched{{drain_request_.get(), POLLIN, 0}};
    for (const OutputStream& stream : streams_) {
      if (stream.can_be_polled()) watched.push_back({stream.source(), POLLIN, 0});
    }
    const int timeout_ms = std::ranges::any_of(streams_, &OutputStream::needs_ticks) ? tick_ms : -1;
    poll(watched.data(), watched.size(), has_more ? 0 : timeout_ms);
    return watched.front().revents != 0;
  }

  void drain() {
    drain_request_.reset();
    for (OutputStream& stream : streams_) {
      // Bounded, since a child of the target may go on writing for ever.
      for (int left = stream.is_relayed() ? 256 : 65536; left > 0 && stream.advance();) --left;
      stream.end_line();
    }
  }

  void send_message() {
    RelayMessage message;
    if (!has_matched_ && std::ranges::any_of(streams_, &OutputStream::has_matched)) {
      has_matched_ = true;
      message.match_time = now();
    }
    for (OutputStream& stream : streams_) {
      stream.has_matched = has_matched_;
      message.write_error =
          std::max<int64_t>(message.write_error, std::exchange(stream.write_error, 0));
    }
    if (message.match_time != Nanos{} || message.write_error != 0)
      write_all(messages_.get(), {reinterpret_cast<const char*>(&message), sizeof message});
  }

  std::vector<OutputStream>& streams_;
  Descriptor messages_;
  Descriptor drain_request_;
  bool has_matched_ = false;
};

}  // namespace

OutputRelay::OutputRelay(const Pattern& pattern, std::array<int, 2> destinations)
    : is_on_terminal_(isatty(destinations[0]) == 1) {
  const auto [out, err] = destinations;
  // Through one stream, output to one place keeps its order.
  if (is_same_file(format("/proc/self/fd/{}", out), format("/proc/self/fd/{}", err))) {
    streams_.emplace_back(out, std::vector{STDOUT_FILENO, STDERR_FILENO}, pattern);
  } else {
    streams_.emplace_back(out, std::vector{STDOUT_FILENO}, pattern);
    streams_.emplace_back(err, std::vector{STDERR_FILENO}, pattern);
  }
  Pipe messages = make_pipe();
  Pipe drain = make_pipe();
  Child::fork({}, [&] {
    // The relay must outlast Ctrl-Z, since the target's last output restores the terminal.
    std::signal(SIGTSTP, SIG_IGN);
    for (OutputStream& stream : streams_) stream.close_target_end();
    close_descriptors_except({streams_.front().destination(), streams_.back().destination(),
                              streams_.front().source(), streams_.back().source(),
                              messages.write_end.get(), drain.read_end.get()});
    Relay(streams_, std::move(messages.write_end), std::move(drain.read_end)).run();
  });
  messages_ = std::move(messages.read_end);
  drain_request_ = std::move(drain.write_end);
}

void OutputRelay::redirect() const {
  for (const OutputStream& stream : streams_) stream.redirect();
}

void OutputRelay::release_target_ends() { streams_.clear(); }

bool OutputRelay::receive_message() {
  RelayMessage message;
  if (read(messages_.get(), &message, sizeof message) != sizeof message) return false;
  if (message.match_time != Nanos{}) match_time_ = message.match_time;
  if (message.write_error != 0) write_error_ = static_cast<int>(message.write_error);
  return true;
}

std::optional<Nanos> OutputRelay::match_time() {
  if (wait_until_readable(std::array{messages_.get()}, {})[0]) receive_message();
  return match_time_;
}

void OutputRelay::drain(std::optional<Nanos> limit) {
  drain_request_.reset();
  while ((!limit || wait_until_readable(std::array{messages_.get()}, *limit)[0]) &&
         receive_message()) {
  }
}

}  // namespace jitprobe::os
