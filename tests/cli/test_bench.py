"""`frit bench`, and the benchmark runner that shares its timing."""

import json

import numpy as np
import pytest

from support import BAD_INPUT, DIFFERS, frit, save_data_set, save_layers, save_unary

BRIEFLY = ["--runs", 1, "--samples", 3]


def benchmark(*arguments, status=0):
    return frit("--small", *BRIEFLY, *arguments, status=status, program="frit-benchmark")


@pytest.mark.parametrize("device", ["opencl", "vulkan"])
def test_json_and_trace(tmp_path, device):
    model, trace = save_layers(tmp_path / "model.onnx"), tmp_path / "trace.json"
    flags = ["--json", "--trace", trace, "--dim", "batch=32", "--no-split", "--device", device]
    result = frit("bench", model, *flags, *BRIEFLY)
    report = json.loads(result.stdout)
    assert report["device"] in result.stderr
    assert 0 < report["min_us"] <= report["median_us"] <= report["max_us"]
    assert report["build_ms"] > report["plan_ms"] > 0
    for kernel in report["kernels"]:
        seconds = kernel["median_us"] * 1e-6
        assert kernel["flops"] >= 2 * 32 * 256 * 256
        assert kernel["tflop_per_s"] == pytest.approx(kernel["flops"] / seconds / 1e12)
        assert kernel["gb_per_s"] == pytest.approx(kernel["bytes"] / seconds / 1e9)

    events = json.loads(trace.read_text())["traceEvents"]
    slices = [event for event in events if event["ph"] == "X"]
    assert {event["cat"] for event in slices} == {"build", "compile", "prepare", "run", "kernel"}
    tracks = {event["tid"]: event["args"]["name"] for event in events if event["ph"] == "M"}
    assert {event["tid"] for event in slices} == set(tracks)
    (run,) = (event for event in slices if event["cat"] == "run")
    first, second = (event for event in slices if event["ts"] >= run["ts"] and event is not run)
    assert tracks[first["tid"]] == report["device"]
    assert [first["name"], second["name"]] == [kernel["name"] for kernel in report["kernels"]]
    assert second["args"]["operators"] == ["second", "second_relu"]
    assert first["ts"] < first["ts"] + first["dur"] <= second["ts"] + 1e-3


def test_text_says_what_was_made_up(tmp_path):
    text = frit("bench", save_unary(tmp_path / "model.onnx", "Relu", ["n", 5])).stdout
    assert 'input "x": f32[1,5]' in text
    assert "median of 9 samples of 20 runs" in text


@pytest.mark.parametrize("device", ["opencl", "vulkan"])
def test_every_workload_matches_its_reference(tmp_path, device):
    benchmark("--device", device, "--json", tmp_path / "report.json")
    rows = json.loads((tmp_path / "report.json").read_text())["workloads"]
    assert [row["name"] for row in rows] == benchmark("--list").stdout.split()
    assert all(row["median_us"] > 0 for row in rows)


def test_fused_beside_unfused(tmp_path):
    benchmark("elementwise_*", "--mode", "both", "--json", tmp_path / "report.json")
    rows = json.loads((tmp_path / "report.json").read_text())["workloads"]
    assert [(row["fused"], len(row["kernels"])) for row in rows] == [(True, 1), (False, 6)]


def test_a_wrong_result_is_not_timed(tmp_path):
    x = np.float32([-1, 2])
    for name, y in (("net_a", x), ("net_b", np.maximum(x, 0))):
        save_unary(save_data_set(tmp_path / "models" / name, x, y) / "model.onnx", "Relu", [2])
    report = tmp_path / "report.json"
    benchmark("net_*", "--models", tmp_path / "models", "--json", report, status=DIFFERS)
    wrong, right = json.loads(report.read_text())["workloads"]
    assert "median_us" not in wrong
    assert "element 0 is 0, but -1 is expected" in wrong["error"]
    assert right["median_us"] > 0


def test_a_pattern_that_matches_nothing():
    assert "no workload matches" in benchmark("--list", "glaze", status=BAD_INPUT).stderr
