#include "record/collect/python/compiled_names.h"
#include "record/collect/python/distributions.h"
#include "record/collect/python/guards.h"
#include "record/new_recording.h"

namespace jitprobe::collect::python {
namespace {

// The statement that is asked about is the one that imports x.
bool is_x_optional(std::string_view text) {
  const Source source(text);
  const auto line = std::ranges::count(text.substr(0, text.find("import x")), '\n') + 1;
  const Statement* statement = source.statement_at(static_cast<int>(line));
  return statement != nullptr &&
         (survives_failed_import(*statement) || runs_only_with(*statement, {"x", "py-x"}));
}

TEST(PythonSource, StringsCommentsAndBracketsDoNotEndAStatement) {
  const Source source("a = '''\ntry:\n''' # it's (\nb = (1,\n2); c = \\\n 3\n\nif d: e\n");
  ASSERT_EQ(source.statements().size(), 5U);
  EXPECT_TRUE(source.statement_at(2)->is("a"));
  EXPECT_TRUE(source.statement_at(4)->is("b"));
  EXPECT_TRUE(source.statement_at(6)->is("c"));
  EXPECT_EQ(source.statement_at(7), nullptr);
  EXPECT_TRUE(source.statement_at(8)->parent->is("if"));
}

TEST(PythonSource, ASourceThatIsCutAnywhereCanBeAskedAbout) {
  const std::string text =
      "@partial(jit)\ndef f(): '''\\''''\nif not (has('x')):\n\tpass\nelse:\n"
      "  try: from . import x\n  except: __import__(\"\")\nf[1]()";
  for (size_t size = 0; size <= text.size(); ++size) {
    is_x_optional(text.substr(0, size));
    const Source source(text.substr(0, size));
    EXPECT_EQ(find_compiled_name(source, 9), "");
  }
}

TEST(ImportGuards, TheseDoWithoutThePackage) {
  for (const char* text : {
           "try:\n  import x\nexcept ImportError:\n  x = None\n",
           "try: import x\nexcept KeyError: raise\nexcept (OSError, ModuleNotFoundError): pass\n",
           "def f():\n  try:\n    if a:\n      import x\n  except:\n    return 'raise'\n",
           "with contextlib.suppress(ImportError):\n  import x\n",
           "if is_x_available():\n  import x\n",
           "if a and utils.is_py_x_available('1.0'):\n  import x\n",
           "if (\n  _X_GREATER_EQUAL_4_4\n):\n  import x\nelse:\n  pass\n",
           "if importlib.util.find_spec('x') is not None:\n  import x\n",
           "if not HAS_X:\n  pass\nelse:\n  import x\n",
       })
    EXPECT_TRUE(is_x_optional(text)) << text;
}

TEST(ImportGuards, TheseMayNeedIt) {
  for (const char* text : {
           "import x\n",
           "try:\n  import x\nexcept ImportError as e:\n  if a:\n    raise E from e\n",
           "try:\n  import x\nexcept ImportError:\n  sys.exit(1)\n",
           "try:\n  import x\nexcept ImportError:\n  import y\n",
           "try:\n  import x\nexcept KeyError:\n  pass\n",
           "try:\n  import x\nfinally:\n  pass\n",
           "try:\n  import y\nexcept ImportError:\n  import x\n",
           "try:\n  pass\nexcept ImportError:\n  pass\nelse:\n  import x\n",
           "try:\n  def f():\n    import x\nexcept ImportError:\n  pass\n",
           "if is_y_available():\n  import x\n",
           "if is_x_gpu_available():\n  import x\n",
           "if not is_x_available():\n  import x\n",
           "if is_x_available() or a:\n  import x\n",
           "if (is_x_available()) or (a):\n  import x\n",
           "if find_spec('x') is None:\n  import x\n",
           "if use_x:\n  import x\n",
           "if is_x_available():\n  import x\nelse:\n  raise E\n",
           "if is_x_available():\n  pass\nelse:\n  import x\n",
           "if is_x_available():\n  pass\nimport x\n",
       })
    EXPECT_FALSE(is_x_optional(text)) << text;
}

TEST(CompiledNames, ALineNamesTheOneCompiledFunctionThatItCalls) {
  const Source source(
      "@triton.autotune(configs=[\n])\n@triton.jit\ndef add(): pass\n"
      "@functools.partial(jax.jit, static_argnums=1)\ndef step(): pass\n"
      "model = torch.compile(net)\npattern = re.compile('a')\ndef plain(): pass\n"
      "add[grid](a)\nplain(step(a))\nmodel(a)\nstep(model(a))\npattern(plain(add))\nb.step()\n");
  const std::array expected{"add", "step", "model", "", "", ""};
  for (size_t index = 0; index < expected.size(); ++index)
    EXPECT_EQ(find_compiled_name(source, static_cast<int>(index) + 10), expected.at(index));
}

using SitePackages = NewRecording;

TEST_F(SitePackages, ARequirementCountsUnlessItIsForAnExtraThatNobodyAsksFor) {
  write_before_run("a-1.dist-info/RECORD", "a/__init__.py,,\n");
  write_before_run("a-1.dist-info/METADATA",
                   "Name: a\nRequires-Dist: B[fast] (>=1)\nRequires-Dist: c; extra == 'all'\n"
                   "Requires-Dist: Old_One; python_version < '3'\n\nRequires-Dist: prose\n");
  write_before_run("b-1.egg-info/top_level.txt", "bee\n");
  write_before_run("b-1.egg-info/PKG-INFO", "Name: b\n");
  write_before_run("b-1.egg-info/requires.txt", "d\n\n[fast]\ne>1\n[slow]\nf\n");
  write_before_run("unused-1.dist-info/top_level.txt", "unused\n");
  write_before_run("unused-1.dist-info/METADATA", "Name: unused\nRequires-Dist: g\n");
  const auto found = find_distributions({path_of("")}, {"a"});
  for (const char* name : {"b", "old.one", "d", "e"})
    EXPECT_NE(find_requirer(found, name), nullptr) << name;
  for (const char* name : {"c", "prose", "f", "g"})
    EXPECT_EQ(find_requirer(found, name), nullptr) << name;
}

}  // namespace
}  // namespace jitprobe::collect::python
