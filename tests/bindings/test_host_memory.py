"""The host holds an ONNX model's weights once, and only for as long as it needs them."""

import ctypes
import re
from pathlib import Path

import numpy as np
import onnx
import pytest

import frit
from frit import c
from harness import assert_close, noise, parse, save

WEIGHT_BYTES = 8 << 20
LAYERS = 4
SLACK_BYTES = 6 << 20  # Less than any one weight.


def status_bytes(name):
    return int(re.search(rf"{name}:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]) << 10


def layers(form):
    weights = {f"w{i}": np.full(WEIGHT_BYTES // 4, i, "f4") for i in range(LAYERS)}
    total = f"y = Sum(x, {', '.join(weights)})"
    model = parse(f"(float[1] x) => (float[n] y) {{ {total} }}", **weights)
    if form == "in nodes":
        for tensor in model.graph.initializer:
            model.graph.node.insert(
                0, onnx.helper.make_node("Constant", [], [tensor.name], value=tensor)
            )
        model.graph.ClearField("initializer")
    return model


def imported(model):
    graph = ctypes.c_void_p()
    c.frit_onnx_import(model, None, graph, None, None)
    return graph


def loaded(path):
    model = ctypes.c_void_p()
    c.frit_onnx_load(bytes(path), model)
    return model


@pytest.mark.parametrize("form", ["initializers", "in nodes", "external"])
def test_the_peak_is_one_copy(tmp_path, form):
    onnx.save(layers(form), tmp_path / "m.onnx", save_as_external_data=form == "external")
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = status_bytes("VmRSS")
    model = loaded(tmp_path / "m.onnx")
    graph = imported(model)
    assert abs(status_bytes("VmHWM") - before - LAYERS * WEIGHT_BYTES) < SLACK_BYTES
    c.frit_onnx_destroy(model)
    c.frit_graph_destroy(graph)
    assert status_bytes("VmRSS") - before < SLACK_BYTES


def test_one_weight_does_not_keep_the_others(tmp_path):
    proto = layers("initializers")
    del proto.graph.node[0].input[2:]
    path = save(proto, tmp_path)
    before = status_bytes("VmRSS")
    model = loaded(path)
    graph = imported(model)
    c.frit_onnx_destroy(model)
    assert abs(status_bytes("VmRSS") - before - WEIGHT_BYTES) < SLACK_BYTES
    c.frit_graph_destroy(graph)


def test_a_new_shape_needs_no_file(tmp_path):
    tables = {"a": noise(1 << 14, 65), "b": noise(1 << 14, 63)}
    text = (
        "(int64[n] at) => (float[n, 65] y, float[n, 63] z) { y = Gather(a, at) z = Gather(b, at) }"
    )
    path = save(parse(text, **tables), tmp_path)
    session = frit.Session(path, "vulkan")
    session.run(None, {"at": [0]})
    path.write_bytes(b"")
    at = np.arange(1 << 14)
    assert_close(session.run(None, {"at": at}), list(tables.values()), 0)
