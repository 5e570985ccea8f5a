// Two libraries, of which one enters the other, and works there until a file appears.
#include <unistd.h>

extern "C" {
int inner_entry(const char* path);

#ifdef INNER
int inner_leaf() {
  volatile int sum = 0;
  for (int round = 0; round < 1'000'000; ++round) sum = sum + 1;
  return sum;
}

int inner_middle() { return inner_leaf(); }

int inner_entry(const char* path) {
  while (access(path, F_OK) != 0) inner_middle();
  return 0;
}
#else
int outer_caller(const char* path) { return inner_entry(path); }
int outer_middle(const char* path) { return outer_caller(path); }
int outer_entry(const char* path) { return outer_middle(path); }
#endif
}
