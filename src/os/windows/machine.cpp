#include "os/machine.h"

#include <algorithm>
#include <array>
#include <thread>

#include "os/windows/win32.h"

namespace jitprobe::os {

size_t usable_cores() { return std::max(std::thread::hardware_concurrency(), 1U); }

std::string host_name() {
  std::array<wchar_t, 256> name{};
  DWORD size = name.size();
  GetComputerNameExW(ComputerNameDnsHostname, name.data(), &size);
  return to_utf8(name.data());
}

}  // namespace jitprobe::os
