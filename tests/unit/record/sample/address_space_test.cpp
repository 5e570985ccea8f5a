#include "record/sample/address_space.h"

#include <sys/mman.h>
#include <unistd.h>

#include "record/new_recording.h"
#include "support/views.h"

namespace jitprobe::sample {
namespace {

// The test maps the library into its own process, where each offset in the file is that address.
class MappedLibrary : public NewRecording {
 protected:
  MappedLibrary() { space.refresh(); }
  ~MappedLibrary() override { munmap(pages, size); }

  uint64_t address_of(std::string_view symbol) {
    return space.find_symbol(symbol, "", base_name(path)).value();
  }

  const trace::Code& code_of(const StackFrame& frame) {
    recording.add_lines(std::exchange(pending.lines, ""));
    return *all<trace::Code>().at(frame.code - 1);
  }

  const std::string path = os::real_path(SAMPLE_LIBRARY);
  const size_t size = os::status_of(path.c_str()).value().size;
  void* const pages =
      mmap(nullptr, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, os::open_for_reading(path).get(), 0);
  ElfFile direct{path, identity_of(os::status_of(path.c_str()))};
  NativeFiles files;
  AddressSpace space{getpid(), files};
  PendingRecords pending;
  StackTable table{pending};
};

TEST_F(MappedLibrary, TheHelperAnswersAsTheFileItselfDoes) {
  NativeFile* file = files.find(getpid(), path);
  ASSERT_NE(file, nullptr);
  const uint64_t entry = direct.exported_address("sample_export").value();
  EXPECT_EQ(file->exported_address("sample_export"), entry);
  EXPECT_FALSE(file->exported_address("sample_import"));
  EXPECT_EQ(file->function_at(entry + 1)->name, "sample_export");
  EXPECT_EQ(file->function_at(0), nullptr);
  EXPECT_EQ(file->lines_at(entry).at(0).line, 100);
  EXPECT_FALSE(file->address_of_offset(size));
}

TEST_F(MappedLibrary, AFileIsKnownOnceUnderAllItsNamesAndACopyIsAnother) {
  std::filesystem::create_symlink(path, path_of("link"));
  os::copy_file(path, path_of("copy"));
  EXPECT_EQ(files.find(getpid(), path_of("link")), files.find(getpid(), path));
  EXPECT_NE(files.find(getpid(), path_of("copy")), files.find(getpid(), path));
}

TEST_F(MappedLibrary, AFileThatIsNoLibraryKnowsNothing) {
  NativeFile* file = files.find(getpid(), write_during_run("text"));
  ASSERT_NE(file, nullptr);
  EXPECT_EQ(file->function_at(16), nullptr);
  EXPECT_TRUE(file->lines_at(16).empty());
  EXPECT_FALSE(file->unwind_rule_at(16));
}

TEST_F(MappedLibrary, ASymbolLiesWhereItsFileIsMapped) {
  EXPECT_EQ(address_of("sample_export"),
            reinterpret_cast<uint64_t>(pages) + direct.exported_address("sample_export").value());
  EXPECT_FALSE(space.find_symbol("sample_export", "", "libother"));
}

TEST_F(MappedLibrary, AnAddressInItsCodeGetsItsFunctionAndOneInDataGetsNone) {
  const auto frames = space.frames_below_python({address_of("sample_export")}, false, table);
  const trace::Code& code = code_of(frames.value().at(0));
  EXPECT_EQ(code.function, "sample_export");
  EXPECT_EQ(code.binary, path);
  EXPECT_FALSE(space.holds(reinterpret_cast<uint64_t>(&pending)));
}

#if defined(__x86_64__)  // At a function's entry, its return address is on top of the stack.
TEST_F(MappedLibrary, AStackIsUnwoundAsFarAsItsSnapshotGoes) {
  const uint64_t return_address = address_of("sample_export") + 1;
  os::StackSnapshot snapshot{address_of("_ZN6shapes6squareIiEET_S1_"), 0x7000};
  EXPECT_EQ(space.unwind(snapshot, table).size(), 1U);
  snapshot.stack.assign(reinterpret_cast<const char*>(&return_address), sizeof return_address);
  const Stack stack = space.unwind(snapshot, table);
  ASSERT_EQ(stack.size(), 2U);
  EXPECT_EQ(code_of(stack[0]).function, "sample_export");
  EXPECT_EQ(stack[0].line, 100);
  EXPECT_TRUE(contains(code_of(stack[1]).function, "shapes::square"));
}
#endif

}  // namespace
}  // namespace jitprobe::sample
