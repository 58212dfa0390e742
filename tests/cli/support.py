"""Runs the command, and makes the small models that its tests give it."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

FRIT = Path(os.environ.get("FRIT", Path(__file__).parents[2] / "build/bin/frit")).resolve()
NO_OPENCL = {"OCL_ICD_VENDORS": "/nonexistent/", "OCL_ICD_FILENAMES": ""}
NO_VULKAN = dict.fromkeys(("VK_DRIVER_FILES", "VK_ICD_FILENAMES"), "/nonexistent.json")
NO_DRIVERS = NO_OPENCL | NO_VULKAN
DIFFERS, BAD_INPUT, UNSUPPORTED, NO_DEVICE = 1, 2, 3, 4

SPIRV_TOOLS = Path(__file__).parents[2] / ".deps/vulkan/bin"
needs_spirv_tools = pytest.mark.skipif(
    not SPIRV_TOOLS.is_dir(), reason="the distribution's SPIRV-Tools predate data graphs"
)

Shape = Sequence[int | str]


def frit(
    *arguments: object, status: int = 0, program: str = "frit", env: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Asserts the exit status, and that no sanitizer spoke, since its status may be the same."""
    result = subprocess.run(
        [FRIT.with_name(program), *map(str, arguments)],
        capture_output=True,
        text=True,
        errors="surrogateescape",
        env=os.environ | (env or {}),
    )
    assert result.returncode == status, result.stdout + result.stderr
    assert "Sanitizer" not in result.stderr, result.stderr
    return result


def save_model(
    path: Path,
    nodes: Sequence[onnx.NodeProto],
    inputs: dict[str, Shape],
    outputs: dict[str, Shape],
    element: int = TensorProto.FLOAT,
    constants: Sequence[TensorProto] = (),
) -> Path:
    sources, destinations = (
        [helper.make_tensor_value_info(name, element, shape) for name, shape in ports.items()]
        for ports in (inputs, outputs)
    )
    graph = helper.make_graph(nodes, "test", sources, destinations, constants)
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path)
    return path


def save_unary(path: Path, op: str, shape: Shape, element: int = TensorProto.FLOAT) -> Path:
    return save_model(
        path, [helper.make_node(op, ["x"], ["y"])], {"x": shape}, {"y": shape}, element
    )


def save_layers(path: Path, first_name: str = "first") -> Path:
    """Two products of [batch, 256] by [256, 256], with a ReLU after each."""
    weights = np.random.default_rng(0).normal(size=(256, 256)).astype(np.float32) / 16
    nodes = [
        helper.make_node("MatMul", ["x", "w"], ["a"], first_name),
        helper.make_node("Relu", ["a"], ["b"], "first_relu"),
        helper.make_node("MatMul", ["b", "w"], ["c"], "second"),
        helper.make_node("Relu", ["c"], ["y"], "second_relu"),
    ]
    shape: Shape = ["batch", 256]
    constants = [numpy_helper.from_array(weights, "w")]
    return save_model(path, nodes, {"x": shape}, {"y": shape}, constants=constants)


def save_data_set(folder: Path, x: np.ndarray, y: np.ndarray, number: int = 0) -> Path:
    data = folder / f"test_data_set_{number}"
    data.mkdir(parents=True)
    onnx.save_tensor(numpy_helper.from_array(x), data / "input_0.pb")
    onnx.save_tensor(numpy_helper.from_array(y), data / "output_0.pb")
    return folder
