"""The real probe against the fake driver."""

import os

import pytest
from harness import FAKE, TARGETS, execute, report_of, with_fix

SOURCES = ["loader", *(pytest.param(name, marks=pytest.mark.cupti) for name in ("cupti", "both"))]
each_source = pytest.mark.parametrize("source", SOURCES)


@each_source
def test_a_healthy_program_gets_one_clear_line(fake, source):
    run = fake.run("init", "run", fake.cubin(), source=source)
    assert (run.status, run.report["findings"], run.report["jit"]) == (0, [], "none")
    assert "No JIT, nothing to fix." in run.stderr


@each_source
def test_a_cold_start_then_a_warm_one(fake, source):
    cold = fake.run("init", "run", fake.ptx(), source=source).report
    assert cold.blamed == {("jit", "kernel.ptx"), ("cache-cold", "cache")}
    assert cold.seconds("jit-compile", "kernel.ptx") >= 0.15
    assert cold.seconds("cache-write") > 0

    warm = fake.run("init", "run", fake.ptx(), source=source).report
    assert warm.blamed == {("jit", "kernel.ptx")}
    assert warm.seconds("jit-compile") == 0
    assert warm.finding("jit")["basis"] == "observed"


@each_source
@pytest.mark.parametrize(
    ("planted", "expected"),
    [
        ({"CUDA_CACHE_DISABLE": "1"}, {"cache-disabled"}),
        ({"CUDA_CACHE_DISABLE": "true"}, {"cache-cold", "misspelt-variable"}),
        ({"CUDA_CACHE_PATH": "/dev/null/cache"}, {"cache-unwritable"}),
        ({"CUDA_CACHE_PATH": "~/cache"}, {"cache-unwritable", "misspelt-variable"}),
        ({"CUDA_CACHE_PATH": None, "HOME": None}, {"cache-unwritable"}),
        ({"CUDA_CACHE_MAXSIZE": "10"}, {"cache-too-small"}),
        ({"CUDA_CACHE_MAXSIZE": "4G"}, {"cache-too-small", "misspelt-variable"}),
        ({"CUDA_FORCE_PTX_JIT": "1"}, {"forced-jit"}),
    ],
    ids=lambda value: str(sorted(value.items() if isinstance(value, dict) else value)),
)
def test_the_reason_for_a_compile_is_told_apart(fake, source, planted, expected):
    report = fake.run("init", "run", fake.ptx(compile_ms=10), source=source, **planted).report
    assert report.ids == {"jit"} | expected


def test_a_cache_that_the_program_removed_is_not_called_too_small(fake):
    script = '"$@"; rm -r "$CUDA_CACHE_PATH"'
    command = ["sh", "-c", script, "sh", fake.app, "init", "run", fake.ptx()]
    assert fake.run_command(command, CUDA_CACHE_MAXSIZE=100000).report.ids == {"jit"}


@pytest.mark.parametrize(
    ("planted", "finding"),
    [
        ({"CUDA_CACHE_DISABLE": 1}, "cache-disabled"),
        ({"CUDA_CACHE_MAXSIZE": 10}, "cache-too-small"),
    ],
)
def test_the_printed_fix_removes_the_finding(fake, planted, finding):
    command = [fake.app, "init", "run", fake.ptx()]
    fix = fake.run_command(command, **planted).report.finding(finding)
    assert fake.run_command(with_fix(fix, command), **planted).report.ids == {"jit", "cache-cold"}


@each_source
def test_an_image_is_owned_by_its_file_or_else_by_its_caller(fake, source):
    steps = ["init", "run-library", FAKE / "libembedded_ptx.so", "run-from-heap", fake.ptx()]
    blamed = fake.run(*steps, source=source).report.blamed
    assert blamed == {("jit", "libembedded_ptx.so"), ("jit", "fake_app"), ("cache-cold", "cache")}


@each_source
def test_two_threads_share_the_wall_time_but_keep_their_own_seconds(fake, source):
    images = fake.ptx("a.ptx", 300), fake.ptx("b.ptx", 300)
    report = fake.run("init", "run-both", *images, source=source).report
    seconds = [f["seconds"] for f in report["findings"] if f["id"] == "jit"]
    assert len(seconds) == 2 and min(seconds) >= 0.3
    assert report.seconds("jit-compile") < sum(seconds)
    assert report["avoidable_seconds"] <= report["total_seconds"]


def test_planted_delays_land_in_their_rows(fake):
    steps = ["dlopen", TARGETS / "libslow_loaded.so", "sleep", 300, "init", "run", fake.cubin()]
    run = fake.run_command([FAKE / "slow_linked_app", *steps])
    # The program times each delay itself. However busy the machine is, each row holds at least its
    # own, which leaves it no room for another's.
    planted = {name: run.printed(name) for name in ("slow_linked", "slow_loaded", "sleep")}
    charged = {name: run.report.seconds("library-load", f"lib{name}.so") for name in planted}
    charged["sleep"] = run.report.seconds("program")
    assert min(planted.values()) >= 0.25
    assert all(charged[name] >= planted[name] - 0.001 for name in planted), (charged, planted)
    assert run.report.blamed == {
        ("slow-library-load", f"libslow_{n}.so") for n in ("linked", "loaded")
    }


def test_variables_are_those_that_the_process_saw_at_init(fake):
    run = fake.run("putenv", "CUDA_CACHE_DISABLE=1", "init", "run", fake.ptx())
    assert "cache-disabled" in run.report.ids


@each_source
def test_a_kernel_whose_handle_is_reused_is_timed_again(fake, source):
    steps = ["init", "run", fake.cubin(), "launch-often", 2000, "unload", "run", fake.cubin()]
    report = fake.run(*steps, source=source, FAKE_KERNEL_MS=100).report
    assert report.seconds("module-load", "kernel.cubin") >= 0.2


@each_source
def test_a_kernel_that_is_loaded_by_setting_its_attribute_is_charged_to_its_file(fake, source):
    run = fake.run("init", "set-attribute", fake.cubin(), source=source, FAKE_KERNEL_MS=100)
    assert run.report.seconds("module-load", "kernel.cubin") >= 0.1


def test_a_trace_holds_no_other_variables_and_no_code(fake):
    run = fake.run("init", "run", fake.ptx(), DB_URL="hunter2", CUDA_API_TOKEN="hunter2")
    text = run.trace.read_text()
    assert "CUDA_CACHE_PATH" in text
    assert "hunter2" not in text and "compile_ms" not in text


def test_wrappers_and_forks_are_followed_and_what_runs_afterwards_is_not_start_up(fake):
    command = ["sh", "-c", '"$@"; sleep 2; ls', "sh", fake.app, "fork", "init", "run", fake.ptx()]
    report = fake.run_command(command).report
    assert ("jit", "kernel.ptx") in report.blamed
    assert report["total_seconds"] < 2


@pytest.mark.parametrize(
    "program", [[FAKE / "no_plt_app"], [FAKE / "fake_app", "dlopen", FAKE / "libno_plt.so"]]
)
def test_calls_that_bypass_the_plt_are_seen_without_cupti(fake, program):
    report = fake.run_command([*program, "init", "run", fake.ptx()]).report
    assert ("jit", "kernel.ptx") in report.blamed
    assert report.seconds("driver-init") >= 0.01
    assert report["processes"][0]["sources"] == ["loader"]


def test_the_users_injection_runs_and_is_named_when_it_is_slow(fake):
    run = fake.run("init", CUDA_INJECTION64_PATH=TARGETS / "libslow_injection.so")
    assert run.stdout == "injected\n"
    assert "libslow_injection.so" in run.report.finding("slow-driver-init")["evidence"]


def test_a_failed_init_names_the_driver_and_the_one_it_hid(fake):
    hidden = fake.folder / "libcuda.so.1"
    hidden.touch()
    run = fake.run("init", FAKE_INIT_ERROR=803, LD_LIBRARY_PATH=f"{FAKE}:{fake.folder}")
    finding = run.report.finding("driver-failed")
    assert (run.status, finding["owner"]) == (3, str(FAKE / "libcuda.so.1"))
    assert "803" in finding["evidence"] and str(hidden) in finding["evidence"]


def test_a_missing_driver_is_mentioned(fake):
    run = fake.run("init", LD_LIBRARY_PATH=None)
    if run.status == 0:
        pytest.skip("this machine has a driver")
    assert run.report.blamed == {("library-not-found", "libcuda.so.1")}


def test_the_saved_trace_gives_the_same_report_without_the_files(fake):
    run = fake.run("init", "run", fake.ptx())
    fake.ptx().unlink()
    assert report_of(run.trace) == run.report


def test_hostile_file_names_stay_text(fake):
    name = os.fsdecode(b"a'b\"$(touch pwned) \x1b[31m\n\xff.ptx")
    run = fake.run("init", "run", fake.ptx(name))
    assert "\x1b" not in run.stderr and "\udcff" not in run.stderr
    assert "1 kernel (kernel)" in run.report.finding("jit")["evidence"]
    (command,) = run.report.finding("jit")["fix_commands"]
    script = 'nvcc() { printf %s "${@: -1}"; }\n' + command
    assert execute("bash", "-c", script, cwd=fake.folder).stdout == str(fake.folder / name)
    assert not (fake.folder / "pwned").exists()


def test_many_small_compiles_are_one_finding_in_the_text(fake):
    files = [fake.ptx(f"k{number}.ptx", compile_ms=15) for number in range(12)]
    run = fake.run("init", *(word for file in files for word in ("run", file)))
    assert len([each for each in run.report["findings"] if each["id"] == "jit"]) == 12
    assert run.stderr.count("[jit]") == 1 and "nvcc -fatbin" in run.stderr
    assert "and 11 more like it" in " ".join(run.stderr.split())
