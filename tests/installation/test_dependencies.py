"""Whatever the sources include, pip's build and the docs can name."""

import re
import subprocess

from harness import ROOT


def test_every_header_has_its_package_named():
    sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.[ch]"))
    paths = [f"/usr/include/{name}" for name in set(re.findall(r"#include <(.+)>", sources))]
    owners = subprocess.run(["dpkg", "--search", *paths], capture_output=True, text=True).stdout
    owners = owners.replace("opencl-c-headers", "opencl-headers")  # Which brings it.
    packages = set(re.findall(r"(?m)^[^:]+", owners)) - {"libc6-dev"}
    assert "libxxhash-dev" in packages
    for name in "bindings/python/build_hook.py", "docs/building.md":
        text = (ROOT / name).read_text()
        assert not {package for package in packages if package not in text}, name
