"""Holds a model that quantises its activations against onnxruntime.

An activation at the middle of two steps may round to either, and later layers spread that to
several hundredths of the output. So onnxruntime goes on from Frit's integers at each quantiser.
"""

import tempfile
from pathlib import Path

import numpy as np
import onnx

from harness import TOLERANCES, assert_close, reference, run, save

QUANTISERS = ("QuantizeLinear", "DynamicQuantizeLinear", "QLinear", "QGemm")

# Of a tensor's integers, this share may be a step away, or else this many.
TIE_SHARE, TIE_COUNT = 0.01, 2


def expose_quantisers(model, inputs, folder):
    """Makes their results outputs too, and gives those outputs."""
    first = len(model.graph.output)
    for node in model.graph.node:
        if node.op_type.startswith(QUANTISERS):
            model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in node.output)
    ports = model.graph.output[first:]
    for port, array in zip(ports, reference(save(model, folder), inputs)[first:], strict=True):
        port.type.tensor_type.elem_type = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
    return ports


def cut_at(model, ports):
    """The readers of each of these outputs then read an input of its old name."""
    model.graph.input.extend(ports)
    renamed = {port.name: f"own {port.name}" for port in ports}
    for node in model.graph.node:
        node.output[:] = [renamed.get(name, name) for name in node.output]
    for port in ports:
        port.name = renamed[port.name]


def assert_only_ties_differ(name, ours, theirs):
    if theirs.dtype.kind == "f":
        assert_close([ours], [theirs], TOLERANCES["f32"])
        return
    steps = np.abs(ours.astype(int) - theirs)
    assert steps.max() <= 1, name
    assert steps.sum() <= max(TIE_SHARE * steps.size, TIE_COUNT), name


def check_quantised(path, inputs, *options):
    model = onnx.load(path)
    count = len(model.graph.output)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ports = expose_quantisers(model, inputs, folder)
        assert ports, "nothing is quantised"
        levels = run(save(model, folder), inputs, *options)[count:]
        ours = {port.name: array for port, array in zip(ports, levels, strict=True)}
        cut_at(model, ports)
        expected = reference(save(model, folder), inputs | ours)
    for (name, array), theirs in zip(ours.items(), expected[count:], strict=True):
        assert_only_ties_differ(name, array, theirs)
    # With no outputs added, so that it fuses as it does for a user.
    assert_close(run(path, inputs, *options), expected[:count], TOLERANCES["f32"])
