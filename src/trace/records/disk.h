// What was found in the program's files after its run. See records.h for the form of a record.
#pragma once

#include "trace/records.h"

namespace jitprobe::trace {

// A folder into which the run wrote a compile's products, and which no known framework owns.
struct FilledCache {
  static constexpr Text type = "filled-cache";
  Text path;
  uint64_t new_files = 0;
  uint64_t bytes = 0;
  Text ephemeral_storage;  // As of the driver's cache.

  static void fields(auto& self, auto&& field) {
    field("path", self.path);
    field("new_files", self.new_files);
    field("bytes", self.bytes);
    field("ephemeral", self.ephemeral_storage);
  }
};

// A file whose GPU code the driver loaded, and that the run itself wrote or removed.
struct GeneratedFile {
  static constexpr Text type = "generated-file";
  Text path;

  static void fields(auto& self, auto&& field) { field("path", self.path); }
};

// By its source, one Python package imports another only if that is installed.
struct OptionalImport {
  static constexpr Text type = "optional-import";
  Text importer;
  Text package;
  Text distribution;  // The package's name for pip. Empty if it is unknown.
  Text needed_by;     // Another imported distribution that requires it, or a file of the user's.

  static void fields(auto& self, auto&& field) {
    field("importer", self.importer);
    field("package", self.package);
    field("distribution", self.distribution);
    field("needed_by", self.needed_by);
  }
};

// The function that a framework compiled when this line called it.
struct CompiledFunction {
  static constexpr Text type = "compiled-function";
  Text file;
  int line = 0;
  Text function;

  static void fields(auto& self, auto&& field) {
    field("file", self.file);
    field("line", self.line);
    field("function", self.function);
  }
};

// The installed release of a package has what a known place's `if_source_has` asks for.
struct SourceWord {
  static constexpr Text type = "source-word";
  Text condition;  // As the place spells it.

  static void fields(auto& self, auto&& field) { field("condition", self.condition); }
};

// A short sequential read, past the page cache, of a file that the program read slowly.
struct DiskRate {
  static constexpr Text type = "disk-rate";
  Text path;
  uint64_t bytes = 0;
  Nanos time{};

  static void fields(auto& self, auto&& field) {
    field("path", self.path);
    field("bytes", self.bytes);
    field("took", self.time);
  }
};

}  // namespace jitprobe::trace
