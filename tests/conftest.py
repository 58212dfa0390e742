"""The options that add the slow tests."""

import pytest

pytest.register_assert_rewrite("harness", "rounding")

OPTIONS = {"full": "also run the slow tests", "sweep": "also run every model and node case"}


def pytest_addoption(parser):
    for mark, purpose in OPTIONS.items():
        parser.addoption(f"--{mark}", action="store_true", help=purpose)


def pytest_configure(config):
    for mark in OPTIONS:
        config.addinivalue_line("markers", f"{mark}: runs only with --{mark}")


def pytest_collection_modifyitems(config, items):
    for mark in OPTIONS:
        if not config.getoption(f"--{mark}", default=False):
            items[:] = [item for item in items if not item.get_closest_marker(mark)]
