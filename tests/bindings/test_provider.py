"""The execution provider, against onnxruntime's CPU provider."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import onnxruntime
import pytest

import frit
from harness import ROOT, assert_close, noise, parse, read_data_set, reference

TOLERANCE = 1e-5
NETWORK_TOLERANCE = 1e-3
LAYER = "(float[n, 8] x) => (float[n, 8] y) { product = MatMul(x, w) y = Relu(product) }"
FOREIGN = "ai.onnx.ml.Scaler<offset = [1.0], scale = [2.0]>"  # Frit has no such operator.

if not (ROOT / ".deps/onnxruntime").exists():
    pytest.skip("scripts/setup found no conda client for the headers", allow_module_level=True)
onnxruntime.register_execution_provider_library("frit", frit.ort.get_library_path())


def model_of(text, **initializers):
    model = parse(text, **initializers)
    model.opset_import.append(onnx.helper.make_opsetid("ai.onnx.ml", 3))
    return model.SerializeToString()


def layer():
    return model_of(LAYER, w=noise(8, 8))


def open_session(model, whole=True, device="vulkan", log_level=2, **settings):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = log_level
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.disable_cpu_ep_fallback", str(int(whole)))
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    ours = [d for d in onnxruntime.get_ep_devices() if d.ep_name == frit.ort.get_ep_name()]
    options.add_provider_for_devices(ours, {"device": device, **settings})
    return onnxruntime.InferenceSession(model, options, enable_fallback=False)


def pieces(session):
    """The operators of each piece that Frit has."""
    parts = session.get_provider_graph_assignment_info()
    ours = [part for part in parts if part.ep_name == frit.ort.get_ep_name()]
    return sorted(sorted(node.op_type for node in part.get_nodes()) for part in ours)


def check(model, *feeds, tolerance=TOLERANCE, **settings):
    session = open_session(model, **settings)
    for feed in feeds:
        assert_close(session.run(None, feed), reference(model, feed), tolerance)
    return pieces(session)


def test_dynamic_shapes(device):
    feeds = [{"x": noise(batch, 8)} for batch in (3, 1, 0, 3)]
    assert check(layer(), *feeds, device=device) == [["MatMul", "Relu"]]


def test_every_kind_of_attribute():
    model = model_of(
        """(float[n, 1, 3] x) => (float[n, 1, 1, 3] states, float[n, 1, 3] y) {
            states = RNN<hidden_size = 3, activations = ["LeakyRelu"],
                         activation_alpha = [0.25]>(x, w, w)
            shape = Shape(x)
            halves = ConstantOfShape<value = float[1] {0.5}>(shape)
            moved = Transpose<perm = [1, 0, 2]>(x)
            sum = Einsum<equation = "abc,bac->bac">(moved, halves)
            y = Elu<alpha = 0.5>(sum)
        }""",
        w=noise(1, 3, 3),
    )
    assert len(check(model, {"x": noise(2, 1, 3)})) == 1


def test_an_unsupported_node_splits_the_model(device, capfd):
    model = model_of(
        f"""(float[n, 8] x) => (float[n, 8] y, float[n, 8] side) {{
            product = MatMul(x, w)
            side = Sigmoid(x)
            scaled = {FOREIGN}(product)
            again = MatMul(scaled, w)
            y = Mul(again, product)
        }}""",
        w=noise(8, 8),
    )
    claimed = check(model, {"x": noise(3, 8)}, whole=False, device=device, log_level=1)
    assert claimed == [["MatMul", "Mul"], ["MatMul", "Sigmoid"]]
    assert "(Scaler): no such operator" in capfd.readouterr().err


def test_a_host_node_at_the_start_costs_no_piece():
    text = f"(float[4] x) => (float[4] y) {{ a = Exp(x) b = {FOREIGN}(x) y = Add(a, b) }}"
    assert check(model_of(text), {"x": noise(4)}, whole=False) == [["Add", "Exp"]]


def test_work_on_weights_joins_its_reader():
    model = model_of(
        f"""(float[2, 8] x) => (float[2, 8] y) {{
            w = DequantizeLinear(bytes, scale)
            a = Exp(x)
            b = {FOREIGN}(a)
            y = MatMul(b, w)
        }}""",
        bytes=(20 * noise(8, 8)).astype("i1"),
        scale=np.float32(0.5),
    )
    claimed = check(model, {"x": noise(2, 8)}, whole=False)
    assert claimed == [["DequantizeLinear", "MatMul"], ["Exp"]]


def test_shapes_that_depend_on_data():
    model = model_of(
        """(float[n] x) => (float[m] y) {
            clipped = Relu(x)
            unique = Unique(clipped)
            y = Sqrt(unique)
        }"""
    )
    feeds = [{"x": noise(40)}, {"x": -np.abs(noise(40))}]
    assert check(model, *feeds, whole=False) == [["Relu"], ["Sqrt"]]


def test_strings_and_sequences_stay_with_the_host():
    model = model_of(
        """(string[4] text) => (seq(float[2]) parts, float[4] y) {
            x = Cast<to = 1>(text)
            y = Exp(x)
            parts = SplitToSequence(y, two)
        }""",
        two=np.int64(2),
    )
    feed = {"text": np.array(["1", "2", "-1", "0.5"], object)}
    session = open_session(model, whole=False)
    (parts, y), (expected_parts, expected) = session.run(None, feed), reference(model, feed)
    assert_close([*parts, y], [*expected_parts, expected], TOLERANCE)
    assert pieces(session) == [["Exp"]]


def test_the_bodies_of_control_flow():
    model = model_of(
        """(float[n, 8] x) => (float[n, 8] y) {
            a = Tanh(x)
            total = ReduceSum<keepdims = 0>(a)
            is_positive = Greater(total, zero)
            y = If(is_positive) <
                then_branch = up() => (float[n, 8] z) { z = MatMul(a, w) },
                else_branch = down() => (float[n, 8] z) { z = Mul(a, x) }>
        }""",
        w=noise(8, 8),
        zero=np.float32(0),
    )
    claimed = check(model, {"x": noise(3, 8)}, {"x": -noise(3, 8)}, whole=False)
    assert claimed == [["Greater", "ReduceSum", "Tanh"], ["MatMul"], ["Mul"]]


def test_the_body_of_a_sequence_map():
    model = model_of(
        """(float[4] x) => (float[4] y) {
            parts = SplitToSequence(x)
            results = SequenceMap(parts) <body = each(float[1] a) => (float[1] b) { b = Exp(a) }>
            y = ConcatFromSequence<axis = 0>(results)
        }"""
    )
    assert any("Exp" in piece for piece in check(model, {"x": noise(4)}, whole=False))


def test_an_initializer_that_a_run_replaces():
    model = model_of(LAYER.replace("x)", "x, float[8, 8] w)", 1), w=noise(8, 8))
    check(model, {"x": noise(3, 8)}, {"x": noise(3, 8), "w": -noise(8, 8)})


def test_external_weights(tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(onnx.load_from_string(layer()), path, save_as_external_data=True, size_threshold=0)
    check(path, {"x": noise(3, 8)})


def test_concurrent_runs(device):
    session = open_session(layer(), device=device, max_workloads="1")
    feeds = [{"x": noise(3 if step % 4 else 1, 8) + step} for step in range(16)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda feed: session.run(None, feed), feeds))
    for feed, result in zip(feeds, results, strict=True):
        assert_close(result, reference(layer(), feed), TOLERANCE)


def test_precision_and_cache(tmp_path):
    feed = {"x": noise(3, 8)}
    (y,) = open_session(layer(), precision="f16", cache_dir=str(tmp_path / "on")).run(None, feed)
    assert 1e-5 < np.abs(y - reference(layer(), feed)[0]).max() < 1e-2
    assert list(tmp_path.glob("on/*.frit-kernel"))
    check(layer(), feed, cache_dir=str(tmp_path / "off"), no_cache="1")
    assert not (tmp_path / "off").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"device": "cuda"}, 'option "device": .*"cuda"'),
        ({"device": "vulkan:99"}, "99"),
        ({"precision": "f8"}, "expected f32 or f16"),
        ({"no_cache": "perhaps"}, "expected 0 or 1"),
        ({"max_workloads": "0"}, "positive"),
        ({"tuning": "missing.txt"}, "missing.txt"),
        ({"precison": "f16"}, 'option "precison"'),
    ],
)
def test_a_bad_option_is_a_status(settings, message):
    with pytest.raises(Exception, match=f"Frit: .*{message}"):
        open_session(layer(), **settings)


def test_a_bad_tuning_line_is_a_warning(tmp_path, capfd):
    (tmp_path / "tuning.txt").write_text("frit-tuning 1\nglaze\n")
    open_session(layer(), tuning=str(tmp_path / "tuning.txt"))
    [line] = [line for line in capfd.readouterr().err.splitlines() if "tuning.txt" in line]
    assert "[W:" in line
    assert "line 2 is skipped" in line


def test_a_failed_run_is_a_status():
    session = open_session(model_of("(float[n] a, float[m] b) => (float[n] y) { y = Add(a, b) }"))
    with pytest.raises(Exception, match='Frit: node "y"'):
        session.run(None, {"a": noise(3), "b": noise(4)})
    assert_close(session.run(None, {"a": noise(3), "b": noise(3)}), [2 * noise(3)], 0)


def test_no_driver_is_no_device(tmp_path):
    program = """if True:
        import frit, onnxruntime as ort
        ort.register_execution_provider_library("frit", frit.ort.get_library_path())
        print(*[device.ep_name for device in ort.get_ep_devices()])
        ort.unregister_execution_provider_library("frit")"""
    hidden = {
        "VK_DRIVER_FILES": "none.json",
        "VK_ICD_FILENAMES": "none.json",
        "OCL_ICD_VENDORS": str(tmp_path),
        "OCL_ICD_FILENAMES": "",
    }
    for change, is_offered in ((hidden, False), ({}, True)):
        environment = os.environ | change | {"PYTHONPATH": os.pathsep.join(sys.path)}
        names = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
        assert (frit.ort.get_ep_name() in names) == is_offered


def test_a_session_may_outlive_the_registration():
    """glibc is told to overwrite all memory that is freed."""
    program = """if True:
        import gc, test_provider
        session = test_provider.open_session(test_provider.layer())
        test_provider.onnxruntime.unregister_execution_provider_library("frit")
        del session
        gc.collect()"""
    tunables = "glibc.malloc.perturb=165:glibc.malloc.tcache_count=0"
    environment = os.environ | {"GLIBC_TUNABLES": tunables, "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)


@pytest.mark.full
@pytest.mark.parametrize(
    ("kind", "arguments"),
    [
        ("pretrained_vision", ("resnet18.a1_in1k", "dynamo")),
        ("random_vision", ("torchvision/mobilenet_v2", "torchscript", 64)),
        ("pretrained", ("Xenova/all-MiniLM-L6-v2", "published")),
    ],
    ids=["resnet", "mobilenet", "minilm"],
)
def test_a_network_is_one_piece(kind, arguments):
    import exports
    import families

    folder = getattr(families if kind == "pretrained" else exports, f"{kind}_folder")(*arguments)
    inputs, _ = read_data_set(folder)
    assert len(check(folder / "model.onnx", inputs, tolerance=NETWORK_TOLERANCE)) == 1
