"""The generated modules, held against the C compiler and the library."""

import ctypes
import enum
import re
import subprocess

import pytest

import frit
from harness import ROOT

HEADERS = sorted((ROOT / "include").rglob("*.h"))
GPU_HEADERS = ("opencl.h", "vulkan.h")


def declared_functions(headers):
    text = " ".join(header.read_text() for header in headers)
    return set(re.findall(r"FRIT_API [^;(#]*\b(frit_\w+)\(", text))


def declared_types(base):
    kinds = [kind for name, kind in vars(frit.c).items() if name.startswith("Frit")]
    return [kind for kind in kinds if issubclass(kind, base)]


def test_every_function_is_declared():
    functions = declared_functions(h for h in HEADERS if h.name not in GPU_HEADERS)
    assert functions - vars(frit.c).keys() == {"frit_fail"}  # It has variable arguments.


def test_every_operator_has_a_function():
    names = declared_functions(h for h in HEADERS if h.parent.name == "operators")
    names |= {frit.c.frit_op_name(op).decode() for op in frit.c.FritOp}
    functions = {name.removesuffix("_") for name in dir(frit)}
    assert {name.removeprefix("frit_") for name in names} - functions == set()
    assert frit.c.frit_op_name(len(frit.c.FritOp)) is None


def test_structs_lie_as_in_c():
    claims = []
    for struct in declared_types(ctypes.Structure):
        name = struct.__name__
        claims.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
        for field, kind in struct._fields_:
            claims.append(f"offsetof({name}, {field}) == {getattr(struct, field).offset}")
            claims.append(f"sizeof((({name} *)0)->{field}) == {ctypes.sizeof(kind)}")
    claims += [f"sizeof({kind.__name__}) == sizeof(int)" for kind in declared_types(enum.IntEnum)]
    assert len(claims) > 400
    lines = [f'#include "{h}"' for h in HEADERS if h.name not in GPU_HEADERS]
    lines += [f'_Static_assert({claim}, "{claim}");' for claim in claims]
    command = ["cc", "-fsyntax-only", "-I", ROOT / "include", "-x", "c", "-"]
    subprocess.run(command, input="\n".join(lines), text=True, check=True)


def test_a_failed_status_raises():
    with pytest.raises(frit.InvalidError, match="rank"):
        frit.c.frit_desc_check(frit.c.FritTensorDesc(rank=-3))
