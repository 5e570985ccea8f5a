"""Time and locks are charged to the file, job or process that is really behind them."""

import fcntl
import json
import os
import shutil
import sys

import pytest
from harness import JITPROBE, ROOT, Report, execute, in_pid_namespace, run
from planted_lines import seconds_in

TO_EXIT = ["--until", "exit"]
SPINS = "import time\nend = time.time() + 1\nwhile time.time() < end: pass\n"


def python(folder, source, flags=TO_EXIT):
    (folder / "app.py").write_text(source)
    return run(folder, [sys.executable, "app.py"], flags, cwd=folder).report


def files_of(report, kind):
    found = [each for each in report["activities"] if each["kind"] == kind and each["inside"]]
    return [os.path.basename(each["inside"]) for each in found]


def with_files(folder):
    (folder / "weights.bin").write_bytes(os.urandom(1 << 20) * 48)
    with open(folder / "dataset.h5", "wb") as unread:
        unread.truncate(5 << 30)
    return "import mmap, os, time\ndataset = open('dataset.h5', 'rb')\ndataset.read(100)\n"


@pytest.mark.parametrize(
    ("read", "named"),
    [("while file.readinto(room): pass", True), ("os.preadv(file.fileno(), [room], 0)", False)],
)
def test_a_file_that_is_only_open_is_not_blamed(tmp_path, read, named):
    source = f"""{with_files(tmp_path)}
room, end = bytearray(1 << 20), time.process_time() + 1
file = open('weights.bin', 'rb', 0)
while time.process_time() < end:
    file.seek(0)
    {read}"""
    report = python(tmp_path, source)
    assert seconds_in(report, "file-read") > 0.3 and "dataset.h5" not in json.dumps(report)
    assert not named or files_of(report, "file-read")[0] == "weights.bin"


def test_a_file_that_is_only_mapped_is_not_blamed(tmp_path):
    source = f"""{with_files(tmp_path)}
unread = mmap.mmap(dataset.fileno(), 0, prot=mmap.PROT_READ)
file, end = open('weights.bin', 'rb'), time.time() + 1.5
os.fsync(file.fileno())
while time.time() < end:
    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    with mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as weights:
        weights.madvise(mmap.MADV_RANDOM)
        weights[::4096]"""
    report = python(tmp_path, source)
    if seconds_in(report, "file-read") < 0.3:
        pytest.skip("needs a folder on a disk")
    assert files_of(report, "file-read")[0] == "weights.bin"
    assert "dataset.h5" not in json.dumps(report)


def test_waiting_for_the_disk_to_write_is_named(tmp_path):
    source = """import os, time
file, end = open('checkpoint', 'wb', 0), time.time() + 1.5
while time.time() < end:
    file.seek(0); file.write(b'x' * 4096); os.fsync(file.fileno())"""
    report = python(tmp_path, source)
    if '"state":"blocked"' not in (tmp_path / "run.jitprobe").read_text():
        pytest.skip("needs a folder on a disk")
    assert files_of(report, "file-write")[0] == "checkpoint"
    assert "system call" not in json.dumps(report)


SHORT = f"{sys.executable} short.py"


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        (["bash", "-c", f"{SHORT} & sleep 3 & wait"], TO_EXIT),
        (["bash", "-c", f"sleep 600 & {SHORT} & wait"], ["--timeout", "3s"]),
        ([sys.executable, "children.py"], TO_EXIT),
    ],
    ids=["shell", "hang", "in turn"],
)
def test_the_shorter_of_two_jobs_is_not_blamed(tmp_path, command, flags):
    (tmp_path / "short.py").write_text(SPINS)
    (tmp_path / "children.py").write_text(
        f"from subprocess import Popen\nlong = Popen(['sleep', '3'])\n"
        f"short = Popen({SHORT.split()})\nshort.wait()\nlong.wait()\n"
    )
    report = run(tmp_path, command, flags, cwd=tmp_path).report
    assert seconds_in(report, "compute", "short.py:3") < 0.2
    assert report.ids <= {"slow-child"}
    assert all("sleep 3" in finding["title"] for finding in report["findings"])
    assert seconds_in(report, "sleep") > 2


def test_a_job_that_the_next_one_follows_is_blamed(tmp_path):
    (tmp_path / "short.py").write_text(SPINS)
    source = f"import subprocess\nsubprocess.run({SHORT.split()})\nsubprocess.run(['sleep', '2'])"
    report = python(tmp_path, source)
    assert seconds_in(report, "compute", "short.py:3") + seconds_in(report, "cpu-wait") > 0.7


@pytest.mark.parametrize(("wait", "kind"), [("sleep", "sleep"), ("socket", "network-wait")])
def test_java_waits_for_what_it_waits_for(tmp_path, wait, kind):
    if not shutil.which("javac"):
        pytest.skip("needs a JDK")
    assert execute("javac", "-d", tmp_path, ROOT / "tests/targets/Waits.java").returncode == 0
    report = run(tmp_path, ["java", "-cp", tmp_path, "Waits", wait], TO_EXIT).report
    assert seconds_in(report, kind) > 1.2 and seconds_in(report, "lock-wait") < 1


BLOCKS = "fcntl.flock(open('build.lock'), fcntl.LOCK_EX)"
TRIES = """while True:
    with open('build.lock') as file, contextlib.suppress(BlockingIOError):
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        break
    time.sleep(0.05)"""
POLLS = "while os.path.exists('build.lock'): time.sleep(0.05)"


def lock_finding_in_container(folder, wait):
    (folder / "app.py").write_text(f"import contextlib, fcntl, os, time\n{wait}")
    probe = [JITPROBE, "--json", "-", "--timeout", "2s", "--", sys.executable, "app.py"]
    result = execute(*in_pid_namespace(*probe), cwd=folder)
    return Report(json.loads(result.stdout)).finding("stale-lock")


@pytest.mark.parametrize("wait", [BLOCKS, TRIES, POLLS], ids=["blocks", "tries", "polls"])
def test_a_lock_that_is_held_in_another_container_is_not_to_be_removed(tmp_path, wait):
    with open(tmp_path / "build.lock", "w") as file:
        if wait != POLLS:
            fcntl.flock(file, fcntl.LOCK_EX)
        finding = lock_finding_in_container(tmp_path, wait)
    assert "another program holds" in finding["title"] and not finding["fix_commands"]


def test_a_lock_folder_that_containers_may_share_is_not_called_stale(tmp_path):
    if execute("stat", "--file-system", "--format=%T", tmp_path).stdout == "overlayfs\n":
        pytest.skip("needs a folder that is not a container's own")
    (tmp_path / "build.lock").mkdir()
    finding = lock_finding_in_container(tmp_path, POLLS)
    assert "cannot be seen" in finding["title"] and not finding["fix_commands"]
