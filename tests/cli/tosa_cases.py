"""Every TOSA operator, with results computed from the definitions in TOSA 1.0."""

import math

import numpy as np
from ml_dtypes import bfloat16

i8, i16, i32, i64, u8, u16 = np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16
f16, f32 = np.float16, np.float32
PROPAGATE, IGNORE = 1, 2
SINGLE_ROUND, INEXACT_ROUND, DOUBLE_ROUND = 1, 2, 3
NEAREST, BILINEAR = 1, 2
ACCUMULATOR = {i32: 1, f16: 3, f32: 3, i64: 4}
CASES = []


def case(function):
    CASES.append(function)
    return function


def numbers(dtype, *shape, low=None, high=None):
    """Different for each shape and range, and the same on every run."""
    generator = np.random.default_rng([*shape, abs(int(low or 0)), abs(int(high or 0))])
    if np.issubdtype(dtype, np.floating):
        return generator.uniform(-2 if low is None else low, high or 2, shape).astype(dtype)
    limits = np.iinfo(dtype)
    bounds = limits.min if low is None else low, limits.max if high is None else high
    return generator.integers(*bounds, shape, dtype, endpoint=True)


def one(dtype, value):
    return np.array([value], dtype)


def wide(data):
    return data.astype(np.float64 if data.dtype.kind == "f" else i64)


def saturate(data, dtype):
    return np.clip(data, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def scale(value, multiplier, shift, twice=False):
    shift = np.asarray(shift, i64)
    nudge = np.where(value < 0, -(1 << 30), 1 << 30) * (twice & (shift > 31))
    return (value * multiplier + (1 << (shift - 1)) + nudge) >> shift


def windows(x, kernel, pad, stride, dilation, fill):
    """[N, outputs..., C, taps...]"""
    axes = tuple(range(1, x.ndim - 1))
    padded = np.pad(x, [(0, 0), *np.reshape(pad, (-1, 2)), (0, 0)], constant_values=fill)
    spans = [(k - 1) * d + 1 for k, d in zip(kernel, dilation, strict=True)]
    steps = [1, *stride, 1, *dilation]
    every = np.lib.stride_tricks.sliding_window_view(padded, spans, axes)
    return every[tuple(slice(None, None, step) for step in steps)]


def transposed(x, w, pad, stride):
    (_, height, width, _), (channels, rows, columns, _) = x.shape, w.shape
    full = np.zeros(
        (len(x), (height - 1) * stride[0] + rows, (width - 1) * stride[1] + columns, channels),
        x.dtype,
    )
    for y, z in np.ndindex(height, width):
        top, left = y * stride[0], z * stride[1]
        full[:, top : top + rows, left : left + columns] += np.einsum(
            "ni,ohwi->nhwo", x[:, y, z], w
        )
    margin = 4
    full = np.pad(full, [(0, 0), (margin, margin), (margin, margin), (0, 0)])
    return full[:, margin - pad[0] : pad[1] - margin, margin - pad[2] : pad[3] - margin]


def filters(m, source, weight, result, zero):
    def operands(x, w, bias):
        zeros = one(source, zero if source == i8 else 0), one(weight, -zero)
        x, w, bias = numbers(source, *x), numbers(weight, *w), numbers(result, bias, low=-9, high=9)
        given = ACCUMULATOR[result], False, m.input(x), m.constant(w), bias, *zeros
        return wide(x) - zeros[0], wide(w) - zeros[1], bias, given

    x, w, bias, given = operands((2, 7, 6, 3), (5, 3, 2, 3), 5)
    steps = [1, 1, 0, 2], [2, 1], [1, 2]
    y = np.einsum("nhwiyx,oyxi->nhwo", windows(x, (3, 2), *steps, 0), w) + bias
    m.expect("CONV2D", y.astype(result), *steps, *given)

    x, w, bias, given = operands((2, 7, 6, 3), (3, 2, 3, 2), 1)
    y = np.einsum("nhwcyx,yxcm->nhwcm", windows(x, (3, 2), *steps, 0), w)
    m.expect(
        "DEPTHWISE_CONV2D", (y.reshape(*y.shape[:3], -1) + bias).astype(result), *steps, *given
    )

    x, w, bias, given = operands((1, 3, 4, 5, 2), (3, 2, 3, 1, 2), 3)
    steps = [1, 0, 0, 1, 1, 1], [1, 2, 2], [2, 1, 1]
    y = np.einsum("ndhwizyx,ozyxi->ndhwo", windows(x, (2, 3, 1), *steps, 0), w) + bias
    m.expect("CONV3D", y.astype(result), *steps, *given)

    x, w, bias, given = operands((2, 3, 4, 3), (2, 4, 3, 3), 2)
    steps = [-1, 2, 1, -2], [2, 3]
    m.expect("TRANSPOSE_CONV2D", (transposed(x, w, *steps) + bias).astype(result), *steps, *given)


@case
def float_filters(m):
    filters(m, f32, f32, f32, 0)


@case
def byte_filters(m):
    filters(m, i8, i8, i32, 7)


@case
def word_filters(m):
    filters(m, i16, i8, i64, 3)


@case
def products(m):
    for source, result, zero in (i8, i32, -5), (i16, i64, 0), (f16, f32, 0), (f32, f32, 0):
        a, b = numbers(source, 2, 3, 7), numbers(source, 2, 7, 5)
        y = (wide(a) - zero) @ (wide(b) + zero)
        m.expect(
            "MATMUL",
            y.astype(result),
            m.input(a),
            m.input(b),
            one(source, zero),
            one(source, -zero),
        )


@case
def fourier(m):
    real, imaginary = numbers(f32, 2, 4, 8), numbers(f32, 2, 4, 8, high=1)
    x = m.input(real), m.input(imaginary)
    forward = np.fft.fft2(wide(real) + 1j * imaginary)
    inverse = np.fft.ifft2(wide(real) + 1j * imaginary, norm="forward")
    for name, y, operands in (
        ("FFT2D", forward, (False, False, *x)),
        ("FFT2D", inverse, (True, False, *x)),
        ("RFFT2D", np.fft.rfft2(wide(real)), (False, x[0])),
    ):
        m.expect(name, (y.real.astype(f32), y.imag.astype(f32)), *operands)


@case
def average_pools(m):
    kernel, stride, pad = [3, 3], [2, 1], [1, 1, 2, 0]
    for dtype, zero in (i8, 9), (i16, 0), (f32, 0):
        x = numbers(dtype, 2, 7, 5, 3)
        total = windows(wide(x) - zero, kernel, pad, stride, [1, 1], 0).sum((-1, -2))
        count = windows(np.ones(x.shape, i64), kernel, pad, stride, [1, 1], 0).sum((-1, -2))
        if dtype == f32:
            y = (total / count).astype(f32)
        else:
            bits = np.ceil(np.log2(count)).astype(i64)
            y = saturate(scale(total, ((2**30 + 1) << bits) // count, 30 + bits) - 9 * zero, dtype)
        zeros = one(dtype, zero), one(dtype, -9 * zero)
        m.expect("AVG_POOL2D", y, kernel, stride, pad, 3 if dtype == f32 else 1, m.input(x), *zeros)


@case
def nan_modes(m):
    data = numbers(f32, 1, 4, 6, 2)
    data[0, :2, :2, 0] = data[0, 3, :, 1] = data[0, 2, 0, 0] = np.nan
    data[0, 2, 1:, 0] = -np.inf
    x, other = m.input(data), m.input(data[:, ::-1, ::-1, :1])
    pool = [2, 2], [2, 2], [0, 0, 0, 0]
    for mode, greater, lesser in (PROPAGATE, np.maximum, np.minimum), (IGNORE, np.fmax, np.fmin):
        y = greater.reduce(windows(data, pool[0], pool[2], pool[1], [1, 1], 0), (-1, -2))
        m.expect("MAX_POOL2D", y, *pool, mode, x)
        m.expect("MAXIMUM", greater(data, other.data), mode, x, other)
        m.expect("MINIMUM", lesser(data, other.data), mode, x, other)
        m.expect("CLAMP", lesser(greater(data, f32(-1)), f32(0.5)), f32(-1), f32(0.5), mode, x)
        best = greater.reduce(data, 2, keepdims=True)
        m.expect("REDUCE_MAX", best, 2, mode, x)
        m.expect("REDUCE_MIN", lesser.reduce(data, 2, keepdims=True), 2, mode, x)
        m.expect(
            "ARGMAX",
            (data if mode == PROPAGATE else data == best).argmax(2).astype(i32),
            2,
            mode,
            x,
        )


@case
def reductions(m):
    x, small, bits = (
        m.input(numbers(f32, 3, 5)),
        m.input(numbers(i8, 1, 4, 5, 3)),
        m.input(numbers(i8, 9, 2) > 0),
    )
    m.expect("REDUCE_SUM", x.data.sum(0, keepdims=True), 0, x)
    m.expect("REDUCE_PRODUCT", x.data.prod(1, keepdims=True), 1, x)
    m.expect("REDUCE_ALL", bits.data.all(1, keepdims=True), 1, bits)
    m.expect("REDUCE_ANY", bits.data.any(1, keepdims=True), 1, bits)
    m.expect("REDUCE_MIN", small.data.min(3, keepdims=True), 3, PROPAGATE, small)
    m.expect("ARGMAX", small.data.argmax(1).astype(i32), 1, PROPAGATE, small)
    m.expect("ARGMAX", i32([2]), 0, IGNORE, m.input(f32([1, np.nan, 5, 5])))
    y = windows(small.data, [2, 3], [1, 0, 1, 1], [1, 2], [1, 1], -128).max((-1, -2))
    m.expect("MAX_POOL2D", y, [2, 3], [1, 2], [1, 0, 1, 1], PROPAGATE, small)


@case
def float_arithmetic(m):
    x, positive = m.input(numbers(f32, 3, 5)), m.input(numbers(f32, 1, 5, low=0.1, high=9))
    unary = {"ERF": np.vectorize(math.erf), "SIGMOID": lambda a: 1 / (1 + np.exp(-a))}
    unary |= {
        name: getattr(np, name.lower())
        for name in ("TANH", "ABS", "CEIL", "FLOOR", "COS", "SIN", "EXP")
    }
    for name, function in unary.items():
        m.expect(name, function(wide(x.data)).astype(f32), x)
    for name, function in (
        ("LOG", np.log),
        ("RECIPROCAL", np.reciprocal),
        ("RSQRT", lambda a: a**-0.5),
    ):
        m.expect(name, function(positive.data), positive)
    for name, function in ("ADD", np.add), ("SUB", np.subtract), ("POW", np.power):
        m.expect(name, function(positive.data, x.data), positive, x)
    m.expect("MUL", x.data * positive.data, x, positive, one(i8, 0))
    m.expect("NEGATE", -x.data, x, one(f32, 0), one(f32, 0))


EPSILON, LEAST_NORMAL = 2.0**-23, 2.0**-126


def ulps(y):
    return EPSILON * np.exp2(np.floor(np.log2(np.maximum(abs(y), LEAST_NORMAL))))


def within(m, name, reference, bound, *operands):
    """The graph itself compares the result with the least and the greatest f32 that TOSA allows."""
    y = m.tosa(name, reference.astype(f32), *operands)
    everywhere = np.ones(reference.shape, bool)
    for side in -1, 1:
        limit = reference + side * bound
        edge = limit.astype(f32)
        edge = np.where(side * (edge - limit) > 0, np.nextafter(edge, f32(-side * np.inf)), edge)
        m.expect("GREATER_EQUAL", everywhere, *(y, m.input(edge))[::-side])


@case
def precision(m):
    """Each bound is that of its operator's precision requirements."""
    spread = np.geomspace(1e-6, 80, 1024)
    signed, positive = m.input(f32([*spread, *-spread])), m.input(f32([*spread, *spread**-5]))
    x, p = wide(signed.data), wide(positive.data)
    y = np.vectorize(math.erf)(x)
    within(m, "ERF", y, 5 * ulps(y), signed)
    y = 1 / (1 + np.exp(-x))
    within(m, "SIGMOID", y, EPSILON * y * 2 * (1 + abs(x)), signed)
    y = np.tanh(x)
    within(m, "TANH", y, EPSILON * np.maximum(abs(y) * 4 * (3 + 2 * abs(x)), 0.5), signed)
    within(m, "EXP", np.exp(x), EPSILON * np.exp(x) * (3 + 2 * abs(x)), signed)
    within(m, "SIN", np.sin(x), EPSILON**0.5 * 2 * abs(x), signed)
    within(m, "COS", np.cos(x), EPSILON**0.5 * (1 + abs(x)), signed)
    within(m, "LOG", np.log(p), EPSILON * np.maximum(5 * abs(np.log(p)), 0.5), positive)
    within(m, "RECIPROCAL", 1 / x, ulps(1 / x), signed)
    within(m, "RSQRT", p**-0.5, 2 * ulps(p**-0.5), positive)
    within(m, "ADD", x + p, ulps(x + p) / 2, signed, positive)
    within(m, "MUL", x * p, ulps(x * p) / 2, signed, positive, one(i8, 0))

    base, power = m.input(f32(np.geomspace(0.2, 5, 2048))), m.input(f32(np.rint(x * 2) / 4))
    y, exponent = wide(base.data) ** power.data, np.log(wide(base.data)) * power.data
    slip = EPSILON * np.maximum(5.5 * abs(exponent), abs(0.55 * power.data))
    within(
        m, "POW", y, y * (np.expm1(slip) + EPSILON * (3 + 2 * abs(exponent + slip))), base, power
    )


@case
def special_numbers(m):
    x = m.input(f32([-np.inf, np.inf, -0.0, 0, np.nan]))
    for name, function in (
        ("ERF", np.vectorize(math.erf)),
        ("SIGMOID", lambda a: 1 / (1 + np.exp(-a))),
        ("RSQRT", lambda a: 1 / np.sqrt(a)),
        *((word.upper(), getattr(np, word)) for word in ("tanh", "exp", "log", "sin", "cos")),
        *((word.upper(), getattr(np, word)) for word in ("reciprocal", "abs", "ceil", "floor")),
    ):
        with np.errstate(all="ignore"):
            m.expect(name, f32(function(x.data)), x)


@case
def narrow_floats(m):
    """The numbers are small and whole, so that every result is exact in either type."""
    for dtype, accumulator in (f16, 2), (bfloat16, 3):
        x, w = (numbers(i8, *shape, low=-2, high=2) for shape in ((1, 4, 4, 8), (8, 2, 2, 8)))
        steps, zero = ([1, 0, 0, 1], [1, 1], [1, 1]), one(dtype, 0)
        given = m.input(x.astype(dtype))
        y = np.einsum("nhwiyx,oyxi->nhwo", windows(wide(x), (2, 2), *steps, 0), w) + 1
        operands = given, m.constant(w.astype(dtype)), one(dtype, 1), zero, zero
        m.expect("CONV2D", y.astype(dtype), *steps, accumulator, False, *operands)
        pool = [2, 2], [2, 2], [0, 0, 0, 0]
        y = windows(x, pool[0], pool[2], pool[1], [1, 1], 0).mean((-1, -2))
        m.expect("AVG_POOL2D", y.astype(dtype), *pool, accumulator, given, zero, zero)
        m.expect("CLAMP", x.clip(-1, 0).astype(dtype), dtype(-1), dtype(0), PROPAGATE, given)
        m.expect("REDUCE_SUM", x.sum(3, keepdims=True).astype(dtype), 3, given)
        ties = m.input(f32([257, 259, 2049, 2051, 1e-3]))
        m.expect("CAST", ties.data.astype(dtype), ties)


@case
def narrow_peaks(m):
    """The products are inexact, and the first maximum of them is stored."""
    for dtype in f16, bfloat16:
        x, factor = m.input(numbers(f32, 8, 8, 4).astype(dtype)), np.full((1, 1, 1), 0.7, dtype)
        top = y = m.tosa("MUL", x.data * factor, x, m.input(factor), one(i8, 0))
        for axis in 0, 1:
            top = m.tosa("REDUCE_MAX", top.data.max(axis, keepdims=True), axis, PROPAGATE, top)
        for name in "EQUAL", "GREATER", "GREATER_EQUAL":
            m.expect(name, getattr(np, name.lower())(y.data, top.data), y, top)


@case
def logic(m):
    a, b = m.input(numbers(i32, 5, 7, low=-2, high=2)), m.input(numbers(i32, 5, 1, low=-2, high=2))
    p, q = m.input(a.data > 0), m.input(b.data < 0)
    for name in "EQUAL", "GREATER", "GREATER_EQUAL":
        m.expect(name, getattr(np, name.lower())(a.data, b.data), a, b)
    for word in "AND", "OR", "XOR":
        m.expect(f"LOGICAL_{word}", getattr(np, f"logical_{word.lower()}")(p.data, q.data), p, q)
        m.expect(f"BITWISE_{word}", getattr(np, f"bitwise_{word.lower()}")(a.data, b.data), a, b)
    m.expect("LOGICAL_NOT", ~p.data, p)
    m.expect("BITWISE_NOT", ~a.data, a)
    m.expect("SELECT", np.where(q.data, a.data, b.data), q, a, b)


@case
def shifts(m):
    for dtype, unsigned in (i8, u8), (i32, np.uint32):
        x = m.input(numbers(dtype, 5, 1))
        by = m.input(np.arange(np.iinfo(dtype).bits, dtype=dtype)[None])
        m.expect("LOGICAL_LEFT_SHIFT", x.data << by.data, x, by)
        m.expect(
            "LOGICAL_RIGHT_SHIFT",
            (x.data.view(unsigned) >> by.data.view(unsigned)).view(dtype),
            x,
            by,
        )
        m.expect("ARITHMETIC_RIGHT_SHIFT", x.data >> by.data, False, x, by)
        rounded = (wide(x.data) + (1 << wide(by.data) >> 1)) >> by.data
        m.expect("ARITHMETIC_RIGHT_SHIFT", rounded.astype(dtype), True, x, by)


@case
def integer_arithmetic(m):
    a, b = m.input(numbers(i32, 40)), m.input(numbers(i32, 40, low=-900, high=900) | 1)
    m.expect("INTDIV", np.trunc(a.data / b.data).astype(i32), a, b)
    m.expect("MUL", a.data * b.data, a, b, one(i8, 0))
    m.expect("MUL", scale(wide(a.data), b.data, 12).astype(i32), a, b, one(i8, 12))
    powers = m.input(np.array([0, -1, *(1 << i for i in range(31)), 0x7FFF, 0x12345], i32))
    zeros = [32 - int(word).bit_length() for word in powers.data.view(np.uint32)]
    m.expect("CLZ", np.array(zeros, i32), powers)
    x = m.input(np.arange(-128, 128, dtype=i8))
    m.expect("MUL", x.data.astype(i32) ** 2, x, x, one(i8, 0))
    m.expect("NEGATE", saturate(-(wide(x.data) - 20) + 5, i8), x, one(i8, 20), one(i8, 5))
    m.expect("CLAMP", x.data.clip(-100, 3), i8(-100), i8(3), PROPAGATE, x)


@case
def tables(m):
    x, table = numbers(i8, 300), numbers(i8, 256)
    m.expect("TABLE", table[wide(x) + 128], m.input(x), m.constant(table))
    x, table = (
        np.append(numbers(i16, 300), i16([-32768, 32767])),
        numbers(i16, 513, low=-16000, high=16000),
    )
    y = np.interp(x, np.arange(-32768, 32769, 128), table) * 128
    m.expect("TABLE", y.astype(i32), m.input(x), table)


@case
def casts(m):
    x = m.input(f32([0.5, 1.5, -2.5, 126.7, -129, 4e4, 2**31, -3e9, 2**31 - 128, np.inf, -np.inf]))
    for dtype in i8, i16, i32:
        m.expect("CAST", saturate(np.rint(wide(x.data)), dtype), x)
    halves = m.input(numbers(f16, 20, low=-300, high=300))
    m.expect("CAST", saturate(np.rint(wide(halves.data)), i8), halves)
    m.expect("CAST", halves.data.astype(f32), halves)
    words = m.input(numbers(i16, 20) * i16([0, 1] * 10))
    for dtype in i8, i32, f16, bool:
        m.expect("CAST", words.data.astype(dtype), words)
    # Ties of bf16, and their neighbours, which f32 does not tell from them.
    ties = (i32([257, 259, -257, -511])[:, None] << i32([1, 15, 16, 22]))[..., None]
    step, near = wide(ties & -ties) * 2, m.input(ties + i32([-1, 0, 1]))
    y = m.tosa("CAST", (np.rint(near.data / step) * step).astype(bfloat16), near)
    m.expect("EQUAL", np.ones(y.data.shape, bool), y, m.input(y.data))


def rescale(m, x, result, mode, multiplier, shift, zeros):
    """Signs follow the NumPy types. Gives the arguments of `tosa` or `expect`."""
    y = scale(wide(x.data) - zeros[0], multiplier, shift, mode == DOUBLE_ROUND) + zeros[1]
    flags = len(shift) > 1, x.data.dtype.kind == "u", np.dtype(result).kind == "u"
    points = one(x.data.dtype, zeros[0]), one(result, zeros[1])
    operands = multiplier.dtype == i32, mode, *flags, x, m.constant(multiplier), shift, *points
    return "RESCALE", saturate(y, result), *operands


@case
def rescales(m):
    sums = m.input(numbers(i32, 200, 3, low=-3000, high=3000))
    multipliers, shift = numbers(i32, 3, low=2**30), i8([30, 32, 35])
    for mode in SINGLE_ROUND, INEXACT_ROUND, DOUBLE_ROUND:
        m.expect(*rescale(m, sums, i16, mode, multipliers, shift, (0, 0)))
    assert (m.outputs[0].data != m.outputs[2].data).any()
    m.expect(*rescale(m, sums, i8, DOUBLE_ROUND, multipliers[:1], i8([35]), (0, -7)))
    m.expect(*rescale(m, m.input(numbers(u8, 99)), i8, SINGLE_ROUND, i32([5]), i8([2]), (200, 3)))
    m.expect(*rescale(m, m.input(numbers(i8, 99)), u8, SINGLE_ROUND, i32([5]), i8([2]), (-9, 130)))
    m.expect(
        *rescale(m, m.input(numbers(i16, 99)), u16, SINGLE_ROUND, i16([9]), i8([3]), (0, 32768))
    )
    every = m.input(np.arange(256, dtype=u8))
    for result, zeros in (i8, (0, -128)), (i8, (100, 0)), (i16, (7, 0)):
        m.expect(*rescale(m, every, result, DOUBLE_ROUND, i32([2**30]), i8([30]), zeros))
    long = m.input(numbers(i64, 99, low=-(2**40), high=2**40))
    m.expect(*rescale(m, long, i32, SINGLE_ROUND, i16([30000]), i8([41]), (0, 0)))


@case
def movement(m):
    x, flat = m.input(numbers(i16, 2, 3, 4)), numbers(i16, 2, 1, 4)
    m.expect("CONCAT", np.concatenate([flat, x.data, flat * 0 + 7], 1), 1, flat, x, flat * 0 + 7)
    y = np.pad(x.data, [(0, 1), (2, 0), (1, 3)], constant_values=-4)
    m.expect("PAD", y, x, [0, 1, 2, 0, 1, 3], one(i16, -4))
    m.expect("RESHAPE", x.data.reshape(4, 6), x, [4, 6])
    m.expect("REVERSE", x.data[:, ::-1], 1, x)
    m.expect("SLICE", x.data[1:, :2, 1:3], x, [1, 0, 1], [1, 2, 2])
    m.expect("TILE", np.tile(x.data, (2, 1, 3)), x, [2, 1, 3])
    m.expect("TRANSPOSE", x.data.transpose(2, 0, 1), [2, 0, 1], x)
    rows, updates = m.input(i32([[2, 0], [1, 2]])), m.input(numbers(i16, 2, 2, 4))
    m.expect("GATHER", x.data[[[0], [1]], rows.data], x, rows)
    y = x.data.copy()
    y[[[0], [1]], rows.data] = updates.data
    m.expect("SCATTER", y, x, rows, updates)


def resized(x, mode, factors, offset, border):
    for axis, (unit, step) in enumerate(np.reshape(factors, (2, 2))):
        last = x.shape[axis + 1] - 1
        index, rest = np.divmod(np.arange(offset[axis], last * unit + border[axis] + 1, step), unit)
        before, after = x.take(index.clip(0), axis + 1), x.take((index + 1).clip(0, last), axis + 1)
        rest = rest.reshape(-1, *[1] * (2 - axis))
        if mode == NEAREST:
            x = np.where(2 * rest >= unit, after, before)
        else:
            x = (before * (unit - rest) + after * rest) * (1 / unit if x.dtype.kind == "f" else 1)
    return x


@case
def resizes(m):
    steps = [4, 2, 5, 3], [-1, 2], [1, 0]
    for source, result in (i8, i32), (i16, i64), (f32, f32):
        x = m.input(numbers(source, 2, 3, 5, 2))
        for mode, dtype in (NEAREST, source), (BILINEAR, result):
            m.expect("RESIZE", resized(wide(x.data), mode, *steps).astype(dtype), mode, x, *steps)
