"""The back ends that tests run on, and the option that adds the slow ones."""

import pytest

pytest.register_assert_rewrite("harness")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also export and run real networks")


def pytest_configure(config):
    config.addinivalue_line("markers", "full: runs only with --full")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full", default=False):
        items[:] = [item for item in items if not item.get_closest_marker("full")]


@pytest.fixture(params=["opencl", "vulkan"])
def device(request):
    """The options that choose a back end. One that has no device fails the test."""
    return ("--device", request.param)


@pytest.fixture
def exports():
    """Imported late, so that the quick tests need no PyTorch."""
    import exports

    return exports
