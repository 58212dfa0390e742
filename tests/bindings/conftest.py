"""The back ends that tests run on. One that has no device fails the test."""

import pytest


@pytest.fixture(params=["opencl", "vulkan"])
def device(request):
    return request.param
