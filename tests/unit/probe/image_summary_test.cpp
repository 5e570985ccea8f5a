#include "probe/common/image_summary.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cuda/image/layout.h"
#include "os/files.h"
#include "os/temporary_folder.h"

namespace jitprobe::probe {
namespace {

using image::EntryHeader;
using image::WrapperHeader;

constexpr std::string_view bare_ptx = "// A comment.\n.version 8.7\n.target sm_80\n";

struct TwoEntries {
  image::ContainerHeader header{image::ContainerHeader::expected_signature,
                                2 * sizeof(EntryHeader)};
  EntryHeader cubin{
      .kind = EntryHeader::cubin_kind, .header_size = sizeof(EntryHeader), .arch = 90};
  EntryHeader ptx{.kind = EntryHeader::ptx_kind,
                  .header_size = sizeof(EntryHeader),
                  .major_version = 8,
                  .arch = 75};
};

uintptr_t word_for(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

std::string entries_at(const void* image) {
  ImageSummary summary;
  summarise_image_in_memory(word_for(image), summary);
  return summary.entries.c_str();
}

TEST(ImageSummaries, AContainerIsListedWithOrWithoutItsWrapper) {
  const TwoEntries container;
  const WrapperHeader wrapper{WrapperHeader::expected_magic, 1, word_for(&container)};
  EXPECT_EQ(entries_at(&container), "sm_90 compute_75@8.0");
  EXPECT_EQ(entries_at(&wrapper), "sm_90 compute_75@8.0");
}

TEST(ImageSummaries, ADamagedEntryLeavesNoHalfList) {
  TwoEntries container;
  container.ptx.padded_size = 1;
  EXPECT_EQ(entries_at(&container), "");
}

TEST(ImageSummaries, AnInputOfADeviceLinkKeepsItsPlaceEvenIfUnreadable) {
  const TwoEntries container;
  const std::array<uint64_t, 4> inputs{word_for(&container), 1, word_for(&container), 0};
  const WrapperHeader wrapper{WrapperHeader::expected_magic, WrapperHeader::device_link_version,
                              word_for(&container), word_for(inputs.data())};
  ImageSummary summary;
  summarise_image_in_memory(word_for(&wrapper), summary);
  EXPECT_EQ(summary.link_inputs.view(), "sm_90 compute_75@8.0||sm_90 compute_75@8.0");
}

TEST(ImageSummaries, PtxMayEndWhereMemoryDoesAndABadPointerIsNoCrash) {
  const auto page = static_cast<size_t>(getpagesize());
  void* pages = mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(pages, MAP_FAILED);
  char* end = static_cast<char*>(pages) + page;
  munmap(end, page);
  char* text = end - bare_ptx.size() - 1;
  std::ranges::copy(bare_ptx, text);
  EXPECT_EQ(entries_at(text), "compute_80@8.7");
  munmap(pages, page);
  for (const uintptr_t address : {uintptr_t{0}, uintptr_t{8}, UINTPTR_MAX})
    EXPECT_EQ(entries_at(reinterpret_cast<const void*>(address)), "") << address;
}

TEST(ImageSummaries, AFileIsReadButAPipeIsLeftToTheDriver) {
  const os::TemporaryFolder folder;
  const std::string file = os::real_path(folder.path()) + "/k.ptx";
  os::write_new_file(file, bare_ptx);
  ImageSummary of_file;
  summarise_image_in_file(word_for(file.c_str()), of_file);
  EXPECT_EQ(of_file.file.view(), file);
  EXPECT_EQ(of_file.entries.view(), "compute_80@8.7");

  const std::string pipe = folder.path() + "/pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  ImageSummary of_pipe;
  summarise_image_in_file(word_for(pipe.c_str()), of_pipe);
  EXPECT_EQ(of_pipe.file.view(), "");
}

}  // namespace
}  // namespace jitprobe::probe
