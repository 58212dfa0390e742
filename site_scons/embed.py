"""Turns the kernel files into C arrays, so that the library needs no files at run time."""

import re
from collections.abc import Sequence
from pathlib import Path

BYTES_PER_LINE = 20


def array_name(path: Path) -> str:
    """`kernel_common_row` for common/row.inc."""
    return re.sub(r"\W", "_", f"kernel_{path.parent.name}_{path.stem}")


def array_definition(path: Path) -> str:
    """Characters rather than a string, whose length a C compiler may limit."""
    characters = [f"'\\x{byte:02x}'," for byte in path.read_bytes() + b"\0"]
    starts = range(0, len(characters), BYTES_PER_LINE)
    lines = "\n".join("".join(characters[start : start + BYTES_PER_LINE]) for start in starts)
    return f"const char {array_name(path)}[] = {{\n{lines}\n}};\n"


def write_kernel_files(target: Sequence[object], source: Sequence[object], env: object) -> None:
    """An SCons action, whose targets are a C file and its header."""
    definitions, header = (Path(str(node)) for node in target)
    paths = [Path(str(node)) for node in source]
    declarations = "".join(f"extern const char {array_name(path)}[];\n" for path in paths)
    header.write_text(f"#pragma once\n{declarations}")
    definitions.write_text(f'#include "{header.name}"\n' + "".join(map(array_definition, paths)))
