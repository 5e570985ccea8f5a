// Looks from outside like a Python that jitprobe does not know.
#include <chrono>
#include <thread>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
unsigned long Py_Version = 0x036300F0;
char PyCode_Type = 0;
char _PyRuntime = 0;
}
// NOLINTEND(readability-identifier-naming)

int main() { std::this_thread::sleep_for(std::chrono::milliseconds(500)); }
