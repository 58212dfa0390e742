"""Graphs from Python, against NumPy."""

from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest

import frit
from harness import assert_close, noise

TOLERANCE = 1e-5
INTEGERS = np.arange(-12, 12, dtype="i4").reshape(4, 6)


def assert_as_numpy(function, *arrays):
    """The function gives a tuple, and reads the same for arrays and for values."""
    expected = [np.asarray(result) for result in function(*arrays)]
    assert_close(frit.fuse(function, device="vulkan")(*arrays), expected, TOLERANCE)


def test_a_fused_kernel(device):
    @frit.fuse(device=device)
    def norm(x, scale, epsilon=1e-5):
        return x * frit.rsqrt((x * x).mean(-1, keepdims=True) + epsilon) * scale

    x, scale = noise(5, 96), noise(96)
    expected = x / np.sqrt((x * x).mean(-1, keepdims=True) + 0.5) * scale
    assert_close([norm(x, scale=scale, epsilon=0.5)], [expected], TOLERANCE)
    (kernel,) = norm.explain(x, scale=scale, epsilon=0.5).kernels
    assert kernel.component == "row"


def test_arithmetic():
    def function(a, b):
        plain = (a + b, 2 - a, a * 0.1, a / b, 3 / b, -a, abs(a) ** 1.5, 2**a, a % 0.75, a // 0.75)
        return (*plain, a @ b.T, noise(2, 4) @ a, noise(6) * a, a - np.float32(2))

    assert_as_numpy(function, noise(4, 6), noise(5, 6)[:4])


@pytest.mark.parametrize("dtype", ["f4", "f2"])
def test_floor_division_of_special_floats(device, dtype):
    numbers = np.array([0, 1, -1, 0.1, -7.5, 3, np.inf, -np.inf, np.nan], dtype)

    def function(a, b):
        return a // b, a // 0, 1 // b

    with np.errstate(all="ignore"):
        expected = function(numbers[:, None], numbers)
    found = frit.fuse(function, device=device)(numbers[:, None], numbers)
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


def test_numbers_take_the_type_of_the_values():
    @frit.fuse(device="vulkan")
    def function(x):
        return x / np.sqrt(x.size), +x * np.prod(x.shape) / len(x), frit.select(x > 0, 1.5, 0)

    x = noise(2, 8)
    assert_close(function(x), [x / 4, x * 8, np.float32(x > 0) * 1.5], TOLERANCE)


def test_any_signature():
    x = noise(3)
    spread = frit.fuse(lambda *xs, last: xs[0] + xs[1] * last, device="vulkan")
    clashing = frit.fuse(lambda x, /, **others: x - others["x"], device="vulkan")
    assert_close([spread(x, -x, last=x), clashing(x, x=-x)], [x - x * x, 2 * x], TOLERANCE)
    with pytest.raises(TypeError, match='"last" is a list'):
        spread(x, x, last=[1, 2, 3])


def test_integers_and_bools():
    def function(a):
        bits = (a & 5, 3 | a, a ^ 9, ~a, a << 2, a >> 1)
        tests = (a < 1, a <= 1, a > 1, a >= 1, a == 3, a != 3, ~(a < 0) & (a < 4), (a < 0) ^ True)
        return (a // 5, a // -5, 7 // (a | 1), a % 5, *bits, *tests, a.astype("i8") + (2**60 + 1))

    assert_as_numpy(function, INTEGERS)


def test_indices_and_methods():
    def function(x):
        parts = (
            x[1],
            x[-1, 2],
            x[:, ::-1],
            x[..., 1:4:2],
            x[None, ..., None, 0],
            x[:, 9:],
            x[-9::-1],
        )
        sums = (x.sum(), x.mean(1), x.max((0, 2), keepdims=True), x.min(-1))
        return (*parts, *sums, x.reshape(-1, 5), x.reshape((4, 15)), x.transpose(1, 0, 2), x.T)

    assert_as_numpy(function, noise(3, 4, 5))


def test_generated_operators():
    @frit.fuse(device="vulkan")
    def function(x):
        return (
            frit.conv(x, np.ones((1, 1, 2, 2), "f4"), strides=(2, 2), pads=(0, 0, 0, 1)),
            frit.pool("max", x, window=(2, 3)),
            frit.concat(frit.split(x, 3, (1, 2))[::-1], 3),
            frit.einsum("nchw,nchv->wv", [x, x]),
            frit.gather(x, [2, 0], 3),
            frit.pad(x, (0, 0, 0, 1, 0, 0, 0, 0), "constant", 7.0),
            frit.select(x > 2, x, 0),
            frit.arg_reduce("min", x, 3, "int32", keep_axis=True),
        )

    x = np.arange(6, dtype="f4").reshape(1, 1, 2, 3)
    expected = [
        np.float32([[[[8, 7]]]]),
        np.float32([[[[5]]]]),
        np.roll(x, -1, 3),
        x[0, 0].T @ x[0, 0],
        x[..., [2, 0]],
        np.insert(x, 0, 7, 3),
        np.where(x > 2, x, 0),
        np.zeros((1, 1, 2, 1), "i4"),
    ]
    assert_close(function(x), expected, 0)


@pytest.mark.parametrize("dtype", ["float16", ml_dtypes.bfloat16, "uint8"])
def test_narrow_types(dtype):
    x = np.arange(20).astype(dtype)
    y = frit.fuse(lambda x: x * 3 + 1, device="vulkan")(x)
    assert y.dtype == x.dtype
    assert y.astype(int).tolist() == list(range(1, 60, 3))


def test_tracing_follows_shapes_and_settings():
    traced = []

    @frit.fuse(device="vulkan")
    def scale(x, factor):
        traced.append((x.shape, factor))
        return x * factor

    for count, factor in [(2, 0.0), (2, 0.0), (3, 0.0), (2, -0.0), (2, 0.0)]:
        assert np.signbit(scale(np.ones(count, "f4"), factor)).all() == np.signbit(factor)
    assert len(traced) == 3
    twice = frit.fuse(lambda *xs: scale(scale(xs[0], 2), 3) + xs[1], device="vulkan")
    assert twice(np.ones(2, "f4"), np.ones(2, "f4")).tolist() == [7, 7]


def test_tensors_stay_on_the_device(device):
    step = frit.fuse(lambda x: x * 2 + 1)
    x = frit.Tensor(INTEGERS.T, device)
    for _ in range(3):
        x = step(x)
    assert (x.device.info.id, x.shape, x.dtype) == (f"{device}:0", (6, 4), np.int32)
    assert_close([x.numpy()], [INTEGERS.T * 8 + 7], 0)
    with pytest.raises(frit.InvalidError, match=r"int32\[4, 6\]"):
        x.write(INTEGERS)


def test_a_graph_by_hand():
    graph = frit.Graph()
    x = graph.input("x", (4, 32))
    product = x @ graph.constant(noise(32, 16), "w")
    graph.output("y", frit.relu(product))
    graph.output("product", product)
    assert len(graph.explain(target="opencl-h100", precision="f16").kernels) == 1

    op = graph.compile("vulkan")
    assert [(port.name, port.shape) for port in op.get_outputs()] == [
        ("y", [4, 16]),
        ("product", [4, 16]),
    ]
    inputs = [noise(32, 4).T + step for step in range(12)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda x: op.run(["y"], {"x": x}), inputs))
    for x, result in zip(inputs, results, strict=True):
        assert_close(result, [np.maximum(x @ noise(32, 16), 0)], TOLERANCE)
    with pytest.raises(frit.InvalidError, match=r'input "x" is float32\[32, 4\]'):
        op.run(None, {"x": noise(32, 4)})


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda x: x + np.ones(5, "i4"), frit.InvalidError, "broadcast"),
        (lambda x: x + np.ones(6), frit.InvalidError, "f64"),
        (lambda x: x * 0.5, frit.InvalidError, "would not keep its value"),
        (lambda x: x + 2**40, OverflowError, "int32"),
        (lambda x: x / 2, frit.InvalidError, "use //"),
        (lambda x: x + frit.Graph().input("x", (6,), "i4"), frit.InvalidError, "different graphs"),
        (lambda x: x if x > 0 else -x, frit.InvalidError, "frit.select"),
        (lambda x: x * np.sqrt(2), frit.InvalidError, "would not keep its value"),
        (lambda x: x[True], IndexError, "frit.select"),
        (lambda x: x[[0, 1]], IndexError, "frit.gather"),
        (lambda x: x[4], IndexError, "out of range"),
        (lambda x: x[0, 0, 0], IndexError, "too many"),
        (lambda x: x.reshape(2.5, -1), TypeError, "float"),
        (lambda x: frit.relu(x, x), TypeError, "takes 1"),
        (lambda x: frit.reduce("median", x, 0), frit.InvalidError, "none of sum, mean"),
        (lambda x: frit.exp(1.0), frit.InvalidError, "no operand"),
    ],
)
def test_a_mistake_raises_at_once_and_spoils_nothing(mistake, error, message):
    graph = frit.Graph()
    x = graph.input("x", (4, 6), "int32")
    with pytest.raises(error, match=message):
        mistake(x)
    graph.output("y", -x)
    assert len(graph.explain(target="vulkan").kernels) == 1


def test_devices(tmp_path):
    assert {"opencl:0", "vulkan:0"} <= {info.id for info in frit.devices()}
    frit.fuse(frit.neg, device=frit.Device("vulkan", cache_dir=tmp_path))(noise(3))
    assert list(tmp_path.glob("*.frit-kernel"))
