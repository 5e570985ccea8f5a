"""Whom a wait on the network is for, and the advice for it."""

import contextlib
import socket
import sys
import threading
import time

import pytest
from harness import run
from mock_packages import MockProgram

ASK = """
import socket
def {function}(port):
    with socket.create_connection(("127.0.0.1", port)) as server:
        server.recv(1)
"""
TWO_TASKS = {"SLURM_PROCID": 0, "SLURM_STEP_NUM_TASKS": 2}
CHECK = "huggingface_hub.file_download._get_metadata_or_catch_error"


@pytest.fixture
def port():
    """Of a server that answers each client after a while."""

    def serve():
        while True:
            try:
                client = server.accept()[0]
            except OSError:
                return
            with client, contextlib.suppress(OSError):
                time.sleep(1.5)
                client.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
                # Closing with the request unread would reset the connection.
                client.recv(1 << 16)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield server.getsockname()[1]
        server.shutdown(socket.SHUT_RDWR)


@pytest.mark.parametrize(
    ("variables", "wanted"),
    [
        ({"SLURM_PROCID": 0, "SLURM_NTASKS": 8}, "network-wait"),
        ({"SLURM_PROCID": 0, "SLURM_STEP_NUM_TASKS": 1}, "network-wait"),
        ({"RANK": 0, "WORLD_SIZE": 1}, "network-wait"),
        (TWO_TASKS, "waiting-for-peer"),
        ({"FLUX_TASK_RANK": 0, "FLUX_JOB_SIZE": 2}, "waiting-for-peer"),
    ],
    ids=["batch script", "one task", "world of one", "srun", "flux"],
)
def test_only_a_job_of_several_has_another_rank_to_wait_for(tmp_path, port, variables, wanted):
    program = MockProgram(tmp_path).add("client.ask", ASK).write(f"ask({port})")
    assert program.report(**variables).ids == {wanted}


def test_a_wait_for_ranks_says_how_many_came(tmp_path):
    waits = "import socket; own = socket.create_server(('127.0.0.1', 0))\n"
    waits += "socket.create_connection(own.getsockname()).recv(1)"
    command = ["env", "RANK=2", "WORLD_SIZE=4", sys.executable, "-c", waits]
    report = run(tmp_path, command, ["--timeout", "3s"]).report
    assert "1 of 4 ranks came to that wait in this run: rank 2." in str(report["findings"])


def test_pytorchs_first_rank_counts_those_that_have_connected(tmp_path):
    store = tmp_path / "site-packages/torch/distributed/rendezvous.py"
    store.parent.mkdir(parents=True)
    store.write_text(
        """import socket, time
def _create_c10d_store(hostname, port, rank, world_size):
    while True: time.sleep(0.01)
server = socket.create_server(("127.0.0.1", 0))
ranks = [socket.create_connection(server.getsockname()) for _ in range(3)]
_create_c10d_store(*server.getsockname(), 0, 300)"""
    )
    report = run(tmp_path, [sys.executable, store], ["--timeout", "3s"]).report
    assert "3 of 300 ranks had come." in report.finding("waiting-for-peer")["evidence"]


def test_a_web_server_on_any_port_is_no_rank(tmp_path, port):
    program = MockProgram(tmp_path).write(
        f"""
        from http.client import HTTPConnection
        connection = HTTPConnection("127.0.0.1", {port})
        connection.request("GET", "/")
        connection.getresponse()
        """
    )
    assert program.report(**TWO_TASKS).ids & {"network-wait", "waiting-for-peer"} == {
        "network-wait"
    }


@pytest.mark.parametrize(
    ("function", "advice", "commands"),
    [
        (CHECK, "local_files_only=True", ["export HF_HUB_OFFLINE=1"]),
        ("huggingface_hub.file_download.http_get", "HF_HUB_CACHE", []),
        ("huggingface_hub.hf_api.upload_file", "this server", []),
        ("huggingface_hub.inference._client.chat_completion", "this server", []),
        ("flashinfer.jit.cubin_loader.download_file", "flashinfer-cubin", []),
    ],
)
def test_the_advice_suits_the_request(tmp_path, port, function, advice, commands):
    program = MockProgram(tmp_path).add(function, ASK)
    finding = program.write(f"{function.split('.')[-1]}({port})").report().finding("network-wait")
    assert (advice in finding["fix"], finding["fix_commands"]) == (True, commands)


def test_a_program_that_also_uploads_is_not_taken_offline(tmp_path, port):
    program = MockProgram(tmp_path).add(CHECK, ASK).add("huggingface_hub.hf_api.upload_file", ASK)
    program.write(
        f"""
        for _ in range(2): _get_metadata_or_catch_error({port})
        upload_file({port})
        """
    )
    finding = program.report().finding("network-wait")
    assert ("local_files_only=True" in finding["fix"], finding["fix_commands"]) == (True, [])
