#include "findings/container/container.h"

#include <gtest/gtest.h>

#include "findings/advice/settings.h"
#include "findings/host/slow_gc.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

std::string restated(Fix fix, const std::string& engine = "docker") {
  const Container container{.engine = engine};
  restate_for(container, fix);
  const Fix once = fix;
  restate_for(container, fix);
  EXPECT_EQ(std::pair(fix.advice, fix.commands), std::pair(once.advice, once.commands));
  return join(fix.commands, "\n");
}

TEST(ContainerTerms, MakeOptionsOfPlainVariables) {
  const Fix fix{"set:", {"export A=1 B='x y'"}};
  EXPECT_EQ(restated(fix), "-e A=1\n-e B='x y'");
  EXPECT_EQ(restated(fix, "apptainer"), "--env A=1\n--env B='x y'");
  EXPECT_EQ(restated(fix, "kubernetes"), "- {name: A, value: \"1\"}\nENV B='x y'");
  EXPECT_EQ(restated({"lift it:", {"ulimit -l unlimited"}}), "--ulimit memlock=-1");
}

TEST(ContainerTerms, PutWhatChangesFilesOrAddsToAValueIntoTheImage) {
  EXPECT_EQ(restated({"", {"pip uninstall scipy"}}), "RUN pip uninstall -y scipy");
  EXPECT_EQ(restated({"", {"apt-get install -y gcc"}}),
            "RUN apt-get update && apt-get install -y gcc");
  EXPECT_EQ(restated(advise_collecting_less(false)),
            "RUN mkdir -p /opt/rare-gc\n"
            "RUN echo 'import gc; gc.set_threshold(1_000_000)' >/opt/rare-gc/sitecustomize.py\n"
            "ENV PYTHONPATH=/opt/rare-gc${PYTHONPATH:+:$PYTHONPATH}");
}

TEST(ContainerTerms, MakeAVolumeOfALastingFolderAndOfAWarmCache) {
  const std::string volume = "-v cuda-cache:/caches/cuda -e CUDA_CACHE_PATH=/caches/cuda";
  EXPECT_EQ(restated(advise_other_cache()), volume);
  EXPECT_EQ(restated({"fill it:", {"jitprobe warm --from start.jitprobe"}}), volume);
}

TEST(ContainerTerms, LeaveCodeAndTheProgramsOwnFlagsAlone) {
  for (const char* line :
       {"--enforce-eager", "torch.backends.cudnn.benchmark = False", "--shm-size=2g"})
    EXPECT_EQ(restated({"add:", {line}}), line);
}

}  // namespace
}  // namespace jitprobe::analysis
