"""ONNX's spellings, opset by opset, and what the host works out at import."""

import numpy as np
import onnx
import pytest

from harness import (
    INVALID,
    UNSUPPORTED,
    assert_close,
    field,
    frit,
    kernels,
    noise,
    parse,
    reference,
    run,
    save,
)

VULKAN = ("--device", "vulkan")
X = {"x": noise(2, 3, 4, 5)}
BOXES = np.array([[0.2, 0.4, 3.7, 2.9], [-2, -1.6, 6, 5], [1.2, 1, 1.4, 3]], np.float32)
LARGEST = np.iinfo(np.int64).max


def case(name, body, opset=21, **initializers):
    """Nodes that make a float y of x, which is [2,3,4,5]."""
    text = f"(float[2,3,4,5] x) => (float[] y) {{ {body} }}"
    return pytest.param(text, opset, initializers, id=name)


def floats(*numbers):
    return np.array(numbers, np.float32)


@pytest.mark.parametrize(
    ("text", "opset", "initializers"),
    [
        case("softmax over trailing axes", "y = Softmax(x)", 11),
        case("softmax over one axis", "y = Softmax<axis=1>(x)", 13),
        case("axes as attributes", "a = Unsqueeze<axes=[0]>(x) y = ReduceSum<axes=[2]>(a)", 11),
        case("axes as inputs", "a = Unsqueeze(x, i) y = ReduceMax(a, i)", 18, i=[-2]),
        case("no axes", "y = ReduceSum<noop_with_empty_axes=1>(x)"),
        case("clip attributes", "y = Clip<min=-0.5>(x)", 9),
        case("clip omits an input", 'y = Clip(x, "", high)', high=np.float32(0.25)),
        case("pad attributes", "y = Pad<pads=[0,0,1,0,0,0,0,2], value=3.0>(x)", 9),
        case("pad axes", 'y = Pad<mode="reflect">(x, p, "", a)', p=[2, 1], a=[-1]),
        case("slice attributes", "y = Slice<starts=[1], ends=[100], axes=[2]>(x)", 9),
        case("slice to the end", "y = Slice(x, s, e, a)", s=[-2], e=[LARGEST], a=[3]),
        case("slice back", "y = Slice(x, s, e, a, a)", s=[LARGEST], e=[-LARGEST], a=[-1]),
        case("slice back from before", "y = Slice(x, s, s, a, a)", s=[-100], a=[-1]),
        case("reshape copies a zero", "y = Reshape(x, s)", s=[0, -1, 0]),
        case("uneven split", "a, y = Split<axis=3, num_outputs=2>(x)"),
        case("power of integers", "y = Pow(x, p)", p=np.int64(3)),
        case("scale rounds up to an extent", 'y = Resize(x, "", s)', s=floats(1, 1, 1.5, 1.4)),
        case("first resize shrinks", "y = Resize(x, s)", 10, s=floats(1, 1, 0.6, 0.6)),
        case("upsample", 'y = Upsample<mode="linear">(x, s)', 9, s=floats(1, 1, 2, 2)),
        case(
            "output_shape crops",
            "y = ConvTranspose<strides=[2,2], output_shape=[8,8]>(x, w)",
            w=noise(3, 2, 3, 3),
        ),
        case(
            "scale for each group",
            "a = Transpose<perm=[0,2,1,3]>(x) y = GroupNormalization<num_groups=2>(a, s, s)",
            18,
            s=floats(2, -3),
        ),
        case(
            "LSTM both ways",
            """a = Reshape(x, s) y = LSTM<hidden_size=2, direction="bidirectional", clip=1.0,
                activations=["HardSigmoid", "Tanh", "Elu", "Sigmoid", "Relu", "Tanh"],
                activation_alpha=[0.3, 0.7], activation_beta=[0.4]>(a, w, r, b, lengths)""",
            s=[3, 2, 20],
            w=noise(2, 8, 20) / 4,
            r=noise(2, 8, 2),
            b=noise(2, 16),
            lengths=np.array([3, 2], np.int32),
        ),
        case(
            "spectrum of a signal with no axis for parts",
            "a = Reshape(x, s) y = STFT(a, step, window)",
            s=[2, 60],
            step=np.int64(5),
            window=noise(16),
        ),
        case(
            "aligned corners with no whole extent",
            'y = Resize<mode="linear", coordinate_transformation_mode="align_corners">(x, "", s)',
            s=floats(1, 1, 0.6, 1.3),
        ),
        case(
            "unpool into a shape of its own",
            """a, i = MaxPool<kernel_shape=[2,2], strides=[2,2]>(x) s = Shape(x)
            y = MaxUnpool<kernel_shape=[2,2], strides=[2,2]>(a, i, s)""",
        ),
        case("mask after the cap", "y = Attention<softcap=2.0>(x, x, x, m)", 23, m=noise(4, 4)),
        case(
            "statistics for each element",
            "v = Abs(m) y = BatchNormalization<spatial=0>(x, m, v, m, v)",
            7,
            m=noise(3, 4, 5),
        ),
        case("determinants", "a = Slice(x, s, e, e) y = Det(a)", s=[0], e=[-1]),
        case(
            "boxes with as many samples as pixels",
            "y = RoiAlign<output_height=2, output_width=3, spatial_scale=0.9>(x, boxes, images)",
            boxes=BOXES,
            images=[1, 0, 1],
        ),
        case(
            "boxes in the first form",
            'y = RoiAlign<mode="max", output_height=2, sampling_ratio=2>(x, boxes, images)',
            10,
            boxes=BOXES,
            images=[1, 0, 1],
        ),
        case(
            "greatest in boxes",
            "y = MaxRoiPool<pooled_shape=[2,2]>(x, boxes)",
            boxes=np.insert(BOXES, 0, [1, 0, 1], 1),
        ),
        case(
            "deformed windows",
            'y = DeformConv<group=3, offset_group=3, strides=[2,1]>(x, w, offsets, "", mask)',
            w=noise(6, 1, 2, 3),
            offsets=noise(2, 36, 2, 3),
            mask=noise(2, 18, 2, 3),
        ),
        case(
            "weighted n-grams",
            """a = Cast<to=7>(x) b = Reshape(a, s)
            y = TfIdfVectorizer<mode="TFIDF", min_gram_length=1, max_gram_length=3,
                max_skip_count=2, pool_int64s=[1, 0,1, -1,0, 0,0,1], ngram_counts=[0,1,5],
                ngram_indexes=[3,0,1,2], weights=[0.5, 2.0, 3.0, 5.0]>(b)""",
            s=[4, 30],
        ),
        case(
            "scan of a batch",
            """last, y = Scan("", zero, x) <num_scan_inputs=1, directions=[1],
                body = step (float[4,5] sum, float[4,5] part) => (float[] next, float[] each) {
                    next = Add(sum, part) each = Identity(next)
                }>""",
            8,
            zero=np.zeros((2, 4, 5), np.float32),
        ),
        case("unsorted nodes", "y = Add(b, a) b = Exp(a) a = Neg(x)"),
        case(
            "branch on a shape",
            """n = Size(x) c = Greater(n, limit)
            y = If(c) <then_branch = yes () => (float[] a) { a = Exp(x) },
                       else_branch = no () => (float[] b) { b = Neg(x) }>""",
            limit=np.int64(100),
        ),
        case(
            "loop until a condition",
            """last, y = Loop("", go, x) <body = step (int64 i, bool c, float[] a)
                    => (bool more, float[] b, float[] each) {
                more = Less(i, two) b = Mul(a, x) each = Neg(b)
            }>""",
            go=True,
            two=np.int64(2),
        ),
        case(
            "scan backwards",
            """last, y = Scan(zero, x) <num_scan_inputs=1, scan_input_axes=[1],
                scan_input_directions=[1], scan_output_axes=[2], scan_output_directions=[1],
                body = step (float[] sum, float[] part) => (float[] next, float[] each) {
                    next = Add(sum, part) each = Identity(next)
                }>""",
            zero=np.zeros((2, 4, 5), np.float32),
        ),
        case(
            "sequences",
            """s = SplitToSequence<axis=1, keepdims=0>(x) a = SequenceAt(s, one)
            t = SequenceErase(s, one) u = SequenceInsert(t, a)
            y = ConcatFromSequence<axis=-1, new_axis=1>(u)""",
            one=np.int64(1),
        ),
    ],
)
def test_spelling(tmp_path, text, opset, initializers):
    path = save(parse(text, opset, **initializers), tmp_path)
    assert_close(run(path, X, *VULKAN), reference(path, X), 1e-5)


def test_the_first_upsample(tmp_path):
    text = (
        "(float[2,3,4,5] x) => (float[] y) { y = Upsample<height_scale=2.0, width_scale=3.0>(x) }"
    )
    actual = run(save(parse(text, 6), tmp_path), X, *VULKAN)
    assert_close(actual, [X["x"].repeat(2, 2).repeat(3, 3)], 0)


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
    result = frit("explain", path, "--target", "vulkan")
    assert result.returncode == UNSUPPORTED
    assert 'input "n"' in result.stderr


def test_a_shape_from_an_activation_is_refused(tmp_path):
    text = "(float[2,3,4,5] x) => (float[] y) { a = ArgMax(x) b = Reshape(a, r) y = Tile(x, b) }"
    np.save(tmp_path / "x.npy", X["x"])
    path = save(parse(text, r=[-1]), tmp_path)
    result = frit("explain", path, "--target", "vulkan", "--input", f"x={tmp_path}/x.npy")
    assert result.returncode == UNSUPPORTED
    assert "depends on data" in result.stderr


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
    result = frit("explain", save(model, tmp_path), "--target", "vulkan", *given)
    assert result.returncode == UNSUPPORTED
    assert "disagree" in result.stderr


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
    result = frit("explain", save(model, tmp_path), "--target", "vulkan")
    assert result.returncode == UNSUPPORTED
    for part in ["Mystery", '"first" and 1 more', "random", "Hidden", "novelty", "cubic"]:
        assert part in result.stderr


def test_unsupported_ports_are_listed_with_the_nodes(tmp_path):
    model = parse("(string[2] words) => (int64[2] y) { y = local.Count(words) }")
    result = frit("explain", save(model, tmp_path), "--target", "vulkan")
    assert result.returncode == UNSUPPORTED
    assert 'input "words": type string' in result.stderr
    assert "local.Count" in result.stderr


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
    assert result.returncode == INVALID
    assert cause in result.stderr


def test_a_long_chain_in_reverse_order(tmp_path):
    length = 100_000
    model = parse(f"(float[2] t0) => (float[2] y) {{ y = Neg(t{length}) }}")
    for i in reversed(range(length)):
        model.graph.node.append(onnx.helper.make_node("Identity", [f"t{i}"], [f"t{i + 1}"]))
    assert len(kernels(save(model, tmp_path))) == 1
