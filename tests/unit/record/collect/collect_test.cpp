#include "record/collect/collect.h"

#include <unistd.h>

#include <set>

#include "cuda/cache/folder.h"
#include "cuda/frameworks/places.h"
#include "cuda/image/layout.h"
#include "record/collect/saved_trace.h"
#include "record/new_recording.h"
#include "support/error.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::collect {
namespace {

using trace::SpanKind;

// A library with nothing but a fat binary, which holds this PTX.
std::string library_with(std::string ptx) {
  ptx.resize(ptx.size() / 8 * 8 + 8);
  struct Start {
    Elf64_Ehdr elf;
    std::array<Elf64_Shdr, 3> sections;
    std::array<char, 16> names;
    image::ContainerHeader container;
    image::EntryHeader entry;
  };
  const uint64_t entry_size = sizeof(image::EntryHeader) + ptx.size();
  const Start start{{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB},
                     .e_type = ET_DYN,
                     .e_shoff = offsetof(Start, sections),
                     .e_shentsize = sizeof(Elf64_Shdr),
                     .e_shnum = 3,
                     .e_shstrndx = 1},
                    {{{},
                      {.sh_type = SHT_STRTAB,
                       .sh_offset = offsetof(Start, names),
                       .sh_size = sizeof(Start::names)},
                      {.sh_name = 1,
                       .sh_type = SHT_PROGBITS,
                       .sh_offset = offsetof(Start, container),
                       .sh_size = sizeof(image::ContainerHeader) + entry_size}}},
                    {"\0.nv_fatbin"},
                    {image::ContainerHeader::expected_signature, entry_size},
                    {.kind = image::EntryHeader::ptx_kind,
                     .header_size = sizeof(image::EntryHeader),
                     .padded_size = ptx.size(),
                     .major_version = 9,
                     .arch = 75}};
  return std::string(reinterpret_cast<const char*>(&start), sizeof start) + ptx;
}

class UsedCache : public NewRecording {
 protected:
  UsedCache() {
    recording.add(trace::Setting{.pid = 1, .cache = folder.path()});
    recording.add(trace::Device{.pid = 1, .capability = 90});
  }

  void add_span(SpanKind kind, const std::string& file, int start = 10, int end = 20,
                int thread = 1) {
    recording.add(trace::Span{.time = Nanos(start),
                              .pid = 1,
                              .thread = thread,
                              .kind = kind,
                              .file = file,
                              .outcome = {.end = Nanos(end)}});
  }

  // A real entry of the driver's, for the PTX in cached.ptx.
  std::string entry = os::read_small_file(cache::list_entries(FIXTURES "/cache").at(0).path);
};

TEST_F(UsedCache, ItIsNotLookedAtIfNothingUsedIt) {
  write_during_run("a/b/1", entry);
  add_cache_states(recording);
  EXPECT_TRUE(all<trace::CacheState>().empty());
}

TEST_F(UsedCache, NewEntriesAreToldFromOldOnes) {
  write_before_run("index");
  write_before_run("a/b/1", "old");
  add_span(SpanKind::cache_store, write_during_run("a/b/2", entry));
  add_cache_states(recording);
  const auto& state = only<trace::CacheState>();
  EXPECT_EQ(state.entries, 2U);
  EXPECT_EQ(state.bytes, entry.size() + 3);
  EXPECT_EQ(state.new_entries, 1U);
  EXPECT_EQ(state.new_bytes, entry.size());
  EXPECT_TRUE(state.has_index && state.missing.empty());
}

TEST_F(UsedCache, AStoreWithoutANameLosesTheEntryThatItsThreadMissed) {
  add_span(SpanKind::cache_miss, path_of("a/b/1"));
  add_span(SpanKind::cache_miss, path_of("a/b/2"), 10, 20, 2);
  add_span(SpanKind::cache_store, "");
  add_cache_states(recording);
  ASSERT_EQ(only<trace::CacheState>().missing.size(), 1U);
  EXPECT_EQ(only<trace::CacheState>().missing[0], path_of("a/b/1"));
}

TEST_F(UsedCache, TheSameRequestFromAnotherBuildIsSuperseded) {
  add_span(SpanKind::cache_store, write_during_run("a/b/2", entry));
  write_before_run("a/b/0", entry);
  write_before_run("a/b/1", entry.replace(entry.find(" 202"), 4, " 201"));
  add_cache_states(recording);
  EXPECT_EQ(only<trace::CacheState>().superseded, 1U);
  EXPECT_TRUE(only<trace::CacheState>().superseded_build.starts_with("201"));
}

TEST_F(UsedCache, JitWithoutALoadIsTracedToTheFileThatHoldsItsPtx) {
  const std::string stored = write_during_run("a/b/1", entry);
  recording.add(trace::LoadedFile{1, path_of("gone.so")});
  const std::string ptx = os::read_small_file(FIXTURES "/cached.ptx");
  recording.add(
      trace::LoadedFile{1, write_before_run("other", library_with(ptx + ".global .u32 more;"))});
  recording.add(trace::LoadedFile{1, write_before_run("owner", library_with(ptx))});
  add_span(SpanKind::cache_store, stored);
  add_found_images(recording);
  ASSERT_FALSE(all<trace::FoundImage>().empty());
  const trace::FoundImage& found = *all<trace::FoundImage>().back();
  EXPECT_EQ(found.cache_entry, stored);
  EXPECT_EQ(found.file, path_of("owner"));
  EXPECT_EQ(found.entries, "compute_75@9.0");
}

TEST_F(UsedCache, ALoadExplainsOnlyTheJitOfItsOwnThreadAndTime) {
  add_span(SpanKind::module_load, "", 5, 25);
  add_span(SpanKind::cache_store, write_during_run("a/b/within", entry));
  add_span(SpanKind::cache_store, write_during_run("a/b/beside", entry), 10, 20, 2);
  add_span(SpanKind::cache_store, write_during_run("a/b/later", entry), 30, 40);
  add_found_images(recording);
  std::set<trace::Text> unexplained;
  for (const auto* found : all<trace::FoundImage>()) unexplained.insert(found->cache_entry);
  EXPECT_EQ(unexplained, (std::set<trace::Text>{path_of("a/b/beside"), path_of("a/b/later")}));
}

class CutStart : public UsedCache {
 protected:
  CutStart() {
    for (const char* name : {"libggml-cuda.so", "libcublas.so.13", "site-packages/torch/libown.so"})
      add_span(SpanKind::library_map, write_before_run(name, library_with(ptx)));
  }

  size_t count_unreached(trace::Cause cause, trace::Text detail = "") {
    recording.add(trace::Mark{.cause = cause, .detail = detail});
    add_unreached_images(recording);
    return all<trace::FoundImage>().size();
  }

  const std::string ptx = os::read_small_file(FIXTURES "/cached.ptx");
};

TEST_F(CutStart, TheUsersLibraryThatWouldNeedJitIsNamed) {
  ASSERT_EQ(count_unreached(trace::Cause::until, "port:8080"), 1U);
  EXPECT_TRUE(only<trace::FoundImage>().is_unreached);
  EXPECT_EQ(only<trace::FoundImage>().file, path_of("libggml-cuda.so"));
  EXPECT_EQ(only<trace::FoundImage>().entries, "compute_75@9.0");
}

TEST_F(CutStart, NothingIsPredictedAfterAKernel) {
  add_span(SpanKind::launch, "");
  EXPECT_EQ(count_unreached(trace::Cause::timeout), 0U);
}

TEST_F(CutStart, NorForAProgramThatRanToItsEnd) {
  EXPECT_EQ(count_unreached(trace::Cause::until, "exit"), 0U);
}

TEST_F(CutStart, NorForAFileWhoseCompileWasSeen) {
  recording.add(trace::Span{.pid = 1,
                            .kind = SpanKind::module_load,
                            .file = path_of("libggml-cuda.so"),
                            .entries = "compute_75@9.0"});
  EXPECT_EQ(count_unreached(trace::Cause::signal), 0U);
}

TEST_F(UsedCache, ACompiledImageHasTheSizeOfAllPtxInItsFile) {
  const std::string ptx = ".version 8.0\n.target sm_75\n.visible .entry kernel() { ret; }\n";
  recording.add(trace::Span{.pid = 1,
                            .kind = SpanKind::module_load,
                            .file = write_before_run("kernel.ptx", ptx),
                            .entries = "compute_75@8.0"});
  add_image_contents(recording);
  EXPECT_EQ(only<trace::ImageContent>().file_ptx_bytes, ptx.size());
}

class PythonRun : public NewRecording {
 protected:
  void add_process(const std::string& variable) {
    const trace::Text text = variable;
    recording.add(trace::SampledProcess{.pid = 1, .python = "3.12", .variables = {&text, 1}});
  }

  void compile_with_triton(const std::string& cache) {
    add_process("TRITON_CACHE_DIR=" + cache);
    recording.add(trace::Code{1, "/env/site-packages/triton/compiler/compiler.py", "compile"});
    add_framework_caches(recording);
  }
};

TEST_F(PythonRun, AFrameworksFilesAreCountedWithoutItsLocks) {
  write_before_run("cache/a/old.cubin");
  write_during_run("cache/b/new.cubin");
  write_during_run("cache/b/new.json");
  write_during_run("cache/a/lock", "");
  compile_with_triton(path_of("cache"));
  const auto& cache = only<trace::FrameworkCache>();
  EXPECT_EQ(cache.framework, "Triton");
  EXPECT_EQ(cache.old_files, 1U);
  EXPECT_EQ(cache.new_files, 2U);
  EXPECT_EQ(cache.error, 0);
}

TEST_F(PythonRun, ACacheThatMissedNamesTheSourceThatChangedSinceItWasFilled) {
  const std::string old = write_before_run("cache/a/old.cubin", "12");
  const auto filled = std::filesystem::last_write_time(old) - std::chrono::hours(1);
  std::filesystem::last_write_time(old, filled);
  std::filesystem::last_write_time(write_before_run("as_before.py"), filled);
  write_during_run("cache/b/new.cubin", "345");
  recording.add(trace::Code{2, path_of("as_before.py"), "main"});
  recording.add(trace::Code{3, write_during_run("by_the_run.py"), "main"});
  recording.add(trace::Code{4, write_before_run("edited.py"), "main"});
  compile_with_triton(path_of("cache"));
  EXPECT_EQ(only<trace::FrameworkCache>().changed_source, path_of("edited.py"));
  EXPECT_EQ(only<trace::FrameworkCache>().bytes, 5U);
}

TEST_F(PythonRun, ARunningEngineHasARecordOfItsOwnCache) {
  write_during_run("engine/modelinfos/a.json");
  add_process("VLLM_CACHE_ROOT=" + path_of("engine"));
  recording.add(trace::Code{1, "/env/site-packages/vllm/config.py", "load"});
  add_framework_caches(recording);
  EXPECT_EQ(only<trace::FrameworkCache>().framework, "vLLM");
  EXPECT_EQ(only<trace::FrameworkCache>().new_files, 1U);
}

TEST_F(PythonRun, APlacesConditionIsMetOnlyByTheReleaseThatRan) {
  const auto place = std::ranges::find_if(
      known_places(), [](const Place& each) { return !each.advice.if_source_has.empty(); });
  if (place == known_places().end()) GTEST_SKIP() << "no known place has a condition";
  std::string_view word = place->advice.if_source_has;
  const std::string source = format("site-packages/{}", next_field(word, ':'));
  std::string_view function = place->frames.front();
  const std::string file = path_of(format("site-packages{}", next_field(function, ':')));
  recording.add(trace::Code{1, file, function});
  write_before_run("other/" + source, word);
  add_source_words(recording);
  EXPECT_TRUE(all<trace::SourceWord>().empty());
  write_before_run(source, word);
  add_source_words(recording);
  EXPECT_EQ(all<trace::SourceWord>().at(0)->condition, place->advice.if_source_has);
}

TEST_F(PythonRun, ACacheThatIsAFileCannotBeWritten) {
  compile_with_triton(write_before_run("file"));
  EXPECT_EQ(only<trace::FrameworkCache>().error, ENOTDIR);
}

TEST_F(PythonRun, ARelativeCacheIsFoundBesideTheScript) {
  write_during_run("own-kernels/a/new.cubin");
  recording.add(trace::Code{2, path_of("train.py"), "main"});
  compile_with_triton("own-kernels");
  EXPECT_EQ(only<trace::FrameworkCache>().path, path_of("own-kernels"));
}

TEST_F(PythonRun, AFrameworkThatDidNotCompileIsLeftAlone) {
  add_process("TRITON_CACHE_DIR=" + folder.path());
  recording.add(trace::Code{1, "/env/site-packages/triton/__init__.py", "<module>"});
  add_framework_caches(recording);
  EXPECT_TRUE(all<trace::FrameworkCache>().empty());
}

class SavedTrace : public NewRecording {
 protected:
  // No process has a pid this high.
  static constexpr int first_pid = 5'000'000;

  void launch(int number, int parent, std::string_view program, bool uses_cuda) {
    recording.add(trace::Process{.time = Nanos(number),
                                 .pid = first_pid + number,
                                 .parent = first_pid + parent,
                                 .executable = program});
    if (uses_cuda) recording.add(trace::Setting{.pid = first_pid + number});
  }

  trace::Trace complete() const {
    return complete_last_launch(recording.trace(), path_of("trace"));
  }
};

TEST_F(SavedTrace, TheLastLaunchThatUsedCudaIsTakenWithItsChildren) {
  launch(1, 0, "/gone/earlier", true);
  launch(2, 0, "/gone/wrapper", false);
  launch(3, 2, "/gone/app", true);
  launch(4, 0, "/gone/editor", false);
  const trace::Trace completed = complete();
  EXPECT_EQ(completed.header.command.front(), "/gone/app");
  EXPECT_EQ(completed.header.time, Nanos(2));
  EXPECT_EQ(completed.all<trace::Process>().size(), 2U);
  EXPECT_EQ(completed.all<trace::Close>().size(), 1U);
}

TEST_F(SavedTrace, OneThatNoProgramHasRecordedToIsAnError) { EXPECT_THROW(complete(), Error); }

using Collecting = NewRecording;

TEST_F(Collecting, AStepThatCrashesLosesOnlyItsOwnRecords) {
  const auto adds = [](int toolkit) {
    return [toolkit](trace::Recording& own) { own.add(trace::BuiltWith{"file", toolkit}); };
  };
  const auto crashes = [&adds](trace::Recording& own) {
    adds(2)(own);
    _exit(1);
  };
  EXPECT_FALSE(take_steps(recording, {adds(1), crashes, adds(3)}));
  ASSERT_EQ(all<trace::BuiltWith>().size(), 2U);
  EXPECT_EQ(all<trace::BuiltWith>()[1]->toolkit, 3);
}

}  // namespace
}  // namespace jitprobe::collect
