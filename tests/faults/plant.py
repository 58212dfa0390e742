"""Plants each fault of faults.toml in a copy of the tree, and demands that its tests then fail."""

import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import tomllib

ROOT = Path(__file__).resolve().parents[2]
BUILD = ["scons", "--silent", "variant=debug", "out=build", "validation"]
TESTS_FAILED = 1


@dataclass
class Fault:
    file: str
    right: str
    wrong: str
    on: str
    tests: str


def read_faults() -> dict[str, Fault]:
    table = tomllib.loads(Path(__file__).with_name("faults.toml").read_text())
    return {name: Fault(**fields) for name, fields in table.items()}


def run_tests(tree: Path, fault: Fault) -> int:
    command = [str(tree / "build/bin/frit-validation"), "--full", "--on", fault.on, fault.tests]
    return subprocess.run(command, capture_output=True).returncode


def verdict_on(copy: Path, fault: Fault) -> str:
    path = copy / fault.file
    text = path.read_text()
    if text.count(fault.right) != 1:
        return "the code to change is not there once"
    if run_tests(ROOT, fault) != 0:
        return "the tests do not pass without it"
    path.write_text(text.replace(fault.right, fault.wrong))
    subprocess.run(BUILD, cwd=copy, check=True)
    path.write_text(text)
    status = run_tests(copy, fault)
    return {0: "missed", TESTS_FAILED: "caught"}.get(status, f"the tests ended with {status}")


def main(names: list[str]) -> int:
    faults = read_faults()
    uncaught = 0
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "frit"
        shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns("build", ".*"))
        (copy / ".deps").symlink_to(ROOT / ".deps")
        for name in names or faults:
            verdict = verdict_on(copy, faults[name])
            print(f"{name}: {verdict}", flush=True)
            uncaught += verdict != "caught"
    return 1 if uncaught else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
