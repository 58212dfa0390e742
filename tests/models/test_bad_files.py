"""A damaged or hostile file gets a message that names the cause, and never a crash."""

import numpy as np
import onnx
import pytest

from harness import (
    INVALID,
    UNSUPPORTED,
    assert_refused,
    explain,
    field,
    function,
    noise,
    parse,
    save,
)

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 5\n"


def good_model():
    return parse("(float[8] x) => (float[8] y) { y = Add(x, w) }", w=noise(8))


def nested_subgraphs(depth):
    graph = b""
    for _ in range(depth):
        graph = field(1, field(5, field(6, graph)))
    return field(7, graph)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        pytest.param(lambda: b"", "empty", id="empty"),
        pytest.param(lambda: good_model().SerializeToString()[:60], "cut short", id="cut"),
        pytest.param(lambda: LFS_POINTER, "Git LFS", id="LFS"),
        pytest.param(lambda: b"<!DOCTYPE html><html>", "a web page", id="web page"),
        pytest.param(lambda: b"name,size\nx,3\n", "ONNX's format", id="text"),
        pytest.param(lambda: field(2, b"producer"), "no graph", id="no graph"),
        pytest.param(lambda: nested_subgraphs(30_000), "nested", id="deep"),
    ],
)
def test_bytes(tmp_path, contents, cause):
    (tmp_path / "model.onnx").write_bytes(contents())
    assert_refused(explain(tmp_path / "model.onnx"), INVALID, cause)


def test_paths(tmp_path):
    assert_refused(explain(tmp_path / "absent.onnx"), INVALID, "No such file")
    assert_refused(explain(tmp_path), INVALID, "is a folder")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("a = Neg(y) y = Add(x, a)", "cycle"),
        ("y = Add(x, ghost)", 'nothing defines tensor "ghost"'),
        ("a = Neg(x)", 'nothing defines tensor "y"'),
        ("y = Neg(x) y = Abs(x)", "defined twice"),
        ("[sum] y = Add(x)", 'node "sum" (Add): input 1 is missing'),
        ("[sum] y = Add(x, w)", 'node "sum" (Add)'),
        ("y = Softmax<axis=4>(x)", "no axis 4"),
        ("y = Softmax<axis=1.0>(x)", 'attribute "axis"'),
        ("y = MaxPool<kernel_shape=[2], strides=[0]>(x)", "strides"),
        ("y = Cast<to=6>(x)", 'output "y"'),
        (
            """r = Squeeze(x) y = TfIdfVectorizer<mode="TF", ngram_counts=[0, 0],
            ngram_indexes=[0, 1], max_skip_count=0, min_gram_length=2, max_gram_length=2>(r)""",
            'no "pool_int64s"',
        ),
    ],
)
def test_graphs(tmp_path, body, cause):
    model = parse(f"(float[1,2,8] x) => (float[] y) {{ {body} }}", w=noise(3))
    assert_refused(explain(save(model, tmp_path)), INVALID, cause)


@pytest.mark.parametrize(
    ("dims", "cause"), [([9], "32 bytes"), ([2**40], "32 bytes"), ([-8], "negative")]
)
def test_weights_that_do_not_fit_their_shape(tmp_path, dims, cause):
    model = good_model()
    model.graph.initializer[0].dims[:] = dims
    assert_refused(explain(save(model, tmp_path)), INVALID, cause)


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"location": "absent.bin"}, "No such file"),
        ({"location": "../outside.bin"}, "outside the model's folder"),
        ({"location": "link.bin"}, "outside the model's folder"),
        ({"location": "{outside}"}, "outside the model's folder"),
        ({"location": "inside.bin", "offset": "4"}, "cut short"),
        ({"location": "inside.bin", "offset": "-4"}, "offset"),
        ({"location": "inside.bin", "length": "16"}, "16 bytes"),
        ({"location": "pointer.bin"}, "Git LFS"),
        ({}, "no location"),
    ],
)
def test_external_data(tmp_path, entries, cause):
    folder = tmp_path / "model"
    folder.mkdir()
    outside = tmp_path / "outside.bin"
    outside.write_bytes(bytes(32))
    (folder / "inside.bin").write_bytes(bytes(32))
    (folder / "pointer.bin").write_bytes(LFS_POINTER)
    (folder / "link.bin").symlink_to(outside)
    model = good_model()
    weights = model.graph.initializer[0]
    weights.ClearField("raw_data")
    weights.data_location = onnx.TensorProto.EXTERNAL
    for key, value in entries.items():
        weights.external_data.add(key=key, value=value.format(outside=outside))
    assert_refused(explain(save(model, folder)), INVALID, cause)


def test_a_recursive_function(tmp_path):
    text = "(float[2] x) => (float[2] y) { y = local.F(x) }" + function("F", "q = local.F(p)")
    assert_refused(explain(save(parse(text), tmp_path)), INVALID, "recursive")


def test_changed_bytes(tmp_path):
    text = """(float[1,2,4,4] x) => (float[] y) {
        a = Conv<pads=[1,1,1,1], strides=[2,1]>(x, w) b = Reshape(a, s) y = Softmax<axis=0>(b)
    }"""
    original = parse(text, w=noise(1, 2, 1, 1), s=[3, -1]).SerializeToString()
    random = np.random.default_rng(0)
    for _ in range(300):
        changed = bytearray(original)
        changed[random.integers(len(changed))] = random.integers(256)
        (tmp_path / "model.onnx").write_bytes(changed)
        assert explain(tmp_path / "model.onnx").returncode in (0, INVALID, UNSUPPORTED), changed
