#include "cuda/image/container.h"

#include <gtest/gtest.h>

#include <random>

#include "cuda/image/bytes.h"
#include "cuda/image/device_code.h"
#include "cuda/image/elf.h"
#include "cuda/image/layout.h"
#include "cuda/image/names.h"
#include "cuda/image/prediction.h"
#include "cuda/image/ptx_text.h"
#include "os/mapped_file.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::image {
namespace {

template <class Value>
std::string bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string stored(uint16_t kind, uint32_t arch, const std::string& payload, uint64_t flags = 0) {
  return bytes_of(EntryHeader{.kind = kind,
                              .header_size = sizeof(EntryHeader),
                              .padded_size = payload.size(),
                              .major_version = 8,
                              .arch = arch,
                              .flags = flags}) +
         payload;
}

std::string container_of(const std::string& entries) {
  return bytes_of(ContainerHeader{ContainerHeader::expected_signature, entries.size()}) + entries;
}

std::string kernel_for(const std::string& target) {
  return format(".version 8.0\n.target {}\n.visible .entry scale() {{ ret; }}\n", target);
}

std::string mixed_container() {
  return container_of(stored(EntryHeader::cubin_kind, 90, "code", EntryHeader::specific_flag) +
                      stored(EntryHeader::ptx_kind, 75, kernel_for("sm_75")));
}

TEST(Container, ListsItsEntriesAndUnpacksThem) {
  const std::string file = mixed_container();
  const Container container = parse_container(Bytes(file));
  EXPECT_EQ(entries_of(container), parse_entries("sm_90a compute_75@8.0"));
  EXPECT_EQ(read_content(container.entries[1]).kernels, std::vector<std::string>{"scale"});
}

TEST(Container, CutAtAnyByteItIsAnError) {
  const std::string file = mixed_container();
  for (size_t size = 0; size < file.size(); ++size)
    EXPECT_THROW(parse_container(Bytes(first(file, size))), Error) << size;
}

TEST(Container, WithAnyByteChangedItsEntriesStayWithinTheFile) {
  std::mt19937 random(1);
  int parsed = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string file = mixed_container();
    file[random() % file.size()] = static_cast<char>(random());
    try {
      for (const StoredEntry& entry : parse_container(Bytes(file)).entries)
        ASSERT_LE(entry.payload.file_offset() + entry.payload.size(), file.size());
      ++parsed;
    } catch (const Error& error) {
      ASSERT_TRUE(contains(error.what(), "offset")) << error.what();
    }
  }
  EXPECT_GT(parsed, 1000);
}

TEST(Container, AnObfuscatedEntryIsListedButNotUnpacked) {
  const std::string file =
      container_of(stored(EntryHeader::ptx_kind, 80, "????", EntryHeader::obfuscated_flag));
  const StoredEntry entry = parse_container(Bytes(file)).entries.at(0);
  std::string storage;
  EXPECT_EQ(entry_name(entry.entry), "compute_80");
  EXPECT_THROW(unpack(entry, storage), Error);
}

TEST(Ptx, MayOpenWithAByteOrderMarkAndComments) {
  const auto entry =
      entry_of_ptx("\xEF\xBB\xBF// a\r\n/* .version 1.0 */ .version 8.7\r\n.target sm_100f");
  EXPECT_EQ(entry, parse_entry("compute_100f@8.7"));
  EXPECT_FALSE(entry_of_ptx(".target sm_90\n.version 8.0"));
}

TEST(Ptx, IsFoundAsAStringButNotAsAMention) {
  EXPECT_TRUE(holds_ptx_string(std::string(9, '\0') + kernel_for("sm_75") + '\0'));
  EXPECT_FALSE(holds_ptx_string("expected .version and .target"));
}

TEST(Prediction, CountsEachContainerUnderItsVerdict) {
  const auto ptx = [](uint32_t arch) {
    return container_of(stored(EntryHeader::ptx_kind, arch, kernel_for(format("sm_{}", arch))));
  };
  const std::string file = ptx(75) + ptx(80) + ptx(100);
  const Modules modules = find_modules(Bytes(file));
  Prediction prediction = Predictor(modules, false).predict({{90}});
  EXPECT_EQ(prediction.verdict(), Verdict::no_image);
  EXPECT_EQ(prediction.affected[Verdict::jit].modules, (std::vector<size_t>{0, 1}));
  EXPECT_EQ(Predictor(modules, false).predict({{120}}).verdict(), Verdict::jit);
}

TEST(Elf, ItsOwnHeadersAreReadAndACutFileIsAnError) {
  const os::MappedFile file("/proc/self/exe");
  const Elf elf = parse_elf(Bytes(file.content()));
  const auto text = std::ranges::find(elf.sections, ".text", &ElfSection::name);
  ASSERT_NE(text, elf.sections.end());
  EXPECT_EQ(offset_of_address(elf, text->header.sh_addr), text->header.sh_offset);
  EXPECT_EQ(address_of_offset(elf, text->header.sh_offset), text->header.sh_addr);
  for (const size_t size : {size_t{0}, size_t{40}, size_t{100}})
    EXPECT_THROW(parse_elf(Bytes(first(file.content(), size))), Error) << size;
}

}  // namespace
}  // namespace jitprobe::image
