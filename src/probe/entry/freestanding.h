// The start of a program that has no libc, and the little that it needs of one. Such a program is
// one source file, which includes this and defines `enter`.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <initializer_list>

#include "probe/raw_system_call.h"

namespace jitprobe::probe {

// Linux leaves the count of arguments on the stack, and behind it the arguments and the variables.
extern "C" [[noreturn, gnu::used]] void enter(long* stack);

[[noreturn]] inline void exit_with(int status) {
  while (true) raw_system_call(SYS_exit_group, status);
}

inline long open_file(const char* path, int flags) {
  return raw_system_call(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC);
}

inline size_t length_of(const char* text) {
  size_t length = 0;
  while (text[length] != '\0') ++length;
  return length;
}

inline void write_texts(long file, std::initializer_list<const char*> texts) {
  for (const char* text : texts) raw_system_call(SYS_write, file, text, length_of(text));
}

}  // namespace jitprobe::probe

#if defined(__x86_64__)
asm(".pushsection .text\n.globl _start\n_start: mov %rsp, %rdi\ncall enter\n.popsection");
#else
asm(".pushsection .text\n.balign 4\n.globl _start\n_start: mov x0, sp\nbl enter\n.popsection");
#endif
