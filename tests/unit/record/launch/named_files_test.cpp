#include "record/launch/named_files.h"

#include <gtest/gtest.h>

#include "os/files.h"
#include "os/temporary_folder.h"

namespace jitprobe::launch {
namespace {

class NamedFiles : public testing::Test {
 protected:
  std::string make_file(const std::string& name) const {
    std::string path = folder.path() + "/" + name;
    os::write_new_file(path, "");
    return path;
  }

  static bool names(std::vector<std::string> command, const std::string& path) {
    return std::ranges::count(files_named_by({.command = std::move(command)}), path) != 0;
  }

  os::TemporaryFolder folder;
};

TEST_F(NamedFiles, AFileIsFoundInAnOptionAListOrAScript) {
  const std::string file = make_file("data");
  for (const std::string& argument : {file, "--input=" + file, "-i" + file, "@" + file,
                                      "a," + file + ":b", "sort <" + file + "|head"})
    EXPECT_TRUE(names({"app", argument}, file)) << argument;
  EXPECT_FALSE(names({"app", file + "2"}, file));
}

TEST_F(NamedFiles, AQuotedNameInAScriptMayHoldASpace) {
  const std::string file = make_file("my data");
  EXPECT_TRUE(names({"sh", "-c", "cat '" + file + "'"}, file));
}

TEST_F(NamedFiles, AFileThatIsNotThereCountsOnlyAsAWholeValueThatLooksLikeAPath) {
  const std::string absent = folder.path() + "/result";
  EXPECT_TRUE(names({"app", "--output=" + absent}, absent));
  EXPECT_FALSE(names({"sh", "-c", "app >" + absent}, absent));
  EXPECT_FALSE(names({"app", "no-such-word"}, "no-such-word"));
}

TEST_F(NamedFiles, ATimeOutChangesNothingWhileAllFilesAnswer) {
  const std::vector<std::string> command{"sh", make_file("data"), "./absent", "word"};
  EXPECT_EQ(files_named_by({.command = command, .timeout = std::chrono::seconds(1)}),
            files_named_by({.command = command}));
}

TEST_F(NamedFiles, TheProgramIsLookedUpOnThePath) {
  EXPECT_TRUE(names({"sh"}, os::find_on_path("sh").at(0)));
}

}  // namespace
}  // namespace jitprobe::launch
