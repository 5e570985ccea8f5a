// A library whose constructor takes 300 ms, and prints how long it really was.
#include <unistd.h>

#include <chrono>
#include <cstdio>

[[gnu::constructor]] static void construct() {
  const auto start = std::chrono::steady_clock::now();
  usleep(300'000);
  std::printf(NAME " %f\n",
              std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}
