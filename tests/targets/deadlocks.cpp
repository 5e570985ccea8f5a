// Hangs for good, in the way that its first argument names. As a library, it is the one to load.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <future>
#include <mutex>
#include <string_view>
#include <thread>

[[gnu::visibility("default")]] void start_runtime();

#ifdef AS_LIBRARY
namespace {
[[gnu::constructor]] void register_back_end() {
  std::this_thread::sleep_for(std::chrono::milliseconds(400));
  start_runtime();
}
}  // namespace
#else
namespace {

using namespace std::chrono_literals;

std::mutex weights;
std::mutex optimiser;
std::once_flag runtime_started;

[[gnu::noinline]] void take_both(std::mutex& one, std::mutex& other) {
  const std::scoped_lock held(one);
  std::this_thread::sleep_for(200ms);
  const std::scoped_lock wanted(other);
}

void cross_locks() {
  std::thread other([] { take_both(optimiser, weights); });
  take_both(weights, optimiser);
  other.join();
}

void load_beside_runtime(const char* library) {
  std::thread metrics([] {
    std::this_thread::sleep_for(200ms);
    start_runtime();
  });
  dlopen(library, RTLD_NOW);
  metrics.join();
}

// The other thread works for long, and is no deadlock.
void wait_for_worker(bool forks) {
  std::thread worker([] {
    const std::scoped_lock held(weights);
    std::this_thread::sleep_for(60s);
  });
  std::this_thread::sleep_for(200ms);
  if (forks && fork() != 0) wait(nullptr);
  take_both(optimiser, weights);
  worker.join();
}

}  // namespace

[[gnu::noinline]] void start_runtime() {
  std::call_once(runtime_started, [] { dlopen("libm.so.6", RTLD_NOW); });
}

int main(int /*count*/, char** words) {
  const std::string_view way = words[1];
  if (way == "mutexes") cross_locks();
  if (way == "loader") load_beside_runtime(words[2]);
  if (way == "fork" || way == "slow") wait_for_worker(way == "fork");
  if (way == "idle child" && fork() != 0) wait(nullptr);
  if (way.starts_with("idle")) std::promise<void>().get_future().wait();
}
#endif
