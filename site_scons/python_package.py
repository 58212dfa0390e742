"""Puts the Python package together in build/python, from where a wheel takes it as it is."""

import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from SCons.Script import Action, Environment

import python_declarations
import python_operators
from headers import Api, read_api
from installation import MAJOR_VERSION

PACKAGE = "$out/python/frit"
SYSTEM_LIBRARIES = ["libprotobuf-c.so.1", "libcjson.so.1"]


def generated_module(env: Environment, name: str, lines: Callable[[Api], Iterator[str]]) -> object:
    def write(target: Sequence[object], source: object, env: object) -> None:
        Path(str(target[0])).write_text("\n".join(lines(read_api(Path("include")))) + "\n", "utf-8")

    sources = sorted(map(str, [*Path("include").rglob("*.h"), *Path("site_scons").glob("*.py")]))
    return env.Command(f"{PACKAGE}/{name}", sources, Action(write, "generate $TARGET"))


def find_library(env: Environment, name: str) -> str:
    command = [*env["CC"].split(), f"-print-file-name={name}"]
    return str(Path(subprocess.check_output(command, text=True).strip()).resolve())


def assemble(env: Environment, shared: object, products: dict[str, list[object]]) -> list[object]:
    """`native` is laid out as an installation, with the libraries that a system may lack."""
    native = f"{PACKAGE}/native"
    sources = [str(path) for path in Path("bindings/python/frit").iterdir() if path.is_file()]
    return [
        env.Install(PACKAGE, sources),
        generated_module(env, "c.py", python_declarations.lines),
        generated_module(env, "operators.py", python_operators.lines),
        env.InstallAs(f"{native}/lib/libfrit.so.{MAJOR_VERSION}", shared),
        [env.Install(f"{native}/{folder}", built) for folder, built in products.items()],
        [env.InstallAs(f"{native}/lib/frit/{n}", find_library(env, n)) for n in SYSTEM_LIBRARIES],
    ]
