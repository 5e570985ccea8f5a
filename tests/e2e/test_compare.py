"""`compare` against the fake driver."""

import json
import signal
import subprocess

import pytest
from harness import (
    JITPROBE,
    Comparison,
    compare,
    execute,
    files_in,
    is_running,
    jitprobe,
    wait_until,
)

FOREVER = 60_000


@pytest.fixture
def app(fake):
    return [fake.app, "init", "run", fake.ptx(compile_ms=600)]


def test_a_ptx_program_depends_on_jit_and_the_users_cache_is_untouched(fake, app):
    execute(*app, env=fake.env())
    before = files_in(fake.cache)
    comparison = compare(app, "--runs", 1, env=fake.env())
    assert files_in(fake.cache) == before != {}
    assert [n for n, status in comparison.statuses.items() if status != "ok"] == ["jit-disabled"]
    compiled = {
        v["name"]
        for v in comparison["variants"]
        if comparison.variant(v["name"]).seconds("jit-compile") > 0.5
    }
    assert compiled == {"cold", "cache-disabled", "forced-jit"}
    assert (comparison["depends_on_jit"], comparison["survives_future_gpu"]) == (True, True)
    assert comparison.blamed == {("jit", "kernel.ptx")}
    assert comparison["cache_saves_seconds"] > 0.4

    failed = comparison.variant("jit-disabled")
    assert (failed["total_seconds"], failed["extra_seconds"]) == (None, None)
    assert "[jit-disabled]" in failed["problem"]


def test_a_machine_code_program_needs_no_jit_and_has_no_future(fake):
    result = jitprobe(
        "compare",
        "--runs",
        2,
        "--",
        fake.app,
        "init",
        "run",
        fake.cubin(),
        "print",
        "noise",
        env=fake.env(),
    )
    assert "It does not depend on JIT" in result.stdout
    assert "It would not run on a future GPU" in result.stdout
    assert "The cache saves nothing" in result.stdout
    assert result.stdout.count("noise\n") == 1  # The command ends in it, wherever that line breaks.


def test_every_run_as_is_starts_from_the_users_cache_again(fake, app):
    as_is = compare(app, "--runs", 2, "--only", "as-is", env=fake.env()).variant("as-is")
    assert min(as_is["run_seconds"]) > 0.6
    assert not fake.cache.exists()


def test_the_users_own_switches_do_not_confound_the_experiments(fake, app):
    flags = ["--runs", 1, "--only", "as-is,warm"]
    comparison = compare(app, *flags, env=fake.env(CUDA_CACHE_DISABLE=1))
    assert comparison.variant("warm").seconds("jit-compile") == 0
    assert "cache-disabled" in comparison.ids


def test_a_wrapper_that_overrides_a_variable_makes_its_variants_invalid(fake):
    command = ["env", "CUDA_CACHE_DISABLE=1", fake.app, "init", "run", fake.ptx(compile_ms=10)]
    comparison = compare(command, "--runs", 1, env=fake.env())
    valid = {name for name, status in comparison.statuses.items() if status != "invalid"}
    assert valid == {"as-is", "cache-disabled"}
    assert "CUDA_CACHE_DISABLE=1" in comparison.variant("warm")["problem"]
    assert comparison["cache_saves_seconds"] is None


def test_a_wrapper_that_points_at_the_users_cache_is_stopped_before_it_writes(fake, app):
    command = ["env", f"CUDA_CACHE_PATH={fake.cache}", *app]
    comparison = compare(command, env=fake.env(FAKE_INIT_MS=FOREVER))
    assert set(comparison.statuses.values()) == {"invalid"}
    assert comparison["depends_on_jit"] is None
    assert not fake.cache.exists()


def test_an_unwritable_cache_is_reported_although_its_copy_works(fake, app):
    env = fake.env(CUDA_CACHE_PATH="/dev/null/x")
    comparison = compare(app, "--runs", 1, "--only", "warm", env=env)
    assert comparison.finding("cache-unwritable")["owner"] == "/dev/null/x"


def test_a_variant_that_hits_the_limit_is_at_least_that_slow(fake):
    command = [fake.app, "init", "run", fake.ptx(compile_ms=FOREVER)]
    result = jitprobe(
        "compare", "--only", "cold", "--timeout", "500ms", "--", *command, env=fake.env()
    )
    assert "at least 0." in result.stdout
    assert "while compiling PTX from kernel.ptx" in result.stdout


def test_own_variants_get_their_variables_and_a_failure_shows_its_error(fake):
    script = 'test "$LIST" != 0,1 || { echo no such list >&2; exit 4; }; exec "$@"'
    flags = ["--runs", 2, "--only", "as-is", "--variant", "slow:FAKE_INIT_MS=900"]
    flags += ["--variant", "broken:A=b,LIST=0,1"]
    comparison = compare(["sh", "-c", script, "sh", fake.app, "init"], *flags, env=fake.env())
    assert comparison.variant("slow")["extra_seconds"] > 0.6
    assert comparison.variant("broken")["problem"] == "exit status 4: no such list"


def test_a_server_is_stopped_at_until(fake):
    command = [fake.app, "init", "run", fake.cubin(), "print", "ready", "sleep", FOREVER]
    flags = ["--runs", 1, "--only", "as-is", "--until", "output:ready"]
    assert compare(command, *flags, env=fake.env()).statuses == {"as-is": "ok"}


def test_input_that_differs_in_each_run_is_reported(fake):
    script = 'cp "$2" "$2.new"; echo "// $$" >>"$2.new"; exec "$1" init run "$2.new"'
    command = ["sh", "-c", script, "sh", fake.app, fake.ptx(compile_ms=20)]
    comparison = compare(command, "--runs", 2, "--only", "warm", env=fake.env())
    assert ("changing-input", "kernel.ptx.new") in comparison.blamed


def test_ctrl_c_gives_the_table_so_far_and_leaves_nothing_behind(fake):
    temporary, pids = fake.folder / "tmp", fake.folder / "pids"
    temporary.mkdir()
    hang = f"trap '' INT TERM; setsid sleep 60 & echo $! $$ >{pids}; sleep 60"
    script = f'if [ -n "$CUDA_FORCE_PTX_JIT" ]; then {hang}; fi; exec "$@"'
    target = ["sh", "-c", script, "sh", fake.app, "init", "run", fake.ptx(compile_ms=10)]
    command = [JITPROBE, "compare", "--json", "-", "--", *target]
    env = fake.env(TMPDIR=temporary)
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as process:
        wait_until(lambda: pids.exists() and pids.read_text())
        process.send_signal(signal.SIGINT)
        comparison = Comparison(json.loads(process.stdout.read()))
    assert (process.returncode, comparison["complete"]) == (-signal.SIGINT, False)
    assert (comparison.statuses["cold"], comparison.statuses["forced-jit"]) == ("ok", "not-run")
    assert not any(is_running(pid) for pid in pids.read_text().split())
    assert not list(temporary.iterdir())


def test_too_few_runs_do_not_say_that_the_cache_saves_nothing(fake):
    command = [fake.app, "init", "run", fake.ptx(compile_ms=100)]
    assert compare(command, "--runs", 2, env=fake.env())["cache_saves_seconds"] is None


def test_the_place_of_the_private_caches_is_no_finding(fake):
    command = [fake.app, "init", "run", fake.ptx(compile_ms=5)]
    comparison = compare(command, "--runs", 1, env=fake.env(TMPDIR="/dev/shm"))
    assert "cache-ephemeral" not in json.dumps(comparison)


def test_a_gross_gap_needs_few_runs(fake):
    program = [fake.app, "init", "run", fake.ptx(compile_ms=1200)]
    comparison = compare(program, "--only", "cold,warm", env=fake.env())
    runs = {variant["name"]: len(variant["run_seconds"]) for variant in comparison["variants"]}
    assert runs == {"cold": 2, "warm": 5} and comparison["cache_saves_seconds"] > 1
