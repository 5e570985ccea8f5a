#include "render/code_words.h"

#include <gtest/gtest.h>

#include <random>
#include <string>

namespace jitprobe::render {
namespace {

std::string with_code_marked(std::string_view text) {
  std::string out;
  for (const auto& [piece, is_code] : split_at_code(text))
    out += is_code ? "[" + std::string(piece) + "]" : std::string(piece);
  return out;
}

TEST(CodeWords, CodeIsFoundWithoutTheSentencesPunctuation) {
  EXPECT_EQ(with_code_marked("call gc.freeze(), or set A=1 (with --no-deps --force)."),
            "call [gc.freeze()], or set [A=1] (with [--no-deps --force]).");
  EXPECT_EQ(with_code_marked("use `with x:`. Then jitprobe warm fills /tmp/a, by cudaMalloc."),
            "use [with x:]. Then [jitprobe warm] fills [/tmp/a], by [cudaMalloc].");
}

TEST(CodeWords, ProseIsNoCode) {
  const std::string prose = "jitprobe saw cuDNN take 0.5 s in CUDA 12.2 - a set-up (of vLLM's).";
  EXPECT_EQ(with_code_marked(prose), prose);
}

TEST(CodeWords, OnlyBackticksAreEverLost) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  constexpr std::string_view letters = "a_ `().,-";
  for (int round = 0; round < 5000; ++round) {
    std::string text(random() % 12, ' ');
    for (char& c : text) c = letters[random() % letters.size()];
    std::string again;
    for (const ProsePiece& piece : split_at_code(text)) again += piece.text;
    std::erase(again, '`');
    std::erase(text, '`');
    ASSERT_EQ(again, text);
  }
}

}  // namespace
}  // namespace jitprobe::render
