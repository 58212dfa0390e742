"""A model's functions, weights and inputs, what the host works out, and what is refused."""

import numpy as np
import onnx
import pytest

from harness import (
    INVALID,
    UNSUPPORTED,
    VULKAN,
    assert_close,
    assert_refused,
    explain,
    field,
    floats,
    frit,
    kernels,
    noise,
    parse,
    run,
    save,
)

X = {"x": noise(2, 3, 4, 5)}


def test_functions_with_defaults_and_overloads(tmp_path):
    model = parse("""(float[2] x) => (float[2] a, float[2] b, float[2] c) {
            a = local.Outer(x) b = local.Outer<slope=0.25>(x) c = local.Outer(x)
        }
        <domain: "local", opset_import: ["": 21, "local": 1]>
        Outer <slope: float = 0.5> (p, low) => (q) { q = local.Inner<s: float = @slope>(p, low) }
        <domain: "local", opset_import: ["": 21]>
        Inner <s> (p, limit) => (q) { t = LeakyRelu<alpha: float = @s>(p) q = Clip(t, limit) }
        <domain: "local", opset_import: ["": 21]>
        Outer (p) => (q) { q = Neg(p) }""")
    model.graph.node[2].overload = model.functions[2].overload = "negated"
    actual = run(save(model, tmp_path), {"x": floats(-4, 2)}, *VULKAN)
    assert_close(actual, [floats(-2, 2), floats(-1, 2), floats(4, -2)], 0)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int8", "uint32", "bool"])
def test_data_in_typed_fields(tmp_path, dtype):
    numbers = np.array([0, 1, 100, -3]).astype(dtype)
    model = parse("(float[4] x) => (float[4] y) { a = Cast<to=1>(w) y = Add(x, a) }")
    data_type = onnx.helper.np_dtype_to_tensor_dtype(numbers.dtype)
    model.graph.initializer.append(onnx.helper.make_tensor("w", data_type, [4], numbers))
    actual = run(save(model, tmp_path), {"x": floats(0, 0, 0, 0)}, *VULKAN)
    assert_close(actual, [numbers.astype(np.float32)], 0)


def test_outputs_that_are_inputs_or_initializers(tmp_path, device):
    text = "(float[2] x, float[2] w) => (float[2] x, float[2] w, int64[1] s) { s = Shape(x) }"
    actual = run(save(parse(text, w=floats(3, 4)), tmp_path), {"x": floats(1, 2)}, *device)
    assert_close(actual, [floats(1, 2), floats(3, 4), np.array([2])], 0)


@pytest.mark.parametrize("form", ["plain", "data twice", "graph twice"])
def test_long_weights_at_any_offset(tmp_path, form):
    """The last of a repeated field of bytes counts, and repeated messages merge."""
    weights = {"w" * length: noise(length, 1100) for length in range(1, 5)}
    flags = np.arange(1100, dtype=np.uint8) % 3
    ports = ", ".join(f"float[] {name}" for name in weights)
    text = f"(float[1] x) => ({ports}, float[] y) {{ y = Cast<to = 1>(flags) }}"
    model = parse(text, **weights, flags=flags != 0)
    model.graph.initializer[-1].raw_data = flags.tobytes()
    tensors = [tensor.SerializeToString() for tensor in model.graph.initializer]
    if form == "data twice":
        tensors = [field(9, bytes(2000)) + tensor for tensor in tensors]
    model.graph.ClearField("initializer")
    parts = [model.graph.SerializeToString(), *(field(5, tensor) for tensor in tensors)]
    model.ClearField("graph")
    graphs = (
        [parts[0] + parts[1], b"".join(parts[2:])] if form == "graph twice" else [b"".join(parts)]
    )
    path = tmp_path / "model.onnx"
    path.write_bytes(model.SerializeToString() + b"".join(field(7, graph) for graph in graphs))
    actual = run(path, {"x": floats(0)}, *VULKAN)
    assert_close(actual, [*weights.values(), np.float32(flags != 0)], 0)


def test_external_weights_in_an_odd_folder(tmp_path):
    folder = tmp_path / "mes modèles"
    folder.mkdir()
    text = "(float[2,3,4,5] x) => (float[] y) { a = Mul(x, v) y = Sub(a, w) }"
    model = parse(text, w=noise(4, 5), v=noise(5))
    onnx.save(model, folder / "model.onnx", save_as_external_data=True, size_threshold=0)
    actual = run(folder / "model.onnx", X, *VULKAN)
    assert_close(actual, [X["x"] * noise(5) - noise(4, 5)], 1e-6)


RESHAPE = (
    "(float[2,3,4,5] x, int64[1] n) => (float[] y) { s = Concat<axis=0>(n, r) y = Reshape(x, s) }"
)


def test_an_input_that_decides_a_shape_is_a_constant(tmp_path):
    path = save(parse(RESHAPE, r=[-1]), tmp_path)
    assert_close(run(path, X | {"n": np.array([8])}, *VULKAN), [X["x"].reshape(8, -1)], 0)
    result = explain(path)
    assert_refused(result, UNSUPPORTED, 'input "n"')


def test_a_shape_from_an_activation_is_refused(tmp_path):
    text = "(float[2,3,4,5] x) => (float[] y) { a = ArgMax(x) b = Reshape(a, r) y = Tile(x, b) }"
    np.save(tmp_path / "x.npy", X["x"])
    path = save(parse(text, r=[-1]), tmp_path)
    result = explain(path, "--input", f"x={tmp_path}/x.npy")
    assert_refused(result, UNSUPPORTED, "depends on data")


@pytest.mark.parametrize(
    "body",
    [
        'y = Resize<mode="linear", coordinate_transformation_mode="align_corners">(x, "", given)',
        "a, k, v, y = Attention<softcap=2.0>(x, x, x, given)",
    ],
)
def test_what_releases_disagree_on_is_refused(tmp_path, body):
    model = parse(f"(float[2,3,4,5] x, float[4] given) => (float[] y) {{ {body} }}", 23)
    np.save(tmp_path / "given.npy", floats(1, 1, 0.6, 0.6))
    given = ("--input", f"given={tmp_path}/given.npy")
    result = explain(save(model, tmp_path), *given)
    assert_refused(result, UNSUPPORTED, "disagree")


def test_one_message_lists_all_that_is_unsupported(tmp_path):
    model = parse("""(float[4] x, bool c) => (float[] y, float[] z, float[] w) {
        [first] a = local.Mystery(x)
        b = RandomUniformLike(a)
        d = local.Mystery(b)
        e = Cast<to=9>(d)
        y = If(e) <then_branch = yes () => (float[] f) { f = local.Hidden(x) },
                   else_branch = no () => (float[] g) { g = Neg(x) }>
        z = Relu<novelty=1>(x)
        w = Gelu<approximate="cubic">(x)
    }""")
    result = explain(save(model, tmp_path))
    assert_refused(
        result, UNSUPPORTED, "Mystery", '"first" and 1 more', "random", "Hidden", "novelty", "cubic"
    )


def test_unsupported_ports_are_listed_with_the_nodes(tmp_path):
    model = parse("(string[2] words) => (int64[2] y) { y = local.Count(words) }")
    result = explain(save(model, tmp_path))
    assert_refused(result, UNSUPPORTED, 'input "words": type string', "local.Count")


@pytest.mark.parametrize(
    ("array", "options", "cause"),
    [
        (noise(2, 4), (), "is f32[2,4], but the model expects f32[batch,3]"),
        (np.zeros((2, 3), np.int32), (), "is i32[2,3], but the model expects f32[batch,3]"),
        (noise(2, 3), ("--dim", "batch=5"), '"batch" is set to 5'),
        (noise(2, 3), ("--dim", "bacth=2"), 'no dimension "bacth"'),
    ],
)
def test_a_wrong_input_says_what_was_expected(tmp_path, array, options, cause):
    path = save(parse("(float[batch,3] x) => (float[batch,3] y) { y = Neg(x) }"), tmp_path)
    np.save(tmp_path / "x.npy", array)
    result = frit("run", path, "--input", f"x={tmp_path}/x.npy", *options)
    assert_refused(result, INVALID, cause)


def test_a_long_chain_in_reverse_order(tmp_path):
    length = 100_000
    model = parse(f"(float[2] t0) => (float[2] y) {{ y = Neg(t{length}) }}")
    for i in reversed(range(length)):
        model.graph.node.append(onnx.helper.make_node("Identity", [f"t{i}"], [f"t{i + 1}"]))
    assert len(kernels(save(model, tmp_path))) == 1
