#include "record/sample/elf_file.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "os/mapped_file.h"
#include "os/temporary_folder.h"

namespace jitprobe::sample {
namespace {

class SampleLibrary : public testing::Test {
 protected:
  static ElfFile open_elf(const std::string& path) {
    return {path, identity_of(os::status_of(path.c_str()))};
  }

  // Returns the path of a file that has the library's first bytes.
  std::string copy_first(size_t size, const std::string& name) const {
    std::string path = folder.path() + "/" + name;
    os::write_new_file(path, os::MappedFile(SAMPLE_LIBRARY).content().substr(0, size));
    return path;
  }

  os::TemporaryFolder folder;
  ElfFile library = open_elf(SAMPLE_LIBRARY);
  uint64_t entry = library.exported_address("sample_export").value();
};

TEST_F(SampleLibrary, AnExportLiesInASegmentAndAnImportIsNotFound) {
  EXPECT_TRUE(std::ranges::any_of(library.segments(), [this](const LoadSegment& segment) {
    return entry >= segment.address && entry < segment.address + segment.size;
  }));
  EXPECT_FALSE(library.exported_address("sample_import"));
}

TEST_F(SampleLibrary, AFunctionCoversItsBytesAndNoMore) {
  const Function function = library.function_at(entry + 1);
  EXPECT_EQ(function.name, "sample_export");
  EXPECT_EQ(function.begin, entry);
  EXPECT_EQ(library.function_at(function.end - 1).name, "sample_export");
  EXPECT_NE(library.function_at(function.end).name, "sample_export");
  const Function gap = library.function_at(0);
  EXPECT_EQ(gap.name, "");
  EXPECT_LE(gap.end, entry);
}

TEST_F(SampleLibrary, ATemplateIsNamedWithoutItsArguments) {
  const uint64_t address = library.exported_address("_ZN6shapes6squareIiEET_S1_").value();
  const std::string name = library.function_at(address).name;
  EXPECT_NE(name.find("shapes::square<>"), std::string::npos) << name;
}

TEST_F(SampleLibrary, AnInlinedCallComesBeforeTheLineThatMadeIt) {
  std::vector<SourceLine> lines;
  const uint64_t end = library.function_at(entry).end;
  for (uint64_t address = entry; address < end && lines.size() < 2; ++address)
    lines = library.lines_at(address);
  ASSERT_EQ(lines.size(), 2U);
  EXPECT_EQ(lines[0].function, "sample_inlined");
  EXPECT_EQ(lines[1].function, "sample_export");
  EXPECT_EQ(lines[1].line, 100);
  EXPECT_TRUE(lines[1].file.ends_with("sample_library.cpp")) << lines[1].file;
}

#if defined(__x86_64__)
TEST_F(SampleLibrary, AFunctionUnwindsByItsStackPointerUntilItHasAFrame) {
  const UnwindRule at_entry = library.unwind_rule_at(entry).value();
  EXPECT_FALSE(at_entry.is_from_frame_pointer);
  EXPECT_EQ(at_entry.frame_offset, 8);
  EXPECT_EQ(at_entry.return_address, -8);
  const UnwindRule in_body =
      library.unwind_rule_at((entry + library.function_at(entry).end) / 2).value();
  EXPECT_TRUE(in_body.is_from_frame_pointer);
  EXPECT_EQ(in_body.saved_frame_pointer, -16);
}
#endif

TEST_F(SampleLibrary, AReplacedFileKeepsWhatWasReadAndGivesNoMore) {
  const std::string path = copy_first(std::string::npos, "copy.so");
  ElfFile copy = open_elf(path);
  ASSERT_EQ(copy.exported_address("sample_export"), entry);
  ASSERT_TRUE(os::rename_file(copy_first(std::string::npos, "next.so"), path));
  EXPECT_EQ(copy.exported_address("sample_export"), entry);
  EXPECT_EQ(copy.function_at(entry).name, "");
  copy.forget();
  EXPECT_FALSE(copy.exported_address("sample_export"));
}

TEST_F(SampleLibrary, AFileThatIsCutShortKnowsNothing) {
  for (const size_t size : {0U, 3U, 64U, 200U}) {
    ElfFile cut = open_elf(copy_first(size, std::to_string(size)));
    EXPECT_FALSE(cut.exported_address("sample_export")) << size;
    EXPECT_EQ(cut.function_at(entry).name, "") << size;
    EXPECT_TRUE(cut.lines_at(entry).empty()) << size;
    EXPECT_FALSE(cut.unwind_rule_at(entry)) << size;
  }
}

}  // namespace
}  // namespace jitprobe::sample
