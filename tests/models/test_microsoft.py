"""onnxruntime's own operators, against onnxruntime."""

import numpy as np
import onnx
import pytest

from harness import (
    UNSUPPORTED,
    VULKAN,
    assert_close,
    assert_refused,
    explain,
    kind_of,
    noise,
    parse,
    reference,
    run,
    save,
)


def random_bytes(*shape):
    return np.random.default_rng(shape).integers(0, 256, shape, np.uint8)


def ints(*numbers):
    return np.array(numbers, np.int32)


def case(name, node, x, outputs="float[] y", **initializers):
    """One node, which has x among its inputs."""
    names = ", ".join(port.split()[-1] if port else '""' for port in outputs.split(","))
    ports = ", ".join(filter(None, outputs.split(",")))
    text = f"({kind_of(x)}[] x) => ({ports}) {{ {names} = com.microsoft.{node} }}"
    return pytest.param(text, x, initializers, id=name)


def in_blocks(name, bits, **zeros):
    """Three blocks leave half a byte of zero points over, and the last block is short."""
    node = f"MatMulNBits<K=40, N=7, bits={bits}, block_size=16>"
    inputs = '(x, w, scales, zeros, "", bias)' if zeros else "(x, w, scales)"
    parts = {"w": random_bytes(7, 3, 2 * bits), "scales": noise(7, 3), "bias": noise(7)}
    return case(name, node + inputs, noise(2, 3, 40), **parts, **zeros)


X = noise(2, 3, 32)
CACHED = "float[] y, float[] keys, float[] values"
ANGLES = {"cosines": np.cos(noise(9, 8)), "sines": np.sin(noise(9, 8))}
NORM = {"scale": noise(32), "shift": noise(1, 32)[0]}

CASES = [
    in_blocks("4 bits", 4),
    in_blocks("packed zero points", 4, zeros=random_bytes(7, 2)),
    in_blocks("float zero points", 4, zeros=noise(7, 3)),
    in_blocks("2 bits", 2),
    in_blocks("8 bits", 8, zeros=random_bytes(7, 3)),
    case(
        "table in blocks",
        "GatherBlockQuantized<block_size=16>(table, x, scales, zeros)",
        np.array([4, -2, 0]),
        table=random_bytes(5, 24),
        scales=noise(5, 3),
        zeros=random_bytes(5, 2),
    ),
    case(
        "quantised choice",
        "QLinearWhere(c, x, small, zero, w, large, zero, large, zero)",
        random_bytes(9),
        "uint8[] y",
        c=noise(9) > 0,
        w=random_bytes(1, 9)[0],
        zero=np.uint8(100),
        small=np.float32(0.1),
        large=np.float32(0.37),
    ),
    *(
        case(
            f"quantised softmax with {attributes}",
            f"QLinearSoftmax<{attributes}>(x, scale, zero, step, zero)",
            np.full((1, 2, 4), 9, np.uint8),
            "uint8[] y",
            scale=np.float32(0.1),
            step=np.float32(1 / 256),
            zero=np.uint8(0),
        )
        for attributes in ("opset=11", "opset=11, axis=1", "opset=13, axis=1")
    ),
    case("gelu with a bias", "BiasGelu(x, bias)", X, bias=noise(32)),
    case("fast gelu", "FastGelu(x)", X),
    case("quick gelu", "QuickGelu(x)", X),
    case("scaled product", "FusedMatMul<alpha=0.3, transB=1>(x, x)", X),
    case(
        "norm of a sum",
        "SkipLayerNormalization(x, skip, scale, shift, scale)",
        X,
        "float[] y,,, float[] sum",
        skip=noise(3, 32),
        **NORM,
    ),
    case("RMS norm of a sum", "SkipSimplifiedLayerNormalization(x, x, scale, shift)", X, **NORM),
    case(
        "embedding",
        "EmbedLayerNormalization(x, mask, words, places, segments, scale, shift, mask)",
        ints([4, 0, 2], [1, 3, 3]),
        "float[] y, int32[] lengths",
        mask=ints([1, 1, 1], [1, 1, 0]),
        words=noise(5, 32),
        places=noise(4, 32),
        segments=noise(2, 32),
        **NORM,
    ),
    case(
        "attention with lengths",
        "Attention<num_heads=2, qkv_hidden_sizes=[8,8,4]>(x, w, bias, lengths)",
        X,
        w=noise(32, 20) / 4,
        bias=noise(20),
        lengths=ints(3, 2),
    ),
    case(
        "attention with a past",
        "Attention<num_heads=2, unidirectional=1>(x, w, bias, mask, past)",
        X,
        "float[] y, float[] present",
        w=noise(32, 24) / 4,
        bias=noise(24),
        mask=ints([1, 1, 1, 1, 1], [0, 1, 1, 1, 1]),
        past=noise(2, 2, 2, 2, 4),
    ),
    case(
        "many heads",
        "MultiHeadAttention<num_heads=4, unidirectional=1>(x, x, x, bias, mask, slopes, k, k)",
        X,
        CACHED,
        bias=noise(96),
        mask=ints([1, 1, 1, 1, 1], [0, 1, 1, 1, 1]),
        slopes=noise(1, 4, 3, 5),
        k=noise(2, 4, 2, 8),
    ),
    case(
        "a lone causal query",
        "MultiHeadAttention<num_heads=4, unidirectional=1>(x, k, k)",
        noise(2, 1, 32),
        k=X,
    ),
    case("rotation", "RotaryEmbedding(x, first, cosines, sines)", X, first=[2], **ANGLES),
    case(
        "groups in a prompt",
        """GroupQueryAttention<num_heads=2, kv_num_heads=1, do_rotary=1, local_window_size=2>(
            x, "", "", "", "", last, total, cosines, sines)""",
        noise(2, 3, 64),
        CACHED,
        last=ints(2, 2),
        total=np.int32(3),
        **ANGLES,
    ),
    case(
        "groups with a cache",
        """GroupQueryAttention<num_heads=2, kv_num_heads=1, do_rotary=1, softcap=2.0>(
            x, k, k, past, past, last, total, cosines, sines)""",
        noise(2, 1, 32),
        CACHED,
        k=noise(2, 1, 16),
        past=noise(2, 1, 5, 16),
        last=ints(5, 3),
        total=np.int32(6),
        **ANGLES,
    ),
]


def run_both(folder, text, x, **initializers):
    """Frit's outputs, and onnxruntime's."""
    model = parse(text, **initializers)
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    path = save(model, folder)
    return run(path, {"x": x}, *VULKAN), reference(path, {"x": x})


@pytest.mark.parametrize(("text", "x", "initializers"), CASES)
def test_operator(tmp_path, text, x, initializers):
    assert_close(*run_both(tmp_path, text, x, **initializers), 1e-5)


def test_a_padded_prompt_differs_only_at_its_padding(tmp_path):
    text = f"""(float[] x) => ({CACHED}) {{
        y, keys, values = com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1,
            do_rotary=1>(x, "", "", "", "", last, total, cosines, sines)
    }}"""
    last = ints(3, 1)
    both = run_both(tmp_path, text, noise(2, 4, 64), last=last, total=np.int32(4), **ANGLES)
    is_token = np.arange(4) <= last[:, None]
    assert_close(*([y[is_token], *caches] for y, *caches in both), 1e-5)


def test_a_quantised_average_is_that_of_the_floats(tmp_path):
    """The last window hangs over the end, and onnxruntime's quantised pool counts that part."""
    pool = (
        "AveragePool<kernel_shape=[3], strides=[2], pads=[1,0], ceil_mode=1, count_include_pad=1>"
    )
    text = f"""(uint8[] x) => (uint8[] y, uint8[] plain) {{
        y = com.microsoft.QLinear{pool}(x, scale, zero, scale, zero)
        a = DequantizeLinear(x, scale, zero) b = {pool}(a) plain = QuantizeLinear(b, scale, zero)
    }}"""
    x = np.uint8([[[30, 60, 90, 120, 160]]])
    (y, _), (_, plain) = run_both(tmp_path, text, x, scale=np.float32(1), zero=np.uint8(0))
    assert_close([y], [plain], 0)


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        ("RotaryEmbedding<num_heads=2, rotary_embedding_dim=8>(x, first, cosines, sines)", "wide"),
        ("MultiHeadAttention<num_heads=4, unidirectional=1>(x, k, k)", "fewer new keys"),
        ('MultiHeadAttention<num_heads=4>(x, past, past, "", "", "", past, past)', "a past"),
    ],
)
def test_refused_form(tmp_path, node, cause):
    text = f"(float[2,3,32] x) => (float[] y) {{ y = com.microsoft.{node} }}"
    model = parse(text, first=[2], k=noise(2, 5, 32), past=noise(2, 4, 2, 8), **ANGLES)
    assert_refused(explain(save(model, tmp_path)), UNSUPPORTED, cause)
