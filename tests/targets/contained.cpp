// Prints what a program can tell of its container, and then does what its arguments say, in order.
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <thread>

namespace {

void describe(char** arguments) {
  std::array<char, 4096> folder{};
  std::printf("first %d user %u group %u terminal %d%d%d folder %s\n", getpid() == 1, getuid(),
              getgid(), isatty(0), isatty(1), isatty(2), getcwd(folder.data(), folder.size()));
  std::printf("leads its group %d, its session %d\n", getpgrp() == getpid(), getsid(0) == getpid());
  for (; *arguments != nullptr; ++arguments) std::printf("argument [%s]\n", *arguments);
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    for (const char* name :
         {"Cap", "NoNewPrivs", "Seccomp:", "SigBlk", "SigIgn", "Umask", "Tracer"}) {
      if (line.starts_with(name)) std::puts(line.c_str());
    }
  }
  for (int descriptor = 4; descriptor < 64; ++descriptor) {
    if (write(descriptor, "", 0) == 0 || read(descriptor, nullptr, 0) == 0)
      std::printf("descriptor %d\n", descriptor);
  }
}

// As an init does, it waits until it has no child left.
void reap_orphans() {
  if (fork() == 0) {
    if (fork() == 0) usleep(100'000);
    _exit(0);
  }
  int count = 0;
  while (wait(nullptr) > 0) ++count;
  std::printf("reaped %d\n", count);
}

void exit_on(int signal) {
  std::signal(signal, [](int number) { _exit(write(1, "caught\n", 7) < 0 ? 1 : 40 + number); });
}

void listen_on(int port) {
  const int server = socket(AF_INET, SOCK_STREAM, 0);
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(static_cast<uint16_t>(port))};
  if (bind(server, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) std::exit(9);
  listen(server, 1);
  while (true) {
    const int client = accept(server, nullptr, nullptr);
    if (write(client, "ready\n", 6) < 0) std::exit(9);
    close(client);
  }
}

void compute_on_threads(int count) {
  std::array<std::jthread, 16> threads;
  for (int index = 0; index < count; ++index) {
    threads.at(static_cast<size_t>(index)) = std::jthread([] {
      while (std::clock() < CLOCKS_PER_SEC / 2) {
      }
    });
  }
}

}  // namespace

int main(int /*argc*/, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  describe(argv);
  const auto next = [&argv] { return *++argv; };
  const auto number = [&next] { return std::stoi(next()); };
  const std::map<std::string_view, std::function<void()>> steps{
      {"exit", [&] { std::exit(number()); }},
      {"print", [&] { std::puts(next()); }},
      {"complain", [&] { std::fprintf(stderr, "%s\n", next()); }},
      {"show", [&] { std::printf("[%s]\n", std::getenv(next())); }},
      {"echo",
       [] {
         std::array<char, 256> line{};
         if (std::fgets(line.data(), line.size(), stdin) != nullptr)
           std::printf("got %s", line.data());
       }},
      {"sleep", [&] { std::this_thread::sleep_for(std::chrono::milliseconds(number())); }},
      {"catch", [&] { exit_on(number()); }},
      {"raise", [&] { std::raise(number()); }},
      {"crash", [] { __builtin_trap(); }},
      {"reap", reap_orphans},
      {"listen", [&] { listen_on(number()); }},
      {"compute", [&] { compute_on_threads(number()); }},
      {"count", [&] { std::ofstream(next(), std::ios::app) << "ran\n"; }},
      {"exec", [&] { execv(argv[1], argv + 1); }},
  };
  while (const char* step = next()) {
    if (steps.contains(step)) steps.at(step)();
  }
}
