"""Runs the built jitprobe as a user would."""

import gzip
import importlib.util
import json
import os
import pty
import re
import select
import signal
import socket
import subprocess
import time
import weakref
from dataclasses import dataclass
from pathlib import Path

import pytest
import schemas

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("JITPROBE_BUILD", ROOT / "build")).resolve()
JITPROBE = BUILD / "jitprobe"
FAKE = BUILD / "tests/fake_driver"
TARGETS = BUILD / "tests/targets"
PROGRAMS = BUILD / "tests/gpu/programs"
FIXTURES = ROOT / "tests/fixtures"
ALL_TRACES = sorted([*FIXTURES.glob("*/*.jitprobe*"), *ROOT.glob("examples/*.jitprobe*")])
TESTS_BEGAN = time.time_ns()
UNDER_QEMU = "QEMU_LD_PREFIX" in os.environ
# A name that would act in a page, Markdown, a shell or a terminal, and is no UTF-8.
HOSTILE = "</script><img src=x onerror=hacked=1><!--\"'`$(id)|*[a](b)&amp;{{body}}\x1b[31m\n\udcff"
# All ranks are local, so Open MPI need not look for ssh.
MPIRUN = (
    "mpirun --mca plm_rsh_agent false --allow-run-as-root --oversubscribe --bind-to none".split()
)


def environment(**changes):
    """This process's variables without those that steer CUDA or jitprobe. None unsets one."""
    steering = ("CUDA_CACHE", "CUDA_FORCE", "CUDA_DISABLE", "CUDA_MODULE", "JITPROBE_", "NO_COLOR")
    changes.setdefault("XDG_CACHE_HOME", BUILD / "tests/memos")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(steering)}
    return {name: str(value) for name, value in {**kept, **changes}.items() if value is not None}


def execute(*command, timeout=120, input=None, **options):
    options.setdefault("env", environment())
    options.setdefault("stdin", subprocess.DEVNULL if input is None else subprocess.PIPE)
    # In a session of its own, all that it starts can be ended with it, and nothing else.
    options.setdefault("start_new_session", True)
    with subprocess.Popen(
        [str(word) for word in command],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="surrogateescape",
        **options,
    ) as process:
        try:
            stdout, stderr = process.communicate(input, timeout)
        except BaseException:
            if process.returncode is None:
                end_session(process.pid)
            raise
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def end_session(leader):
    """The leader must be a child that has not been waited for, so that its number is its own."""
    subprocess.run(["pkill", "-KILL", "--session", str(leader)], check=False)
    os.kill(leader, signal.SIGKILL)


def unwrapped(text):
    """A report as one line, with its paths and commands whole again."""
    return " ".join(re.sub(r"(?<=/)\n *", "", text.replace("\\\n", "")).split())


def require_module(name):
    """Skips the test unless the `python3` on PATH has this module."""
    finds = f"import importlib.util as u; assert u.find_spec({name!r})"
    if execute("python3", "-c", finds).returncode != 0:
        pytest.skip(f"needs {name}")


def jitprobe(*arguments, **options):
    return execute(JITPROBE, *arguments, **options)


def is_ephemeral(path):
    """Whether mountinfo puts the path in memory, or in the own layer of a container."""
    path, kinds = Path(os.path.realpath(path)), {}
    for line in Path("/proc/self/mountinfo").read_text().splitlines():
        kinds[Path(line.split()[4])] = line.partition(" - ")[2].split()[0]
    kind = next(kinds[place] for place in (path, *path.parents) if place in kinds)
    is_container = any(map(os.path.exists, ("/.dockerenv", "/run/.containerenv"))) or any(
        map(os.environ.get, ("KUBERNETES_SERVICE_HOST", "container"))
    )
    return kind in ("tmpfs", "ramfs") or (is_container and kind == kinds[Path("/")] == "overlay")


class CoreWatch:
    """The kernel's own account of how long tasks have waited for a core since this was made."""

    def __init__(self):
        self.start, self.stalled = time.monotonic(), self.stalled_since_boot()

    @staticmethod
    def stalled_since_boot():
        try:
            some = Path("/proc/pressure/cpu").read_text().splitlines()[0]
        except OSError:
            return None
        # The kernel averages over the cores, and all of the waiting may have been on one.
        return int(some.rpartition("total=")[2]) / 1e6 * os.cpu_count()

    def seconds(self):
        if self.stalled is not None:
            return self.stalled_since_boot() - self.stalled
        # Without that account, only a machine that is crowded right now counts.
        runnable = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[0])
        is_crowded = max(runnable, os.getloadavg()[0]) > len(os.sched_getaffinity(0))
        return time.monotonic() - self.start if is_crowded else 0


class Report(dict):
    """A JSON report, with short ways to what tests ask of it."""

    cores = CoreWatch()  # Each test starts a new one.

    def __init__(self, document, is_replay=False):
        super().__init__(document)
        self.is_replay, self.queued_seconds = is_replay, self.cores.seconds()
        # So every report of every test is checked. A GPU machine may lack the module; CI has it.
        if "kind" in document and importlib.util.find_spec("jsonschema"):
            schemas.validate(document, document["kind"])

    def is_true_of_this_machine(self, finding):
        """No test plants these two by chance, so each needs evidence that is not jitprobe's."""
        if finding["id"] == "cache-ephemeral":
            return not self.is_replay and is_ephemeral(finding["owner"])
        if finding["id"] == "oversubscribed":
            # jitprobe counts whole samples, so its figure may be the higher one.
            return not self.is_replay and self.queued_seconds >= finding["seconds"] / 2
        return False

    @property
    def blamed(self):
        findings = [each for each in self["findings"] if not self.is_true_of_this_machine(each)]
        return {(finding["id"], os.path.basename(finding["owner"])) for finding in findings}

    @property
    def ids(self):
        return {name for name, _ in self.blamed}

    def package(self, wanted):
        (found,) = [package for package in self["packages"] if package["name"] == wanted]
        return found

    def finding(self, wanted):
        (found,) = [finding for finding in self["findings"] if finding["id"] == wanted]
        return found

    def seconds(self, category, owner=None):
        (row,) = [row for row in self["ledger"] if row["category"] == category]
        if owner is None:
            return row["seconds"]
        return sum(s["seconds"] for s in row["owners"] if os.path.basename(s["owner"]) == owner)


def recorded_trace(name, scratch):
    """A trace that a GPU recorded. The large ones are unpacked to the folder `scratch`."""
    trace = FIXTURES / "traces" / f"{name}.jitprobe"
    if trace.exists():
        return trace
    unpacked = scratch / trace.name
    unpacked.write_bytes(gzip.decompress(trace.with_suffix(".jitprobe.gz").read_bytes()))
    return unpacked


def was_recorded_now(trace):
    """Whether this is a trace that a test has just recorded, and no fixture or a copy of one."""
    try:
        with open(trace, "rb") as file:
            header = json.loads(file.readline())
    except (OSError, TypeError, ValueError):
        return False
    return header.get("external", False) or TESTS_BEGAN <= header.get("wall", 0) <= time.time_ns()


def json_of(command, *arguments, status=0, **options):
    result = jitprobe(command, "--json", "-", *arguments, **options)
    assert result.returncode == status, result.stderr
    is_replay = command in ("report", "diff") and not any(map(was_recorded_now, arguments))
    return Report(json.loads(result.stdout), is_replay)


def report_of(*traces):
    return json_of("report", *traces)


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    report: Report
    trace: Path

    def printed(self, name):
        """The seconds that the target printed after `name`."""
        return seconds_after(name, self.stdout)


def seconds_after(name, output):
    lines = [line.split() for line in output.splitlines()]
    return sum(float(words[1]) for words in lines if words[:1] == [name])


def mpirun(ranks, command, **options):
    result = execute(*MPIRUN, "-n", ranks, *command, **options)
    assert result.returncode == 0, result.stderr
    return result


def run(folder, command, flags=(), **options):
    trace, report = folder / "run.jitprobe", folder / "run.json"
    # From outside, all that can be seen of an emulated program is the emulator.
    flags = [*flags, "--no-samples"] if UNDER_QEMU and "--no-samples" not in flags else flags
    result = jitprobe("-o", trace, "--json", report, *flags, "--", *command, **options)
    assert report.exists(), result.stderr
    parsed = Report(json.loads(report.read_text()))
    return Run(result.returncode, result.stdout, result.stderr, parsed, trace)


def with_fix(finding, command):
    """The command behind a shell that has first been given the finding's fix, as printed."""
    return ["bash", "-ec", "\n".join([*finding["fix_commands"], 'exec "$@"']), "bash", *command]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def in_pid_namespace(*command, own_proc=True):
    """The command as pid 1 of a namespace, so that a wrong signal can reach nothing outside it."""
    unshare = ["unshare", "--map-root-user", "--pid", "--fork", "--kill-child"]
    if execute(*unshare, "--mount-proc", "true").returncode != 0:
        pytest.skip("needs a pid namespace")
    return [*unshare, *(["--mount-proc"] if own_proc else []), *command]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class Terminal:
    """A command on a terminal of its own."""

    def __init__(self, *command, env=None):
        self.pid, self.master = pty.fork()
        if self.pid == 0:
            try:
                # A shell has its background jobs ignore Ctrl-C, and the tests may run as one.
                signal.signal(signal.SIGINT, signal.SIG_DFL)
                os.execvpe(command[0], [str(word) for word in command], env or os.environ)
            finally:
                os._exit(127)  # This copy of pytest must not go on to run the tests.
        self.text = ""
        self.end_if_abandoned = weakref.finalize(self, end_session, self.pid)

    def read_until(self, wanted):
        while wanted not in self.text:
            assert select.select([self.master], [], [], 20)[0], self.text
            try:
                self.text += os.read(self.master, 4096).decode(errors="replace")
            except OSError:
                raise AssertionError(f"it ended after: {self.text}") from None

    def type(self, keys):
        os.write(self.master, keys)

    def status(self):
        self.end_if_abandoned.detach()
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        os.close(self.master)
        return status


class Comparison(Report):
    @property
    def statuses(self):
        return {variant["name"]: variant["status"] for variant in self["variants"]}

    def variant(self, name):
        (found,) = [variant for variant in self["variants"] if variant["name"] == name]
        return Report(found)


def compare(command, *flags, **options):
    return Comparison(json_of("compare", *flags, "--", *command, **options))


def diff(before, after):
    return json_of("diff", before, after)


def files_in(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def keep_as_fixture(name, text):
    if "JITPROBE_RECORD" in os.environ:
        path = Path(os.environ["JITPROBE_RECORD"]) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
