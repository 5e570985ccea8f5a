// Reads the files of places/, which the build embeds.
#pragma once

#include <deque>

#include "cuda/frameworks/known_failures.h"
#include "cuda/frameworks/places.h"

namespace jitprobe {

struct EmbeddedFile {
  std::string_view name;
  std::string_view content;
};

extern const std::span<const EmbeddedFile> place_files;

struct Knowledge {
  // Throws Error for a malformed row, with its file and number.
  explicit Knowledge(std::span<const EmbeddedFile> files);
  Knowledge(const Knowledge&) = delete;
  Knowledge& operator=(const Knowledge&) = delete;

  std::deque<std::string> texts;  // The rows point into these.
  std::vector<Framework> frameworks;
  std::vector<Place> places;
  std::vector<KnownFailure> failures;
  std::vector<KnownLibrary> libraries;
};

}  // namespace jitprobe
