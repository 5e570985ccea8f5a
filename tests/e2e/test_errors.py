"""Starts that end in an exception, a signal or a child's failure, and the words that they leave."""

import signal
import sys

import pytest
import tomllib
from harness import HOSTILE, JITPROBE, ROOT, execute, jitprobe, report_of, run, unwrapped
from known_errors import SAID
from native_files import build, library

ROWS = tomllib.loads((ROOT / "places/failures.toml").read_text())["failure"]
SAYS = [sys.executable, "-Sc", "from sys import *; print(argv[1], file=stderr); exit(int(argv[2]))"]


@pytest.fixture
def script(tmp_path):
    def runner(source, flags=(), prefix=()):
        (tmp_path / "train.py").write_text(source)
        return run(tmp_path, [*prefix, sys.executable, "train.py"], flags, cwd=tmp_path)

    return runner


def test_an_exception_leads_with_its_type_the_users_line_and_its_words(script, tmp_path):
    source = "import json, time\ntime.sleep(1)\n\ndef load():\n    json.loads('private')\nload()"
    result = script(source)
    failure = result.report["failure"]
    assert failure["exception"] == "json.decoder.JSONDecodeError"
    assert (
        failure["where"] == f"{tmp_path}/train.py:5" and "Expecting value" in failure["error_text"]
    )
    bare = execute(sys.executable, "train.py", cwd=tmp_path)
    assert (result.status, result.stderr[: len(bare.stderr)]) == (bare.returncode, bare.stderr)
    text = unwrapped(result.stderr[len(bare.stderr) :])
    assert "JSONDecodeError at train.py:5. It said:" in text
    assert "Fix:" not in text and "timeline" not in text
    assert report_of(result.trace)["failure"] == {**failure, "error_text": None}
    assert "Expecting" not in result.trace.read_text()


def test_the_words_are_masked_and_stay_out_of_all_that_is_redacted(script, tmp_path):
    source = "raise ValueError('no entry ' + 'for alice with api_key=' + 'hunter2')"
    assert script(source).report["failure"]["error_text"].endswith("for alice with api_key=***")
    result = script(source, ["--redact", "--html", tmp_path / "page.html"])
    written = str(result.report) + result.trace.read_text() + (tmp_path / "page.html").read_text()
    assert "alice" not in written + result.stderr.partition("hunter2\n")[2]
    assert result.report["failure"]["exception"] == "ValueError"


def test_hostile_words_stay_text(script, tmp_path):
    result = script(
        f"raise OSError({HOSTILE!a} + '\\x1b]0;title\\x07')", ["--html", tmp_path / "p.html"]
    )
    assert "\x1b" not in result.stderr.partition(" failed after ")[2]
    assert "<img src=x" not in (tmp_path / "p.html").read_text()


@pytest.mark.parametrize(
    "ending",
    [
        "class Leak:\n    def __del__(self): 1 / 0\nleak = Leak()",
        "import atexit; atexit.register(lambda: 1 / 0)",
        "import sys\nfor _ in range(300): print('loading', file=sys.stderr)",
        "import traceback\ntry: import no_such_module\nexcept ImportError: traceback.print_exc()",
    ],
    ids=["shutdown", "atexit", "chatter", "handled"],
)
def test_other_output_is_not_taken_for_the_error(script, ending):
    report = script(f"{ending}\nraise LookupError('it')").report
    assert (report["failure"]["exception"], report.ids) == ("LookupError", set())


def test_after_a_flood_no_earlier_error_is_shown_as_the_last(script):
    flood = "for _ in range(5000): os.write(2, b'x' * 4000 + b'\\n')"
    handled = "try: import no_such_module\nexcept ImportError: traceback.print_exc()"
    report = script(f"import os, traceback\n{handled}\n{flood}\nos._exit(1)").report
    assert (report["failure"]["exception"], report.ids) == (None, set())


def test_a_workers_exception_is_found_behind_its_parent_and_behind_a_hang(script, tmp_path):
    worker = "import multiprocessing as m\ndef work(q):\n    raise MemoryError\n"
    starts = "m.set_start_method('fork'); q = m.Queue()\n"
    starts += "p = m.Process(target=work, args=[q]); p.start()\n"
    ends = "p.join(); raise RuntimeError(f'worker died with exit code {p.exitcode}')"
    for result in script(worker + starts + ends), script(
        worker + starts + "q.get()", ["--timeout", "3s"]
    ):
        failure = result.report["failure"]
        assert (failure["exception"], failure["where"]) == ("MemoryError", f"{tmp_path}/train.py:3")
        assert failure["child_command"] and "Its child python" in result.stderr


def test_an_error_that_a_hanging_program_has_handled_is_no_cause(script):
    handled = "try: import no_such_module\nexcept ImportError: traceback.print_exc()"
    assert not script(
        f"import time, traceback\n{handled}\ntime.sleep(60)", ["--timeout", "2s"]
    ).report.ids


def test_what_a_program_says_as_it_is_stopped_is_no_failure(script):
    raises = "signal.signal(signal.SIGTERM, lambda *_: 1 / 0)"
    result = script(f"import signal, time; {raises}; time.sleep(60)", ["--timeout", "1s"])
    assert "ZeroDivisionError" in result.stderr and result.report["failure"] is None


def test_a_child_that_failed_has_its_command_and_its_own_words(script):
    child = "[sys.executable, '-c', 'import time; time.sleep(0.2); exit(chr(33))']"
    result = script(
        f"import subprocess, sys; subprocess.run({child}, check=True, capture_output=True)"
    )
    failure = result.report["failure"]
    assert failure["exit_status"] == 1 and failure["error_text"] == "!"
    assert "-c 'import time" in failure["child_command"]


@pytest.mark.parametrize(
    "statement",
    [
        'fprintf(stderr, "no %s %d\\n", "model", 7)',
        'fputs("no model 7\\n", stderr)',
        'std::cerr << "no model " << 7 << std::endl',
        'errno = ENOENT, perror("no model 7")',
        'write(2, "no model 7\\n", 11)',
    ],
)
@pytest.mark.parametrize("flags", [[], ["-O2", "-D_FORTIFY_SOURCE=2", "-fno-plt"]], ids=str)
def test_a_native_programs_words_are_seen_and_stay_as_they_are(tmp_path, statement, flags):
    source = f"#include <iostream>\n#include <unistd.h>\nint main() {{ {statement}; return 3; }}"
    program = build(tmp_path / "server", source, *flags, language="c++")
    result = run(tmp_path, [program])
    assert result.status == 3 and result.stderr.startswith(execute(program).stderr)
    assert result.report["failure"]["error_text"].startswith("no model 7")


@pytest.mark.parametrize(
    ("statement", "words"),
    [('assert(!"ready")', "Assertion"), ('throw std::runtime_error("no model")', "no model")],
)
def test_an_abort_has_its_function_and_line(tmp_path, statement, words):
    source = tmp_path / "server.cpp"
    source.write_text(f"#include <cassert>\n#include <stdexcept>\nvoid set_up() {{ {statement}; }}")
    program = build(
        tmp_path / "server", "void set_up(); int main() { set_up(); }", source, "-g", language="c++"
    )
    result = run(tmp_path, [program])
    failure = result.report["failure"]
    assert (result.status, failure["where"]) == (-signal.SIGABRT, f"{source}:3")
    assert failure["function"].startswith("set_up") and words in failure["error_text"]


def test_a_fault_is_where_it_was_last_seen_until_its_stack_is_asked_for(script, tmp_path):
    library(tmp_path / "libops.so", "void fill(int* p) { *p = 1; }")
    source = "import ctypes, time\ntime.sleep(0.3); ctypes.CDLL('./libops.so').fill(None)"
    result = script(source)
    assert (
        result.report["failure"]["from_last_sample"] and "last seen at train.py:2" in result.stderr
    )
    assert "jitprobe --crash-stack --" in result.stderr.splitlines()[-1]
    result = script(source, ["--crash-stack"])
    failure = result.report["failure"]
    assert (result.status, failure["function"]) == (-signal.SIGSEGV, "fill in libops.so")
    assert not failure["from_last_sample"]


def test_no_signal_is_caught_unless_that_is_asked_for():
    command = ["grep", "^Sig[CIB]", "/proc/self/status"]
    assert jitprobe("--", *command).stdout == execute(*command).stdout


def test_a_crash_in_a_constructor_names_its_library(script, tmp_path):
    library(
        tmp_path / "libops.so", "__attribute__((constructor)) void c(void) { __builtin_trap(); }"
    )
    report = script("import ctypes; ctypes.CDLL('./libops.so')").report
    assert report["failure"]["function"] == "the constructors of libops.so"


def test_a_failed_start_gets_no_advice_on_speed(fake):
    result = fake.run_command(["sh", "-c", f"{fake.app} init run {fake.ptx()}; exit 3"])
    assert result.report["outcome"] == "failed" and "jit" in result.report.ids
    assert "Fix:" not in result.stderr and "can save" not in result.stderr


def test_a_kill_is_put_down_to_memory_only_if_linux_counted_one(script):
    result = script("import os; os.kill(os.getpid(), 9)")
    assert result.report["failure"]["signal"] == 9 and not result.report.ids
    counted = result.trace.read_text().replace('"type":"close"', '"type":"close","oom_kill":true')
    result.trace.write_text(counted)
    assert "lack of memory" in report_of(result.trace).finding("known-failure")["title"]


def test_a_kill_that_linux_counts_during_the_run_is_noticed(tmp_path):
    counters = tmp_path / "vmstat"
    counters.write_text("pgfault 9\noom_kill 2\n")
    mount = f'mount --bind {counters} /proc/vmstat && exec "$@"'
    faked = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    if execute(*faked, "true").returncode != 0:
        pytest.skip("needs a mount namespace")
    for count, is_counted in (2, False), (3, True):
        dies = f"sleep 0.5; printf 'pgfault 9\\noom_kill {count}\\n' >{counters}; kill -9 $$"
        result = execute(*faked, JITPROBE, "--", "sh", "-c", dies)
        assert ("killed for lack of memory" in result.stderr) == is_counted


def test_every_known_failure_has_an_example():
    assert set(SAID) == {row["id"] for row in ROWS if "says" in row}


@pytest.mark.parametrize(
    "row",
    [row for row in ROWS if "says" in row and "needs_full_shared_memory" not in row],
    ids=lambda row: row["id"],
)
def test_a_known_failure_is_told_by_its_words(tmp_path, row):
    for line in SAID[row["id"]]:
        result = run(tmp_path, [*SAYS, line, 1])
        assert result.report.finding("known-failure")["title"] == row["cause"], line
    assert report_of(result.trace).finding("known-failure")["title"] == row["cause"]
    assert not run(tmp_path, [*SAYS, line, 0]).report.ids


@pytest.mark.parametrize(
    "how",
    [
        "os.posix_fallocate(file, 0, size)",
        "os.ftruncate(file, size); mmap.mmap(file, size).write(bytes(size))",
    ],
)
def test_a_full_shared_memory_has_its_size_and_the_need(script, how):
    mount = 'mount -t tmpfs -o size=4m none /dev/shm && exec "$@"'
    small = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    if execute(*small, "true").returncode != 0:
        pytest.skip("needs a mount namespace")
    opens = (
        "import mmap, os\nfile, size = os.open('/dev/shm/batch', os.O_RDWR | os.O_CREAT), 6 << 20"
    )
    finding = script(f"{opens}\n{how}", prefix=small).report.finding("known-failure")
    assert "has 4.0 MiB" in finding["evidence"] and "file of 6.0 MiB" in finding["evidence"]
    assert finding["fix_commands"] == ["--shm-size=8g"]
    assert not script("open('/dev/full', 'wb', 0).write(b'x')").report.ids


def test_a_scripts_clean_up_is_not_taken_for_its_failure(script):
    wrapper = ["bash", "-c", '"$@"; status=$?; grep -q x /dev/null; exit $status', "bash"]
    assert script("1 / 0", prefix=wrapper).report["failure"]["exception"] == "ZeroDivisionError"


def test_a_child_whose_failure_was_ignored_is_not_blamed(script):
    failure = script("import subprocess; subprocess.run('false'); exit('no data')").report[
        "failure"
    ]
    assert (failure["child_command"], failure["error_text"]) == (None, "no data")


def test_what_a_wrapper_said_before_its_exec_is_not_shown(script):
    wrapper = ["bash", "-c", 'cd /no/such/folder 2>/dev/null; exec "$@"', "bash"]
    assert script("exit('no data')", prefix=wrapper).report["failure"]["error_text"] == "no data"


def test_no_word_of_the_programs_is_saved_as_an_exceptions_type(script):
    result = script("exit('Traceback (most recent call last):\\n' + 'AcmeCorp'[::-1] + ': denied')")
    assert "proCemcA" in result.report["failure"]["error_text"]
    assert "proCemcA" not in result.trace.read_text()


def test_a_handled_error_of_the_driver_is_not_the_cause_of_another(fake):
    starts = "import ctypes; ctypes.CDLL('libcuda.so.1').cuInit(0)"
    for then, is_cause in ("{}['rate']", False), ("raise OSError('no GPU')", True):
        result = fake.run_command([sys.executable, "-c", f"{starts}; {then}"], FAKE_INIT_ERROR=100)
        assert ("met a CUDA error" in result.stderr) == is_cause
    off = fake.run_command(
        [sys.executable, "-c", starts], FAKE_INIT_ERROR=100, CUDA_VISIBLE_DEVICES=-1
    )
    assert off.report["outcome"] == "ready" and "Fix:" not in off.stderr


ODD_OUTPUT = r"""#include <printf.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int calls;
int print(FILE* to, const struct printf_info* i, const void* const* a) {
  return fprintf(to, "%d", ++calls);
}
int count(const struct printf_info* i, size_t n, int* t, int* s) { return 0; }
void handle(int signal) { write(2, "signal\n", 7); }
int main(void) {
  register_printf_specifier('W', print, count);
  fprintf(stderr, "%W %W\n");
  static char room[1 << 16];
  stack_t stack = {room + sizeof room / 2, 0, sizeof room / 2};
  sigaltstack(&stack, 0);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, 0);
  raise(SIGUSR1);
  size_t unused = 0;
  while (room[unused] == 0) ++unused;
  printf("%d %zu\n", calls, sizeof room - unused);
}"""


def test_copying_the_words_repeats_no_call_and_spares_a_handlers_stack(tmp_path):
    program = build(tmp_path / "odd", ODD_OUTPUT, "-w", "-Wl,-z,now")
    bare, recorded = execute(program), jitprobe("-q", "--", program)
    (calls, stack), (own_calls, own_stack) = (
        map(int, each.stdout.split()) for each in (recorded, bare)
    )
    assert (recorded.stderr, calls) == (bare.stderr, own_calls) and stack - own_stack < 256
