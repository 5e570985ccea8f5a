// One libFuzzer target for each parser, chosen by PARSER. Bad input may only throw Error.
#include "commands/inspect/inspection.h"
#include "cuda/binaries/dependencies.h"
#include "cuda/cache/entry.h"
#include "cuda/image/pe.h"
#include "findings/diagnosis.h"
#include "render/chart.h"
#include "support/error.h"
#include "trace/reader.h"

#ifndef PARSER
#define PARSER fatbin
#endif

namespace jitprobe::fuzz {

using image::Bytes;

void inspect(const image::Modules& modules) {
  commands::inspect::Inspection inspection{
      .fleet = {{{75}, {90}, {120}}, cuda::releases().front()}};
  if (auto file = commands::inspect::inspect_file("file", false, modules, inspection.fleet, true))
    inspection.files.push_back(*file);
  commands::inspect::conclude(inspection);
}

// Also bare PTX and cubins.
void fatbin(Bytes file) {
  if (image::kind_of(file) == image::FileKind::image) inspect(image::find_modules(file));
}

void elf(Bytes file) {
  inspect(image::find_modules_in_elf(file));
  binaries::read_dynamic_section(file);
}

void pe(Bytes file) {
  inspect(image::find_modules_in_pe(file));
  image::read_pe_imports(file);
}

void archive(Bytes file) { inspect(image::find_modules_in_archive(file)); }

void cache(Bytes file) {
  if (const auto entry = cache::parse_entry(file.text())) {
    cache::kernels_of(*entry);
    cache::describe_build(entry->build);
  }
}

void trace(Bytes file) {
  trace::Reader reader("trace");
  reader.feed(file.text());
  const trace::Trace whole = std::move(reader).finish();
  analysis::diagnose(whole);
  render::chart_of(whole);
}

}  // namespace jitprobe::fuzz

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  try {
    jitprobe::fuzz::PARSER(jitprobe::image::Bytes(std::string_view(data, size)));
  } catch (const jitprobe::Error&) {
    return 0;
  }
  return 0;
}
