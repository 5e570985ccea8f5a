#include "record/container/command_line.h"

#include <gtest/gtest.h>

#include "record/container/entrance.h"
#include "support/text.h"

namespace jitprobe::container {
namespace {

constexpr std::string_view help_text = R"(Usage:  docker run [OPTIONS] IMAGE

Options:
  -a, --attach list                      Attach to STDIN, STDOUT or STDERR
      --brand-new                        A switch of a later release
                                         --label is mentioned here
  -l, --label list                       Set meta data on a container
  -P, --publish-all                      Publish all exposed ports
      --pull string[="always"]           Pull the image
)";

CommandLine read_line(std::string_view text) {
  CommandLine line = find_engine_command(split(text, ' ')).value_or(CommandLine());
  read_options(line, [] { return std::string(help_text); });
  return line;
}

TEST(EngineCommand, IsFoundBehindSudoAndGlobalOptions) {
  const CommandLine line =
      read_line("sudo -g docker -E A=b /bin/docker --context run -D container run image run");
  EXPECT_EQ(join(line.caller, " "), "sudo -g docker -E A=b /bin/docker --context run -D");
  EXPECT_EQ(std::tuple(line.engine, line.image, line.rest),
            std::tuple("docker", "image", Arguments{"run"}));
}

TEST(EngineCommand, IsNoneUnlessAnEngineRunsAProgram) {
  for (const char* text :
       {"docker", "sudo", "sudo -u", "docker build run", "echo docker run", "podman --root"})
    EXPECT_FALSE(find_engine_command(split(text, ' '))) << text;
}

TEST(EngineCommand, HasItsImageBehindEveryFormOfOption) {
  for (const char* options : {"--brand-new", "--label x", "--label=x", "-Pl x", "-itlx", "-l=x",
                              "--pull", "--net host", "-e --rm", "--rm=false --", "-t=false"}) {
    const CommandLine line = read_line(format("docker run {} image -e x", options));
    EXPECT_EQ(std::pair(line.image, line.rest),
              std::pair(std::string("image"), Arguments{"-e", "x"}))
        << options;
  }
  EXPECT_EQ(read_line("docker run --rm -e").image, "");
  EXPECT_FALSE(read_line("docker run --rm --rm=false image").is_on("--rm"));
}

TEST(EngineCommand, GivesTheProgramThatTheEngineWouldRun) {
  const auto program = [](std::string_view text) {
    return join(program_of(read_line(text), {"entry"}, {"default"}), " ");
  };
  EXPECT_EQ(program("docker run image"), "entry default");
  EXPECT_EQ(program("docker run image a b"), "entry a b");
  EXPECT_EQ(program("docker run --entrypoint= image a"), "a");
  EXPECT_EQ(program("docker run --entrypoint x --entrypoint y image"), "y");
  EXPECT_EQ(program("nerdctl run --entrypoint x --entrypoint y image"), "x y");
  EXPECT_EQ(program(R"(podman run --entrypoint ["x","y"] image)"), "x y");
}

TEST(EngineCommand, KeepsAllOptionsButTheEntryPoint) {
  const Arguments words = run_words(read_line("nerdctl run -it --entrypoint x -l a image"),
                                    {"/p", "/s", "", "l"}, {"x"});
  EXPECT_EQ(join(words, " "),
            "run -it -l a --mount=type=bind,src=/p,dst=/.jitprobe/bin,readonly "
            "--mount=type=bind,src=/s,dst=/.jitprobe/run --label=l "
            "--entrypoint=/.jitprobe/bin/jitprobe-entry image x");
}

TEST(EngineCommand, LeadsFromAPublishedPortToTheProgramsOwn) {
  const CommandLine line =
      read_line("docker run -p 53:5/udp -p [::1]:80:8000/tcp -p 90-92:70-72 -p 6 image");
  for (const auto& [outer, inner] : {std::pair(80, 8000), {91, 71}, {53, 53}, {6, 6}, {8000, 8000}})
    EXPECT_EQ(inner_port(line, static_cast<uint16_t>(outer)), inner);
}

TEST(EngineCommand, KnowsAnEngineOnAnotherMachine) {
  EXPECT_EQ(remote_address(read_line("docker -H=ssh://gpu run image"), "unix:///a"), "ssh://gpu");
  EXPECT_EQ(remote_address(read_line("docker run image"), "tcp://localhost:2375"), "");
  EXPECT_EQ(remote_address(read_line("sudo docker run image"), "tcp://gpu:2375"), "");
}

}  // namespace
}  // namespace jitprobe::container
