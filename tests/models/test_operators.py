"""The forms that ONNX's own cases lack, opset by opset, against onnxruntime."""

import math
from fractions import Fraction

import numpy as np
import pytest

from harness import (
    UNSUPPORTED,
    VULKAN,
    assert_close,
    assert_refused,
    explain,
    floats,
    kernels,
    kind_of,
    noise,
    parse,
    reference,
    run,
    save,
)

X = {"x": noise(2, 3, 4, 5)}
BOXES = np.array([[0.2, 0.4, 3.7, 2.9], [-2, -1.6, 6, 5], [1.2, 1, 1.4, 3]], np.float32)
LARGEST = np.iinfo(np.int64).max


def case(name, body, opset=21, **initializers):
    """Nodes that make a float y of x, which is [2,3,4,5]."""
    text = f"(float[2,3,4,5] x) => (float[] y) {{ {body} }}"
    return pytest.param(text, opset, initializers, id=name)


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
        case(
            "nearest by a rounded scale", "a = Flatten(x) y = Upsample(a, s)", 9, s=floats(1, 1.6)
        ),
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
        *(
            case(
                f"crop by the scale {scale}",
                """a = Flatten(x) y = Resize<mode="linear", extrapolation_value=9.0,
                    coordinate_transformation_mode="tf_crop_and_resize">(a, region, s)""",
                region=floats(0, 0, 1, 1),
                s=floats(1, scale),
            )
            for scale in (0.7, 0.11)
        ),
        case(
            "nearest about the centre",
            """a = Flatten(x)
            y = Resize<coordinate_transformation_mode="half_pixel_symmetric">(a, "", s)""",
            s=floats(1, 1 / 6),
        ),
        case(
            "unpool into a shape of its own",
            """a, i = MaxPool<kernel_shape=[2,2], strides=[2,2]>(x) s = Shape(x)
            y = MaxUnpool<kernel_shape=[2,2], strides=[2,2]>(a, i, s)""",
        ),
        case("mask after the cap", "y = Attention<softcap=2.0>(x, x, x, m)", 23, m=noise(4, 4)),
        case("a negative cap is none", "y = Attention<softcap=-2.0>(x, x, x)", 23),
        case(
            "statistics for each element",
            "v = Abs(m) y = BatchNormalization<spatial=0>(x, m, v, m, v)",
            7,
            m=noise(3, 4, 5),
        ),
        case(
            "statistics of a vector",
            "a = Reshape(x, s) y = BatchNormalization(a, v, v, v, v)",
            s=[-1],
            v=floats(2),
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
def test_form(tmp_path, text, opset, initializers):
    path = save(parse(text, opset, **initializers), tmp_path)
    assert_close(run(path, X, *VULKAN), reference(path, X), 1e-5)


@pytest.mark.parametrize(
    ("kind", "dtype", "opset"),
    [("float", "f4", 9), ("float", "f4", 13), ("float16", "f2", 13), ("double", "f8", 13)],
)
def test_a_bound_that_clip_lacks_is_finite(tmp_path, device, kind, dtype, opset):
    low, high = ("<min=0.0>(x)", "<max=0.0>(x)") if opset < 11 else ("(x, z)", '(x, "", z)')
    text = f"({kind}[4] x) => ({kind}[4] a, {kind}[4] b) {{ a = Clip{low} b = Clip{high} }}"
    path = save(parse(text, opset, z=np.zeros((), dtype)), tmp_path)
    most = np.finfo(dtype).max
    expected = np.array([[most, 0, 1, np.nan], [0, -most, 0, np.nan]], dtype)
    x = np.array([np.inf, -np.inf, 1, np.nan], dtype)
    assert_close(run(path, {"x": x}, *device), list(expected), 0)


@pytest.mark.parametrize(("opset", "rest"), [(23, True), (24, False)])
def test_a_mask_of_one_column(tmp_path, opset, rest):
    """It broadcasts in the first opset, and is padded in the next. onnxruntime does neither."""
    text = "(float[2,3,4,5] x) => (float[] y) { y = Attention(x, x, x, m) }"
    whole = np.tile([True, rest, rest, rest], (4, 1))
    expected = reference(save(parse(text, opset, m=whole), tmp_path), X)
    path = save(parse(text, opset, m=whole[:, :1]), tmp_path)
    assert_close(run(path, X, *VULKAN), expected, 1e-5)


ROUNDINGS = {
    "floor": math.floor,
    "ceil": math.ceil,
    "round_prefer_floor": lambda position: math.ceil(position - Fraction(1, 2)),
    "round_prefer_ceil": lambda position: math.floor(position + Fraction(1, 2)),
}


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize(("mode", "shift"), [("asymmetric", 0), ("half_pixel", Fraction(1, 2))])
def test_nearest_follows_the_fraction_that_a_scale_stands_for(tmp_path, rounding, mode, shift):
    scales = [Fraction(text) for text in ("1/3", "2/3", "1/6", "0.4", "0.7", "1.2", "1.4", "2")]
    node = f'Resize<nearest_mode="{rounding}", coordinate_transformation_mode="{mode}">'
    ports = ", ".join(f"float[] y{i}" for i in range(len(scales)))
    nodes = " ".join(f'y{i} = {node}(x, "", s{i})' for i in range(len(scales)))
    constants = {f"s{i}": floats(scale) for i, scale in enumerate(scales)}
    path = save(parse(f"(float[61] x) => ({ports}) {{ {nodes} }}", **constants), tmp_path)
    expected = [
        floats(*(ROUNDINGS[rounding]((i + shift) / s - shift) for i in range(int(61 * s))))
        for s in scales
    ]
    actual = run(path, {"x": floats(*range(61))}, *VULKAN)
    assert_close(actual, [positions.clip(0, 60) for positions in expected], 0)


def test_the_first_upsample(tmp_path):
    text = (
        "(float[2,3,4,5] x) => (float[] y) { y = Upsample<height_scale=2.0, width_scale=3.0>(x) }"
    )
    actual = run(save(parse(text, 6), tmp_path), X, *VULKAN)
    assert_close(actual, [X["x"].repeat(2, 2).repeat(3, 3)], 0)


def powers(folder, x, exponents, *options, stored=False):
    """Each of x, down a column, to each of the exponents."""
    inputs = {"x": x[:, None]} if stored else {"x": x[:, None], "e": exponents}
    ports = ", ".join(f"{kind_of(array)}[] {name}" for name, array in inputs.items())
    text = f"({ports}) => ({kind_of(x)}[] y) {{ y = Pow(x, e) }}"
    model = parse(text, e=exponents) if stored else parse(text)
    (y,) = run(save(model, folder), inputs, *options)
    return y


@pytest.mark.parametrize(
    ("base", "exponent", "odd"),
    [
        ("f4", "i4", 2**24 + 1),
        ("f2", "u4", 2**32 - 1),
        ("f4", "i8", -(2**53) - 1),
        ("f4", "u8", 2**64 - 1),
    ],
)
@pytest.mark.parametrize("stored", [False, True], ids=["given", "stored"])
def test_a_large_odd_power_keeps_the_sign(tmp_path, device, base, exponent, odd, stored):
    x = np.array([-1, -2, -0.5, -0.0, -np.inf, 0, 1, 2, np.nan], base)
    exponents = np.array([odd] if stored else [odd, odd - 1, 3, 0], exponent)
    with np.errstate(all="ignore"):
        sizes = np.abs(x[:, None].astype("f8")) ** exponents.astype("f8")
    expected = np.where(exponents % 2, np.copysign(sizes, x[:, None]), sizes).astype(base)
    actual = powers(tmp_path, x, exponents, *device, stored=stored)
    assert_close([actual], [expected], 0)
    assert (np.signbit(actual) == np.signbit(expected))[:-1].all()


@pytest.mark.parametrize("stored", [False, True], ids=["given", "stored"])
@pytest.mark.parametrize(
    ("x", "exponent", "expected"),
    [
        (floats(-1, -2), 2.0**24 + 1, [-1, -np.inf]),
        (floats(-2, 1), 2 + 1e-10, [np.nan, 1]),
        (np.int32([0, -1]), 2**32, [0, 1]),
        (np.int32([2, -1]), 1 - 2**32, [0, -1]),
    ],
)
def test_an_exponent_is_not_narrowed_to_its_base(tmp_path, x, exponent, expected, stored):
    actual = powers(tmp_path, x, np.array([exponent]), "--device", "opencl", stored=stored)
    assert_close([actual[:, 0]], [np.array(expected, x.dtype)], 0)


@pytest.mark.parametrize(("kind", "exponent"), [("float", 2), ("float", 0.3), ("int32", 3)])
def test_a_small_stored_exponent_needs_no_64_bit_type(tmp_path, kind, exponent):
    path = save(parse(f"({kind}[4] x) => ({kind}[] y) {{ y = Pow(x, e) }}", e=exponent), tmp_path)
    assert len(kernels(path, target="vulkan-minimum")) == 1


@pytest.mark.parametrize("attributes", ["", "<is_test=0>", "<is_test=1>"])
def test_the_first_batch_norm_trains_unless_it_is_a_test(tmp_path, attributes):
    node = f"BatchNormalization{attributes}(x, m, v, m, v)"
    text = f"(float[2,3,4,5] x) => (float[] y) {{ y = {node} }}"
    model = parse(text, 6, m=floats(1, -2, 3), v=floats(4, 0.5, 9))
    actual = run(save(model, tmp_path), X, *VULKAN)
    x, m, v = X["x"], floats(1, -2, 3)[:, None, None], floats(4, 0.5, 9)[:, None, None]
    mean, variance = (m, v) if "1" in attributes else (x.mean((0, 2, 3)), x.var((0, 2, 3)))
    centred = x - mean.reshape(m.shape)
    assert_close(actual, [centred / np.sqrt(variance.reshape(m.shape) + 1e-5) * m + v], 1e-5)


@pytest.mark.parametrize(
    ("node", "opset", "cause"),
    [
        ("Dropout(x)", 6, "training"),
        ("Dropout<is_test=0, ratio=0.1>(x)", 6, "training"),
        ("BatchNormalization<spatial=0>(x, v, v, v, v)", 6, "training"),
        ("Dropout<is_test=1>(x)", 6, None),
        ("Dropout<ratio=0.0>(x)", 6, None),
        ("Dropout<ratio=0.1>(x)", 7, None),
    ],
)
def test_training_in_the_first_opset(tmp_path, node, opset, cause):
    text = f"(float[2,3,4,5] x) => (float[] y) {{ y = {node} }}"
    path = save(parse(text, opset, v=floats(1, 2, 3)), tmp_path)
    if cause:
        assert_refused(explain(path), UNSUPPORTED, cause)
    else:
        assert_close(run(path, X, *VULKAN), [X["x"]], 0)


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        ('Conv<auto_pad="SAME_UPPER", strides=[1,6]>(x, w)', floats([[[0, 6]]])),
        ('Conv<auto_pad="SAME_LOWER", strides=[1,6]>(x, w)', floats([[[0, 6]]])),
        ("AffineGrid<align_corners=1>(theta, size)", floats([[[-1, -1], [1, -1]]])),
        ("NonZero(scalar)", np.zeros((0, 1), np.int64)),
    ],
)
def test_where_onnxruntime_leaves_the_specification(tmp_path, node, expected):
    model = parse(
        f"(float[1,1,1,12] x) => ({kind_of(expected)}[] y) {{ y = {node} }}",
        w=floats([[[1]]]),
        theta=floats(np.eye(2, 3)),
        size=[1, 1, 1, 2],
        scalar=np.float32(2),
    )
    actual = run(save(model, tmp_path), {"x": floats([[range(12)]])}, *VULKAN)
    assert_close(actual, [expected], 0)
