"""usage: torch_failures.py NAME

Mistakes that users of PyTorch make, and the healthy programs that look most like them.
"""

import multiprocessing
import sys

import torch


def use_gpu():
    print(torch.ones(8, device="cuda").sum().item())


def fork_and(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join()
    sys.exit(child.exitcode)


def fork_after_use():
    use_gpu()
    fork_and(use_gpu)


def fork_after_check():
    assert torch.cuda.is_available()
    fork_and(use_gpu)


def load_in_workers(collate):
    use_gpu()
    loader = torch.utils.data.DataLoader(
        range(8), num_workers=2, collate_fn=collate, multiprocessing_context="fork"
    )
    print(sum(batch.cuda() for batch in loader).item())


def workers_use_gpu():
    load_in_workers(lambda batch: torch.tensor(batch, device="cuda"))


def workers_use_cpu():
    load_in_workers(torch.tensor)


def out_of_memory():
    use_gpu()
    torch.empty(1 << 40, dtype=torch.uint8, device="cuda")


def smaller_batch():
    try:
        out_of_memory()
    except torch.OutOfMemoryError:
        use_gpu()


globals()[sys.argv[1]]()
