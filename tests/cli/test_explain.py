"""`frit explain`, in its four formats."""

import json
import subprocess
from xml.etree import ElementTree

import pytest

from support import NO_DRIVERS, frit, save_layers


def explain(model, *flags, target="opencl"):
    shape = ["--dim", "batch=512", "--no-split"]
    return frit("explain", model, "--target", target, *shape, *flags, env=NO_DRIVERS).stdout


@pytest.fixture
def model(tmp_path):
    return save_layers(tmp_path / "model.onnx")


def test_json(model):
    report = json.loads(explain(model, "--json"))
    first, second = report["kernels"]
    assert (first["component"], first["split"]) == ("contraction", False)
    assert first["operators"] == ["first", "first_relu"]
    assert second["dependencies"] == [0]
    assert [(y["name"], y["desc"]) for y in second["writes"]] == [("y", "f32[512,256]")]
    assert report["scratch_bytes"] == 512 * 256 * 4
    assert isinstance(report["prepare_kernels"], list)


def test_build_options_reach_the_planner(model):
    assert len(json.loads(explain(model, "--json", "--no-fuse"))["kernels"]) == 4
    narrowed = json.loads(explain(model, "--json", "--precision", "f16"))["kernels"]
    assert any(x["desc"].startswith("f16") for x in narrowed[-1]["reads"])


def test_text_gives_each_cut_its_reason(model):
    text = explain(model)
    assert "holds  second, second_relu" in text
    assert "2 kernels a run" in text
    for kernel in json.loads(explain(model, "--json"))["kernels"]:
        assert kernel["cut"]
        assert f"cut    {kernel['cut']}" in text


@pytest.mark.parametrize(("target", "mark"), [("opencl", "void entry("), ("vulkan", "#version")])
def test_source_is_in_the_dialect_of_the_target(model, target, mark):
    assert explain(model, "--source", target=target).count(mark) >= 2


def test_without_a_target_the_device_is_named_apart_from_the_json(model):
    result = frit("explain", model, "--json", "--device", "vulkan")
    assert json.loads(result.stdout)["kernels"]
    assert "device vulkan:0" in result.stderr


def test_names_stay_text(tmp_path):
    name = 'é"]; \\N &lt; %s */'
    model = save_layers(tmp_path / "model.onnx", name + "\n@")
    model.write_bytes(model.read_bytes().replace(b"\n@", b"\n\xff", 1))
    assert json.loads(explain(model, "--json"))["kernels"][0]["operators"][0] == name + "\n?"
    assert f"holds  {name} " in explain(model)
    svg = subprocess.check_output(["dot", "-Tsvg"], input=explain(model, "--dot").encode())
    texts = [element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")]
    assert {name + " ?", "second_relu", "x", "y"} <= set(texts)
