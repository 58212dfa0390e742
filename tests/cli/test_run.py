"""`frit run`, and the files that it reads and writes."""

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from support import BAD_INPUT, UNSUPPORTED, frit, save_model, save_unary

BLOCK = np.arange(24, dtype=np.float32).reshape(2, 3, 4) - 5


def pass_through(tmp_path, file, shape, element=TensorProto.FLOAT):
    model = save_unary(tmp_path / "model.onnx", "Identity", shape, element)
    frit("run", model, "--input", f"x={file}", "--output-dir", tmp_path)
    return np.load(tmp_path / "output_0.npy")


@pytest.mark.parametrize("device", ["opencl", "vulkan:0"])
def test_outputs_are_summarised_and_saved_in_order(tmp_path, device):
    nodes = [helper.make_node("Sub", ["a", "b"], ["d"]), helper.make_node("Relu", ["d"], ["r"])]
    shape = ["n", 3]
    model = save_model(tmp_path / "m.onnx", nodes, {"a": shape, "b": [3]}, {"r": shape, "d": shape})
    np.save(tmp_path / "a.npy", np.float32([[1, 2, 3], [4, 9, 6]]))
    onnx.save_tensor(numpy_helper.from_array(np.float32([3, 3, 3])), tmp_path / "b.pb")
    folder = tmp_path / "new" / "folder"
    inputs = ["--input", f"b={tmp_path}/b.pb", "--input", f"a={tmp_path}/a.npy"]
    lines = frit(
        "run", model, *inputs, "--device", device, "--output-dir", folder
    ).stdout.splitlines()
    assert lines[0].startswith(f"device {device}")
    assert lines[3:] == [
        'output 1 "d": f32[2,3], min -2, mean 1.16667, max 6 at 4',
        "  [-2, -1, 0, 1, 6, 3]",
    ]
    assert sorted(path.name for path in folder.iterdir()) == ["output_0.npy", "output_1.npy"]
    assert np.load(folder / "output_0.npy").tolist() == [[0, 0, 0], [1, 6, 3]]


@pytest.mark.parametrize("dtype", ["f2", "f8", "?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"])
def test_every_type_comes_back(tmp_path, dtype):
    x = BLOCK.astype(np.int64).astype(dtype)
    np.save(tmp_path / "x.npy", x)
    y = pass_through(
        tmp_path, tmp_path / "x.npy", x.shape, helper.np_dtype_to_tensor_dtype(x.dtype)
    )
    np.testing.assert_array_equal(y, x, strict=True)


@pytest.mark.parametrize(
    ("x", "version"),
    [
        (np.asfortranarray(BLOCK), (1, 0)),
        (BLOCK.astype(">f4"), (2, 0)),
        (np.asfortranarray(BLOCK.astype(">f4")), (3, 0)),
        (np.array(7, np.float32), (1, 0)),
        (np.zeros((2, 0), np.float32), (1, 0)),
    ],
)
def test_every_form_of_npy(tmp_path, x, version):
    with (tmp_path / "x.npy").open("wb") as file:
        np.lib.format.write_array(file, x, version)
    y = pass_through(tmp_path, tmp_path / "x.npy", x.shape)
    np.testing.assert_array_equal(y, x.astype("<f4"), strict=True)


@pytest.mark.parametrize(
    "x", [BLOCK, BLOCK.astype(ml_dtypes.bfloat16), BLOCK.astype(ml_dtypes.bfloat16).view(np.uint16)]
)
def test_bf16_comes_in_three_forms_and_leaves_as_f32(tmp_path, x):
    np.save(tmp_path / "x.npy", x)
    y = pass_through(tmp_path, tmp_path / "x.npy", x.shape, TensorProto.BFLOAT16)
    np.testing.assert_array_equal(y, BLOCK, strict=True)


def test_an_input_that_decides_a_shape(tmp_path):
    node = helper.make_node("Reshape", ["x", "shape"], ["y"])
    model = save_model(
        tmp_path / "m.onnx", [node], {"x": [6], "shape": [2]}, {"y": ["a", "b"]}, TensorProto.INT64
    )
    np.save(tmp_path / "x.npy", np.arange(6))
    np.save(tmp_path / "shape.npy", np.array([3, 2]))
    inputs = ["--input", f"x={tmp_path}/x.npy", "--input", f"shape={tmp_path}/shape.npy"]
    frit("run", model, *inputs, "--output-dir", tmp_path)
    assert np.load(tmp_path / "output_0.npy").tolist() == [[0, 1], [2, 3], [4, 5]]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "empty"),
        (lambda data: data[1:], "does not start"),
        (lambda data: data[:20], "cut short"),
        (lambda data: data[:-1], "fewer elements"),
        (lambda data: data[:6] + b"\x09" + data[7:], "version"),
        (lambda data: data.replace(b"descr", b"dessr"), "no type"),
        (lambda data: data.replace(b"shape", b"shade"), "no shape"),
        (lambda data: data.replace(b"False", b"maybe"), "no axis order"),
        (lambda data: data.replace(b"(2, 3", b"(2,-3"), "tuple of extents"),
        (lambda data: data.replace(b"(2, 3, 4), }     ", b"(900000000000,),}"), "fewer elements"),
    ],
)
def test_a_damaged_npy(tmp_path, damage, message):
    model, file = save_unary(tmp_path / "model.onnx", "Relu", BLOCK.shape), tmp_path / "x.npy"
    np.save(file, BLOCK)
    file.write_bytes(damage(file.read_bytes()))
    error = frit("run", model, "--input", f"x={file}", status=BAD_INPUT).stderr
    assert message in error
    assert str(file) in error


@pytest.mark.parametrize(
    ("x", "status", "message"),
    [
        (BLOCK.astype(np.float64), BAD_INPUT, "f64"),
        (BLOCK[:1], BAD_INPUT, '"x"'),
        (BLOCK.astype(np.complex64), UNSUPPORTED, "<c8"),
        (np.zeros((1,) * 9, np.float32), UNSUPPORTED, "more than 8 axes"),
    ],
)
def test_an_array_that_does_not_fit(tmp_path, x, status, message):
    model = save_unary(tmp_path / "model.onnx", "Relu", BLOCK.shape)
    np.save(tmp_path / "x.npy", x)
    assert message in frit("run", model, "--input", f"x={tmp_path}/x.npy", status=status).stderr


def test_inputs_must_each_be_given_once(tmp_path):
    node = helper.make_node("Sum", ["a", "b", "c"], ["y"])
    model = save_model(tmp_path / "m.onnx", [node], {name: [] for name in "abc"}, {"y": []})
    np.save(tmp_path / "x.npy", np.float32(1))

    def error(*names):
        inputs = (f"--input={name}={tmp_path}/x.npy" for name in names)
        return frit("run", model, *inputs, status=BAD_INPUT).stderr

    assert 'missing for "a", "c"' in error("b")
    assert 'no input "d"; it has "a", "b", "c"' in error("d")
    assert '"a" is given twice' in error("a", "a")


def test_an_output_that_cannot_be_written(tmp_path):
    model = save_unary(tmp_path / "model.onnx", "Relu", BLOCK.shape)
    np.save(tmp_path / "x.npy", BLOCK)
    command = ["run", model, "--input", f"x={tmp_path}/x.npy", "--output-dir"]
    assert "Not a directory" in frit(*command, model, status=BAD_INPUT).stderr
    (tmp_path / "output_0.npy").mkdir()
    assert "output_0.npy" in frit(*command, tmp_path, status=BAD_INPUT).stderr


def test_kernels_are_cached_where_asked(tmp_path):
    command = ["run", save_unary(tmp_path / "model.onnx", "Relu", BLOCK.shape), "--device=vulkan"]
    np.save(tmp_path / "x.npy", BLOCK)
    command += [f"--input=x={tmp_path}/x.npy", f"--cache-dir={tmp_path}/cache"]
    frit(*command, "--no-cache")
    assert not (tmp_path / "cache").exists()
    frit(*command)
    assert len(list((tmp_path / "cache").iterdir())) == 1


def test_a_damaged_model(tmp_path):
    model = save_unary(tmp_path / "model.onnx", "Relu", [2])
    model.write_bytes(model.read_bytes()[:25])
    assert "model.onnx" in frit("run", model, status=BAD_INPUT).stderr
