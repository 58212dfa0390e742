"""`frit compile`, and its file as a model."""

import json

import numpy as np
import pytest

from support import BAD_INPUT, NO_DRIVERS, UNSUPPORTED, frit, save_layers


@pytest.fixture
def saved(tmp_path):
    model, file = save_layers(tmp_path / "model.onnx"), tmp_path / "model.frit"
    flags = ["--dim", "batch=4", "--target", "vulkan-minimum"]
    assert (
        'input "x": f32[4,256]' in frit("compile", model, "-o", file, *flags, env=NO_DRIVERS).stdout
    )
    return file


@pytest.mark.parametrize("device", ["opencl", "vulkan"])
def test_it_gives_the_bits_of_its_model(tmp_path, device):
    model, file = save_layers(tmp_path / "model.onnx"), tmp_path / "model.frit"
    np.save(tmp_path / "x.npy", np.random.default_rng(1).normal(size=(4, 256)).astype("f4"))
    x = f"--input=x={tmp_path}/x.npy"
    frit("run", model, x, "--device", device, "--output-dir", tmp_path / "onnx")
    frit("compile", model, x, "--device", device, "-o", file)
    model.unlink()
    result = frit("run", file, x, "--output-dir", tmp_path / "saved", "--no-cache", "--log")
    assert f"device {device}" in result.stdout
    assert "loaded from the saved workload" in result.stderr
    assert "compiled in" not in result.stderr
    before, after = (np.load(tmp_path / name / "output_0.npy") for name in ("onnx", "saved"))
    assert before.any()
    np.testing.assert_array_equal(after, before, strict=True)


def test_binaries_can_be_added_later(tmp_path, saved):
    timing = ["--no-cache", "--log", "--runs", 1, "--samples", 1]
    assert "compiled in" in frit("bench", saved, *timing).stderr
    frit("compile", saved, "-o", saved)
    assert "compiled in" not in frit("bench", saved, *timing).stderr


@pytest.mark.parametrize(
    ("target", "feature"), [("opencl-h100", "subgroups"), ("vulkan-h100", "matrix")]
)
def test_a_missing_feature_is_named(tmp_path, target, feature):
    model, file = save_layers(tmp_path / "model.onnx"), tmp_path / "model.frit"
    frit("compile", model, "-o", file, "--target", target, "--dim", "batch=4")
    cpu_drivers = {"OCL_ICD_VENDORS": "pocl.icd", "VK_LOADER_DRIVERS_SELECT": "lvp*"}
    assert feature in frit("bench", file, status=UNSUPPORTED, env=cpu_drivers).stderr


def test_a_target_outranks_a_device_and_says_so(tmp_path):
    model, file = save_layers(tmp_path / "model.onnx"), tmp_path / "model.frit"
    result = frit("compile", model, "-o", file, "--target=vulkan", "--device=opencl")
    assert "--device and --tuning are ignored" in result.stderr
    assert "#version" in frit("explain", file, "--source").stdout


def test_it_can_be_explained_and_timed(saved):
    explained = json.loads(frit("explain", saved, "--json", env=NO_DRIVERS).stdout)["kernels"]
    timed = json.loads(frit("bench", saved, "--json", "--runs", 1).stdout)["kernels"]
    assert [kernel["tile"] for kernel in timed] == [kernel["tile"] for kernel in explained] != []


def test_what_is_fixed_cannot_be_asked_for(tmp_path, saved):
    np.save(tmp_path / "x.npy", np.ones((256, 4), "f4"))
    error = frit("run", saved, f"--input=x={tmp_path}/x.npy", status=BAD_INPUT).stderr
    assert "is f32[256,4], but the model takes f32[4,256]" in error
    assert "fixed" in frit("bench", saved, "--precision=f16", status=BAD_INPUT).stderr
    assert "fixed" in frit("tune", saved, status=BAD_INPUT).stderr
    assert "dimensions" in frit("bench", saved, "--dim=batch=8", status=BAD_INPUT).stderr
    saved.write_bytes(saved.read_bytes()[:-9])
    assert "model.frit" in frit("explain", saved, status=BAD_INPUT).stderr
