"""Starts with one planted activity on the fake driver: driver_activities.py CASE CUBIN.

The line that the report must name ends in "# planted".
"""

import ctypes
import sys
import threading
import time

driver = ctypes.CDLL("libcuda.so.1")
handle = ctypes.c_void_p()


def mebibytes(count):
    return ctypes.c_uint64(count << 20)


def launch():
    assert driver.cuLaunchKernel(handle, *range(1, 8), *map(ctypes.c_void_p, (8, 9, 10))) == 0


def run_new_kernel():
    module = ctypes.c_void_p()
    assert driver.cuModuleLoad(ctypes.byref(module), sys.argv[2].encode()) == 0
    assert driver.cuModuleGetFunction(ctypes.byref(handle), module, b"kernel") == 0
    launch()


def pins():
    for _ in range(6):
        driver.cuMemHostAlloc(ctypes.byref(handle), mebibytes(128), 0)  # planted


def prepares_and_copies():
    time.sleep(0.3)
    for _ in range(80):
        driver.cuMemcpyHtoD_v2(None, None, mebibytes(8))  # planted


def captures():
    for _ in range(7):
        driver.cuStreamBeginCapture_v2(None, 0)
        time.sleep(0.1)  # planted
        driver.cuStreamEndCapture(None, None)


def tunes():
    for _ in range(8):
        run_new_kernel()
        driver.cuStreamSynchronize(100)  # planted
        driver.cuEventElapsedTime(None, None, None)


def hangs_on_the_gpu():
    driver.cuStreamSynchronize(600_000)  # planted


def trains():
    for _ in range(60):
        driver.cuMemcpyHtoD_v2(None, None, mebibytes(8))
        launch()
        driver.cuStreamSynchronize(15)
        driver.cuEventElapsedTime(None, None, None)


def pins_in_the_background():
    threading.Thread(target=pins, daemon=True).start()
    time.sleep(1.2)


def waits_very_often():
    for _ in range(200_000):
        driver.cuEventElapsedTime(None, None, None)


assert driver.cuInit(0) == 0 and driver.cuDevicePrimaryCtxRetain(ctypes.byref(handle), 0) == 0
run_new_kernel()
globals()[sys.argv[1]]()
