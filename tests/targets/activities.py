"""Starts with one planted activity that needs no GPU: activities.py CASE [ARGUMENT].

The line that the report must name ends in "# planted".
"""

import contextlib
import fcntl
import gc
import multiprocessing
import os
import socket
import subprocess
import sys
import threading
import time

LONG = 0.7


@contextlib.contextmanager
def timed():
    start = time.monotonic()
    yield
    print("planted", time.monotonic() - start, flush=True)


def spin(seconds=LONG):
    end = time.process_time() + seconds
    while time.process_time() < end:
        sum(range(100_000))  # planted


def computes():
    with timed():
        spin()


def sleeps(seconds=LONG):
    with timed():
        time.sleep(seconds)  # planted


def collects(seconds=2 * LONG):
    alive = [[number] for number in range(300_000)]
    end = time.process_time() + seconds
    with timed():
        while alive and time.process_time() < end:
            gc.collect()  # planted


def imports(name):
    with timed():
        __import__(name)  # planted


def reads(path):
    room = bytearray(1 << 24)
    end = time.process_time() + LONG
    with timed(), open(path, "rb", buffering=0) as file:
        while time.process_time() < end:
            os.preadv(file.fileno(), [room], 0)  # planted


def waits_for_input():
    with timed():
        sys.stdin.readline()  # planted


def polls_a_file(path):
    with timed():
        while os.path.exists(path):
            time.sleep(0.05)  # planted


def awaits_a_file(path):
    with timed():
        while not os.path.exists(path):
            time.sleep(0.05)  # planted


def rereads_settings(path):
    with timed():
        for _ in range(14):
            open(path).close()
            time.sleep(0.05)  # planted


def locks(path):
    with timed(), open(path) as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # planted


def asks_a_server(port):
    with timed(), socket.create_connection(("127.0.0.1", int(port))) as server:
        server.recv(1)  # planted


def retries_a_server(port):
    while True:
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", int(port))) == 0:
                return
        time.sleep(0.05)  # planted


def serves(port):
    time.sleep(LONG)  # planted
    with socket.create_server(("127.0.0.1", int(port))) as server:
        while True:
            server.accept()[0].close()


def joins_a_thread():
    threading.Thread(target=time.sleep, args=[60], daemon=True).start()
    with timed():
        worker = threading.Thread(target=spin)
        worker.start()
        worker.join()


def ignores_a_thread():
    threading.Thread(target=spin, args=[60], daemon=True).start()
    with timed():
        time.sleep(LONG)  # planted


def waits_for_workers():
    workers = [multiprocessing.get_context("fork").Process(target=sleeps_quietly) for _ in range(8)]
    with timed():
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()


def sleeps_quietly():
    time.sleep(LONG)  # planted


def runs_a_tool():
    with timed():
        subprocess.run(["sleep", str(LONG)], check=True)  # planted


def polls_a_child():
    with timed():
        child = subprocess.Popen([sys.executable, __file__, "spin_in_child"])
        while child.poll() is None:
            time.sleep(0.02)
    time.sleep(0.3)  # A child that goes in the same sample as its parent looks like a daemon.


def spin_in_child():
    spin()


def crowds_one_core():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    children = [subprocess.Popen([sys.executable, __file__, "spin_in_child"]) for _ in range(2)]
    spin()
    for child in children:
        child.kill()


def does_nothing():
    time.monotonic()


def sleeps_and_computes():
    time.sleep(0.3)
    spin(0.3)


def does_everything():
    spin(0.3)
    sleeps(0.2)
    collects(0.3)
    imports("slow_módulo")
    imports("huge")
    threading.Timer(0.5, os.remove, ["lock"]).start()
    polls_a_file("lock")
    with socket.create_server(("127.0.0.1", 0)) as server:
        helper = subprocess.Popen(["sleep", "0.3"], pass_fds=[server.fileno()])
        port = server.getsockname()[1]
    with contextlib.suppress(ConnectionResetError):
        asks_a_server(port)
    helper.wait()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
