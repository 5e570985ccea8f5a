#include "os/windows/process/output_relay.h"

#include "os/windows/win32.h"

namespace jitprobe::os {

PipeRelay::PipeRelay(const Pattern& pattern, std::array<int, 2> destinations)
    : streams_{Stream{make_pipe(), destinations[0], LineMatcher(pattern)},
               Stream{make_pipe(), destinations[1], LineMatcher(pattern)}} {}

std::array<int, 2> PipeRelay::write_ends() const {
  return {streams_[0].pipe.write_end.get(), streams_[1].pipe.write_end.get()};
}

void PipeRelay::pump(bool is_last) {
  for (Stream& stream : streams_) {
    const int source = stream.pipe.read_end.get();
    DWORD size = 0;
    PeekNamedPipe(handle_of(source), nullptr, 0, nullptr, &size, nullptr);
    std::string chunk;
    if (size != 0) read_into(chunk, source, size);
    // As bytes, since they are in the program's code page and not in UTF-8.
    if (size != 0 && WriteFile(handle_of(stream.destination), chunk.data(),
                               static_cast<DWORD>(chunk.size()), &size, nullptr) == 0)
      write_error_ = last_errno();
    has_matched_ =
        has_matched_ || stream.matcher.feed(chunk) || (is_last && stream.matcher.finish());
  }
}

}  // namespace jitprobe::os
