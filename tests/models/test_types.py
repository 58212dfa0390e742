"""The types that are held as bytes, and the bits of the others."""

import ml_dtypes
import numpy as np
import pytest

from harness import (
    UNSUPPORTED,
    VULKAN,
    assert_close,
    assert_refused,
    explain,
    noise,
    parse,
    reference,
    run,
    save,
)

SMALL_FLOATS = {
    17: ml_dtypes.float8_e4m3fn,
    18: ml_dtypes.float8_e4m3fnuz,
    19: ml_dtypes.float8_e5m2,
    20: ml_dtypes.float8_e5m2fnuz,
    23: ml_dtypes.float4_e2m1fn,
}


def test_small_floats_round_every_f16(tmp_path, device):
    x = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    x = x[~np.isnan(x)].astype(np.float32)
    ports = ", ".join(f"float[] y{number}" for number in SMALL_FLOATS)
    nodes = "".join(
        f"c{number} = Cast<to={number}, saturate=0>(x) y{number} = Cast<to=1>(c{number}) "
        for number in SMALL_FLOATS
    )
    model = parse(f"(float[n] x) => ({ports}) {{ {nodes} }}", 24)
    expected = [x.astype(dtype).astype(np.float32) for dtype in SMALL_FLOATS.values()]
    assert_close(run(save(model, tmp_path), {"x": x}, *device), expected, 0)


def test_bits_of_half_floats(tmp_path, device):
    model = parse(
        """(uint16[n] x) => (float[] half, float[] brain, int16[] same) {
            a = BitCast<to=10>(x) half = Cast<to=1>(a)
            b = BitCast<to=16>(x) brain = Cast<to=1>(b)
            negated = Neg(a) same = BitCast<to=5>(negated)
        }""",
        26,
    )
    x = np.arange(1 << 16, dtype=np.uint16)
    x = x[~np.isnan(x.view(np.float16))]
    expected = [x.view(dtype).astype(np.float32) for dtype in (np.float16, ml_dtypes.bfloat16)]
    expected.append((x ^ 0x8000).view(np.int16))
    assert_close(run(save(model, tmp_path), {"x": x}, *device), expected, 0)


def test_narrow_ports_take_a_byte_an_element(tmp_path):
    model = parse("(int4[3] x) => (float8e5m2[3] y) { y = Cast<to=19>(x) }")
    x = np.array([-8, 1, 7], np.int8)
    actual = run(save(model, tmp_path), {"x": x}, *VULKAN)
    assert_close(actual, [x.astype(ml_dtypes.float8_e5m2).view(np.uint8)], 0)


def test_arithmetic_on_a_narrow_type_is_refused(tmp_path):
    model = parse("(float8e5m2[3] x) => (float8e5m2[3] y) { y = Add(x, x) }")
    result = explain(save(model, tmp_path))
    assert_refused(result, UNSUPPORTED, "Add: type float8e5m2")


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint2, ml_dtypes.float4_e2m1fn])
@pytest.mark.parametrize("columns", [3, 65], ids=["unpacked", "packed"])
def test_narrow_weights(tmp_path, dtype, columns):
    levels = (3 * noise(21, columns)).astype(np.int8).astype(dtype)
    scales = noise(3, columns)
    text = """(float[2,21] x) => (float[] y) {
        w = DequantizeLinear<axis=0, block_size=8>(levels, scales) y = MatMul(x, w)
    }"""
    path = save(parse(text, 25, levels=levels, scales=scales), tmp_path)
    weights = levels.astype(np.float32) * scales.repeat(8, 0)[:21]
    assert_close(run(path, {"x": noise(2, 21)}, *VULKAN), [noise(2, 21) @ weights], 1e-5)


def test_int8_product_saturates(tmp_path):
    text = """(int8[4,8] x) => (int8[] y) {
        y = QLinearMatMul(x, scale, zero, w, scale, zero, scale, zero)
    }"""
    inputs = {"x": (40 * noise(4, 8)).astype(np.int8)}
    weights = (15 * noise(8, 5)).astype(np.int8)
    path = save(parse(text, w=weights, scale=np.float32(0.061), zero=np.int8(3)), tmp_path)
    (expected,) = reference(path, inputs)
    assert (expected.min(), expected.max()) == (-128, 127)
    assert_close(run(path, inputs, *VULKAN), [expected], 0)
