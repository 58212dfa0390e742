"""The back ends that tests run on."""

import pytest


@pytest.fixture(params=["opencl", "vulkan"])
def device(request):
    """The options that choose a back end. One that has no device fails the test."""
    return ("--device", request.param)


@pytest.fixture
def exports():
    """Imported late, so that the quick tests need no PyTorch."""
    import exports

    return exports
