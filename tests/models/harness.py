"""Runs the frit command on ONNX models, and holds its results against onnxruntime's."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnxruntime.quantization import CalibrationDataReader

ROOT = Path(__file__).resolve().parents[2]
FRIT = os.environ.get("FRIT", ROOT / "build" / "bin" / "frit")
INVALID, UNSUPPORTED = 2, 3
DATA_SET = "test_data_set_0"
VULKAN = ("--device", "vulkan")
TARGETS = ["opencl", "vulkan", "opencl-h100", "vulkan-h100"]

# For whole networks, as a share of an output's largest element.
TOLERANCES = {"f32": 1e-3, "f16": 3e-2}


def frit(*arguments):
    command = [FRIT, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=900)


def succeed(*arguments):
    result = frit(*arguments)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def explain(path, *options):
    return frit("explain", path, "--target", "vulkan", *options)


def assert_refused(result, status, *causes):
    assert result.returncode == status, result.stderr
    for cause in causes:
        assert cause in result.stderr


def kernels(path, *options, target="vulkan"):
    """The kernels of one run, before long sums are split."""
    plan = succeed("explain", path, "--json", "--no-split", "--target", target, *options)
    return json.loads(plan)["kernels"]


def run(path, inputs, *options):
    """The model's outputs, for inputs given by name."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for index, (input_name, array) in enumerate(inputs.items()):
            np.save(folder / f"input_{index}.npy", array)
            options += ("--input", f"{input_name}={folder}/input_{index}.npy")
        succeed("run", path, "--output-dir", folder, *options)
        count = len(list(folder.glob("output_*.npy")))
        return [np.load(folder / f"output_{index}.npy") for index in range(count)]


def reference(path, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options).run(None, inputs)


def assert_close(actual, expected, tolerance):
    """Floats may differ by `tolerance` times the largest of their output. The rest are exact."""
    assert len(actual) == len(expected)
    for index, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), f"output {index}"
        is_float = theirs.dtype.kind == "f"
        limit = tolerance * np.abs(theirs[np.isfinite(theirs)]).max(initial=0) if is_float else 0
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=limit, err_msg=f"output {index}")


def write_data_set(folder, inputs, outputs):
    (folder / DATA_SET).mkdir()
    for index, (name, array) in enumerate(inputs.items()):
        tensor = onnx.numpy_helper.from_array(array, name)
        onnx.save_tensor(tensor, folder / DATA_SET / f"input_{index}.pb")
    for index, array in enumerate(outputs):
        tensor = onnx.numpy_helper.from_array(array)
        onnx.save_tensor(tensor, folder / DATA_SET / f"output_{index}.pb")


def read_data_set(folder):
    def tensors(role):
        count = len(list((folder / DATA_SET).glob(f"{role}_*.pb")))
        return [onnx.load_tensor(folder / DATA_SET / f"{role}_{i}.pb") for i in range(count)]

    inputs = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in tensors("input")}
    return inputs, [onnx.numpy_helper.to_array(tensor) for tensor in tensors("output")]


def check_folder(folder, tolerance, *options):
    """Runs a test folder, and returns Frit's outputs and the expected ones."""
    inputs, expected = read_data_set(folder)
    actual = run(folder / "model.onnx", inputs, *options)
    assert_close(actual, expected, tolerance)
    return actual, expected


class Calibration(CalibrationDataReader):
    def __init__(self, inputs):
        self.remaining = [inputs]

    def get_next(self):
        return self.remaining.pop() if self.remaining else None


def parse(text, opset=21, **initializers):
    """A model from ONNX's text form. Its functions are in the domain "local"."""
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": {opset}, "local": 1]> model {text}'
    )
    for name, array in initializers.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(array), name))
    return model


def kind_of(array):
    """The name of its type in ONNX's text form."""
    return onnx.TensorProto.DataType.Name(onnx.helper.np_dtype_to_tensor_dtype(array.dtype)).lower()


def function(name, body):
    return f'<domain: "local", opset_import: ["": 21, "local": 1]> {name} (p) => (q) {{ {body} }}'


def save(model, folder):
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder / "model.onnx"


def field(number, contents):
    """A protocol buffer field of varying length."""
    header = bytearray([number << 3 | 2])
    length = len(contents)
    while length >= 128:
        header.append(length % 128 + 128)
        length //= 128
    return bytes([*header, length]) + contents


def floats(*numbers):
    return np.array(numbers, np.float32)


def noise(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float32)
