"""Files as users really have them, and names that hold anything."""

import gzip
import io
import json
import subprocess

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from support import BAD_INPUT, FRIT, frit, save_layers, save_model, save_unary

X = np.float32([1, -2, 3])
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 5\n"


def run(folder, model, *flags):
    frit("run", model, *flags, "--device", "vulkan", "--output-dir", folder)
    return np.load(folder / "output_0.npy").tolist()


def saved(save):
    file = io.BytesIO()
    save(file, X)
    return file.getvalue()


@pytest.mark.parametrize("name", ["m.onnx", "m.spv", "m.frit", "x.npy", "x.pb"])
def test_a_file_that_is_something_else(tmp_path, name):
    path, model = tmp_path / name, save_unary(tmp_path / "good.onnx", "Relu", [3])
    command = ["run", model, f"--input=x={path}"] if path.stem == "x" else ["run", path]
    for contents, cause in [
        (b"", "empty"),
        (LFS_POINTER, "Git LFS pointer"),
        (b"<!DOCTYPE html>\n<html>", "web page"),
        (saved(np.savez), ".npz"),
        (gzip.compress(saved(np.save)), "gzip"),
    ]:
        path.write_bytes(contents)
        error = frit(*command, status=BAD_INPUT).stderr
        assert cause in error
        assert name in error
    path.unlink()
    path.mkdir()
    assert "is a folder" in frit(*command, status=BAD_INPUT).stderr


@pytest.mark.parametrize(
    ("contents", "cause"),
    [(b"frit-tuning 1\n\0\nmore", "zero byte"), ("frit-tuning 1\n".encode("utf-16"), "UTF-16")],
)
def test_a_tuning_is_never_read_in_part(tmp_path, contents, cause):
    (tmp_path / "tuning.txt").write_bytes(contents)
    command = ["explain", save_unary(tmp_path / "m.onnx", "Relu", [3]), "--device=vulkan"]
    assert cause in frit(*command, "--tuning", tmp_path / "tuning.txt", status=BAD_INPUT).stderr


def test_paths_and_names_with_spaces_accents_and_equals_signs(tmp_path):
    folder = tmp_path / "mes modèles, lr=0.1"
    name = "input:0 é=1"
    node = helper.make_node("Sub", [name, "input:0 é"], ["y"])
    model = save_model(folder / "réseau 1.ONNX", [node], {"input:0 é": [3], name: [3]}, {"y": [3]})
    np.save(folder / "à 1.npy", X)
    (folder / "à 2.PB").write_bytes(numpy_helper.from_array(3 * X).SerializeToString())
    flags = ["--input", f"{name}={folder}/à 1.npy", "--input", f"input:0 é={folder}/à 2.PB"]
    assert run(folder / "où", model, *flags) == [-2, 4, -6]


def test_external_weights_in_any_order(tmp_path):
    (tmp_path / "poids é").mkdir()
    (tmp_path / "poids é/all 1.bin").write_bytes(b"odd" + (100 * X).tobytes() + (10 * X).tobytes())
    (tmp_path / "own").write_bytes((1000 * X).tobytes())
    places = {
        "a": {"offset": 15, "length": 12, "location": "poids é/all 1.bin"},
        "b": {"location": "./own"},
        "c": {"location": "poids é/../poids é/all 1.bin", "offset": 3, "checksum": "0"},
    }
    weights = [
        onnx.TensorProto(
            name=name,
            data_type=onnx.TensorProto.FLOAT,
            dims=[3],
            data_location=onnx.TensorProto.EXTERNAL,
            external_data=[{"key": key, "value": str(value)} for key, value in place.items()],
        )
        for name, place in places.items()
    ]
    node = helper.make_node("Concat", list(places), ["y"], axis=0)
    model = save_model(tmp_path / "m.onnx", [node], {}, {"y": [9]}, constants=weights)
    assert run(tmp_path, model) == [*10 * X, *1000 * X, *100 * X]


def test_an_input_replaces_its_initializer(tmp_path):
    constants = [numpy_helper.from_array(X * scale, name) for scale, name in ((2, "a"), (4, "b"))]
    inputs = {name: [3] for name in ("a", "x", "b")}
    node = helper.make_node("Sum", list(inputs), ["y"])
    model = save_model(tmp_path / "m.onnx", [node], inputs, {"y": [3]}, constants=constants)
    np.save(tmp_path / "x.npy", X)
    given = [f"--input={name}={tmp_path}/x.npy" for name in ("b", "x")]
    assert run(tmp_path, model, given[1]) == (X * 7).tolist()
    assert run(tmp_path, model, *given) == (X * 4).tolist()


def test_an_array_from_a_pipe(tmp_path):
    model = save_unary(tmp_path / "m.onnx", "Relu", [3])
    command = [FRIT, "run", model, "--device=vulkan", "--input=x=/dev/stdin"]
    assert b"[1, 0, 3]" in subprocess.check_output(command, input=saved(np.save))
    cut = subprocess.run(command, input=saved(np.save)[:-1], capture_output=True)
    assert (cut.returncode, b"cut short" in cut.stderr) == (BAD_INPUT, True)


def test_any_byte_but_zero_is_true(tmp_path):
    model = save_unary(tmp_path / "m.onnx", "Identity", [3], onnx.TensorProto.BOOL)
    np.save(tmp_path / "x.npy", np.uint8([0, 255, 2]).view(bool))
    run(tmp_path, model, f"--input=x={tmp_path}/x.npy")
    assert np.load(tmp_path / "output_0.npy").view(np.uint8).tolist() == [0, 1, 1]


def test_names_stay_text_in_a_trace(tmp_path):
    name = '"}]\\u0000\x1b[2J\t'
    model = save_layers(tmp_path / "m.onnx", name + "@@@@")
    model.write_bytes(model.read_bytes().replace(b"@@@@", b"\xf4\x90\x80\x80", 1))
    trace = tmp_path / "trace.json"
    flags = ["--device=vulkan", "--runs=1", "--samples=1", "--trace", trace]
    assert "\x1b" not in frit("bench", model, *flags).stdout
    events = json.loads(trace.read_bytes())["traceEvents"]
    held = [part for event in events for part in event.get("args", {}).get("operators", [])]
    assert name + "????" in held


def test_names_stay_text_in_a_message(tmp_path):
    model = save_unary(tmp_path / "m.onnx", "%n%s\x1b[2J", [3])
    assert "%n%s [2J" in frit("explain", model, "--target=vulkan", status=3).stderr


def test_dot_takes_long_names_and_many_of_them(tmp_path):
    nodes = [helper.make_node("Neg", [f"t{i}"], [f"t{i + 1}"], f"{i:x>60}") for i in range(900)]
    nodes[0].name = "é" * 40_000
    model = save_model(tmp_path / "m.onnx", nodes, {"t0": [3]}, {"t900": [3]})
    dot = frit("explain", model, "--target=vulkan", "--dot").stdout
    assert b"</svg>" in subprocess.check_output(["dot", "-Tsvg"], input=dot.encode())
