"""What a user does: commands outside the checkout, and the snippets of the README and the docs."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np

from harness import ROOT, assert_close, noise

EXPECTED = np.tanh(noise(1, 8) @ noise(8, 8))
TOLERANCE = 1e-5


def shell(script, folder, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    result = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def snippets(page, language):
    blocks = re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text())
    assert blocks
    return blocks


def snippet(page, language, word):
    """The one block that has this word."""
    (block,) = (block for block in snippets(page, language) if word in block)
    return block


def check_command(folder, prefix):
    script = snippet("README.md", "sh", "frit run")
    shell(script, folder, PATH=f"{prefix}/bin:{os.environ['PATH']}")
    assert_close([np.load(folder / "results/output_0.npy")], [EXPECTED], TOLERANCE)


def libraries_of(path):
    """The files that the loader finds for a program or a library, by name."""
    listing = subprocess.check_output(["ldd", path], env={"PATH": os.environ["PATH"]}, text=True)
    assert "not found" not in listing
    return {name: Path(file).resolve() for name, file in re.findall(r"(\S+) => (\S+)", listing)}


def assert_stands_alone(prefix):
    """Nothing in it is a link out of it, or loads a file of the checkout."""
    forbidden = (ROOT, (ROOT / ".deps").resolve())
    binaries = [*prefix.rglob("*.so*"), prefix / "bin/frit"]
    assert all(path.resolve().is_relative_to(prefix) for path in prefix.rglob("*"))
    for binary in binaries:
        for file in libraries_of(binary).values():
            assert not any(map(file.is_relative_to, forbidden)), f"{binary} loads {file}"


def assert_has_licences(prefix):
    """There is a whole licence for each library that it carries, and for what is compiled in."""
    folder = prefix / "share/doc/frit"
    assert (folder / "LICENSE").read_bytes() == (ROOT / "LICENSE").read_bytes()
    gathered = (folder / "third-party-licences.txt").read_text()
    _, *parts = re.split(r"={79}\n(\S+)\n={79}\n", gathered)
    texts = dict(zip(map(str.lower, parts[::2]), parts[1::2], strict=True))
    files = [path.name.lower() for path in prefix.glob("lib/frit/*")]
    carried = [re.sub(r"^lib|(-opt)?\.so.*", "", name) for name in files]
    for name in ("xxhash", "onnx", "volk", *carried):
        assert re.search(r"(?i)as\s+is", texts[name]), name
