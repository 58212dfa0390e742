"""frit.Session, against onnxruntime's."""

import gc
import resource
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import frit
from harness import assert_close, noise, parse, reference, save

TOLERANCE = 1e-5
WEIGHTS = noise(64, 64)
LAYER = parse(
    """(float[batch, 64] x, float[64] bias) => (float[batch, 64] y, int64[batch] best) {
        product = MatMul(x, w)
        y = Add(product, bias)
        best = ArgMax<axis = 1, keepdims = 0>(y)
    }""",
    w=WEIGHTS,
).SerializeToString()


def feed(batch):
    return {"x": noise(batch, 64), "bias": noise(64)}


@pytest.fixture(scope="module")
def session():
    return frit.Session(LAYER, device="vulkan")


def test_it_runs_a_file(device, tmp_path):
    path = tmp_path / "modèle.onnx"
    path.write_bytes(LAYER)
    session = frit.Session(path, device=device)
    assert session.device.info.id == f"{device}:0"
    assert_close(session.run(None, feed(3)), reference(LAYER, feed(3)), TOLERANCE)


def test_ports_read_as_onnxruntimes(session):
    theirs = onnxruntime.InferenceSession(LAYER)
    for method in ("get_inputs", "get_outputs"):
        ours, expected = (getattr(s, method)() for s in (session, theirs))
        assert [(p.name, p.type, p.shape) for p in ours] == [
            (p.name, p.type, p.shape) for p in expected
        ]


def test_outputs_by_name(session):
    y, best = reference(LAYER, feed(3))
    assert_close(session.run(["best", "y"], feed(3)), [best, y], TOLERANCE)
    assert_close(session.run(["best"], feed(3)), [best], TOLERANCE)
    with pytest.raises(frit.InvalidError, match='no output "z"'):
        session.run(["z"], feed(3))


@pytest.mark.parametrize(
    "x",
    [
        np.asfortranarray(noise(3, 64)),
        noise(6, 128)[::-2, ::2],
        np.broadcast_to(noise(64), (3, 64)),
        noise(3, 64).astype(">f4"),
        np.frombuffer(b"." + noise(3, 64).tobytes(), "f4", offset=1).reshape(3, 64),
        noise(3, 64).tolist(),
        noise(0, 64),
    ],
    ids=["fortran", "reversed", "broadcast", "big-endian", "unaligned", "list", "empty"],
)
def test_any_layout(session, x):
    expected = reference(LAYER, feed(3) | {"x": np.array(x, "f4", order="C")})
    assert_close(session.run(None, feed(3) | {"x": x}), expected, TOLERANCE)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": np.zeros((3, 64))}, r'input "x" is f64\[3,64\], but .* f32\[batch,64\]'),
        ({"x": noise(3, 63)}, r'input "x" is f32\[3,63\]'),
        ({"bias": np.float32(1)}, r'input "bias" is f32\[\]'),
        ({"x": np.zeros((3, 64), complex)}, 'input "x": type complex128'),
        ({"x": np.zeros((1,) * 9, "f4")}, 'input "x": rank 9'),
        ({"x": [[1], [2, 3]]}, 'input "x": '),
        ({"x": "text"}, 'input "x": '),
        ({"bias": None}, 'input "bias" is missing'),
        ({"z": noise(1)}, 'no input "z"'),
    ],
)
def test_a_wrong_input_is_named(session, change, message):
    with pytest.raises(frit.InvalidError, match=message):
        session.run(None, feed(3) | change)
    assert_close(session.run(None, feed(3)), reference(LAYER, feed(3)), TOLERANCE)


def test_wrong_arguments_are_explained(session):
    with pytest.raises(TypeError, match=r'\["best"\]'):
        session.run("best", feed(3))
    with pytest.raises(TypeError, match="'x', 'bias'"):
        session.run(None, list(feed(3).values()))
    with pytest.raises(frit.InvalidError, match='output "y"'):
        session.run_on_device(None, feed(3), into={"y": np.zeros((64, 3), "f4").T})
    with pytest.raises(frit.InvalidError, match="CPUExecutionProvider"):
        frit.Session(LAYER, ["CPUExecutionProvider"])


def test_bad_models_and_options(tmp_path):
    with pytest.raises(frit.InvalidError, match="missing.onnx"):
        frit.Session(tmp_path / "missing.onnx")
    with pytest.raises(frit.UnsupportedError, match="StringNormalizer"):
        frit.Session(
            save(parse("(string[2] x) => (string[2] y) { y = StringNormalizer(x) }"), tmp_path)
        )
    with pytest.raises(frit.InvalidError, match='"cuda"'):
        frit.Session(LAYER, device="cuda")
    with pytest.raises(frit.Error, match="99"):
        frit.Session(LAYER, device="vulkan:99")
    with pytest.raises(frit.InvalidError, match='"f8"'):
        frit.Session(LAYER, precision="f8")


def test_f16_is_near_but_not_equal():
    (y,) = frit.Session(LAYER, "vulkan", precision="f16").run(["y"], feed(3))
    assert 1e-4 < np.abs(y - reference(LAYER, feed(3))[0]).max() < 5e-2


def test_few_workloads_are_kept():
    session = frit.Session(LAYER, "vulkan", max_workloads=2)
    counts = []
    for batch in (1, 1, 2, 3, 1):
        assert_close(session.run(None, feed(batch)), reference(LAYER, feed(batch)), TOLERANCE)
        counts.append(session.workload_count)
    assert counts == [1, 1, 2, 2, 2]


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def test_shapes_share_the_weights():
    table = np.ones((1 << 18, 64), "f4")
    text = "(int64[n] at) => (float[n, 64] y) { y = Gather(table, at) }"
    session = frit.Session(parse(text, table=table).SerializeToString(), "vulkan")
    session.run(None, {"at": [0]})
    before = resident_bytes()
    for count in (2, 3, 4, 5):
        assert session.run(None, {"at": range(count)})[0].sum() == 64 * count
    assert resident_bytes() - before < table.nbytes


def test_a_value_may_decide_a_shape():
    model = parse("(float[12] x, int64[2] shape) => (float[a, b] y) { y = Reshape(x, shape) }")
    session = frit.Session(model.SerializeToString(), "vulkan")
    for shape in ([3, 4], [2, 6], [3, 4]):
        assert_close(
            session.run(None, {"x": noise(12), "shape": shape}), [noise(12).reshape(shape)], 0
        )


DEFAULTS = parse(
    """(float[n, 64] x, float[64, 64] w, float[64] bias, int64[2] shape) => (float[a, b] y) {
        product = MatMul(x, w)
        sum = Add(product, bias)
        y = Reshape(sum, shape)
    }""",
    w=WEIGHTS,
    bias=noise(64),
    shape=[-1, 32],
)


def test_a_run_may_override_initializers(device):
    model = DEFAULTS.SerializeToString()
    session, theirs = frit.Session(model, device), onnxruntime.InferenceSession(model)
    assert [port.name for port in session.get_inputs()] == ["x"]
    assert [(p.name, p.type, p.shape) for p in session.get_overridable_initializers()] == [
        (p.name, p.type, p.shape) for p in theirs.get_overridable_initializers()
    ]
    changes = [{}, {"bias": noise(64) + 1}, {"bias": noise(64) + 2}, {}]
    for change in [*changes, {"shape": np.array([-1, 16]), "w": -WEIGHTS}]:
        inputs = {"x": noise(3, 64)} | change
        assert_close(session.run(None, inputs), theirs.run(None, inputs), TOLERANCE)
    assert session.workload_count == 3
    with pytest.raises(frit.InvalidError, match=r'input "bias" is f32\[63\]'):
        session.run(None, {"x": noise(3, 64), "bias": noise(63)})


def test_an_old_model_lists_initializers_that_are_constants():
    model = type(DEFAULTS)()
    model.CopyFrom(DEFAULTS)
    model.ir_version = 3
    assert frit.Session(model.SerializeToString(), "vulkan").get_overridable_initializers() == []


def test_run_options(session):
    options = onnxruntime.RunOptions()
    found = session.run(None, feed(3), run_options=options)
    assert_close(found, reference(LAYER, feed(3)), TOLERANCE)
    options.terminate = True
    with pytest.raises(frit.Error, match="terminate"):
        session.run(None, feed(3), options)


def test_tensors_stay_on_the_device(device):
    session = frit.Session(LAYER, device)
    x, bias = (frit.Tensor(array, f"{device}:0") for array in feed(3).values())
    spare = frit.Tensor.empty((3, 64), "float32", device)
    (once,) = session.run_on_device(["y"], {"x": x, "bias": bias})
    (twice,) = session.run_on_device(["y"], {"x": once, "bias": bias}, into={"y": spare})
    assert twice is spare
    del session, once
    gc.collect()
    expected = (noise(3, 64) @ WEIGHTS + noise(64)) @ WEIGHTS + noise(64)
    assert_close([np.asarray(twice)], [expected], TOLERANCE)


def test_a_tensor_of_another_device_is_named(session):
    with pytest.raises(frit.InvalidError, match='"bias"'):
        session.run(None, feed(3) | {"bias": frit.Tensor(noise(64), "opencl")})


def test_threads_get_their_own_results(device):
    session = frit.Session(LAYER, device, max_workloads=1)
    feeds = [feed(3 if step % 4 else 1) | {"bias": noise(64) + step} for step in range(16)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda inputs: session.run(None, inputs), feeds))
    for inputs, result in zip(feeds, results, strict=True):
        assert_close(result, reference(LAYER, inputs), TOLERANCE)


def test_python_goes_on_while_a_run_waits():
    """With the GIL held, each of the few calls into C would allow one tick."""
    model = parse("(float[n, n] x) => (float[n, n] y) { y = MatMul(x, x) }")
    session = frit.Session(model.SerializeToString(), frit.Device("vulkan", no_cache=True))
    worker = threading.Thread(target=session.run, args=(None, {"x": noise(384, 384)}))
    ticks = [time.monotonic()]
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        ticks.append(time.monotonic())
    assert session.workload_count == 1
    assert len(ticks) > 20


LAST_WORDS = """
import atexit, os, signal
atexit.register(lambda: print(double(x).numpy()) if is_parent else os._exit(0))
import frit
double, x = frit.fuse(lambda x: x * 2), frit.Tensor([1, 2], "vulkan")
double(x)
is_parent = os.fork()
if is_parent:
    print(os.wait()[1])
else:
    signal.alarm(30)
    del double, x
"""


def test_a_forked_child_exits_and_an_exit_handler_runs_kernels():
    folder = Path(frit.__file__).parents[1]
    output = subprocess.check_output([sys.executable, "-c", LAST_WORDS], cwd=folder, text=True)
    assert output == "0\n[2 4]\n"


def test_explain(session):
    plan = session.explain(feed(3))
    assert plan.kernels[0].component == "contraction"
    assert "product y" in str(plan)


def test_a_bad_tuning_is_a_warning(tmp_path, caplog):
    caplog.set_level("DEBUG")
    device, file = frit.Device("vulkan", cache_dir=tmp_path), tmp_path / "tuning.txt"
    frit.Session(LAYER, device).run(None, feed(3))
    file.write_text("frit-tuning 1\nglaze\nslip\n")
    frit.Session(LAYER, device, tuning=file)
    file.write_text("frit-tuning 99\n")
    frit.Session(LAYER, device)
    assert [(record.name, record.levelname) for record in caplog.records] == [
        ("frit", "WARNING")
    ] * 2
    assert caplog.messages == [
        f'"{file}": line 2 is skipped: it has too few fields (2 in all)',
        f'going on untuned: "{file}": the tuning\'s version is not 1',
    ]


@pytest.mark.parametrize(
    "call",
    [
        lambda path: frit.Session(f"{path}\0.txt"),
        lambda path: frit.Session(path, tuning="tuning.txt\0"),
        lambda path: frit.Session(path, precision="f16\0"),
        lambda path: frit.Device("vulkan\0:9"),
        lambda path: frit.Device(cache_dir=path.parent / "cache\0more"),
        lambda path: frit.Graph().input("x\0y", [2]),
    ],
    ids=["model", "tuning", "precision", "device", "cache", "name"],
)
def test_a_zero_byte_in_a_string_is_refused(tmp_path, call):
    path = tmp_path / "model.onnx"
    path.write_bytes(LAYER)
    with pytest.raises(frit.InvalidError, match="holds a zero byte"):
        call(path)
