"""Error lines as the programs print them, for each row of places/failures.toml that has `says`."""

SAID = {
    "shared-memory-full": [
        "OSError: [Errno 28] No space left on device",
        "RuntimeError: NCCL error: unhandled system error (run with NCCL_DEBUG=INFO for details)",
        "Bus error (core dumped)",
    ],
    "shared-memory": [
        (
            "RuntimeError: DataLoader worker (pid 412) is killed by signal: Bus error. It is "
            "possible that dataloader's workers are out of shared memory."
        ),
        (
            "RuntimeError: unable to allocate shared memory(shm) for file "
            "</torch_412_2869133071_0>: No space left on device (28)"
        ),
        (
            "Error while creating shared memory segment /dev/shm/nccl-WU88OE (size 9637888), "
            "error: No space left on device (28)"
        ),
    ],
    "memlock": [
        "misc/ibvwrap.cc:195 NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory",
    ],
    "two-ranks-on-one-gpu": [
        "Duplicate GPU detected : rank 0 and rank 1 both on CUDA device 1000",
        "init.cc:1057 NCCL WARN Multiple Ranks are using the same GPU/Partition.",
    ],
    "no-such-gpu": [
        "RuntimeError: CUDA error: invalid device ordinal",
        "AssertionError: Invalid device id",
        (
            "RuntimeError: Attempting to deserialize object on CUDA device 1 but "
            "torch.cuda.device_count() is 1."
        ),
    ],
    "gpu-is-exclusive": [
        "RuntimeError: CUDA error: CUDA-capable device(s) is/are busy or unavailable",
        "RuntimeError: CUDA error: all CUDA-capable devices are busy or unavailable",
    ],
    "driver-half-updated": [
        "Failed to initialize NVML: Driver/library version mismatch",
        "pynvml.NVMLError_LibRmVersionMismatch: RM has detected an NVML/RM version mismatch.",
    ],
    "pytorch-for-cpu": ["AssertionError: Torch not compiled with CUDA enabled"],
    "checkpoint-from-gpu": [
        (
            "RuntimeError: Attempting to deserialize object on a CUDA device but "
            "torch.cuda.is_available() is False."
        ),
    ],
    "no-c-compiler": [
        "RuntimeError: Failed to find C compiler. Please specify via CC environment variable.",
        (
            "torch._inductor.exc.InvalidCxxCompiler: No working C++ compiler found in "
            "torch._inductor.config.cpp.cxx: (None, 'g++')"
        ),
    ],
    "no-python-headers": [
        "/tmp/tmpk2x8f1ab/main.c:5:10: fatal error: Python.h: No such file or directory",
        "/tmp/tmpk2x8f1ab/main.c:5:10: fatal error: 'Python.h' file not found",
    ],
    "no-libcuda-to-link": [
        "/usr/bin/ld: cannot find -lcuda: No such file or directory",
        "/usr/bin/ld: cannot find -lcuda",
        "AssertionError: libcuda.so cannot found!",
    ],
    "no-ninja": [
        "RuntimeError: Ninja is required to load C++ extensions (pip install ninja to get it)",
        "FileNotFoundError: [Errno 2] No such file or directory: 'ninja'",
    ],
    "no-toolkit": [
        (
            "OSError: CUDA_HOME environment variable is not set. Please set it to your CUDA "
            "install root."
        ),
        "FileNotFoundError: [Errno 2] No such file or directory: '/usr/local/cuda/bin/nvcc'",
        "RuntimeError: Could not find nvcc and default cuda_home='/usr/local/cuda' doesn't exist",
    ],
    "toolkit-mismatch": [
        "The detected CUDA version (11.8) mismatches the version that was used to compile",
        (
            "deepspeed.ops.op_builder.builder.CUDAMismatchException: >- DeepSpeed Op Builder: "
            "Installed CUDA version 11.8 does not match the version torch was compiled with 12.4, "
            "unable to compile cuda/cpp extensions without a matching cuda version."
        ),
    ],
    "host-compiler-too-new": [
        (
            "/usr/local/cuda/include/crt/host_config.h:132:2: error: #error -- unsupported GNU "
            "version! gcc versions later than 11 are not supported!"
        ),
        (
            "/usr/local/cuda/include/crt/host_config.h:151:2: error: -- unsupported clang version! "
            "clang version must be less than 21 and greater than 3.2 ."
        ),
    ],
    "unknown-architecture": [
        "nvcc fatal   : Unsupported gpu architecture 'compute_120'",
        "ptxas fatal   : Value 'sm_121a' is not defined for option 'gpu-name'",
        "ValueError: Unknown CUDA arch (12.0) or GPU not supported",
    ],
    "no-libdevice": [
        "jaxlib.xla_extension.XlaRuntimeError: INTERNAL: libdevice not found at ./libdevice.10.bc",
        "error: Can't find libdevice directory ${CUDA_DIR}/nvvm/libdevice",
    ],
    "cudnn-version": [
        (
            "E0430 22:32:43.417007 2493694 cuda_dnn.cc:454] Loaded runtime CuDNN library: 9.1.0 "
            "but source was compiled with: 9.8.0."
        ),
        (
            "RuntimeError: cuDNN version incompatibility: PyTorch was compiled  against (9, 10, 2) "
            "but found runtime version (9, 1, 0)."
        ),
        (
            "RuntimeError: CUDNN_BACKEND_TENSOR_DESCRIPTOR cudnnFinalize failedptrDesc->finalize() "
            "cudnn_status: CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH"
        ),
    ],
    "cudnn-version-logged": [
        "E0101] Loaded runtime CuDNN library: 9.1.0 but source was compiled with: 9.8.0\n"
        "Traceback (most recent call last):\n"
        "XlaRuntimeError: FAILED_PRECONDITION: DNN library initialization failed."
    ],
    "torchvision-mismatch": [
        "RuntimeError: operator torchvision::nms does not exist",
        "RuntimeError: Couldn't load custom C++ ops.",
        (
            "RuntimeError: Detected that PyTorch and TorchAudio were compiled with different CUDA "
            "versions."
        ),
    ],
    "numpy-abi": [
        "ValueError: numpy.dtype size changed, may indicate binary incompatibility.",
        "AttributeError: _ARRAY_API not found",
        "ImportError: numpy.core.multiarray failed to import",
    ],
    "jaxlib-mismatch": [
        (
            "RuntimeError: jaxlib is version 0.4.7, but this version of jax requires version >= "
            "0.4.14."
        ),
        (
            "RuntimeError: jaxlib version 0.6.2 is newer than and incompatible with jax version "
            "0.4.21."
        ),
    ],
    "protobuf-mismatch": [
        "TypeError: Descriptors cannot be created directly.",
        "TypeError: Descriptors cannot not be created directly.",
    ],
    "two-openmp-runtimes": [
        "OMP: Error #15: Initializing libiomp5.so, but found libomp.so already initialized.",
    ],
    "mkl-threading": [
        (
            "Error: mkl-service + Intel(R) MKL: MKL_THREADING_LAYER=INTEL is incompatible with "
            "libgomp.so.1 library."
        ),
    ],
    "no-module": [
        "ModuleNotFoundError: No module named 'flash_attn'",
        "/usr/bin/python3: No module named vllm",
    ],
    "port-in-use": [
        (
            "torch.distributed.DistNetworkError: The server socket has failed to listen on any "
            "local network address. port: 29500, useIpv6: false, code: -98, name: EADDRINUSE, "
            "message: address already in use"
        ),
        "OSError: [Errno 98] Address already in use",
    ],
    "no-launcher": [
        (
            "ValueError: Error initializing torch.distributed using env:// rendezvous: environment "
            "variable RANK expected, but not set"
        ),
        "KeyError: 'LOCAL_RANK'",
    ],
    "local-rank-flag": [
        "train.py: error: unrecognized arguments: --local-rank=0",
        "train.py: error: unrecognized arguments: --local_rank=0",
    ],
    "ranks-missing": [
        (
            "torch.distributed.DistStoreError: Timed out after 601 seconds waiting for clients. "
            "1/2 clients joined."
        ),
        (
            "RuntimeError: Timed out initializing process group in store based barrier on rank: 0, "
            "for key: store_based_barrier_key:1 (world_size=2, worker_count=1, timeout=0:30:00)"
        ),
    ],
    "first-rank-unreachable": [
        (
            "torch.distributed.DistNetworkError: The client socket has timed out after 600000ms "
            "while trying to connect to (node0, 29500)."
        ),
        (
            "RuntimeError: The client socket has failed to connect to any network address of "
            "(node0, 29500)."
        ),
    ],
    "network-interface": [
        "Bootstrap : no socket interface found",
        (
            "RuntimeError: [enforce fail at ../third_party/gloo/gloo/transport/tcp/device.cc:84] "
            "ifa != nullptr. Unable to find address for: eth0"
        ),
    ],
    "no-main-guard": ["        current process has finished its bootstrapping phase."],
    "open-files": [
        "OSError: [Errno 24] Too many open files",
        "RuntimeError: Too many open files. Communication with the workers is no longer possible.",
        "RuntimeError: received 0 items of ancdata",
    ],
    "thread-limit": [
        "RuntimeError: can't start new thread",
        (
            "OpenBLAS blas_thread_init: pthread_create failed for thread 1 of 64: Operation not "
            "permitted"
        ),
        "libgomp: Thread creation failed: Resource temporarily unavailable",
    ],
    "weights-only": [
        (
            "_pickle.UnpicklingError: Weights only load failed. This file can still be loaded, to "
            "do so you have two options"
        ),
        (
            "\tWeightsUnpickler error: Unsupported global: GLOBAL argparse.Namespace was not an "
            "allowed global by default."
        ),
    ],
    "damaged-weights": [
        "Unsupported operand 118",
        (
            "safetensors_rust.SafetensorError: Error while deserializing header: incomplete "
            "metadata, file not fully covered"
        ),
        (
            "RuntimeError: PytorchStreamReader failed reading zip archive: failed finding central "
            "directory"
        ),
    ],
    "gated-model": [
        "huggingface_hub.errors.GatedRepoError: 401 Client Error.",
        "OSError: You are trying to access a gated repo.",
        (
            "403 Forbidden: Please enable access to public gated repositories in your fine-grained "
            "token settings to view this repository."
        ),
    ],
    "hub-unreachable": [
        (
            "OSError: We couldn't connect to 'https://huggingface.co' to load the files, and "
            "couldn't find them in the cached files."
        ),
        (
            "huggingface_hub.utils._errors.LocalEntryNotFoundError: Connection error, and we "
            "cannot find the requested files in the disk cache."
        ),
    ],
    "kv-cache-too-small": [
        (
            "ValueError: The model's max seq len (32768) is larger than the maximum number of "
            "tokens that can be stored in KV cache (7344)."
        ),
        (
            "ValueError: To serve at least one request with the model's max seq len (100000), "
            "(4.26 GiB KV cache is needed, which is larger than the available KV cache memory "
            "(4.25 GiB)."
        ),
        "ValueError: No available memory for the cache blocks.",
    ],
    "gpu-partly-taken": [
        (
            "ValueError: Free memory on device cuda:0 (1.53/22.05 GiB) on startup is less than "
            "desired GPU memory utilization (0.9, 19.84 GiB)."
        ),
        (
            "ValueError: Free memory on device (31.44/47.38 GiB) on startup is less than desired "
            "GPU memory utilization (0.95, 45.01 GiB)."
        ),
    ],
    "no-user-name": [
        "KeyError: 'getpwuid(): uid not found: 1000'",
        "OSError: No username set in the environment",
    ],
    "home-unwritable": [
        "PermissionError: [Errno 13] Permission denied: '/.triton'",
        "OSError: [Errno 30] Read-only file system: '/home/app/.cache/huggingface'",
    ],
}
