"""`inspect` predicts what the real driver does: live on a GPU, and from its recorded outcomes."""

import json
import re

import pytest
from builds import BUILDS, check_prediction, find_tool, make_all, observe
from harness import FIXTURES, execute, keep_as_fixture

OUTCOMES = "driver_outcomes.json"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    version = re.search(r"release (\d+)\.(\d+)", execute(find_tool("nvcc"), "--version").stdout)
    if tuple(map(int, version.groups())) < (12, 9):
        pytest.skip("needs nvcc 12.9 or later")
    return make_all(tmp_path_factory.mktemp("builds"))


@pytest.fixture(scope="module")
def outcomes(built):
    observed = {name: observe(name, built) for name in BUILDS}
    query = ["--query-gpu=compute_cap,driver_version", "--format=csv,noheader", "--id=0"]
    gpu, driver = execute("nvidia-smi", *query).stdout.strip().split(", ")
    record = {"gpu": gpu, "driver": driver, "outcomes": observed}
    keep_as_fixture(OUTCOMES, json.dumps(record, indent=1) + "\n")
    return observed


@pytest.mark.gpu
@pytest.mark.parametrize("name", BUILDS)
def test_the_prediction_is_what_this_driver_does(built, outcomes, name):
    check_prediction(name, built, outcomes[name], [])


@pytest.mark.nvcc
@pytest.mark.parametrize("name", BUILDS)
def test_the_prediction_is_what_the_driver_did(built, name):
    record = json.loads((FIXTURES / OUTCOMES).read_text())
    machine = ["--gpu", record["gpu"], "--driver", record["driver"]]
    check_prediction(name, built, record["outcomes"][name], machine)
