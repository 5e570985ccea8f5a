#include "launch/output_relay.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <cerrno>
#include <cstdlib>

#include "launch/signals.h"
#include "support/error.h"
#include "support/files.h"
#include "support/views.h"

namespace jitprobe::launch {
namespace {

using Stream = OutputRelay::Stream;

void copy_window_size(int from, int to) {
  winsize size{};
  if (ioctl(from, TIOCGWINSZ, &size) == 0) ioctl(to, TIOCSWINSZ, &size);
}

Stream open_stream(std::vector<int> replaces) {
  termios modes{};
  if (tcgetattr(replaces[0], &modes) != 0) {
    Pipe pipe = make_pipe();
    return {std::move(pipe.read_end), std::move(pipe.write_end), std::move(replaces)};
  }
  constexpr int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  Descriptor master(posix_openpt(flags));
  const char* name =
      master.is_open() && unlockpt(master.get()) == 0 ? ptsname(master.get()) : nullptr;
  Descriptor terminal(name == nullptr ? -1 : open(name, flags));
  if (!terminal.is_open())
    throw Error("cannot open a terminal for --until output: " + describe_errno(errno));
  modes.c_oflag &= ~static_cast<tcflag_t>(OPOST);  // The real terminal translates line ends.
  tcsetattr(terminal.get(), TCSANOW, &modes);
  copy_window_size(replaces[0], master.get());
  return {std::move(master), std::move(terminal), std::move(replaces)};
}

class Relay {
 public:
  Relay(std::vector<Stream>& streams, const Pattern& pattern, Descriptor news,
        Descriptor drain_request)
      : streams_(streams),
        pattern_(pattern),
        news_(std::move(news)),
        drain_request_(std::move(drain_request)),
        lines_(streams.size()) {}

  [[noreturn]] void run() {
    constexpr int resize_check_ms = 200;
    while (std::ranges::any_of(streams_,
                               [](const Stream& stream) { return stream.source.is_open(); })) {
      std::vector<pollfd> watched;
      for (const Stream& stream : streams_) {
        watched.push_back({stream.source.get(), POLLIN, 0});
        copy_window_size(stream.replaces[0], stream.source.get());
      }
      watched.push_back({drain_request_.get(), POLLIN, 0});
      poll(watched.data(), watched.size(), resize_check_ms);
      const bool draining = watched.back().revents != 0;
      for (size_t i = 0; i < streams_.size(); ++i) {
        // Bounded, since a child of the target may go on writing for ever.
        constexpr int chunks_in_a_full_pipe = 256;
        for (int left = draining ? chunks_in_a_full_pipe : 1; left > 0 && pass_on(i);) --left;
      }
      if (draining) {
        drain_request_.reset();
        news_.reset();
      }
    }
    _exit(0);
  }

 private:
  bool pass_on(size_t index) {
    Stream& stream = streams_[index];
    std::array<char, 4096> chunk{};
    const ssize_t count = read(stream.source.get(), chunk.data(), chunk.size());
    if (count < 0 && errno == EAGAIN) return false;
    const std::string_view bytes(chunk.data(), static_cast<size_t>(std::max<ssize_t>(count, 0)));
    const Nanos arrival = now();
    // If the reader has gone, closing our end gives the target the SIGPIPE that it would have had.
    if (count <= 0 || write_all(stream.replaces[0], bytes) == EPIPE) stream.source.reset();
    if (!matched_ && matches(lines_[index], bytes)) {
      matched_ = true;
      write_all(news_.get(), {reinterpret_cast<const char*>(&arrival), sizeof arrival});
    }
    return stream.source.is_open();
  }

  // A line counts before it has ended, so that a prompt can match.
  bool matches(std::string& line, std::string_view bytes) const {
    constexpr size_t longest_line = 8192;
    while (!bytes.empty()) {
      const size_t end = bytes.find_first_of("\r\n");
      line += first(bytes, end);
      if (!line.empty() && pattern_.is_found_in(line)) return true;
      line.erase(0, end != std::string_view::npos
                        ? line.size()
                        : line.size() - std::min(line.size(), longest_line));
      bytes = after(after(bytes, end), 1);
    }
    return false;
  }

  std::vector<Stream>& streams_;
  const Pattern& pattern_;
  Descriptor news_;
  Descriptor drain_request_;
  std::vector<std::string> lines_;
  bool matched_ = false;
};

}  // namespace

OutputRelay::OutputRelay(const Pattern& pattern, const std::function<void()>& prepare) {
  // Through one stream, output to one place keeps its order.
  if (is_same_file("/proc/self/fd/1", "/proc/self/fd/2")) {
    streams_.push_back(open_stream({STDOUT_FILENO, STDERR_FILENO}));
  } else {
    streams_.push_back(open_stream({STDOUT_FILENO}));
    streams_.push_back(open_stream({STDERR_FILENO}));
  }
  Pipe news = make_pipe();
  Pipe drain = make_pipe();
  const pid_t relay = fork();
  if (relay < 0) throw Error("cannot start a process: " + describe_errno(errno));
  if (relay == 0) {
    prepare();
    close_descriptors_except({STDOUT_FILENO, STDERR_FILENO, streams_.front().source.get(),
                              streams_.back().source.get(), news.write_end.get(),
                              drain.read_end.get()});
    for (const Stream& stream : streams_) fcntl(stream.source.get(), F_SETFL, O_NONBLOCK);
    Relay(streams_, pattern, std::move(news.write_end), std::move(drain.read_end)).run();
  }
  for (Stream& stream : streams_) stream.source.reset();
  news_ = std::move(news.read_end);
  drain_request_ = std::move(drain.write_end);
}

void OutputRelay::redirect() const {
  for (const Stream& stream : streams_) {
    for (const int descriptor : stream.replaces) dup2(stream.target_end.get(), descriptor);
  }
}

void OutputRelay::release_target_ends() { streams_.clear(); }

std::optional<Nanos> OutputRelay::match_time() {
  pollfd readable{news_.get(), POLLIN, 0};
  Nanos time{};
  if (poll(&readable, 1, 0) == 1 && read(news_.get(), &time, sizeof time) == sizeof time)
    match_time_ = time;
  return match_time_;
}

void OutputRelay::drain() {
  drain_request_.reset();
  for (Nanos time{}; read(news_.get(), &time, sizeof time) == sizeof time;) match_time_ = time;
}

}  // namespace jitprobe::launch
