"""The programs of examples/, each of which checks its own result."""

import os
from pathlib import Path

import pytest

from support import NO_DRIVERS, NO_OPENCL, NO_VULKAN, frit, needs_spirv_tools

SYNCHRONISATION_CHECKS = "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"
SOURCES = sorted((Path(__file__).parents[2] / "examples").glob("*.c"))
HIDING_OTHERS = {"opencl": NO_VULKAN, "vulkan": NO_OPENCL}


def runs_of(source):
    """One that is named after an API runs on that, and any other on each."""
    marks = [needs_spirv_tools] if source.with_suffix(".spvasm").exists() else []
    apis = [api for api in HIDING_OTHERS if source.name.startswith(api)] or HIDING_OTHERS
    return [pytest.param(source.stem, api, marks=marks) for api in apis]


@pytest.mark.parametrize(("name", "api"), [run for source in SOURCES for run in runs_of(source)])
def test_an_example_is_right_and_clean_under_the_layers(name, api, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
    if "LSAN_OPTIONS" not in os.environ:  # These checks leak, and the plain build has had them.
        monkeypatch.setenv("VK_LAYER_ENABLES", SYNCHRONISATION_CHECKS)
    result = frit(program=name, env=HIDING_OTHERS[api])
    assert result.stdout
    assert "Validation Error" not in result.stdout + result.stderr


@pytest.mark.parametrize("api", HIDING_OTHERS)
def test_what_is_planned_without_a_device_runs_on_one(api, tmp_path):
    file = tmp_path / "planned.frit"
    frit(f"{api}-minimum", file, program="plan_without_a_device", env=NO_DRIVERS)
    assert f"device {api}" in frit("bench", file, "--runs", 1, "--samples", 1).stdout
