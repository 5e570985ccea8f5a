#include <gtest/gtest.h>

#include <random>

#include "support/text.h"

namespace jitprobe {
namespace {

TEST(Secrets, AreMaskedWhereverPeopleTypeThem) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"--hf-token=a b;c", "--hf-token=***"},
      {"PGPASSWORD=a&b", "PGPASSWORD=***"},
      {"Server=db;Uid=me;Pwd=x;Port=1", "Server=db;Uid=me;Pwd=***;Port=1"},
      {"MYSQL_PWD=x", "MYSQL_PWD=***"},
      {"PWD=/home/me run --pwd /app", "PWD=/home/me run --pwd /app"},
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
      {"os.environ['HF_TOKEN']='x'; run()", "os.environ['HF_TOKEN']='***'; run()"},
      {R"(os.environ[\"HF_TOKEN\"] = \"x y\"; a)", R"(os.environ[\"HF_TOKEN\"] = \"***\"; a)"},
      {"setdefault('HF_TOKEN', 'x')", "setdefault('HF_TOKEN', '***')"},
      {"run(['--api-key', 'x', '--size', '3'])", "run(['--api-key', '***', '--size', '3'])"},
      {R"(login(token=f"""x"y"""))", R"(login(token=f"""***"""))"},
      {R"({"api_keys": ["x", "y"], "n": 1})", R"({"api_keys": [***], "n": 1})"},
      {"serve --api-keys x 'y z' w --port 1", "serve --api-keys *** '***' *** --port 1"},
      {"--authTokens=x", "--authTokens=***"},
      {"curl -sf -H 'Authorization: Bearer x' host", "curl -sf -H 'Authorization: ***' host"},
      {R"(curl -H "X-Tenant: x y" -H 'Accept: a/b')",
       R"(curl -H "X-Tenant: ***" -H 'Accept: a/b')"},
      {R"(curl -H Authorization:\ Bearer\ x host)", "curl -H Authorization:*** host"},
      {"curl -HX-Id:x host", "curl -HX-Id:*** host"},
      {"wget --header='X-Id: x' host", "wget --header='X-Id: ***' host"},
      {"--header=X-Id: x y", "--header=X-Id: ***"},
      {"curl -u me:x host", "curl -u me:*** host"},
      {"curl -ume:x --user 'a@b.c:x y' host", "curl -ume:*** --user 'a@b.c:***' host"},
      {"h = 'Bearer x'", "h = 'Bearer ***'"},
      {"hf_abcdefghijklmnopqrstuvwxyz", "***"},
  };
  for (const auto& [text, expected] : cases) EXPECT_EQ(masked(text), expected);
}

TEST(Secrets, LeaveOrdinaryArgumentsAlone) {
  const std::vector<std::string> command{"python",
                                         "--max-tokens",
                                         "100",
                                         "--tokenizer=gpt2",
                                         "--token-file",
                                         "t.txt",
                                         "--no-auth",
                                         "--passes=3",
                                         "token",
                                         "http://host:8080/a@b",
                                         "hf_model.py",
                                         "sk-learn",
                                         "-u",
                                         "train.py",
                                         "--user",
                                         "1000:1000",
                                         "-H",
                                         "Accept: a/b",
                                         "--max-new-tokens=5",
                                         "python -u a.py http://host:80"};
  EXPECT_EQ(masked_command(command), command);
}

TEST(Secrets, InTheArgumentAfterTheirOptionAreMasked) {
  EXPECT_EQ(masked_command({"app", "--api-key", "-x y", "next"}),
            (std::vector<std::string>{"app", "--api-key", "***", "next"}));
  EXPECT_EQ(
      masked_command({"app", "--api-keys", "x", "y", "-n", "1", "-u", "me:x", "-H", "A: x y"}),
      (std::vector<std::string>{"app", "--api-keys", "***", "***", "-n", "1", "-u", "me:***", "-H",
                                "A: ***"}));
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
          "a://me:" + secret + "@host", "curl -u 'me:" + secret + "' x",
          "curl -H 'X-Id: " + secret + "' x", "environ['A_TOKEN']='" + secret + "'"}) {
      ASSERT_EQ(masked(text).find('Q'), std::string::npos) << text;
      ASSERT_EQ(masked(masked(text)), masked(text));
    }
  }
}

}  // namespace
}  // namespace jitprobe
