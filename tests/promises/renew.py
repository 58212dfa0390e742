"""Records today's interface, and writes each file of test data that is missing."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx

from harness import FRIT, ROOT, parse, save
from interface import describe
from package import describe_package

HERE = Path(__file__).parent
SAVED = {api: HERE / f"{api}.frit" for api in ("opencl", "vulkan")}
RECORD, PACKAGE_RECORD, TUNING = (
    HERE / f"{name}.txt" for name in ("interface", "package", "tuning")
)
WEIGHTS = np.sin(np.arange(24 * 40, dtype=np.float32)).reshape(24, 40)


def model() -> onnx.ModelProto:
    """Its workload has both stages, dependencies, constants and scratch memory."""
    body = "t = Tanh(w) p = MatMul(x, t) y = Softmax<axis=0>(p)"
    return parse(f"(float[20,24] x) => (float[20,40] y) {{ {body} }}", w=WEIGHTS)


def main() -> None:
    RECORD.write_text("".join(f"{line}\n" for line in describe(ROOT / "include")))
    PACKAGE_RECORD.write_text("".join(f"{line}\n" for line in describe_package()))
    with tempfile.TemporaryDirectory() as folder:
        path = save(model(), Path(folder))
        commands = {TUNING: ["tune", "--device=vulkan", "--no-cache", "--tuning"]}
        commands |= {SAVED[api]: ["compile", f"--target={api}-minimum", "-o"] for api in SAVED}
        for file, (verb, *flags) in commands.items():
            if not file.exists():
                subprocess.run([FRIT, verb, path, *flags, file], check=True)


if __name__ == "__main__":
    main()
