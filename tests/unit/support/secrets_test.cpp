#include <gtest/gtest.h>

#include <random>

#include "support/text.h"

namespace jitprobe {
namespace {

TEST(Secrets, AreMaskedWhereverPeopleTypeThem) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"--hf-token=a b;c", "--hf-token=***"},
      {"PGPASSWORD=a&b", "PGPASSWORD=***"},
      {"-Ddb.password=x", "-Ddb.password=***"},
      {"+wandb.apiKey=x", "+wandb.apiKey=***"},
      {"HF_TOKEN=x python a.py --api-key y --size 3",
       "HF_TOKEN=*** python a.py --api-key *** --size 3"},
      {"export SECRET_KEY='a b'; run", "export SECRET_KEY='***'; run"},
      {"login(token=\"x\", n=1)", "login(token=\"***\", n=1)"},
      {R"({"api_key": "x", "n": 1})", R"({"api_key": "***", "n": 1})"},
      {"Authorization: Bearer x", "Authorization: ***"},
      {"CUDA_URL=https://me:p@ss/w@host:80/a", "CUDA_URL=https://me:***@host:80/a"},
      {"git+https://x@github.com/a/b@main", "git+https://***@github.com/a/b@main"},
      {"https://host/a?sig=x&n=1", "https://host/a?sig=***&n=1"},
      {"hf_abcdefghijklmnopqrstuvwxyz", "***"},
  };
  for (const auto& [text, expected] : cases) EXPECT_EQ(masked(text), expected);
}

TEST(Secrets, LeaveOrdinaryArgumentsAlone) {
  const std::vector<std::string> command{
      "python",    "--max-tokens", "100",   "--tokenizer=gpt2",     "--token-file", "t.txt",
      "--no-auth", "--passes=3",   "token", "http://host:8080/a@b", "hf_model.py",  "sk-learn"};
  EXPECT_EQ(masked_command(command), command);
}

TEST(Secrets, InTheArgumentAfterTheirOptionAreMasked) {
  EXPECT_EQ(masked_command({"app", "--api-key", "-x y", "next"}),
            (std::vector<std::string>{"app", "--api-key", "***", "next"}));
}

TEST(Secrets, NeverSurviveWhateverTheyHold) {
  std::mt19937 random(1);
  constexpr std::string_view letters = "abz019=:/@&?#%+-_.;,!$(){}";
  for (int round = 0; round < 2000; ++round) {
    std::string secret = "Q";
    for (size_t left = random() % 12; left > 0; --left)
      secret += letters[random() % letters.size()];
    secret += "Q";
    for (const std::string& text :
         {"--token=" + secret, "API_KEY=" + secret, "run --password '" + secret + "' x",
          "a://me:" + secret + "@host"})
      ASSERT_EQ(masked(text).find('Q'), std::string::npos) << text;
  }
}

}  // namespace
}  // namespace jitprobe
