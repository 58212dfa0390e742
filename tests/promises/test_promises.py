"""What later versions must keep: the recorded interface, and files that an earlier one wrote."""

import shutil

import numpy as np
import pytest

from harness import ROOT, assert_close, noise, run, succeed
from interface import breaks, describe
from package import describe_package
from renew import PACKAGE_RECORD, RECORD, SAVED, TUNING, WEIGHTS


@pytest.fixture(scope="module")
def present():
    return describe(ROOT / "include")


def test_the_interface_only_grows(present):
    assert list(breaks(RECORD.read_text().splitlines(), present)) == []


def test_the_python_package_only_grows():
    recorded = PACKAGE_RECORD.read_text().splitlines()
    assert "conv takes pads=() by name" in recorded
    assert set(recorded) - set(describe_package()) == set()


def test_the_record_has_every_kind_of_fact():
    kinds = {line.split()[0] for line in RECORD.read_text().splitlines()}
    assert kinds == {"function", "value", "type", "growing", "reserving", "fixed", "field"}


@pytest.mark.parametrize(
    ("edits", "broken"),
    [
        (
            [
                ("} FritOnnxOptions;", "int64_t more; } FritOnnxOptions;"),
                ("} FritTrial;", "bool more; } FritTrial;"),
                ("uint32_t reserved[15];", "uint32_t more; uint32_t reserved[14];"),
                ("} FritStage;", "FRIT_STAGE_MORE = 9 } FritStage;"),
                ("} FritInts;", "} FritInts; FRIT_API void frit_more(void);"),
            ],
            [],
        ),
        (
            [
                ("FRIT_STAGE_PREPARE = 1", "FRIT_STAGE_PREPARE = 2"),
                ("FRIT_DEFAULT_ALIGNMENT 16", "FRIT_DEFAULT_ALIGNMENT 32"),
                ("frit_tuning_destroy(", "frit_tuning_free("),
                ("frit_feature_name(FritFeature", "frit_feature_name(uint64_t"),
                ("int64_t default_extent;", "double default_extent;"),
                ("} FritOnnxDimension;", "int more; } FritOnnxDimension;"),
                ("uint64_t reserved[4];", "uint64_t more; uint64_t reserved[4];"),
                ("bool is_cpu;", "bool is_cpu; bool after_is_cpu;"),
                ("} FritArgOptions;", "bool in_padding; } FritArgOptions;"),
            ],
            [
                "FRIT_STAGE_PREPARE was 1",
                "FRIT_DEFAULT_ALIGNMENT was 16",
                "frit_tuning_destroy was",
                "frit_feature_name was",
                "default_extent was",
                "FritOnnxDimension was 16 bytes",
                "FritOnnxDimension.more",
                "reserving FritTensorDesc was",
                "after_is_cpu",
                "in_padding",
            ],
        ),
    ],
    ids=["additions", "breaks"],
)
def test_changed_headers(tmp_path, present, edits, broken):
    include = shutil.copytree(ROOT / "include", tmp_path / "include")
    for old, new in edits:
        (header,) = (path for path in include.rglob("*.h") if old in path.read_text())
        header.write_text(header.read_text().replace(old, new))
    found = list(breaks(present, describe(include)))
    assert len(found) == len(broken), found
    assert [part for part in broken if part not in "\n".join(found)] == []


@pytest.mark.parametrize("api", SAVED)
def test_a_saved_workload_still_runs(api):
    x = noise(20, 24)
    weights = np.exp(x @ np.tanh(WEIGHTS))
    assert_close(run(SAVED[api], {"x": x}), [weights / weights.sum(axis=0)], 1e-5)


def test_a_tuning_is_still_read_whole(tmp_path):
    succeed("tune", "--device=vulkan", "--import", TUNING, "--tuning", tmp_path / "copy.txt")
    assert (tmp_path / "copy.txt").read_text() == TUNING.read_text()
    assert len(TUNING.read_text().splitlines()) > 1
