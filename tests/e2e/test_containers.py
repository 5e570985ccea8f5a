"""What jitprobe says of a start in a container."""

import hashlib
import http.server
import json
import shlex
import shutil
import sys
import threading
import time

import pytest
from engines import SYSTEM, fill_distroless, fill_for_system, fill_with_shell
from harness import (
    JITPROBE,
    compare,
    free_port,
    jitprobe,
    json_of,
    report_of,
    unwrapped,
    wait_until,
)

APP = "/app/contained"
JIT = ["/app/fake_app", "init", "run", "/app/slow.ptx"]
CACHED = ["-e", "CUDA_CACHE_PATH=/cache"]


def with_lines(engines, lines, command):
    """Runs those that are commands, and gives the others to the engine as options."""
    options = []
    for words in map(shlex.split, lines):
        if words[0].startswith("-"):
            options += words
        else:
            assert engines.execute(*words).returncode == 0
    return [*command[:-5], *options, *command[-5:]]


@pytest.mark.parametrize("prefix", [["podman"], ["docker", "container"], ["sudo", "-E", "podman"]])
def test_a_planted_cause_is_named_in_a_distroless_image(engines, prefix, tmp_path):
    engines.require(prefix[0])
    if prefix[0] == "sudo" and engines.execute("sudo", "-nE", "true").returncode != 0:
        pytest.skip("needs sudo without a password")
    options = ["--rm", "--read-only", "-u", "1234", "-e", "HF_TOKEN=secret"]
    image = engines.image(ENTRYPOINT=JIT[:1], CMD=JIT[1:])
    result = engines.run(tmp_path, [*prefix, "run", *options, image], ["--full"])
    report = result.report
    assert (result.status, report["outcome"], report["complete"]) == (0, "ready", True)
    assert {("jit", "slow.ptx"), ("cache-unwritable", "ComputeCache")} <= report.blamed
    assert report.finding("jit")["owner"] == "/app/slow.ptx"
    assert (report["program_name"], report["container"]["program"]) == ("fake_app", JIT)
    assert report["processes"][0]["pid"] == 1 and report["sampled"]
    assert report.seconds("container-create") > 0.01 and report.seconds("jit-compile") >= 0.7
    assert sum(row["seconds"] for row in report["ledger"]) == pytest.approx(report["total_seconds"])
    assert "--entrypoint=/.jitprobe/bin/jitprobe-entry" in result.stderr
    assert "secret" not in result.stderr + result.trace.read_text()
    assert report_of(result.trace)["findings"] == report["findings"]
    assert "image-" not in jitprobe("report", "--redact", "--full", result.trace).stdout


@pytest.mark.parametrize(
    "engine, options", [("podman", []), ("docker", ["-u", "77"]), ("podman", ["--tmpfs", "/cache"])]
)
def test_the_advised_volume_spares_the_next_container_its_compile(
    engines, engine, options, tmp_path
):
    engines.require(engine)

    def fill(root):
        fill_with_shell(root)
        (root / "cache").mkdir()
        (root / "cache").chmod(0o777)

    command = [engine, "run", "--rm", *CACHED, *options, engines.image(fill), *JIT]
    first = engines.run(tmp_path, command).report
    lines = first.finding("cache-ephemeral")["fix_commands"]
    if "--tmpfs" not in options:
        assert first["container"]["cache_commands"] == lines
        assert first["container"]["cache_saves_seconds"] == pytest.approx(0.7, abs=0.3)
    command = with_lines(engines, lines, command)
    filling, later = (engines.run(tmp_path, command).report for _ in range(2))
    assert "cache-cold" in filling.ids
    assert "cache-ephemeral" not in [each["id"] for each in filling["findings"]]
    assert later.seconds("jit-compile") == 0 < later.seconds("cache-read")


def test_a_variable_is_unset_where_it_was_set(engines, tmp_path):
    off = "CUDA_CACHE_DISABLE=1"
    command = ["podman", "run", "--rm", engines.image(variables=[off]), *JIT]
    lines = engines.run(tmp_path, command).report.finding("cache-disabled")["fix_commands"]
    assert (
        "cache-disabled"
        not in engines.run(tmp_path, with_lines(engines, lines, command)).report.ids
    )
    typed = engines.run(tmp_path, ["podman", "run", "--rm", "-e", off, engines.image(), *JIT])
    assert typed.report.finding("cache-disabled")["fix"].startswith(
        "take CUDA_CACHE_DISABLE out of your command"
    )


@pytest.mark.parametrize(
    "engine, line", [("podman", "--device nvidia.com/gpu=all"), ("docker", "--gpus all")]
)
def test_a_container_without_the_gpu_is_named(engines, engine, line, tmp_path):
    engines.require(engine)
    command = [engine, "run", "--rm", "-e", "LD_LIBRARY_PATH=", engines.image(), *JIT]
    result = engines.run(tmp_path, command)
    assert (result.status, result.report["outcome"]) == (4, "failed")
    assert result.report.finding("container-without-gpu")["fix_commands"] == [line]
    assert result.report["findings"][0]["fix_commands"] == [line]


def test_a_program_that_wants_no_gpu_is_not_told_to_get_one(engines, tmp_path):
    report = engines.run(tmp_path, ["podman", "run", "--rm", engines.image(), APP]).report
    assert (report["outcome"], report["jit"], report.ids - {"slow-container"}) == (
        "ready",
        "no-cuda",
        set(),
    )


def test_a_missing_library_is_explained_from_the_images_files(engines, tmp_path):
    def fill(root):
        fill_distroless(root)
        (root / "opt/vendor/lib").mkdir(parents=True)
        next(root.rglob("libstdc++.so.6")).rename(root / "opt/vendor/lib/libstdc++.so.6")

    result = engines.run(tmp_path, ["podman", "run", "--rm", engines.image(fill), *JIT])
    assert result.status == 127
    assert "libstdc++.so.6" in result.report.finding("library-not-found")["title"]


def test_a_cpu_limit_below_the_threads_is_named(engines, tmp_path):
    command = ["podman", "run", "--rm", "--cpus", "0.2", engines.image(), APP, "compute", "4"]
    if engines.execute(*command[:-2]).returncode != 0:
        pytest.skip("needs a limit on processor time")
    finding = engines.run(tmp_path, command, ["--until", "exit"]).report.finding("oversubscribed")
    assert "4 threads ready to run, and a limit of 0.2 CPUs" in finding["evidence"]
    assert "--cpus 4" in finding["fix"] and finding["fix_commands"] == ["-e OMP_NUM_THREADS=1"]


def test_pythons_lines_are_seen_and_its_fix_is_for_the_dockerfile(engines, tmp_path):
    (tmp_path / "big.py").write_text(
        "".join(f"def f{n}(a):\n  return a + {n}\n" for n in range(40000))
    )
    (tmp_path / "main.py").write_text("import time\nimport big\ntime.sleep(0.5)\n")
    options = [*SYSTEM, "-v", f"{tmp_path}:/app:ro", engines.image(fill_for_system)]
    command = ["podman", "run", "--rm", *options, "/usr/bin/python3", "/app/main.py"]
    report = engines.run(tmp_path, command, ["--until", "exit"]).report
    assert ("sleep", "/app/main.py:3") in [
        (each["kind"], each["where"]) for each in report["activities"]
    ]
    (line,) = report.finding("no-bytecode")["fix_commands"]
    assert line.startswith("RUN /usr/bin/python3") and " -m compileall " in line


@pytest.fixture
def registry(engines, tmp_path):
    """Gives the name of an image whose layer takes 1.2 s to come."""
    folder = tmp_path / "image"
    engines.podman("save", "--format", "oci-dir", "--output", folder, engines.image(CMD=[APP, "x"]))
    (entry,) = json.loads((folder / "index.json").read_text())["manifests"]

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            digest = entry["digest"] if "/manifests/" in self.path else self.path
            blob = folder / "blobs/sha256" / digest.rpartition(":")[2].strip("/")
            content = blob.read_bytes() if blob.is_file() else b"{}"
            if "/manifests/" in self.path:
                time.sleep(1.2)
            self.send_response(200)
            self.send_header("Content-Type", entry["mediaType"])
            self.send_header("Content-Length", str(len(content)))
            self.send_header(
                "Docker-Content-Digest", f"sha256:{hashlib.sha256(content).hexdigest()}"
            )
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}/slow"
        server.shutdown()


def test_the_pull_is_a_row_with_a_fix(engines, registry, tmp_path):
    command = ["podman", "run", "--rm", "--tls-verify=false", registry]
    result = engines.run(tmp_path, command)
    assert result.stdout.startswith("first 1") and result.report.seconds("image-pull") >= 1.2
    finding = result.report["findings"][0]
    assert (finding["id"], finding["fix_commands"]) == (
        "slow-container",
        [f"podman pull {registry}"],
    )
    assert engines.run(tmp_path, command).report.seconds("image-pull") == 0


def test_a_time_out_in_the_pull_says_so_and_starts_nothing(engines, registry, tmp_path):
    command = ["podman", "run", "--tls-verify=false", "--pull=always", registry]
    result = engines.run(tmp_path, command, ["--timeout", "1s"])
    assert (result.status, result.stdout, engines.containers()) == (124, "", [])
    assert f"while pulling {registry}" in unwrapped(result.stderr)


def test_nvidias_hook_is_a_row_with_a_fix(engines, tmp_path):
    program = shutil.copy("/bin/sleep", tmp_path / "nvidia-container-runtime-hook")
    hook = {"path": str(program), "args": [str(program), "1.3"]}
    settings = {"version": "1.0.0", "hook": hook, "when": {"always": True}, "stages": ["prestart"]}
    (tmp_path / "hooks").mkdir()
    (tmp_path / "hooks/nvidia.json").write_text(json.dumps(settings))
    command = ["podman", "--hooks-dir", tmp_path / "hooks", "run", "--rm", engines.image(), *JIT]
    report = engines.run(tmp_path, command).report
    assert report.seconds("nvidia-hook") == pytest.approx(1.3, abs=0.25)
    assert ["sudo nvidia-smi -pm 1"] in [each["fix_commands"] for each in report["findings"]]


@pytest.mark.parametrize("kind", ["port", "check"])
def test_a_published_port_counts_only_when_the_program_listens(engines, kind, tmp_path):
    port = free_port()
    options = ["--rm", "--network", "slirp4netns", "-p", f"127.0.0.1:{port}:8000"]
    command = ["podman", "run", *options, engines.image(), APP]
    if engines.execute(*command).returncode != 0:
        pytest.skip("needs a network for containers")
    asks = f"import socket; assert socket.create_connection(('127.0.0.1', {port})).recv(9)"
    until = (
        f"port:{port}" if kind == "port" else f"check:{shlex.join([sys.executable, '-c', asks])}"
    )
    steps = ["catch", "15", "sleep", "1000", "listen", "8000"]
    result = engines.run(tmp_path, [*command, *steps], ["--until", until, "--stop"])
    assert (result.status, result.report["outcome"]) == (0, "ready")
    assert result.report["total_seconds"] > 1 + result.report.seconds("container-create")
    assert result.stdout.endswith("caught\n") and engines.containers() == []


def test_a_detached_container_is_followed_and_left_running(engines, tmp_path):
    script = f"{shlex.join(JIT)} && exec {APP} listen 8000"
    options = ["--rm", "-d", "--name", "server", *CACHED, engines.image(fill_with_shell)]
    command = ["podman", "run", *options, "/bin/sh", "-c", script]
    result = engines.run(tmp_path, command, ["--until", "port:8000"])
    assert (result.status, result.report["outcome"]) == (0, "ready")
    assert result.stdout == engines.podman("inspect", "--format", "{{.Id}}", "server")
    assert result.report["caches"][0]["path"] == "/cache" and "jit" in result.report.ids
    assert engines.containers() == ["server running"] and engines.leftovers() == []
    wait_until(lambda: "record-in-container" not in engines.podman("top", "server", "args"))

    attached = json_of("attach", "--duration", "0.3s", "server", env=engines.env())
    assert attached["command"][:2] == [APP, "listen"]
    inside = engines.run(tmp_path, ["podman", "exec", "server", APP, "exit", "3"])
    assert (inside.status, "first 0" in inside.stdout) == (3, True)
    assert "cannot with podman exec" in inside.report.finding("incomplete")["evidence"]


def test_a_stall_after_the_report_is_told_when_the_container_ends(engines, tmp_path):
    steps = ["/app/fake_app", "init", "print", "ready", "sleep", "1500", *JIT[2:]]
    command = ["podman", "run", "--rm", *CACHED, engines.image(), *steps]
    result = engines.run(tmp_path, command, ["--until", "output:^ready"])
    assert (result.status, result.report["jit"]) == (0, "none")
    assert "stalled after its start-up" in result.stderr and "1 kernel" in unwrapped(result.stderr)
    assert engines.containers() == engines.leftovers() == []


def test_a_detached_container_that_fails_gives_its_status(engines, tmp_path):
    command = ["podman", "run", "-d", engines.image(), APP, "sleep", "300", "exit", "9"]
    result = engines.run(tmp_path, command, ["--until", "port:8000"])
    assert (result.status, result.report["outcome"]) == (9, "failed")


@pytest.mark.parametrize(
    "options, reason",
    [
        (["--restart", "on-failure"], "restarts by itself"),
        (["-d"], "--detach ends before"),
    ],
)
def test_where_jitprobe_stays_outside_the_command_runs_unchanged(
    engines, options, reason, tmp_path
):
    command = ["podman", "run", "--name", "own", *options, engines.image(), APP]
    result = engines.run(tmp_path, command)
    assert (result.status, result.report["outcome"]) == (0, "unknown")
    assert reason in result.report.finding("incomplete")["evidence"]
    assert "jitprobe" not in engines.podman("inspect", "--format", "{{.Config}}", "own")


def test_an_image_without_glibc_runs_and_is_named(engines, tmp_path):
    def fill(root):
        source = tmp_path / "static.c"
        source.write_text('#include <stdio.h>\nint main() { return puts("it ran") < 0; }')
        assert engines.execute("cc", "-static", source, "-o", root / "program").returncode == 0

    result = engines.run(tmp_path, ["podman", "run", "--rm", engines.image(fill), "/program"])
    assert (result.status, result.stdout, result.report["outcome"]) == (0, "it ran\n", "unknown")
    assert "has no glibc" in result.report.finding("incomplete")["evidence"]
    assert engines.containers() == []


def stand_in(folder, name, script):
    (folder / name).write_text(f"#!/bin/bash\n{script}\n")
    (folder / name).chmod(0o755)
    return folder / name


def test_an_engine_on_another_machine_gets_the_command_as_it_is(engines, tmp_path):
    docker = stand_in(tmp_path, "docker", 'echo "$@"')
    env = engines.env(DOCKER_HOST="ssh://user@elsewhere.invalid")
    result = engines.run(tmp_path, [docker, "run", "--rm", "image"], env=env)
    assert result.stdout == "run --rm image\n"
    assert "on another machine" in result.report.finding("incomplete")["evidence"]


def test_an_engine_that_cannot_see_jitprobes_files_runs_the_program_once(engines, tmp_path):
    podman = stand_in(tmp_path, "podman", 'exec podman "${@/src=/src=/elsewhere}"')
    options = ["--rm", "--name", "once", "-v", f"{tmp_path}:/out", engines.image()]
    result = engines.run(
        tmp_path, [podman, "run", *options, APP, "count", "/out/runs", "exit", "3"]
    )
    assert (result.status, (tmp_path / "runs").read_text()) == (3, "ran\n")
    assert "with jitprobe's files" in result.report.finding("incomplete")["evidence"]
    assert engines.containers() == engines.leftovers() == []


def test_a_container_cannot_lead_jitprobe_to_this_machines_files(engines, tmp_path):
    precious = tmp_path / "precious"
    precious.write_text("kept")
    forged = '{"type":"jitprobe-trace","version":3}\n{"type":"mark","t":1,"cause":"until"}'
    script = f"""echo '{forged}' >>$JITPROBE_TRACE; {shlex.join(JIT)}
        for file in /.jitprobe/run/[aoqs]* $JITPROBE_TRACE-next; do ln -sf {precious} $file; done"""
    command = ["podman", "run", "--rm", engines.image(fill_with_shell), "/bin/sh", "-c", script]
    result = engines.run(tmp_path, command)
    assert (result.status, precious.read_text()) == (0, "kept")
    assert (
        "2 lines of the trace could not be read" in result.report.finding("incomplete")["evidence"]
    )
    assert result.report["startup_end"] != "until"
    for words in (
        ["warm", "--from"],
        ["bake", "--in-place", "--from"],
        ["repro", "-o", tmp_path / "r"],
    ):
        refusal = jitprobe(*words, result.trace)
        assert (refusal.returncode, "is from a container" in refusal.stderr) == (2, True)


def test_compare_proves_the_cause_with_a_new_container_for_each_run(engines):
    command = ["podman", "run", "-it", "--name", "same", "-u", "55", *CACHED, engines.image(), *JIT]
    result = compare(command, "--only", "as-is,warm,jit-disabled", "--runs", "2", env=engines.env())
    assert result.statuses == {"as-is": "ok", "warm": "ok", "jit-disabled": "failed"}
    assert result.variant("as-is").seconds("jit-compile") >= 0.7
    assert result.variant("warm").seconds("jit-compile") == 0
    assert engines.containers() == engines.leftovers() == []


def test_compare_starts_from_a_copy_of_the_users_volume(engines, tmp_path):
    command = ["podman", "run", "--rm", "-v", f"{tmp_path}:/cache", *CACHED, engines.image(), *JIT]
    assert engines.execute(*command).returncode == 0
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    result = compare(command, "--only", "as-is", "--runs", "1", env=engines.env())
    assert result.variant("as-is").seconds("jit-compile") == 0
    assert compare(command, "--fixes", env=engines.env())["plan"]["steps"] == []
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_a_plan_is_in_the_containers_terms_and_comes_true(engines, tmp_path):
    image = engines.image(variables=["CUDA_CACHE_DISABLE=1", "HOME=/home"])
    command = ["podman", "run", "--rm", image, *JIT]
    plan = compare(command, "--fixes", env=engines.env())["plan"]
    lines = [line for step in plan["steps"] for line in step["fix_commands"]]
    assert lines == [
        "--unsetenv CUDA_CACHE_DISABLE",
        "-v cuda-cache:/caches/cuda -e CUDA_CACHE_PATH=/caches/cuda",
    ]
    reports = [engines.run(tmp_path, with_lines(engines, lines, command)).report for _ in range(2)]
    assert [report.seconds("jit-compile") > 0 for report in reports] == [True, False]


def test_compare_says_why_it_cannot_go_in(engines):
    result = engines.execute(JITPROBE, "compare", "--", "podman", "exec", "none", APP)
    assert (result.returncode, "cannot with podman exec" in unwrapped(result.stderr)) == (2, True)
