"""Keeps docs/operators.md true."""

import re

import onnx
import pytest

from harness import ROOT, UNSUPPORTED, assert_refused, explain, floats, frit, parse, save

PAGE = (ROOT / "docs" / "operators.md").read_text()
LAST_COMPLETE_OPSET = 26


def section(heading):
    return PAGE.split(f"## {heading}\n")[1].split("\n## ")[0]


def names_in(heading, pattern):
    return set(re.findall(f"`({pattern})`", section(heading)))


def test_onnx_operators(tmp_path):
    supported = names_in("Supported", r"[A-Z]\w+")
    unsupported = names_in("Unsupported", r"[A-Z]\w+")
    defined = {
        schema.name
        for schema in onnx.defs.get_all_schemas_with_history()
        if schema.domain == "" and schema.since_version <= LAST_COMPLETE_OPSET
    }
    assert defined <= supported | unsupported

    # After an unknown node, all that is asked of another is whether Frit has its operator.
    model = parse("(float[2] x) => (float[2] y) { y = local.Unknown(x) }")
    for name in supported | unsupported:
        model.graph.node.append(onnx.helper.make_node(name, ["y"], [name]))
    for domain, names in re.findall(r"^\| (\w+\.[\w.]+) \|([^|]+)", PAGE, re.MULTILINE):
        for name in re.findall(r"\w+", names):
            model.graph.node.append(onnx.helper.make_node(name, ["y"], [f"_{name}"], domain=domain))
    result = explain(save(model, tmp_path))
    assert result.returncode == UNSUPPORTED
    assert set(re.findall(r'node "(\w+)"', result.stderr)) == unsupported | {"y"}


def test_c_functions():
    def declared(pattern):
        text = "".join(path.read_text() for path in (ROOT / "include" / "frit").glob(pattern))
        return set(re.findall(r"FRIT_API [^(]*\b(frit_\w+)\(", text))

    assert declared("operators/*.h") <= names_in("Supported", r"frit_\w+") <= declared("**/*.h")


def limit(ports, node, cause, opset=23, **initializers):
    model = parse(f"({ports}) => (float[] y) {{ {node} }}", opset, **initializers)
    return pytest.param(model, cause, id=f"{model.graph.node[-1].op_type}, {cause}")


def recurrent_limits(operator, gates):
    weights = f"float[1,{gates},1] w"
    node = f"y = {operator}<hidden_size=1"
    activations = ", ".join(['"Affine"'] * 3)
    yield limit(f"float[16385,1,1] x, {weights}", node + ">(x, w, w)", "16384 steps")
    yield limit(
        f"float[2,1,1] x, {weights}", f"{node}, activations=[{activations}]>(x, w, w)", "Affine"
    )


IMAGE = "float[1,1,4,4] x"
LONG = "float[1,1,400000] x, int64[1,1,400000] i"
DECIDED = "depends on"
BRANCH = "branch () => (float[] a) { a = Neg(x) }"
LOOP = "<body = step (int64 i, bool c) => (bool c, float[] a) { a = Neg(x) }>"
SCAN = "<num_scan_inputs=1, body = step (float[] a) => (float[] b) { b = Neg(a) }>"
GRAMS = """TfIdfVectorizer<mode="TF", min_gram_length=2, max_gram_length=2, pool_int64s=[0,1],
    ngram_counts=[0,0], ngram_indexes=[0], max_skip_count=65>"""

LIMITS = [
    limit(IMAGE, "a, k, v, y = Attention<qk_matmul_output_mode=1>(x, x, x, x)", "disagree"),
    limit(IMAGE, "y = Attention<scale=0.0>(x, x, x)", "scale = 0"),
    limit(f"{IMAGE}, float[1] p", "a, y = BatchNormalization(x, p, p, p, p)", "output 1", 13),
    limit("float[1,1,1] x", "y = Col2Im(x, ones, ones)", "over 3 axes", ones=[1] * 4),
    limit("float[1,1,16385] x", "y = Col2Im(x, image, one)", "16384", image=[16385], one=[1]),
    limit("float[4] x, bool[4] c", "y = Compress(x, c)", DECIDED),
    limit(
        f"{IMAGE}, bool c", f"y = If(c) <then_branch = {BRANCH}, else_branch = {BRANCH}>", DECIDED
    ),
    limit(f"{IMAGE}, bool go", f'y = Loop("", go) {LOOP}', DECIDED),
    limit("float[257,257] x", "y = Det(x)", "256 rows"),
    limit("float[1,4097,1] x", "y = DFT(x)", "4096"),
    limit("float[1,4097,1] x", "y = STFT(x, step)", "4096", step=1),
    limit(IMAGE, 'y = Dropout(x, "", training)', "random", training=True),
    limit("bool[1,1,1] x", "y = Col2Im(x, one, one)", "type bool", one=[1]),
    limit("int32[4] x", "y = Erf(x)", "type int32", 12),
    *(
        limit("int32[4] x", f"y = {operator}(x)", "type int32")
        for operator in ("Shrink", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp")
    ),
    limit("uint8[4] x", 'y = Resize<mode="linear">(x, "", s)', "type uint8", s=floats(2)),
    limit("uint8[1,1,4,4] x, float[1,2,2,2] grid", "y = GridSample(x, grid)", "type uint8"),
    limit("int32[2,2] x", "y = Gemm<alpha=0.5>(x, x)", "whole"),
    limit(IMAGE, f'y = Loop(none, "") {LOOP}', "no tensors", none=0),
    limit("float[0,2] x", f"y = Scan(x) {SCAN}", "no tensors"),
    limit("float[1,2,2] x, int64[1] n", f"y = Scan(n, x) {SCAN}", "input 0", 8),
    limit(IMAGE, "y = NonZero(x)", DECIDED),
    limit(
        IMAGE, 'y = Resize<mode="cubic", cubic_coeff_a=0.0>(x, "", s)', "= 0", s=floats(1, 1, 2, 2)
    ),
    limit(IMAGE, "y = Resize(x, s)", "shrinking", 10, s=floats(1, 1, 0.5, 2)),
    *recurrent_limits("RNN", 1),
    *recurrent_limits("GRU", 3),
    *recurrent_limits("LSTM", 4),
    limit(f"{IMAGE}, float[1,4] box", 'y = RoiAlign<mode="max">(x, box, i)', "samples", i=[0]),
    limit(LONG, "y = ScatterElements<axis=2>(x, i, x)", "comparisons"),
    limit("float[400000] x, int64[400000,1] i", "y = ScatterND(x, i, x)", "comparisons"),
    limit(LONG, "y = MaxUnpool<kernel_shape=[1]>(x, i)", "comparisons"),
    limit("int64[4] x", f"y = {GRAMS}(x)", "64 skips"),
    limit(LONG, "y, places = TopK(x, k)", "comparisons", k=[400000]),
]


@pytest.mark.parametrize(("model", "cause"), LIMITS)
def test_a_limit(tmp_path, model, cause):
    assert_refused(explain(save(model, tmp_path)), UNSUPPORTED, 'node "', cause)


def test_each_limit_has_a_case():
    table = section("Limits").split("\n\n")[1]
    listed = re.findall(r"\w+", " ".join(re.findall(r"^\| (`[^|]+)", table, re.MULTILINE)))
    assert set(listed) == {case.values[0].graph.node[-1].op_type for case in LIMITS}


def test_types(tmp_path):
    lacking = {"STRING", "COMPLEX64", "COMPLEX128"}
    for name in onnx.TensorProto.DataType.keys()[1:]:
        text = f"({name.lower()}[2] x) => (float[2] y) {{ y = Cast<to=1>(x) }}"
        result = frit("explain", save(parse(text, 25), tmp_path), "--target", "opencl-h100")
        assert result.returncode == (UNSUPPORTED if name in lacking else 0), name


@pytest.mark.parametrize(
    ("shape", "status"), [([], 0), ([0, 2], 0), ([2] * 8, 0), ([2] * 9, UNSUPPORTED)]
)
def test_ranks(tmp_path, shape, status):
    model = parse(f"(float{shape or ''} x) => (float[] y) {{ y = Neg(x) }}")
    assert explain(save(model, tmp_path)).returncode == status
