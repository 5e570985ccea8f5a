#include <cstdio>
#include <stdexcept>

extern "C" void run_and_throw();

int main() {
  try {
    run_and_throw();
  } catch (const std::runtime_error& error) {
    std::printf("\n%s\n", error.what());
  }
}
