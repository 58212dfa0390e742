"""The blocks that networks are made of, small enough to run in every test run."""

import numpy as np
import pytest
from onnxruntime import quantization

from harness import VULKAN, Calibration, assert_close, kernels, noise, parse, reference, run, save
from rounding import check_quantised


def weights(*shape):
    return noise(*shape) / np.float32(np.sqrt(np.prod(shape[1:])))


def cnn():
    """A stem, a residual block with squeeze and excitation, two branches, and a classifier."""
    return parse(
        """(float[batch,3,21,21] x) => (float[batch,10] y) {
            [stem] a = Conv<strides=[2,2], pads=[1,1,1,1]>(x, stem)
            [norm] b = BatchNormalization(a, scale, bias, mean, variance)
            [relu] c = Relu(b)
            d = MaxPool<kernel_shape=[2,2], strides=[2,2], ceil_mode=1>(c)
            e = Conv<group=16, auto_pad="SAME_UPPER">(d, depthwise, bias)
            f = HardSwish(e)
            g = GlobalAveragePool(f)
            h = Conv(g, excite)
            i = Sigmoid(h)
            j = Mul(f, i)
            k = Add(j, d)
            l = Conv<group=4, dilations=[2,2], pads=[2,2,2,2]>(k, grouped)
            m = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1]>(k)
            n = Concat<axis=1>(l, m)
            o = ReduceMean(n, spatial)
            first = Shape<end=1>(o)
            shape = Concat<axis=0>(first, rest)
            p = Reshape(o, shape)
            y = Gemm<transB=1>(p, classes)
        }""",
        stem=weights(16, 3, 3, 3),
        scale=noise(16, 1)[:, 0],
        bias=noise(16),
        mean=noise(1, 16)[0],
        variance=1 + noise(16) ** 2,
        depthwise=weights(16, 1, 3, 3),
        excite=weights(16, 16, 1, 1),
        grouped=weights(8, 4, 3, 3),
        classes=weights(10, 24),
        spatial=[2, 3],
        rest=[-1],
    ), {"x": noise(3, 3, 21, 21)}


def transformer():
    """An embedding, masked attention with two heads, and a feed-forward block."""
    return parse(
        """(int64[batch,length] ids, int64[batch,length] mask) => (float[batch,length,16] y) {
            x = Gather(table, ids)
            packed = MatMul(x, projection)
            heads = Reshape(packed, split_heads)
            ordered = Transpose<perm=[0,2,1,3]>(heads)
            q, k, v = Split<axis=1, num_outputs=3>(ordered)
            kt = Transpose<perm=[0,1,3,2]>(k)
            scores = MatMul(q, kt)
            row = Unsqueeze(mask, middle)
            keep = Cast<to=9>(row)
            masked = Where(keep, scores, lowest)
            p = Softmax(masked)
            mixed = MatMul(p, v)
            back = Transpose<perm=[0,2,1,3]>(mixed)
            joined = Reshape(back, join_heads)
            sum = Add(joined, x)
            normal = LayerNormalization(sum, scale)
            wide = MatMul(normal, up)
            active = Gelu(wide)
            y = MatMul(active, down)
        }""",
        table=noise(50, 16),
        projection=weights(16, 48),
        split_heads=[0, 0, 6, 8],
        middle=[1, 2],
        lowest=np.float32(-np.inf),
        join_heads=[0, 0, -1],
        scale=noise(16),
        up=weights(16, 32),
        down=weights(32, 16),
    ), {"ids": np.arange(14).reshape(2, 7) * 3, "mask": 1 * (np.arange(7) < [[7], [4]])}


@pytest.mark.parametrize(("precision", "tolerance"), [("f32", 1e-4), ("f16", 1e-2)])
@pytest.mark.parametrize("network", [cnn, transformer])
def test_network(tmp_path, device, network, precision, tolerance):
    model, inputs = network()
    path = save(model, tmp_path)
    actual = run(path, inputs, *device, "--precision", precision)
    assert_close(actual, reference(path, inputs), tolerance)


@pytest.mark.parametrize("form", ["QDQ", "QOperator", "dynamic"])
def test_quantised_network(tmp_path, form):
    model, inputs = cnn()
    source, path = save(model, tmp_path), tmp_path / "quantised.onnx"
    unsigned = quantization.QuantType.QUInt8
    if form == "dynamic":
        quantization.quantize_dynamic(source, path, weight_type=unsigned)
    else:
        layout = quantization.QuantFormat[form]
        quantization.quantize_static(
            source,
            path,
            Calibration(inputs),
            layout,
            activation_type=unsigned,
            weight_type=unsigned,
        )
    check_quantised(path, inputs, *VULKAN)


def test_kernels_name_their_nodes(tmp_path):
    plan = kernels(save(cnn()[0], tmp_path))
    assert any({"stem", "norm", "relu"} <= set(kernel["operators"]) for kernel in plan)


def test_shape_arithmetic_needs_no_64_bit_device(tmp_path):
    plan = kernels(save(cnn()[0], tmp_path), target="vulkan-minimum")
    assert not {"first", "shape"} & {name for kernel in plan for name in kernel["operators"]}
