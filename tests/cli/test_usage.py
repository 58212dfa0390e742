"""The command line itself, and `frit devices`."""

import json
import re

import pytest

from support import BAD_INPUT, NO_DEVICE, NO_DRIVERS, frit, save_unary


def test_version():
    assert re.fullmatch(r"frit \d+\.\d+\.\d+\n", frit("--version").stdout)


def test_help_goes_to_the_stream_that_suits():
    assert "frit explain MODEL" in frit("run", "--help").stdout
    assert "vulkan-h100" in frit(status=BAD_INPUT).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("polish", 'no command "polish"'),
        ("run", "takes one MODEL"),
        ("run a.onnx b.onnx", "takes one MODEL"),
        ("check", "one or more folders"),
        ("run a.onnx --glaze", "--glaze"),
        ("run a.onnx --dot", "run takes no --dot"),
        ("run a.onnx --device", "--device"),
        ("run a.onnx --device cuda", '"cuda"'),
        ("run a.onnx --device vulkan:", "vulkan[:N]"),
        ("run a.onnx --device opencl:-1", '"opencl:-1"'),
        ("run a.onnx --precision f8", '"f8"'),
        ("run a.onnx --input x", "NAME=FILE"),
        ("run a.onnx --dim n=1e3", '"1e3"'),
        ("run a.onnx --dim n=99999999999999999999", "whole number"),
        ("check a --rtol nan", '"nan"'),
        ("check a --atol -1", '"-1"'),
        ("compile a.onnx", "-o FILE.frit"),
        ("compile a.onnx -o a.onnx", "-o FILE.frit"),
        ("tune", "MODEL, or --import"),
        ("tune a.onnx --budget 0", '"0"'),
        ("bench a.onnx --runs 0", '"0"'),
        ("explain a.onnx --json --dot", "only one of"),
        ("explain a.onnx --target abacus", "abacus"),
        ("run missing.onnx", "missing.onnx"),
    ],
)
def test_bad_usage_is_named(arguments, message):
    result = frit(*arguments.split(), status=BAD_INPUT)
    assert message in result.stderr
    assert result.stdout == ""


def test_devices_lists_both_apis():
    devices = json.loads(frit("devices", "--json").stdout)
    assert {device["api"] for device in devices} == {"opencl", "vulkan"}
    text = frit("devices").stdout
    for device in devices:
        assert f"{device['api']}:{device['index']}  {device['device']}" in text


@pytest.mark.parametrize("command", ["run", "bench", "explain", "tune"])
@pytest.mark.parametrize(("flags", "env"), [([], {}), (["--log"], {}), ([], NO_DRIVERS)])
def test_a_bad_model_is_all_that_is_told(tmp_path, command, flags, env):
    (tmp_path / "model.onnx").touch()
    result = frit(command, tmp_path / "model.onnx", *flags, status=BAD_INPUT, env=env)
    said = [line for line in result.stderr.splitlines() if line.startswith("frit:")]
    assert (result.stdout, said) == ("", [f'frit: "{tmp_path}/model.onnx": the file is empty'])


def test_no_device(tmp_path):
    model = save_unary(tmp_path / "model.onnx", "Relu", [2])
    assert json.loads(frit("devices", "--json", status=NO_DEVICE, env=NO_DRIVERS).stdout) == []
    assert "device" in frit("bench", model, status=NO_DEVICE, env=NO_DRIVERS).stderr
    assert "99" in frit("bench", model, "--device", "vulkan:99", status=NO_DEVICE).stderr
