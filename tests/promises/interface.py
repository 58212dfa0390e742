"""The binary interface of the public headers, as a compiler sees it: one fact a line."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from elftools.dwarf.die import DIE
from elftools.elf.elffile import ELFFile

# Only Frit makes these, so they may grow as those do that start with their size.
MADE_BY_FRIT = {
    "FritDeviceInfo",
    "FritKernelInfo",
    "FritOnnxPort",
    "FritSlice",
    "FritSpirvPort",
    "FritTensorInfo",
    "FritTrial",
    "FritVulkanFeatures",
}


def name_of(entry: DIE) -> str:
    attribute = entry.attributes.get("DW_AT_name")
    return attribute.value.decode() if attribute else ""


def number_of(entry: DIE, attribute: str) -> int:
    return int(entry.attributes[f"DW_AT_{attribute}"].value)


def type_of(entry: DIE) -> str:
    if "DW_AT_type" not in entry.attributes:
        return "void"
    kind = entry.get_DIE_from_attribute("DW_AT_type")
    parts = list(kind.iter_children())
    match kind.tag:
        case "DW_TAG_pointer_type":
            return f"{type_of(kind)}*"
        case "DW_TAG_const_type":
            return f"{type_of(kind)} const"
        case "DW_TAG_array_type":
            return type_of(kind) + "".join(f"[{number_of(p, 'upper_bound') + 1}]" for p in parts)
        case "DW_TAG_subroutine_type":
            types = [type_of(p) if "DW_AT_type" in p.attributes else "..." for p in parts]
            return f"{type_of(kind)} ({', '.join(types)})"
    return name_of(kind)


def kind_of(struct: str, fields: list[DIE]) -> str:
    """A program that copies a struct of Frit's copies its `size`, so that must never change."""
    if name_of(fields[-1]) == "reserved":
        return "reserving"
    return "growing" if struct in MADE_BY_FRIT or name_of(fields[0]) == "size" else "fixed"


def facts_of(entry: DIE) -> Iterator[str]:
    name, parts = name_of(entry), list(entry.iter_children())
    if name.startswith("at_frit_"):
        yield f"function {name.removeprefix('at_')}: {type_of(entry).removesuffix('*')}"
    elif entry.tag == "DW_TAG_enumeration_type":
        for part in (part for part in parts if name_of(part).startswith("FRIT_")):
            number = number_of(part, "const_value")
            yield f"value {name or 'macro'}.{name_of(part).rstrip('_')}: {number}"
    elif name.startswith("Frit") and entry.tag == "DW_TAG_typedef" and type_of(entry) != name:
        yield f"type {name}: {type_of(entry)}"
    elif name.startswith("Frit") and parts:
        yield f"{kind_of(name, parts)} {name}: {number_of(entry, 'byte_size')} bytes"
        for part in parts:
            offset = number_of(part, "data_member_location")
            yield f"field {name}.{name_of(part)}: at {offset}, {type_of(part)}"


def probe(include: Path) -> str:
    """A program whose debugging information has every declaration and numeric macro."""
    headers = sorted(include.rglob("*.h"))
    text = "".join(header.read_text() for header in headers)
    functions = re.findall(r"FRIT_API [^;(#]*\b(frit_\w+)\(", text)
    numbers = re.findall(r"(?m)^#define (FRIT_\w+) (?!extern)[^\"{\n]+$", text)
    lines = [f'#include "{header}"' for header in headers]
    lines += [f"__typeof__(&{name}) at_{name};" for name in functions]
    lines += [f"enum {{ {name}_ = {name} }};" for name in numbers]
    return "\n".join(lines)


def describe(include: Path) -> list[str]:
    with tempfile.NamedTemporaryFile() as output:
        flags = ["-g", "-fno-eliminate-unused-debug-types", "-DCL_TARGET_OPENCL_VERSION=120"]
        flags += [f"-I{include}", "-c", "-xc", "-"]
        subprocess.run(
            ["gcc", *flags, "-o", output.name], input=probe(include).encode(), check=True
        )
        with Path(output.name).open("rb") as file:
            (unit,) = ELFFile(file).get_dwarf_info().iter_CUs()
            entries = unit.get_top_DIE().iter_children()
            return sorted(fact for entry in entries for fact in facts_of(entry))


def offset_in(fact: str) -> int:
    return int(fact.removeprefix("at ").partition(",")[0])


def breaks(recorded: list[str], present: list[str]) -> Iterator[str]:
    """What a program that was built for the recorded interface would suffer from."""
    old, new = (dict(line.split(": ", 1) for line in lines) for lines in (recorded, present))
    for key, fact in old.items():
        may_change = key.startswith("growing") or key.endswith(".reserved")
        if key not in new or (new[key] != fact and not may_change):
            yield f"{key} was {fact}, and is {new.get(key, 'gone')}"
    for key in new.keys() - old.keys():
        struct = key.removeprefix("field ").partition(".")[0]
        if f"fixed {struct}" in old:
            yield f"{key} is new, but its struct cannot grow"
        elif struct not in MADE_BY_FRIT and key.startswith("field "):
            size = old.get(f"growing {struct}", "0 bytes")
            room = old.get(f"field {struct}.reserved", f"at {size.split()[0]}")
            if offset_in(new[key]) < offset_in(room):
                yield f"{key} lies in what was padding, which an older program may leave unset"
