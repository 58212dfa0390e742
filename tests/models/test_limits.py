"""A small file that asks for vast work is refused quickly, within a cap on memory."""

import resource
import subprocess

import numpy as np
import pytest

from harness import FRIT, INVALID, UNSUPPORTED, assert_refused, field, function, noise, parse, save

MAX_BYTES, MAX_SECONDS = 3 << 30, 20
VAST = 2**40


def explain_under_caps(path):
    def set_caps():
        resource.setrlimit(resource.RLIMIT_AS, (MAX_BYTES, MAX_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))

    command = [FRIT, "explain", path, "--target", "vulkan"]
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=set_caps)


def assert_stopped(path, cause, status=UNSUPPORTED):
    assert_refused(explain_under_caps(path), status, cause)


def endless_loop(body, **initializers):
    return parse(
        f"""(float[2] x) => (float[2] y) {{
            y = Loop("", "", x)
                <body = step (int64 i, bool c, float[2] a) => (bool c, float[2] b) {{ {body} }}>
        }}""",
        **initializers,
    )


def test_functions_that_double_at_each_level(tmp_path):
    text = "(float[2] x) => (float[2] y) { y = local.F40(x) }" + function("F0", "q = Identity(p)")
    for level in range(40):
        text += function(f"F{level + 1}", f"t = local.F{level}(p) q = local.F{level}(t)")
    assert_stopped(save(parse(text), tmp_path), "nodes, with functions and loops")


def test_an_endless_loop(tmp_path):
    assert_stopped(save(endless_loop("b = Neg(a)"), tmp_path), "nodes, with functions and loops")


def test_a_loop_of_nodes_that_each_expand(tmp_path):
    model = endless_loop(f"b = Sum({', '.join(['a'] * 500)})")
    assert_stopped(save(model, tmp_path), "the graph, without its constants, needs more than")


def test_a_loop_of_long_names(tmp_path):
    model = endless_loop(f"{'n' * 100_000} = Identity(a) b = Identity(a)")
    assert_stopped(save(model, tmp_path), "needs more than")


def test_millions_of_empty_messages(tmp_path):
    attributes = field(5, b"") * 8_000_000
    (tmp_path / "model.onnx").write_bytes(field(7, field(1, attributes)))
    assert_stopped(tmp_path / "model.onnx", "unpacking the file needs more than")


def test_a_file_past_2_gib(tmp_path):
    with (tmp_path / "model.onnx").open("wb") as file:
        file.truncate(2**31)
    assert_stopped(tmp_path / "model.onnx", "2 GiB", INVALID)


@pytest.mark.parametrize(
    ("body", "cause", "status"),
    [
        ("y = Expand(x, vast)", "kernels count in 32 bits", UNSUPPORTED),
        ("y = Expand(x, vaster)", "too large for any memory", INVALID),
        ("y = Tile(x, vaster)", "over 2^56 elements", UNSUPPORTED),
        ("y = Pad(x, ends)", "must be at most", INVALID),
        ('y = Resize(x, "", "", vast)', "too long to resize", UNSUPPORTED),
        ('y = Resize<mode="cubic">(x, "", "", long)', "needs more than", UNSUPPORTED),
        ("a = Expand(x, vast) y = CumSum(a, two)", "kernels count in 32 bits", UNSUPPORTED),
        ("a = Expand(x, vast) y, i = TopK(a, many)", "cannot number", INVALID),
        ("y = Split<num_outputs=2000000000>(x)", "num_outputs", INVALID),
        (
            "a = Expand(two, vast) n = ReduceMax(a) s = Reshape(n, one) y = Expand(x, s)",
            "takes the host",
            UNSUPPORTED,
        ),
        (
            "a = Expand(x, long) b = Transpose(a) y = RNN<hidden_size=1>(b, x, x)",
            "steps",
            UNSUPPORTED,
        ),
    ],
)
def test_vast_tensors(tmp_path, body, cause, status):
    lists = {"vast": [1, 1, VAST], "vaster": [VAST] * 3, "long": [1, 1, 10**9], "many": [VAST]}
    model = parse(
        f"(float[1,1,1] x) => (float[] y) {{ {body} }}",
        **lists,
        ends=[np.iinfo(np.int64).max] * 6,
        one=[1],
        two=2,
    )
    assert_stopped(save(model, tmp_path), cause, status)


def test_a_chain_of_100000_nodes_builds(tmp_path):
    body = " ".join(f"t{i + 1} = {'Relu(t' if i % 2 else 'Add(w, t'}{i})" for i in range(100_000))
    model = parse(f"(float[8] t0) => (float[8] t100000) {{ {body} }}", w=noise(8))
    assert explain_under_caps(save(model, tmp_path)).returncode == 0
