"""Starts that fail or go to the CPU over a library, with real libraries and the real loader."""

import shutil
import sys

import pytest
from harness import environment, execute, json_of, report_of, run, unwrapped, with_fix
from native_files import build, calls, gives, library

BESIDE = "-Wl,-rpath,$ORIGIN"
OF_LIBRARIES = {"library-not-found", "wrong-library", "cpu-fallback"}


@pytest.fixture
def start(tmp_path):
    def starter(command, flags=(), **variables):
        env = environment(**{"LD_LIBRARY_PATH": None, "HOME": tmp_path, **variables})
        return run(tmp_path, command, flags, env=env, cwd=tmp_path)

    return starter


def loading(path, otherwise="raise"):
    code = f"import ctypes\ntry: ctypes.CDLL({str(path)!r})\nexcept OSError: {otherwise}"
    return [sys.executable, "-c", code]


def mended(start, result, name, command, **variables):
    """The finding, after its fix as printed has made the command work."""
    finding = result.report.finding(name)
    assert result.report["findings"][0] == finding and finding["fix_commands"]
    again = start(with_fix(finding, command), **variables)
    assert again.status == 0 and not again.report.ids & OF_LIBRARIES, again.stderr
    return finding


@pytest.mark.parametrize("moved_to", ["app/libengine.so.2.0", "app/lib/libengine.so.2"])
def test_a_launch_without_its_library_gets_the_copy_that_fits(start, tmp_path, moved_to):
    engine = library(tmp_path / "app/libengine.so.2", gives("work"))
    server = build(tmp_path / "app/server", calls("work"), engine, BESIDE)
    (tmp_path / "app/lib").mkdir()
    engine.rename(tmp_path / moved_to)
    result = start([server])
    finding = result.report.finding("library-not-found")
    assert (result.status, result.report["outcome"]) == (127, "failed")
    assert f"looked in {server.parent}," in finding["evidence"] and moved_to in finding["evidence"]
    assert report_of(result.trace).finding("library-not-found") == finding
    predicted = json_of("inspect", "--gpu", "sm_90", server, env=environment())
    assert moved_to in predicted.finding("library-not-found")["evidence"]
    mended(start, result, "library-not-found", [server])


def test_a_copy_is_not_advised_if_it_lacks_a_symbol_or_is_another_release(start, tmp_path):
    engine = library(tmp_path / "app/libengine.so.2", gives("work"), version="V2")
    server = build(tmp_path / "app/server", calls("work"), engine, BESIDE)
    engine.unlink()
    library(tmp_path / "app/lib/libengine.so.2", gives("rest"), version="V2")
    library(tmp_path / "app/libengine.so.3", gives("work"), version="V2")
    finding = start([server]).report.finding("library-not-found")
    assert "fits" not in finding["evidence"] and "libengine.so.3" in finding["evidence"]
    assert not finding["fix_commands"]


def test_a_copy_is_read_and_never_loaded(start, tmp_path):
    touches = f'__attribute__((constructor)) void c(void) {{ creat("{tmp_path}/ran", 0600); }}'
    engine = library(tmp_path / "app/lib/libengine.so", f"#include <fcntl.h>\n{touches}")
    server = build(tmp_path / "app/server", gives("main"), "-Wl,--no-as-needed", engine)
    assert "fits" in start([server]).report.finding("library-not-found")["evidence"]
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def wheel(tmp_path):
    """A wheel's two libraries, and a toolkit that has an older copy of one."""
    folder = tmp_path / "lib/python3.12/site-packages/nvidia/cu12/lib"
    link = library(folder / "libnvJitLink.so.12", gives("link_12_4"))
    library(tmp_path / "the toolkit/libnvJitLink.so.12", gives("link_12_1"))
    return library(folder / "libcusparse.so.12", calls("link_12_4", "solve"), link, BESIDE)


def test_the_entry_that_chose_a_wrong_copy_is_named_and_dropped(start, tmp_path, wheel):
    path = {"LD_LIBRARY_PATH": f"/nowhere:{tmp_path}/the toolkit/"}
    result = start(loading(wheel), **path)
    finding = mended(start, result, "wrong-library", loading(wheel), **path)
    assert finding["owner"] == f"{tmp_path}/the toolkit/libnvJitLink.so.12"
    assert f"The entry {tmp_path}/the toolkit of LD_LIBRARY_PATH" in finding["evidence"]
    assert "link_12_4" in finding["evidence"] and "out of LD_LIBRARY_PATH" in finding["fix"]
    predicted = json_of("inspect", "--gpu", "sm_90", wheel, env=environment(**path))
    assert predicted.finding("wrong-library")["owner"] == finding["owner"]
    assert not json_of("inspect", "--gpu", "sm_90", wheel, env=environment()).ids


def test_doctor_warns_where_one_installation_shadows_another(fake, tmp_path, wheel):
    with open(tmp_path / "the toolkit/libnvJitLink.so.12", "ab") as older:
        older.write(b"another size")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python3").symlink_to(sys.executable)
    driver = fake.env()["LD_LIBRARY_PATH"]
    variables = {"PATH": tmp_path / "bin", "LD_LIBRARY_PATH": f"{driver}:{tmp_path}/the toolkit"}
    assert str(wheel.parent) in fake.ask("doctor", **variables).finding("wrong-library")["evidence"]
    assert "wrong-library" not in fake.ask("doctor", PATH=tmp_path / "bin").ids


@pytest.mark.parametrize("when", ["version", "first call", "dlopen"])
def test_a_copy_that_an_rpath_chose_is_overruled(start, tmp_path, when):
    version = "V2" if when == "version" else None
    good = library(tmp_path / "my app/lib/libengine.so.1", gives("work"), version=version)
    library(tmp_path / "old/libengine.so.1", gives("rest"), version=version and "V1")
    flags = [good, f"-Wl,--disable-new-dtags,-z,lazy,-rpath,{tmp_path}/old"]
    if when == "dlopen":
        command = loading(library(tmp_path / "my app/libplug.so", calls("work", "run"), *flags))
    else:
        command = [build(tmp_path / "my app/server", calls("work"), *flags)]
    evidence = mended(start, start(command), "wrong-library", command)["evidence"]
    assert "RPATH" in evidence and ("of version V2" in evidence) == (when == "version")


@pytest.mark.parametrize("change", ["parameters", "abi"])
def test_an_extension_for_another_pytorch(start, tmp_path, change):
    site = tmp_path / "site-packages"
    source = "#include <string>\nnamespace c10 {{ void fail({}) {{}} }}"
    c10 = library(site / "torch/lib/libc10.so", source.format("std::string"), language="c++")
    uses = (
        "#include <string>\nnamespace c10 {{ void fail({0}); }} void run() {{ c10::fail({0}()); }}"
    )
    flags = ["-Wl,--no-as-needed", c10, f"-Wl,-rpath,{c10.parent}"]
    flags += ["-D_GLIBCXX_USE_CXX11_ABI=0"] if change == "abi" else []
    text = uses.format("std::string" if change == "abi" else "int")
    extension = library(site / "fast_attention/ops.so", text, *flags, language="c++")
    for report in start(loading(extension)).report, json_of("inspect", "--gpu", "90", extension):
        finding = report.finding("wrong-library")
        assert "built for another PyTorch" in finding["title"]
        assert ("C++ ABI" in finding["title"]) == (change == "abi")
        assert "c10::fail" in finding["evidence"] and "fast_attention" in finding["fix"]


CUDNN = """#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
int cudnnCreate(void) {
  void* part = dlopen("libcudnn_part.so.9.1", RTLD_NOW);
  if (!part) part = dlopen("libcudnn_part.so.9", RTLD_NOW);
  if (!part)
    fputs("Unable to load any of {libcudnn_part.so.9.1, libcudnn_part.so.9}\\n", stderr), abort();
  if (dlsym(part, "is_of_9_1")) return 0;
  return fputs("cuDNN refuses its part\\n", stderr), 1;
}"""


@pytest.mark.parametrize("name", ["library-not-found", "wrong-library"])
def test_a_part_that_cudnn_loads_by_itself(start, tmp_path, name):
    cudnn = library(tmp_path / "cudnn/libcudnn.so.9", CUDNN)
    library(tmp_path / "cudnn/libcudnn_part.so.9", gives("is_of_9_1"))
    library(
        tmp_path / "other/libcudnn_part.so.9", gives("is_of_9_0") + "char other_size[9000] = {1};"
    )
    server = build(tmp_path / "server", calls("cudnnCreate"), cudnn, f"-Wl,-rpath,{cudnn.parent}")
    path = (
        {"LD_LIBRARY_PATH": f"{tmp_path}/other:{cudnn.parent}"} if name == "wrong-library" else {}
    )
    finding = mended(start, start([server], **path), name, [server], **path)
    assert f"{cudnn.parent}/libcudnn_part.so.9" in finding["evidence"]


def test_cudnn_may_say_only_that_it_cannot_load_a_symbol(start, tmp_path):
    source = CUDNN.replace(
        "Unable to load any of {libcudnn_part.so.9.1, libcudnn_part.so.9}",
        "Cannot load symbol cudnnCreate",
    )
    cudnn = library(
        tmp_path / "libcudnn.so.9",
        source.replace("abort()", "0").replace("dlsym(part,", "part && dlsym(part,"),
    )
    code = f"import ctypes; ctypes.CDLL({str(cudnn)!r}).cudnnCreate(); raise OSError"
    assert start([sys.executable, "-c", f"{code}('cuDNN failed')"]).report.blamed == {
        ("library-not-found", "libcudnn_part.so.9")
    }
    assert (
        not start([sys.executable, "-c", f"{code}('no such data set')"]).report.ids & OF_LIBRARIES
    )


@pytest.mark.parametrize("at", ["launch", "dlopen"])
def test_a_file_that_is_no_library(start, tmp_path, at):
    engine = library(tmp_path / "app/libengine.so", gives("work"))
    server = build(tmp_path / "app/server", calls("work"), engine, BESIDE)
    engine.write_text("version https://git-lfs.github.com/spec/v1\n" * 3)
    finding = start([server] if at == "launch" else loading(engine)).report.finding("wrong-library")
    assert finding["owner"] == str(engine) and "cannot be loaded" in finding["title"]


def test_a_childs_library_is_the_cause_only_if_its_failure_is(start, tmp_path):
    engine = library(tmp_path / "libengine.so", gives("work"))
    helper = build(tmp_path / "helper", calls("work"), engine)
    engine.unlink()
    checked = f"import subprocess; subprocess.run([{str(helper)!r}], check=True)"
    for command in ["sh", "-c", f"{helper}; exit"], [sys.executable, "-c", checked]:
        report = start(command).report
        assert "ended only" not in report.finding("library-not-found")["evidence"]
        assert report["failure"]["child_command"] == str(helper)
    unrelated = start([sys.executable, "-c", checked.replace("True", "False") + "; 1 / 0"]).report
    assert "ended only the child helper" in unrelated.finding("library-not-found")["evidence"]
    assert unrelated["failure"]["exception"] == "ZeroDivisionError"


@pytest.fixture
def back_end(tmp_path):
    """A plug-in for CUDA whose cuBLAS is gone."""
    blas = library(tmp_path / "gone/libcublasLt.so.11", gives("cublasLtCreate"))
    plugin = library(tmp_path / "libengine_cuda.so", calls("cublasLtCreate", "run"), blas)
    shutil.rmtree(blas.parent)
    return plugin


def test_a_fallback_leads_the_report_and_leaves_the_outcome_alone(start, back_end):
    result = start(loading(back_end, "pass"))
    finding = result.report["findings"][0]
    assert (result.status, result.report["outcome"], finding["id"]) == (0, "ready", "cpu-fallback")
    assert "libcublasLt.so.11" in finding["evidence"] and "nvidia-cublas-cu11" in str(finding)
    assert "did not get the GPU" in result.stderr.splitlines()[0]
    assert start(loading(back_end, "pass"), ["--fail-on", "cpu-fallback"]).status == 1


@pytest.mark.parametrize(
    ("then", "is_fallback"), [("sum(iter(int, 1))", True), ("import time; time.sleep(60)", False)]
)
def test_a_run_that_is_stopped_has_fallen_back_only_if_it_was_at_work(
    start, back_end, then, is_fallback
):
    report = start(loading(back_end, then), ["--timeout", "3s"]).report
    assert ("cpu-fallback" in report.ids) == is_fallback


def test_a_driver_that_does_not_start_is_a_fallback_if_the_program_goes_on(fake):
    code = "import ctypes, time; ctypes.CDLL('libcuda.so.1').cuInit(0); time.sleep(0.2)"
    report = fake.run_command([sys.executable, "-c", code], FAKE_INIT_ERROR=803).report
    assert report["outcome"] == "ready" and "kernel module" in report["findings"][0]["evidence"]
    assert report["findings"][0]["id"] == "cpu-fallback" and "driver-failed" in report.ids
    variables = {"FAKE_INIT_ERROR": 100, "CUDA_VISIBLE_DEVICES": ""}
    assert (
        "cpu-fallback" not in fake.run_command([sys.executable, "-c", code], **variables).report.ids
    )


@pytest.mark.parametrize(
    "off", ["CUDA_VISIBLE_DEVICES=", "CUDA_VISIBLE_DEVICES=-1", "JAX_PLATFORMS=cpu"]
)
def test_a_gpu_that_was_turned_off_is_no_fallback(start, back_end, off):
    assert not start(["env", off, *loading(back_end, "pass")]).report.ids & OF_LIBRARIES


def test_a_back_end_that_failed_is_no_fallback_if_the_gpu_was_used(fake, back_end):
    uses_gpu = [str(fake.app), "init", "run", str(fake.cubin())]
    then = f"import subprocess; subprocess.run({uses_gpu})"
    assert not fake.run_command(loading(back_end, then)).report.ids & OF_LIBRARIES


@pytest.mark.parametrize(
    "then", ["pass", "raise SystemExit(3)", "raise KeyError('cuda') from None"]
)
@pytest.mark.parametrize("probed", ["libcudnn.so.7", "libnvinfer.so.5", "./no_such_cuda.so"])
def test_a_library_that_was_only_tried_is_no_cause(start, probed, then):
    assert not start(loading(probed, then)).report.ids & OF_LIBRARIES


def test_a_load_that_worked_at_the_second_try_is_no_cause(start, tmp_path, back_end):
    blas = library(tmp_path / "later/libcublasLt.so.11", gives("cublasLtCreate"))
    again = f"ctypes.CDLL({str(blas)!r}); ctypes.CDLL({str(back_end)!r})"
    assert not start(loading(back_end, again)).report.ids & OF_LIBRARIES


def test_a_redacted_report_keeps_the_cause_and_hides_the_folders(start, tmp_path, wheel):
    result = start(loading(wheel), ["--redact"], LD_LIBRARY_PATH=tmp_path / "the toolkit")
    assert "link_12_4" in result.report.finding("wrong-library")["evidence"]
    own_output = execute(*loading(wheel), env=environment(LD_LIBRARY_PATH=tmp_path / "the toolkit"))
    report = unwrapped(result.stderr.removeprefix(own_output.stderr))
    assert tmp_path.name not in report + result.trace.read_text() + str(result.report)


def test_a_workers_library_is_found_when_its_parent_raises_the_error(start, back_end):
    code = "import ctypes, multiprocessing as m\n"
    code += f"m.get_context('fork').Pool(1).apply(ctypes.CDLL, [{str(back_end)!r}])"
    assert start([sys.executable, "-c", code]).report.blamed == {
        ("library-not-found", "libcublasLt.so.11")
    }


@pytest.mark.parametrize(
    "code",
    [
        "ctypes.CDLL('libm.so.6').coss",
        "try: ctypes.CDLL('libnvinfer.so.5')\n"
        "except OSError as e: print(e, file=sys.stderr)\nsys.exit('no model')",
    ],
    ids=["misspelt function", "warning"],
)
def test_a_loaders_message_that_is_no_cause(start, code):
    result = start([sys.executable, "-c", f"import ctypes, sys\n{code}"])
    assert result.status == 1 and not result.report.ids & OF_LIBRARIES


def test_an_empty_entry_of_the_library_path_is_dropped_too(start, tmp_path, wheel):
    shutil.copy(tmp_path / "the toolkit/libnvJitLink.so.12", tmp_path)
    path = {"LD_LIBRARY_PATH": "/nowhere:"}
    finding = mended(start, start(loading(wheel), **path), "wrong-library", loading(wheel), **path)
    assert "an empty one" in finding["evidence"]


def test_a_script_that_sets_the_library_path_is_where_to_change_it(start, tmp_path, wheel):
    report = start(["env", f"LD_LIBRARY_PATH={tmp_path}/the toolkit", *loading(wheel)]).report
    assert "sets LD_LIBRARY_PATH itself" in report.finding("wrong-library")["fix"]
