"""Why the time went, on real processes: spins, repeated imports, chains and children."""

import pytest
from harness import jitprobe, unwrapped
from mock_packages import MockProgram
from planted_lines import seconds_in

SLOW_TOP_LEVEL = "import time\ntime.sleep(1)\ndef {function}():\n    time.sleep(0.3)\n"

# The child sleeps, so a busy machine cannot take it for the one that waits.
SPIN = """
import multiprocessing, os, time
def work(done):
    time.sleep(2)
    done.value = 1
    os._exit(0)
def wait(done):
    while not done.value:
        {body}
done = multiprocessing.RawValue("i", 0)
multiprocessing.get_context("fork").Process(target=work, args=(done,)).start()
wait(done)
time.sleep(0.3)
"""

WORKERS = """
import multiprocessing
def work():
    pass
if __name__ == "__main__":
    workers = [multiprocessing.get_context("{method}").Process(target=work) for _ in range(2)]
    for worker in workers:
        worker.start()
        {after_each}
    for worker in workers:
        worker.join()
"""


@pytest.fixture
def program(tmp_path):
    return MockProgram(tmp_path)


def text_of(program, *flags):
    return unwrapped(jitprobe("report", *flags, program.folder / "run.jitprobe").stdout)


@pytest.mark.parametrize("body", ["os.sched_yield()", "pass"])
def test_a_spin_goes_to_the_child_that_it_waits_for(program, body):
    report = program.write(SPIN.format(body=body)).report()
    (asleep,) = [each for each in report["activities"][:1] if each["kind"] == "sleep"]
    assert asleep["awaited"] == "the child work()" and asleep["where"].endswith("serve.py:4")
    assert "slow-compute" not in report.ids


def test_computing_beside_a_child_that_lives_on_is_no_spin(program):
    program.write(
        """
        import subprocess, time
        child = subprocess.Popen(["sleep", "60"])
        end = time.process_time() + 1
        while time.process_time() < end: pass
        time.sleep(0.5)
        child.kill()
        """
    )
    assert seconds_in(program.report(), "compute", "serve.py:5") > 0.5


@pytest.mark.parametrize(
    ("after_each", "order"), [("worker.join()", "one after another"), ("pass", "side by side")]
)
def test_spawned_workers_repeat_the_imports(program, after_each, order):
    program.add("heavy.model.load", SLOW_TOP_LEVEL)
    report = program.write(WORKERS.format(method="spawn", after_each=after_each)).report()
    finding = report.finding("repeated-imports")
    assert "imported heavy" in finding["evidence"] and f"2 workers, {order}" in finding["evidence"]
    assert '"fork"' in finding["fix"]
    imports = [step["process"] for step in report["steps"] if step["name"] == "imports"]
    assert imports[:2] == ["main process", "worker"]
    assert "<string>" not in text_of(program, "--full")


def test_forked_workers_do_not(program):
    program.add("heavy.model.load", SLOW_TOP_LEVEL)
    report = program.write(WORKERS.format(method="fork", after_each="worker.join()")).report()
    assert "repeated-imports" not in report.ids


def add_chain(program, import_line):
    program.add("extras.tables.read", SLOW_TOP_LEVEL)
    program.imports.pop()
    program.add(
        "models.auto.load", import_line + "\nimport time\ndef load():\n    time.sleep(0.3)\n"
    )


def test_a_chain_leads_from_the_users_line_to_the_slow_package(program):
    add_chain(program, "import extras.tables")
    report = program.write("load()").report()
    chain = [(each["depth"], each["package"], each["where"]) for each in report["imports"]]
    assert (0, "models", f"{program.script}:1") in chain
    assert (1, "extras", f"{program.packages}/models/auto.py:1") in chain
    finding = report.finding("slow-imports")
    assert "serve.py:1 → models/auto.py:1 → extras" in finding["evidence"]
    # The line that could be moved is not the user's, and the user's own is needed.
    assert finding["has_fix"] is False and "inside the function" not in finding["fix"]
    assert "apply the first fix" not in text_of(program)


def test_an_import_that_the_start_does_not_use_can_be_moved(program):
    add_chain(program, "import extras.tables")
    assert "inside the function" in program.write("").report().finding("slow-imports")["fix"]


def test_a_branch_that_its_importer_can_do_without_is_named(program):
    add_chain(program, "try:\n    import extras.tables\nexcept ImportError:\n    pass")
    report = program.write("load()").report()
    assert [each["package"] for each in report["imports"] if each["optional"]] == ["extras"]
    finding = report.finding("slow-imports")
    assert finding["owner"] == "extras" and "an environment without" in finding["fix"]


def test_a_wait_names_the_child_by_its_command(program):
    report = program.write('import subprocess\nsubprocess.run(["sleep", "1.5"])').report()
    finding = report.finding("slow-child")
    assert finding["title"] == "it waits for its child sleep 1.5"
    assert finding["where"].endswith("serve.py:3")


def test_a_hang_names_the_thread_by_its_function(program):
    program.write(
        """
        import threading
        lock = threading.Lock()
        def load_weights():
            lock.acquire()
        lock.acquire()
        loader = threading.Thread(target=load_weights)
        loader.start()
        loader.join()
        """
    )
    report = program.report(flags=["--timeout", "4s"])
    assert report["last_activity"]["awaited"] == "the thread load_weights()"
    assert "it waits for the thread load_weights()" in text_of(program)
