#include "probe/cupti/system.h"

#include <dlfcn.h>
#include <pthread.h>

#include <csignal>
#include <ctime>

#include "cuda/variables/names.h"
#include "probe/common/system.h"

namespace jitprobe::probe {
namespace {

bool (*repeated_step)() = nullptr;
timespec time_between_steps{};

// A step lists the libraries, and a child that was forked meanwhile could never load another.
pthread_mutex_t step_lock = PTHREAD_MUTEX_INITIALIZER;
void hold_steps() { pthread_mutex_lock(&step_lock); }
void release_steps() { pthread_mutex_unlock(&step_lock); }

void* repeat(void* /*unused*/) {
  for (bool goes_on = true; goes_on;) {
    nanosleep(&time_between_steps, nullptr);
    hold_steps();
    goes_on = repeated_step();
    release_steps();
  }
  return nullptr;
}

}  // namespace

void* load_library(const char* path) {
  return dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
}

void* library_function(void* library, const char* name) { return dlsym(library, name); }

void append_load_error(Buffer& out) {
  const char* error = dlerror();
  out.append(error == nullptr ? "libcupti could not be loaded" : error);
}

bool has_loader_source() {
  return contains(value_of(own_environment(), variable::audit), JITPROBE_LOADER_PROBE);
}

void repeat_on_thread(bool (*step)(), Nanos period) {
  repeated_step = step;
  time_between_steps.tv_nsec = period.count();
  if (pthread_atfork(hold_steps, release_steps, release_steps) != 0) return;
  sigset_t all{};
  sigset_t before{};
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  if (pthread_t thread{}; pthread_create(&thread, nullptr, repeat, nullptr) == 0)
    pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace jitprobe::probe
