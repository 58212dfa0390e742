"""ONNX's own test cases, from the installed package. Each must pass or say UNSUPPORTED."""

from pathlib import Path

import onnx
import pytest

from harness import frit

DATA = Path(onnx.__file__).parent / "backend" / "test" / "data"
CASES = sorted(DATA.glob("node/test_*"))
LEAST_PASSING = 1200


def verdicts(folders, *options):
    assert folders, f"{DATA} has no cases: install the version in tests/requirements.txt"
    result = frit("check", *folders, *options)
    _device, *lines, _summary = result.stdout.splitlines()
    assert len(lines) == len(folders), result.stdout[-1000:] + result.stderr
    assert [line for line in lines if not line.startswith(("PASS", "UNSUPPORTED"))] == []
    return [line.split()[0] for line in lines]


def test_a_sample(device):
    sample = CASES[::47]
    assert verdicts(sample, *device).count("PASS") > len(sample) / 2


# Compiling them all would take the CPU drivers too long.
@pytest.mark.full
@pytest.mark.parametrize(("back_end", "step"), [("vulkan", 4), ("opencl", 13)])
def test_a_share(back_end, step):
    assert verdicts(CASES[::step], "--device", back_end).count("PASS") >= LEAST_PASSING / step


@pytest.mark.sweep
def test_all(device):
    parts = [CASES[start : start + 100] for start in range(0, len(CASES), 100)]  # For the timeout.
    assert sum(verdicts(part, *device).count("PASS") for part in parts) >= LEAST_PASSING


@pytest.mark.full
def test_early_opsets():
    folders = sorted([*DATA.glob("pytorch-*/test_*"), *DATA.glob("simple/test_*")])
    assert verdicts(folders, "--device", "vulkan").count("PASS") >= 125
