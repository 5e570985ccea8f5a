#include "os/files.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "os/environment.h"
#include "os/output_file.h"
#include "os/temporary_folder.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::os {
namespace {

TEST(Files, AFolderListsItsLinksAsLinks) {
  const TemporaryFolder folder;
  write_new_file(folder.path() + "/file", "text");
  std::filesystem::create_symlink("nowhere", folder.path() + "/link");
  std::vector<FolderEntry> entries = list_folder(folder.path());
  std::ranges::sort(entries);
  EXPECT_EQ(entries, (std::vector<FolderEntry>{{false, folder.path() + "/file"},
                                               {true, folder.path() + "/link"}}));
  EXPECT_THROW(list_folder(folder.path() + "/file"), Error);
}

TEST(Files, ANewFileNeverReplacesOne) {
  const TemporaryFolder folder;
  write_new_file(folder.path() + "/file", "first");
  EXPECT_THROW(write_new_file(folder.path() + "/file", "second"), Error);
  EXPECT_EQ(read_small_file(folder.path() + "/file"), "first");
}

TEST(Files, AnOutputKeepsTheOldContentUntilItIsWritten) {
  const TemporaryFolder folder;
  const std::string old = folder.path() + "/old";
  write_new_file(old, "kept");
  { const OutputFile unused(old); }
  { const OutputFile unused(folder.path() + "/new"); }
  EXPECT_EQ(read_small_file(old), "kept");
  EXPECT_FALSE(is_regular_file(folder.path() + "/new"));
  OutputFile(old).write("new");
  EXPECT_EQ(read_small_file(old), "new");
}

TEST(Files, ThePathIsSearchedInItsOrder) {
  const TemporaryFolder a;
  const TemporaryFolder b;
  for (const auto* folder : {&a, &b}) write_new_file(folder->path() + "/tool", "");
  Environment environment;
  environment.set("PATH", format("{}:/nowhere:{}", b.path(), a.path()));
  EXPECT_EQ(find_on_path("tool", environment),
            (std::vector{b.path() + "/tool", a.path() + "/tool"}));
}

}  // namespace
}  // namespace jitprobe::os
