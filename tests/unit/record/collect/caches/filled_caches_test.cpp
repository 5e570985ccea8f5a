#include "record/collect/caches/cache_roots.h"
#include "record/collect/caches/products.h"
#include "record/collect/collect.h"
#include "record/new_recording.h"

namespace jitprobe::collect {
namespace {

constexpr std::string_view some_ptx = "// Made by a compiler\n.version 8.0\n.target sm_90\n";

TEST(CacheRoots, ARootLiesAboveHashesAndVersions) {
  const CacheRoots roots({"/home/me", "/data/me/project"});
  for (const char* below : {"", "/5f0c9a7e31d24b68", "/1.4.0/py312_cu128/sm_90a", "/v2/5f/0c",
                            "/add_5f0c9a7e/build/lib", "/QZ3ULXKD7MW2NPRT5YHBVC6AEGJ4"})
    EXPECT_EQ(roots.root_of(std::string("/home/me/.cache/new") + below), "/home/me/.cache/new");
  EXPECT_EQ(roots.root_of("/data/me/v2/kernels"), "/data/me/v2/kernels");
}

TEST(CacheRoots, NoSharedOrTemporaryFolderIsARoot) {
  const CacheRoots roots({"/home/me", "/data/me/project"});
  for (const char* folder :
       {"/", "/tmp", "/var/tmp", "/dev/shm", "/scratch", "/home/me", "/home/you", "/home/me/.cache",
        "/data/me", "/data/me/project", "/data/me/project/5f0c9a7e31d24b68", "/tmp/tmpk3j_x9",
        "/env/lib/python3.12/site-packages", "/home/me/.ssh/cache"})
    EXPECT_EQ(roots.root_of(folder), "") << folder;
}

TEST(CompileProducts, TheyAreToldByTheirContent) {
  const std::string elf = std::string("\177ELF").append(12, '\0');
  EXPECT_TRUE(starts_like_product(elf + std::string("\3\0", 2)));
  EXPECT_TRUE(starts_like_product("a checksum" + elf + std::string("\2\0", 2)));
  EXPECT_TRUE(starts_like_product("BC\xC0\xDE"));
  EXPECT_TRUE(starts_like_product(some_ptx));
  EXPECT_FALSE(starts_like_product(elf + std::string("\4\0", 2)));
  EXPECT_FALSE(starts_like_product(elf));
  EXPECT_FALSE(starts_like_product("The .version and .target of PTX"));
  EXPECT_FALSE(starts_like_product(""));
}

class WritingRun : public NewRecording {
 protected:
  void write(const std::string& name, std::string_view content = some_ptx) {
    written.push_back(write_during_run(name, content));
  }

  size_t count_caches() {
    add_filled_caches(recording, written);
    return all<trace::FilledCache>().size();
  }

  WrittenFiles written;
};

TEST_F(WritingRun, ACacheCountsOnlyItsOwnFilesAsNewButHasTheSizeOfAll) {
  write("new/5f0c9a7e31d24b68/a.ptx");
  write_during_run("new/6f0c9a7e31d24b68/of-another-job.ptx", "12");
  write_before_run("new/7f0c9a7e31d24b68/old.ptx", "123");
  ASSERT_EQ(count_caches(), 1U);
  EXPECT_EQ(only<trace::FilledCache>().path, os::real_path(path_of("new")));
  EXPECT_EQ(only<trace::FilledCache>().new_files, 1U);
  EXPECT_EQ(only<trace::FilledCache>().bytes, some_ptx.size() + 5);
}

TEST_F(WritingRun, AnEntryThatWasRenamedAsAWholeCounts) {
  written.push_back(folder_of(write_during_run("new/5f0c9a7e31d24b68/a.ptx", some_ptx)));
  EXPECT_EQ(count_caches(), 1U);
}

TEST_F(WritingRun, AnotherJobsProductMakesNoCache) {
  write("cache/log", "words");
  write_during_run("cache/a.ptx", some_ptx);
  EXPECT_EQ(count_caches(), 0U);
}

TEST_F(WritingRun, NorDoesOneThatIsOldOrDeleted) {
  written = {write_before_run("cache/old.ptx", some_ptx), path_of("cache/gone.ptx")};
  EXPECT_EQ(count_caches(), 0U);
}

TEST_F(WritingRun, AFolderWithCredentialsOrResultsIsLeftOut) {
  write("a-cache/a.ptx");
  write_before_run("a-cache/hub/token");
  write("b-cache/a.ptx");
  write("b-cache/last.ckpt", "weights");
  write("export/model.ptx");
  EXPECT_EQ(count_caches(), 0U);
}

TEST_F(WritingRun, WhatAKnownCacheCoversIsLeftOut) {
  write("triton/5f0c9a7e31d24b68/a.ptx");
  write("driver-cache/a/b/5f0c9a7e31d24b68");
  recording.add(trace::FrameworkCache{"Triton", path_of("triton")});
  recording.add(trace::Setting{.pid = 1, .cache = path_of("driver-cache")});
  EXPECT_EQ(count_caches(), 0U);
}

TEST_F(WritingRun, ABuildFillsNoCache) {
  write("cache/a.ptx");
  const std::array<trace::Text, 3> command{"sh", "-c", "cd src && /usr/bin/make -j8"};
  trace::Recording build(nullptr);
  build.add(trace::Header{.version = trace_format_version, .command = command});
  add_filled_caches(build, written);
  EXPECT_TRUE(build.trace().all<trace::FilledCache>().empty());
}

TEST_F(WritingRun, LoadedCodeIsGeneratedIfTheRunWroteItOrItIsGone) {
  write("own/made.ptx");
  for (const std::string& file :
       {written[0], path_of("own/removed.ptx"), write_before_run("own/shipped.ptx"),
        write_during_run("other/rebuilt.ptx"), path_of("unmounted/a.ptx")})
    recording.add(trace::Span{.pid = 1, .kind = trace::SpanKind::module_load, .file = file});
  add_generated_files(recording, written);
  ASSERT_EQ(all<trace::GeneratedFile>().size(), 2U);
  EXPECT_EQ(all<trace::GeneratedFile>()[0]->path, written[0]);
  EXPECT_EQ(all<trace::GeneratedFile>()[1]->path, path_of("own/removed.ptx"));
}

}  // namespace
}  // namespace jitprobe::collect
