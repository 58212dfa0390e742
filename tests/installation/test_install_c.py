"""`scons install`, and programs that are built against what it installs."""

import shutil

import numpy as np
import pytest

import user
from harness import ROOT, assert_close
from user import shell

CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.13)
project(example C)
find_package(frit 0.1 REQUIRED)
foreach(kind frit static)
  add_executable(with_${kind} fused_conv2d_add.c)
  target_link_libraries(with_${kind} frit::${kind} m)
endforeach()
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Staged and then moved into place, as by a package manager."""
    base = tmp_path_factory.mktemp("installed")
    shell(f"scons --silent install prefix={base}/frit DESTDIR={base}/stage", ROOT)
    assert not (base / "frit").exists()
    return shutil.move(base / f"stage{base}/frit", base / "frit")


@pytest.fixture
def run(prefix, folder):
    shutil.copy(ROOT / "examples/fused_conv2d_add.c", folder)
    paths = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig", "CMAKE_PREFIX_PATH": prefix}
    return lambda script: shell(script, folder, **paths)


def check_example(run, program, is_static):
    assert "wrong:   0 of" in run(str(program))
    assert ("libfrit.so.0" not in user.libraries_of(program)) == is_static


def test_it_needs_nothing_of_the_checkout(prefix):
    user.assert_stands_alone(prefix)
    for path in [*prefix.rglob("*.pc"), *prefix.rglob("*.cmake")]:
        assert str(ROOT) not in path.read_text()
        assert "/stage/" not in path.read_text()


def test_it_has_the_licences(prefix):
    user.assert_has_licences(prefix)


def test_the_command(prefix, folder):
    user.check_command(folder, prefix)


@pytest.mark.parametrize("is_static", [False, True])
def test_pkg_config(run, folder, is_static):
    lines = user.snippet("docs/installing.md", "sh", "pkg-config").splitlines()
    run(lines[is_static].replace("app.c", "fused_conv2d_add.c"))
    check_example(run, folder / "a.out", is_static)


def test_cmake(run, folder):
    (folder / "CMakeLists.txt").write_text(CMAKE_PROJECT)
    run("cmake -B build && cmake --build build")
    check_example(run, folder / "build/with_frit", False)
    check_example(run, folder / "build/with_static", True)


@pytest.mark.parametrize("compiler", ["cc -std=c11 -x c", "c++ -std=c++11 -x c++"])
def test_each_header_stands_alone(run, prefix, compiler):
    headers = " ".join(map(str, prefix.rglob("*.h")))
    flags = "-Wall -Wextra -Wpedantic -Werror -DCL_TARGET_OPENCL_VERSION=120"
    run(f"{compiler} {flags} -fsyntax-only $(pkg-config --cflags frit) {headers}")


def test_a_program_in_cpp(run, folder):
    program = "#include <cstdio>\n#include <frit/frit.h>\nint main() { puts(frit_version()); }"
    (folder / "app.cpp").write_text(program)
    version = run("c++ app.cpp $(pkg-config --cflags --libs frit) && ./a.out")
    assert version == run("pkg-config --modversion frit")


def test_the_readme_in_c(run, folder):
    """The snippet reads x and fills y."""
    (folder / "app.c").write_text(
        "#include <frit/frit.h>\n#include <stdio.h>\n"
        "int main(void) {\nfloat x[8], y[8];\nfread(x, sizeof(x), 1, stdin);\n"
        + user.snippet("README.md", "c", "frit_session_run")
        + "fwrite(y, sizeof(y), 1, stdout);\n}"
    )
    np.load(folder / "x.npy").tofile(folder / "x")
    run("cc -Wall -Werror app.c $(pkg-config --cflags --libs frit) && ./a.out < x > y")
    assert_close([np.fromfile(folder / "y", "f4")[None]], [user.EXPECTED], user.TOLERANCE)
