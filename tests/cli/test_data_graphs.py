"""SPIR-V data graphs: their results, their fusion, and modules that are wrong."""

import json
import re
import struct
import subprocess

import numpy as np
import pytest

from spirv_module import MAGIC, TOSA, VERSION_1_6, Module, Op, Value, instruction
from support import BAD_INPUT, FRIT, SPIRV_TOOLS, UNSUPPORTED, frit, needs_spirv_tools
from tosa_cases import (
    BILINEAR,
    CASES,
    DOUBLE_ROUND,
    PROPAGATE,
    f16,
    f32,
    i8,
    i16,
    i32,
    i64,
    numbers,
    one,
    rescale,
    wide,
    windows,
)


def build(case, open_shapes=False):
    module = Module(open_shapes)
    case(module)
    return module


@pytest.mark.parametrize("device", ["opencl", "vulkan"])
@pytest.mark.parametrize("case", CASES)
def test_operators(tmp_path, case, device):
    """The tolerance is for floats: integers must be equal."""
    folder = build(case, open_shapes=device == "opencl").save(tmp_path)
    assert "1 passed" in frit("check", folder, "--device", device, "--rtol", 1e-5).stdout


def test_the_cases_have_every_operator():
    assert set().union(*(build(case).operators for case in CASES)) == set(TOSA)


def convolution(m, source, result):
    x, w = m.input(numbers(source, 1, 9, 9, 16)), m.constant(numbers(source, 16, 3, 3, 16))
    steps, zero = ([1, 1, 1, 1], [1, 1], [1, 1]), 5 if source == i8 else 0
    y = np.einsum(
        "nhwiyx,oyxi->nhwo", windows(wide(x.data) - zero, (3, 3), *steps, 0), wide(w.data)
    )
    operands = (
        *steps,
        1 if source == i8 else 3,
        False,
        x,
        w,
        one(result, 1),
        one(source, zero),
        one(source, 0),
    )
    return m.tosa("CONV2D", (y + 1).astype(result), *operands)


def clamped_and_added(m):
    y = convolution(m, f32, f32)
    y = m.tosa("CLAMP", y.data.clip(0, 6), f32(0), f32(6), PROPAGATE, y)
    m.expect("ADD", y.data + m.inputs[0].data, y, m.inputs[0])


def rescaled_and_looked_up(m):
    y = m.tosa(
        *rescale(m, convolution(m, i8, i32), i8, DOUBLE_ROUND, i32([2**30 + 99]), i8([40]), (0, 3))
    )
    table = numbers(i8, 256)
    m.expect("TABLE", table[wide(y.data) + 128], y, m.constant(table))


def spelled_out_softmax(m):
    a, b = m.input(numbers(f32, 2, 24, 16)), m.input(numbers(f32, 2, 16, 40))
    y = m.tosa("MATMUL", a.data @ b.data, a, b, one(f32, 0), one(f32, 0))
    top = m.tosa("REDUCE_MAX", y.data.max(2, keepdims=True), 2, PROPAGATE, y)
    y = m.tosa("SUB", y.data - top.data, y, top)
    y = m.tosa("EXP", np.exp(y.data), y)
    total = m.tosa("REDUCE_SUM", y.data.sum(2, keepdims=True), 2, y)
    share = m.tosa("RECIPROCAL", 1 / total.data, total)
    m.expect("MUL", y.data * share.data, y, share, one(i8, 0))


@pytest.mark.parametrize(
    ("case", "most"),
    [(clamped_and_added, 1), (rescaled_and_looked_up, 1), (spelled_out_softmax, 2)],
)
def test_fusion(tmp_path, case, most):
    module = build(case)
    folder = module.save(tmp_path)
    assert "1 passed" in frit("check", folder, "--device", "vulkan", "--atol", 1e-4).stdout
    flags = *module.constant_flags(folder), "--json", "--no-split", "--target", "vulkan-h100"
    assert len(json.loads(frit("explain", folder / "model.spv", *flags).stdout)["kernels"]) <= most


def test_rounding_mode_zero_rounds_once_and_gives_an_unsigned_file(tmp_path):
    m = Module()
    m.expect(
        *rescale(m, m.input(i8([-128, -3, 0, 127])), np.uint8, 0, i32([2**30]), i8([32]), (0, 200))
    )
    y = m.outputs[0]
    moved = m.tosa("REVERSE", y.data, 0, y)
    m.expect("PAD", np.zeros(5, i8), moved, [1, 0], one(i8, -1))
    m.expect("BITWISE_NOT", y.data, y)
    folder = m.save(tmp_path)
    given = f"--input=input_0={folder}/test_data_set_0/input_0.pb"
    frit(
        "run",
        folder / "model.spv",
        given,
        *m.constant_flags(folder),
        "--device=vulkan",
        "--output-dir",
        folder,
    )
    assert np.load(folder / "output_0.npy").tolist() == [168, 199, 200, 232]
    assert np.load(folder / "output_1.npy").tolist() == [255, 232, 200, 199, 168]
    assert np.load(folder / "output_2.npy").dtype == i8


def test_a_pool_has_a_last_window_over_the_end_if_its_result_declares_one(tmp_path):
    m = Module()
    x = m.input(f32([1, 2, 3, 4, 5, 7]).reshape(1, 1, 6, 1))
    for means in [2, 4], [2, 4, 6]:
        pool = [1, 3], [1, 2], [0, 0, 0, 0], 3
        m.expect("AVG_POOL2D", f32(means).reshape(1, 1, -1, 1), *pool, x, one(f32, 0), one(f32, 0))
    assert "1 passed" in frit("check", m.save(tmp_path), "--device=vulkan").stdout


def test_a_module_is_saved_and_cached_like_any_model(tmp_path):
    module = build(rescaled_and_looked_up)
    folder = module.save(tmp_path)
    given = f"--input=input_0={folder}/test_data_set_0/input_0.pb"
    model = folder / "model.spv", *module.constant_flags(folder), "--device=vulkan"
    cache = "--cache-dir", folder / "cache"
    frit("compile", *model, *cache, "-o", folder / "saved.frit")
    entries = {path: path.stat().st_ino for path in cache[1].glob("*.frit-kernel")}
    assert entries
    for name, arguments in ("cached", (*model, *cache)), ("saved", [folder / "saved.frit"]):
        frit("run", *arguments, given, "--output-dir", folder / name)
        assert (np.load(folder / name / "output_0.npy") == module.outputs[0].data).all()
    assert entries == {path: path.stat().st_ino for path in cache[1].glob("*.frit-kernel")}


TWO_GRAPHS = """
OpCapability Shader  OpCapability TensorsARM  OpCapability GraphARM
OpExtension "SPV_ARM_tensors"  OpExtension "SPV_ARM_graph"
%tosa = OpExtInstImport "TOSA.001000.1"
OpMemoryModel Logical GLSL450
%int = OpTypeInt 32 0
%zero = OpConstant %int 0  %one = OpConstant %int 1  %two = OpConstant %int 2
%any = OpTypeTensorARM %int %one  %both = OpTypeArray %any %two
%to_any = OpTypePointer UniformConstant %any  %to_both = OpTypePointer UniformConstant %both
%single = OpVariable %to_any UniformConstant
%sources = OpVariable %to_both UniformConstant  %results = OpVariable %to_both UniformConstant
%to_one = OpTypeGraphARM 1 %both %any  %to_two = OpTypeGraphARM 1 %both %both

OpGraphEntryPointARM %whole "whole" %sources %single
%whole = OpGraphARM %to_one
%pair = OpGraphInputARM %both %zero
%second = OpCompositeExtract %any %pair 1
OpGraphSetOutputARM %second %zero
OpGraphEndARM

OpGraphEntryPointARM %parts "parts" %sources %results
%parts = OpGraphARM %to_two
%b = OpGraphInputARM %any %zero %one  %a = OpGraphInputARM %any %zero %zero
%sum = OpExtInst %any %tosa ADD %a %b  %difference = OpExtInst %any %tosa SUB %a %b
OpGraphSetOutputARM %sum %zero %one  OpGraphSetOutputARM %difference %zero %zero
OpGraphEndARM
"""


def spirv_tool(name, *arguments, text=None):
    command = SPIRV_TOOLS / name, "--target-env", "spv1.6", *arguments
    subprocess.run(command, input=text, text=True, check=True)


@needs_spirv_tools
def test_entry_points_and_arrays_of_tensors(tmp_path):
    path = tmp_path / "two.spv"
    spirv_tool("spirv-as", "-o", path, "-", text=TWO_GRAPHS)
    spirv_tool("spirv-val", path)
    flags = ["--device=vulkan", "--output-dir", tmp_path]
    for i, data in enumerate((i32([10, 20, 30]), i32([1, 2, 3]))):
        np.save(tmp_path / f"{i}.npy", data)
        flags.append(f"--input=input_{i}={tmp_path}/{i}.npy")
    for name, expected in ("whole", [[1, 2, 3]]), ("parts", [[9, 18, 27], [11, 22, 33]]):
        frit("run", path, "--entry-point", name, *flags)
        assert [np.load(f).tolist() for f in sorted(tmp_path.glob("output_*"))] == expected
    spirv_tool("spirv-as", "-o", path, "-", text=TWO_GRAPHS.replace("%pair 1", "%pair 2"))
    assert "2 tensors has no element 2" in frit("run", path, *flags, status=BAD_INPUT).stderr
    spirv_tool("spirv-as", "-o", path, "-", text=TWO_GRAPHS.replace("%pair 1", "%pair 1 0"))
    assert "from a tensor" in frit("run", path, *flags, status=UNSUPPORTED).stderr
    foreign = TWO_GRAPHS.replace(
        "OpGraphInputARM %any %zero %zero", "OpCompositeExtract %any %pair 0"
    )
    spirv_tool("spirv-as", "-o", path, "-", text=foreign)
    error = frit("run", path, "--entry-point=parts", *flags, status=BAD_INPUT).stderr
    assert "not a value of this graph" in error


@needs_spirv_tools
def test_the_modules_of_the_cases_and_the_examples_are_valid(tmp_path):
    for case in CASES:
        (tmp_path / f"{case.__name__}.spv").write_bytes(build(case).finish())
    for path in *tmp_path.iterdir(), *FRIT.parent.glob("*.spv"):
        spirv_tool("spirv-val", path)


def explain(tmp_path, module, *flags, status=BAD_INPUT):
    path = tmp_path / "model.spv"
    path.write_bytes(module if isinstance(module, bytes) else module.finish())
    return frit("explain", path, "--target", "vulkan-h100", *flags, status=status).stderr


def vector_module(name, shape, *operands, open_shapes=False):
    """The first operand is an input f32[4]."""
    m = Module(open_shapes)
    m.expect(name, np.zeros(shape, f32), m.input(np.zeros(4, f32)), *operands)
    return m


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (vector_module("ADD", 4), "ADD has 1 operands, but takes 2"),
        (vector_module("ADD", 4, Value(9999, None)), "%9999"),
        (vector_module("ADD", 4, Value(1, None)), "%1 is not a value"),
        (vector_module("ADD", 4, f32([1, 2, 3])), "[4] and [3] do not broadcast"),
        (vector_module("EXP", 5), "the result is f32[4], but the module declares f32[5]"),
        (vector_module("SLICE", 2, [3], [2]), "SLICE ends at 5"),
        (vector_module("TILE", 8, [2, 1]), "a constant of 1 integers"),
    ],
)
def test_a_wrong_instruction_is_located(tmp_path, module, message):
    data = module.finish()
    error = explain(tmp_path, data)
    assert message in error
    assert f"instruction at word {data.index(module.body[0]) // 4}:" in error


def ones(dtype, *shape):
    return np.ones(shape, dtype)


def zeros(dtype):
    return one(dtype, 0), one(dtype, 0)


IMAGE, BYTES, WORDS = ones(f32, 1, 2, 2, 1), ones(i8, 1, 2, 2, 1), ones(i32, 4)
PLAIN = [0, 0, 0, 0], [1, 1], [1, 1], 1, False
POOL = [1, 1], [1, 1], [0, 0, 0, 0], 1
SIGNED = True, 1, False, False, False
DOUBLED = [2, 1, 2, 1], [0, 0]

# The message, the result's type, the operator and its operands.
MEANINGLESS = [
    ("1 of ADD has rank 1, but must have 4", f32, "ADD", IMAGE, f32([1, 2])),
    ("0 of SELECT has rank 1", f32, "SELECT", ones(bool, 2), IMAGE, IMAGE),
    ("1 of MUL is of f32, but must be of i32", i32, "MUL", WORDS, ones(f32, 4), one(i8, 0)),
    ("1 of TABLE is of f32", i32, "TABLE", ones(i16, 4), ones(f32, 513)),
    ("LOGICAL_AND does not take i32", i32, "LOGICAL_AND", WORDS, WORDS),
    ("REDUCE_ANY does not take i32", i32, "REDUCE_ANY", 0, WORDS),
    ("INTDIV does not take f32", f32, "INTDIV", IMAGE, IMAGE),
    ("widen i8 to i8", i8, "CONV2D", *PLAIN, BYTES, BYTES, one(i8, 0), *zeros(i8)),
    ("widen f32 to f16", f16, "MATMUL", IMAGE[..., 0], IMAGE[..., 0], *zeros(f32)),
    ("widen i8 to i8", i8, "RESIZE", BILINEAR, BYTES, *DOUBLED, [0, 0]),
    ("widen i64 to i32", i64, "AVG_POOL2D", *POOL, i64(BYTES), *zeros(i64)),
    ("widen f32 to i32", i8, "NEGATE", BYTES, one(f32, 0.5), one(i8, 0)),
    ("widen f32 to i32", i8, "RESCALE", *SIGNED, BYTES, f32([1.5]), i8([9]), *zeros(i8)),
    ("16-bit multipliers", i64, "RESCALE", *SIGNED, i64(WORDS), [1], i8([9]), *zeros(i64)),
    ("shifts by 64", i8, "RESCALE", *SIGNED, BYTES, [1], i8([64]), *zeros(i8)),
    ("holds -1, but the least is 0", i32, "MUL", WORDS, WORDS, i8([-1])),
    ("2 of MUL must be 0", f32, "MUL", IMAGE, IMAGE, i8([1])),
    ("1 of NEGATE must be 0", f32, "NEGATE", IMAGE, f32([1]), f32([0])),
    ("2 of NEGATE must be 0", f32, "NEGATE", IMAGE, f32([0]), f32([1])),
    ("6 of AVG_POOL2D must be 0", f32, "AVG_POOL2D", *POOL, IMAGE, f32([0]), f32([1])),
    ("bounds of CLAMP", i8, "CLAMP", i8(3), i8(-3), PROPAGATE, BYTES),
    ("bounds of CLAMP", f32, "CLAMP", f32(0), f32(np.nan), PROPAGATE, IMAGE),
    ("4 biases for 1 channels", i32, "CONV2D", *PLAIN, BYTES, BYTES, WORDS, *zeros(i8)),
    ("for 1 of 2 samples", f32, "SCATTER", ones(f32, 2, 2, 1), i32([[0, 1]]), ones(f32, 1, 2, 1)),
    ("differ in shape", f32, "FFT2D", False, False, ones(f32, 2, 2, 2), ones(f32, 1, 2, 2)),
    ("border", f32, "RESIZE", BILINEAR, IMAGE, *DOUBLED, [2, 0]),
]


@pytest.mark.parametrize("row", MEANINGLESS, ids=lambda row: row[2])
def test_what_tosa_gives_no_meaning_is_refused(tmp_path, row):
    """The result's shape is open, so that it gives no reason to refuse."""
    message, result, name, *operands = row
    m = Module(open_shapes=True)
    m.expect(name, ones(result, *[1] * max(map(np.ndim, operands))), *operands)
    assert message in explain(tmp_path, m)


def test_a_module_that_is_cut_short_anywhere(tmp_path):
    data = vector_module("EXP", 4).finish()
    for length in [*range(12, len(data), 12), len(data) - 4, len(data) - 1]:
        assert re.search(r"model\.spv.* word \d+", explain(tmp_path, data[:length]))


def test_what_is_missing_is_named(tmp_path):
    shader = struct.pack("<5I", MAGIC, VERSION_1_6, 0, 9, 0) + instruction(Op.CAPABILITY, 1)
    shader += instruction(Op.SHADER_ENTRY_POINT, 5, 1, "main")
    assert "instruction at word 7: the module is a shader" in explain(tmp_path, shader)
    assert "not a SPIR-V module" in explain(tmp_path, bytes(40))
    assert "shape of input_0" in explain(tmp_path, vector_module("EXP", 4, open_shapes=True))
    assert 'it has "main"' in explain(tmp_path, vector_module("EXP", 4), "--entry-point=other")
    assert "no graph constant 3" in explain(tmp_path, vector_module("EXP", 4), "--constant=3=x.npy")


def test_a_missing_constant_is_located(tmp_path):
    folder = build(clamped_and_added).save(tmp_path)
    data = (folder / "model.spv").read_bytes()
    (folder / "constant_10.pb").unlink()
    opcode = struct.pack("<HH", Op.GRAPH_CONSTANT, 4)
    message = f"instruction at word {data.index(opcode) // 4}: graph constant 10"
    assert message in explain(tmp_path, data)
    assert message in frit("check", folder, "--device=vulkan", status=BAD_INPUT).stdout


def test_a_type_that_the_target_lacks_is_unsupported(tmp_path):
    m = Module()
    m.expect("REVERSE", np.zeros(4, np.int64), 0, m.input(np.zeros(4, np.int64)))
    result = frit(
        "explain", m.save(tmp_path) / "model.spv", "--target=vulkan-minimum", status=UNSUPPORTED
    )
    assert "the target lacks int64" in result.stderr


def test_an_undefined_element_is_zero(tmp_path):
    m = Module()
    data = f32([3, 0])
    undefined = m.declare(Op.UNDEFINED, type_id=m.scalar_type(data.dtype))
    pair = m.declare(Op.COMPOSITE, m.literal(data[0]), undefined, type_id=m.tensor_type(data))
    m.expect("ADD", data + 1, m.input(ones(f32, 2)), Value(pair, data))
    assert "1 passed" in frit("check", m.save(tmp_path), "--device=vulkan").stdout


def test_the_other_byte_order(tmp_path):
    swapped = np.frombuffer(vector_module("EXP", 4).finish(), "<u4").byteswap().tobytes()
    explain(tmp_path, swapped, "--entry-point=main", status=0)


def test_what_frit_lacks_is_unsupported(tmp_path):
    data = vector_module("EXP", 4).finish()
    assert "TOSA.009000.1" in explain(
        tmp_path, data.replace(b"001000", b"009000"), status=UNSUPPORTED
    )
    m = vector_module("EXP", 4)
    float_type = m.scalar_type(np.dtype(f32))
    narrow = m.finish().replace(
        instruction(Op.FLOAT, float_type, 32), instruction(Op.FLOAT, float_type, 8, 4214)
    )
    assert "8-bit floats" in explain(tmp_path, narrow, status=UNSUPPORTED)

    m = Module()
    rows = ones(f32, 1, 4)
    stack = m.declare(Op.COMPOSITE, m.constant(rows[0]).id, type_id=m.tensor_type(rows))
    m.expect("EXP", rows, Value(stack, rows))
    assert "composites of graph constants" in explain(tmp_path, m, status=UNSUPPORTED)
