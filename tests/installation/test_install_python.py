"""pip's two ways to install the package, each into a new virtual environment."""

import os
import shutil
import sys

import numpy as np
import pytest
import tomllib

import user
from harness import ROOT, assert_close
from user import shell

pytestmark = pytest.mark.full

PIP = f"{sys.executable} -m pip --disable-pip-version-check --quiet"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
(OLDEST_ONNXRUNTIME,) = PROJECT["optional-dependencies"]["onnxruntime"]


def install(prefix, requirements):
    shell(f"{sys.executable} -m venv --without-pip .", prefix)
    shell(f"{PIP} --python bin/python install --no-compile {requirements}", prefix)
    return prefix


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    """The wheel is built in the checkout, whose objects serve."""
    prefix = tmp_path_factory.mktemp("wheel")
    shell(f"{PIP} wheel --no-deps {ROOT}", prefix)
    return install(prefix, f"frit-*-py3-none-linux_*.whl {OLDEST_ONNXRUNTIME.replace('>=', '==')}")


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    """pip builds from nothing. Its repository has the working tree, and is gone afterwards."""
    origin = tmp_path_factory.mktemp("origin")
    git = f"git --git-dir=.git --work-tree={ROOT} -c user.name=test -c user.email="
    shell(f"git init && {git} add --all && {git} commit --no-gpg-sign -m test", origin)
    (origin / ".deps").symlink_to(ROOT / ".deps")
    prefix = install(tmp_path_factory.mktemp("git"), f"git+file://{origin} onnxruntime")
    shutil.rmtree(origin)
    return prefix


@pytest.fixture(params=["from_wheel", "from_git"])
def prefix(request):
    return request.getfixturevalue(request.param)


def python(prefix, folder, program):
    (folder / "program.py").write_text(program)
    return shell(f"{prefix}/bin/python -I program.py", folder)


def test_it_carries_its_libraries(prefix):
    (native,) = prefix.glob("lib/*/site-packages/frit/native")
    user.assert_stands_alone(native)
    user.assert_has_licences(native)
    runtimes = ("libc.", "libm.", "libstdc++.", "libgcc_s.", "libpthread.", "librt.", "libdl.")
    for name, file in user.libraries_of(native / "bin/frit").items():
        assert file.is_relative_to(native) or name.startswith(runtimes)


def test_it_has_the_devices_and_fast_paths_of_the_build(prefix, folder):
    devices = shell(f"{prefix}/bin/frit devices", folder)
    assert devices == shell(f"{ROOT}/build/bin/frit devices", folder)
    assert os.environ.get("FRIT_TEST_REQUIRE", "") in devices


def test_the_command(prefix, folder):
    user.check_command(folder, prefix)


@pytest.mark.parametrize("word", ["frit.Session", "onnxruntime"])
def test_the_readme_runs_a_model(prefix, folder, word):
    program = user.snippet("README.md", "python", word)
    program = f'import numpy\nx = numpy.load("x.npy")\n{program}\nnumpy.save("y.npy", y)\n'
    if word == "onnxruntime":
        program += "assert session.get_providers()[0] == frit.ort.get_ep_name()"
    python(prefix, folder, program)
    assert_close([np.load(folder / "y.npy")], [user.EXPECTED], user.TOLERANCE)


@pytest.mark.parametrize("page", ["docs/python.md", "docs/onnxruntime.md"])
def test_the_docs_run(from_wheel, folder, page):
    python(from_wheel, folder, "\n".join(user.snippets(page, "python")))


def test_a_missing_dependency_is_named(tmp_path):
    for program in ("cc", "scons", "uname"):
        (tmp_path / program).symlink_to(shutil.which(program))
    output = shell(f"! PATH={tmp_path} {PIP} wheel --no-deps {ROOT} 2>&1", tmp_path)
    assert "needs protoc-c" in output
    assert "sudo apt-get install protobuf-c-compiler" in output
