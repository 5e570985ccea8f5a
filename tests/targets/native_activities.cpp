// Starts with one planted activity in native code: native_activities CASE.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <string_view>
#include <thread>

// They are not private, so that the symbol table names them.
[[gnu::noinline]] double prepare_table() {
  double sum = 0;
  while (std::clock() < CLOCKS_PER_SEC * 7 / 10) {
    for (int step = 0; step < 100'000; ++step) sum += std::sin(sum + step);  // planted
  }
  return sum;
}

[[gnu::noinline]] void wait_for_device() {
  std::this_thread::sleep_for(std::chrono::milliseconds(700));  // planted
  std::puts("awake");
}

int main(int /*argc*/, char** argv) {
  const std::string_view name = argv[1];
  if (name == "prepare_table") std::printf("%f\n", prepare_table());
  if (name == "wait_for_device") wait_for_device();
  if (name == "in_thread") std::thread(wait_for_device).join();
}
