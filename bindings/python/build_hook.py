"""Has SCons build the package for a wheel. Hatchling runs this, as pyproject.toml says."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# What the build needs, and the Debian package that has it.
PROGRAMS = {"cc": "gcc", "scons": "scons", "protoc-c": "protobuf-c-compiler"}
HEADERS = {
    "stdio.h": "libc6-dev",
    "xxhash.h": "libxxhash-dev",
    "cjson/cJSON.h": "libcjson-dev",
    "protobuf-c/protobuf-c.h": "libprotobuf-c-dev",
    "onnx/onnx.proto": "libonnx-dev",
    "spirv/unified1/spirv.h": "spirv-headers",
    "CL/cl.h": "opencl-headers",
    "vulkan/vulkan.h": "libvulkan-dev",
    "volk.h": "libvulkan-volk-dev",
    "shaderc/shaderc.h": "libshaderc-dev",
}


def has_header(name: str) -> bool:
    test = f"#if !__has_include(<{name}>)\n#error\n#endif\n"
    return not subprocess.run(
        ["cc", "-E", "-"], input=test.encode(), capture_output=True
    ).returncode


def check_dependencies() -> None:
    missing = {name: package for name, package in PROGRAMS.items() if not shutil.which(name)}
    if "cc" not in missing:
        missing |= {name: package for name, package in HEADERS.items() if not has_header(name)}
    if missing:
        sys.exit(
            f"Frit's build needs {', '.join(missing)}. On Debian or Ubuntu, run:\n"
            f"    sudo apt-get install {' '.join(missing.values())}"
        )


def find_conda_packages(root: Path) -> Path:
    """pip builds a fresh clone. The checkout that it came from may have what scripts/setup adds."""
    origin = ""
    if (root / ".git").exists():
        command = ["git", "config", "remote.origin.url"]
        origin = subprocess.run(command, cwd=root, capture_output=True, text=True).stdout.strip()
    for checkout in (root, root / unquote(urlparse(origin).path).removesuffix("/.git")):
        if all((checkout / ".deps" / name).is_dir() for name in ("vulkan", "onnxruntime")):
            return checkout / ".deps"
    subprocess.run([root / "scripts/setup", "--conda"], check=True)
    return root / ".deps"


class BuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        check_dependencies()
        deps = find_conda_packages(root)
        deps = deps.relative_to(root) if deps.parent == root else deps  # As a plain build has it.
        prefixes = [f"{name}_prefix={deps / name}" for name in ("vulkan", "onnxruntime")]
        environment = os.environ | {"PYTHONPATH": ""}  # pip's would hide SCons's own modules.
        subprocess.run(["scons", "-Q", *prefixes, "python"], cwd=root, env=environment, check=True)
        build_data["force_include"][str(root / "build/python/frit")] = "frit"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{sysconfig.get_platform().replace('-', '_')}"
