"""The back ends that tests run on."""

import importlib

import pytest


@pytest.fixture(params=["opencl", "vulkan"])
def device(request):
    """The options that choose a back end. One that has no device fails the test."""
    return ("--device", request.param)


# These are imported late, so that the quick tests need no PyTorch.
@pytest.fixture
def exports():
    return importlib.import_module("exports")


@pytest.fixture
def folders():
    return importlib.import_module("folders")
