"""Writes each fuzz target's first inputs, from the files that the tests use: seeds.py FOLDER"""

import io
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx

from spirv_module import Module
from support import FRIT
from test_node_cases import CASES as NODE_CASES
from test_node_cases import DATA
from tosa_cases import CASES as TOSA_CASES

MAX_BYTES = 32_000


def onnx_files() -> Iterator[bytes]:
    """An input that may decide a shape is given its value, or the import would stop at it."""
    for folder in [*NODE_CASES, *sorted(DATA.glob("pytorch-*/test_*"))]:
        model = onnx.load(folder / "model.onnx")
        for index, port in enumerate(model.graph.input):
            path = folder / f"test_data_set_0/input_{index}.pb"
            if index and port.type.HasField("tensor_type") and path.exists():
                tensor = onnx.load_tensor(path)
                tensor.name = port.name
                model.graph.initializer.extend([tensor] if tensor.ByteSize() < 100 else [])
        yield model.SerializeToString()
    yield from (path.read_bytes() for path in sorted(DATA.glob("node/test_cast_*/*/input_0.pb")))


def spirv_files() -> Iterator[bytes]:
    for case in TOSA_CASES:
        module = Module(False)
        case(module)
        yield module.finish()


def npy_files() -> Iterator[bytes]:
    for version, code in enumerate(["<f4", ">f2", "?", ">i8", "u1", "<f8"]):
        for array in (np.ones((), code), np.ones((2, 0), code), np.ones((2, 3, 2), code).T):
            file = io.BytesIO()
            np.lib.format.write_array(file, array, (version % 3 + 1, 0))
            yield file.getvalue()


def workload_files(scratch: Path) -> Iterator[bytes]:
    for index, folder in enumerate(NODE_CASES[::29]):
        target = ["--target", ["opencl", "vulkan-h100"][index % 2]]
        command = [FRIT, "compile", folder / "model.onnx", *target, "-o", scratch]
        if subprocess.run(command, capture_output=True).returncode == 0:
            yield scratch.read_bytes()


def main(root: Path) -> None:
    seeds = {
        "onnx": onnx_files(),
        "spirv": spirv_files(),
        "npy": npy_files(),
        "workload": workload_files(root / "last.frit"),
        "tuning": iter([(Path(__file__).parents[1] / "promises/tuning.txt").read_bytes()]),
    }
    for target, files in seeds.items():
        (root / target).mkdir(parents=True, exist_ok=True)
        for index, contents in enumerate(files):
            if len(contents) <= MAX_BYTES:
                (root / target / f"seed-{index}").write_bytes(contents)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
