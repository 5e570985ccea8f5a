#include "probe/common/image_in_use.h"

#include <algorithm>

#include "cuda/image/layout.h"
#include "probe/common/objects.h"
#include "probe/common/stack.h"

namespace jitprobe::probe {
namespace {

// The frames of the innermost run of driver functions.
AddressRange find_driver_frames() {
  AddressRange frames;
  walk_stack([&frames](const Frame& frame) {
    const LoadedObject* object = object_holding(frame.address);
    const bool is_driver = object != nullptr && object->role == LoadedObject::Role::driver;
    if (is_driver && frames.begin == 0) frames.begin = frame.stack;
    if (frames.begin != 0) frames.end = frame.stack;
    return is_driver || frames.begin == 0;
  });
  return frames;
}

template <class Header>
const Header* header_at(uintptr_t address) {
  return address % alignof(uint64_t) == 0 && readable_bytes_at(address) >= sizeof(Header)
             ? reinterpret_cast<const Header*>(address)
             : nullptr;
}

// `word` may point at a container, or at the wrapper of one.
uintptr_t container_behind(uintptr_t word) {
  const auto* wrapper = header_at<image::WrapperHeader>(word);
  if (wrapper != nullptr && wrapper->magic == image::WrapperHeader::expected_magic)
    word = wrapper->container;
  const auto* container = header_at<image::ContainerHeader>(word);
  return container != nullptr && container->signature == image::ContainerHeader::expected_signature
             ? word
             : 0;
}

}  // namespace

uintptr_t find_image_in_use() {
  constexpr size_t most_words = 4096;
  const AddressRange frames = find_driver_frames();
  const std::span stack(reinterpret_cast<const uintptr_t*>(frames.begin),
                        std::min((frames.end - frames.begin) / sizeof(uintptr_t), most_words));
  std::array<uintptr_t, 32> found{};
  size_t count = 0;
  for (const uintptr_t word : stack) {
    const uintptr_t container = word == 0 ? 0 : container_behind(word);
    if (container != 0 && count < found.size()) found[count++] = container;
  }
  // The most frequent pointer wins, since an earlier load may have left a stale one behind.
  const std::span votes(found.data(), count);
  for (const uintptr_t container : votes) {
    if (static_cast<size_t>(std::ranges::count(votes, container)) * 2 > count) return container;
  }
  return 0;
}

}  // namespace jitprobe::probe
