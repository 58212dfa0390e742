"""Gathers the licences of what Frit's binaries contain or carry, from the installed packages."""

import json
from collections.abc import Sequence
from pathlib import Path

from SCons.Script import Action, Environment

# Each project's Debian package. Its conda-forge package has its own name, in lower case.
PROJECTS = {
    "xxHash": "libxxhash-dev",
    "ONNX": "libonnx-dev",
    "protobuf-c": "libprotobuf-c1",
    "cJSON": "libcjson1",
}
VULKAN_PROJECTS = {
    "volk": "libvulkan-volk-dev",
    "shaderc": "libshaderc-dev",
    "glslang": "glslang-dev",
    "SPIRV-Tools": "spirv-tools",
}
APACHE = Path("/usr/share/common-licenses/Apache-2.0")
RULE = "=" * 79


def conda_texts(prefix: Path, name: str) -> list[Path]:
    """Conda leaves them in its cache, where it unpacked the package."""
    records = [json.loads(path.read_bytes()) for path in prefix.glob(f"conda-meta/{name}-[0-9]*")]
    folders = [Path(record.get("extracted_package_dir", ""), "info/licenses") for record in records]
    return sorted(path for folder in folders for path in folder.rglob("*") if path.is_file())


def debian_texts(package: str) -> list[Path]:
    """Debian's files only point to Apache's licence."""
    path = Path("/usr/share/doc", package, "copyright")
    if not path.is_file():
        return []
    return [path, APACHE] if bytes(APACHE) in path.read_bytes() else [path]


def gather(env: Environment) -> object:
    projects = PROJECTS | (VULKAN_PROJECTS if env["vulkan"] else {})
    texts = {
        name: conda_texts(Path(env["vulkan_prefix"]), name.lower()) or debian_texts(package)
        for name, package in projects.items()
    }

    def write(target: Sequence[object], source: object, env: object) -> None:
        with Path(str(target[0])).open("wb") as file:
            for name, paths in texts.items():
                file.write(f"{RULE}\n{name}\n{RULE}\n\n".encode())
                file.writelines(path.read_bytes() + b"\n" for path in paths)
                if not paths:
                    print(f"No package has {name}'s licence, so {target[0]} lacks it.")

    sources = [str(path) for paths in texts.values() for path in paths]
    return env.Command("$out/third-party-licences.txt", sources, Action(write, "gather $TARGET"))
