#include "probe/loader/libc/error_output.h"

#include <unistd.h>

#include <csignal>
#include <cstdarg>
#include <cstdio>

#include "os/clock.h"
#include "probe/common/sink.h"
#include "probe/common/symbols.h"
#include "probe/loader/libc_function.h"

namespace jitprobe::probe {
namespace {

constexpr size_t longest_piece = 16000;
// A long traceback is some hundred pieces. A flood of them must not slow the target down.
constexpr int most_pieces_a_second = 1000;

std::atomic<bool> takes_error_output{true};
std::atomic<bool> has_custom_conversions{false};
std::atomic<int64_t> counted_second{0};
std::atomic<int> pieces_in_second{0};

// Each function is there twice: as it is, and as its twin that takes no lock.
template <class Function>
using Twins = std::array<LibcFunction<Function>, 2>;
Twins<int(const char*, FILE*)> libc_fputs;
Twins<size_t(const void*, size_t, size_t, FILE*)> libc_fwrite;
std::array<LibcFunction<int(int, FILE*)>, 3> libc_fputc;  // And putc.
Libc<::write> libc_plain_write;
Libc<::perror> libc_perror;
LibcFunction<int(FILE*, const char*, ...)> libc_fprintf;
LibcFunction<int(FILE*, int, const char*, ...)> libc_checked_fprintf;
LibcFunction<int(FILE*, const char*, va_list)> libc_vfprintf;
LibcFunction<int(FILE*, int, const char*, va_list)> libc_checked_vfprintf;
LibcFunction<int(char*, size_t, const char*, va_list)> libc_vsnprintf;

[[gnu::noinline]] void add_piece(std::initializer_list<std::string_view> parts) {
  const Nanos time = os::now();
  const int64_t second = std::chrono::duration_cast<std::chrono::seconds>(time).count();
  if (counted_second.exchange(second) != second) pieces_in_second = 0;
  if (!take_one(pieces_in_second, most_pieces_a_second)) return;
  Buffer piece;
  append_number(piece, unannounced_pid());
  piece.append(" ");
  append_number(piece, time.count());
  piece.append(" ");
  for (const std::string_view part : parts) {
    const std::string_view end = after(part, part.size() - std::min(part.size(), longest_piece));
    if (pieces_in_second < most_pieces_a_second) piece.append(first(end, end.find('\0')));
  }
  if (!add_to_side_file(trace::error_output, piece)) takes_error_output = false;
}

bool is_noted(const FILE* stream) {
  return stream != nullptr && stream->_fileno == STDERR_FILENO && takes_error_output;
}

[[gnu::noinline]] void note_formatted(size_t size, const char* format, va_list values) {
  const KeptErrno kept_errno;
  size = std::min(size, longest_piece);
  Buffer text;
  char* room = text.reserve(size + 1);
  if (room != nullptr && libc_vsnprintf.real()(room, size + 1, format, values) > 0)
    add_piece({room});
}

// `print` takes the values.
template <class Print>
int print_and_note(const FILE* stream, const char* format, va_list values, Print print) {
  if (!is_noted(stream) || has_custom_conversions || is_on_signal_stack()) return print(values);
  va_list copy;
  va_copy(copy, values);
  const int size = print(values);
  if (size > 0) note_formatted(static_cast<size_t>(size), format, copy);
  va_end(copy);
  return size;
}

int vfprintf_wrapper(FILE* stream, const char* format, va_list values) {
  return print_and_note(stream, format, values,
                        [=](va_list each) { return libc_vfprintf.real()(stream, format, each); });
}

int checked_vfprintf_wrapper(FILE* stream, int level, const char* format, va_list values) {
  return print_and_note(stream, format, values, [=](va_list each) {
    return libc_checked_vfprintf.real()(stream, level, format, each);
  });
}

int fprintf_wrapper(FILE* stream, const char* format, ...) {
  va_list values;
  va_start(values, format);
  const int size = vfprintf_wrapper(stream, format, values);
  va_end(values);
  return size;
}

int checked_fprintf_wrapper(FILE* stream, int level, const char* format, ...) {
  va_list values;
  va_start(values, format);
  const int size = checked_vfprintf_wrapper(stream, level, format, values);
  va_end(values);
  return size;
}

void note_like_printf(const char* format, ...) {
  constexpr size_t longest_line = 390;
  va_list values;
  va_start(values, format);
  note_formatted(longest_line, format, values);
  va_end(values);
}

void perror_wrapper(const char* subject) {
  if (takes_error_output && !is_on_signal_stack())
    note_like_printf("%s: %m\n", subject == nullptr ? "" : subject);
  libc_perror.real()(subject);
}

template <size_t twin>
int fputs_wrapper(const char* text, FILE* stream) {
  const int result = libc_fputs[twin].real()(text, stream);
  if (result >= 0 && is_noted(stream)) note_error_output({text});
  return result;
}

template <size_t twin>
size_t fwrite_wrapper(const void* items, size_t size, size_t count, FILE* stream) {
  const size_t written = libc_fwrite[twin].real()(items, size, count, stream);
  if (written * size != 0 && is_noted(stream))
    note_error_output({{static_cast<const char*>(items), written * size}});
  return written;
}

template <size_t twin>
int fputc_wrapper(int letter, FILE* stream) {
  if (!is_noted(stream)) return libc_fputc[twin].real()(letter, stream);
  const int result = libc_fputc[twin].real()(letter, stream);
  const auto byte = static_cast<char>(letter);
  note_error_output({{&byte, 1}});
  return result;
}

ssize_t plain_write_wrapper(int descriptor, const void* bytes, size_t size) {
  if (descriptor != STDERR_FILENO) return libc_plain_write.real()(descriptor, bytes, size);
  const ssize_t written = libc_plain_write.real()(descriptor, bytes, size);
  if (written > 0)
    note_error_output({{static_cast<const char*>(bytes), static_cast<size_t>(written)}});
  return written;
}

// The wrappers of variadic functions pass their values on to these.
bool find_list_printers(const LoadedObject& libc) {
  const auto find = [&libc](auto& function, std::string_view name) {
    const ElfW(Sym)* symbol = find_definition(libc, name);
    if (symbol != nullptr) function.wrap(libc.base + symbol->st_value, nullptr);
    return symbol != nullptr;
  };
  return libc_vsnprintf.real() != nullptr ||
         (find(libc_vfprintf, "vfprintf") && find(libc_checked_vfprintf, "__vfprintf_chk") &&
          find(libc_vsnprintf, "vsnprintf"));
}

}  // namespace

bool is_on_signal_stack() {
  stack_t stack{};
  return sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_ONSTACK) != 0;
}

void note_custom_conversions() { has_custom_conversions = true; }

void note_error_output(std::initializer_list<std::string_view> parts) {
  if (takes_error_output && !is_on_signal_stack()) add_piece(parts);
}

uintptr_t wrap_printing_call(const LoadedObject& libc, std::string_view symbol,
                             uintptr_t function) {
  if (symbol == "write") return libc_plain_write.wrap(function, plain_write_wrapper);
  if (symbol == "fputs") return libc_fputs[0].wrap(function, fputs_wrapper<0>);
  if (symbol == "fputs_unlocked") return libc_fputs[1].wrap(function, fputs_wrapper<1>);
  if (symbol == "fwrite") return libc_fwrite[0].wrap(function, fwrite_wrapper<0>);
  if (symbol == "fwrite_unlocked") return libc_fwrite[1].wrap(function, fwrite_wrapper<1>);
  if (symbol == "fputc") return libc_fputc[0].wrap(function, fputc_wrapper<0>);
  if (symbol == "fputc_unlocked") return libc_fputc[1].wrap(function, fputc_wrapper<1>);
  if (symbol == "putc") return libc_fputc[2].wrap(function, fputc_wrapper<2>);
  // A second libc, which dlmopen brings, has streams of its own.
  const auto first_printer = reinterpret_cast<uintptr_t>(libc_vfprintf.real());
  if (!(contains(symbol, "fprintf") || symbol == "perror") ||
      (first_printer != 0 && !libc.extent.holds(first_printer)) || !find_list_printers(libc))
    return function;
  if (symbol == "perror") return libc_perror.wrap(function, perror_wrapper);
  if (symbol == "fprintf") return libc_fprintf.wrap(function, fprintf_wrapper);
  if (symbol == "vfprintf") return libc_vfprintf.wrap(function, vfprintf_wrapper);
  if (symbol == "__fprintf_chk")
    return libc_checked_fprintf.wrap(function, checked_fprintf_wrapper);
  if (symbol == "__vfprintf_chk")
    return libc_checked_vfprintf.wrap(function, checked_vfprintf_wrapper);
  return function;
}

}  // namespace jitprobe::probe
