"""Writes `frit/c.py`: the C API's declarations, for ctypes."""

from collections.abc import Iterator
from dataclasses import replace

from headers import Api, Variable, short_names

START = '''"""The C API, generated from its headers. A failed status raises an Error."""

import ctypes
import enum

from frit._library import Struct, declare
'''


def ctype(api: Api, variable: Variable) -> str:
    base = variable.base
    if variable.extent:
        return f"{ctype(api, replace(variable, extent=''))} * ({variable.extent})"
    if variable.pointers == 1 and base == "char":
        return "ctypes.c_char_p"
    is_opaque = base == "void" or base.startswith("Frit") and base not in api.structs
    if base in api.aliases:
        return ctype(api, replace(variable, base=api.aliases[base]))
    if base in api.enums:
        return ctype(api, replace(variable, base="int"))
    if variable.pointers == 1 and is_opaque:
        return "ctypes.c_void_p"
    if variable.pointers:
        return f"ctypes.POINTER({ctype(api, replace(variable, pointers=variable.pointers - 1))})"
    if base in api.structs:
        return base
    return (
        "None"
        if base == "void"
        else f"ctypes.c_{base.removesuffix('_t') if 'int' in base else base}"
    )


def decayed(parameter: Variable) -> Variable:
    return replace(parameter, extent="", pointers=parameter.pointers + bool(parameter.extent))


def lines(api: Api) -> Iterator[str]:
    yield START
    yield from (f"{name} = {value}" for name, value in api.numbers.items())
    for name, enumerators in api.enums.items():
        yield f"\n\nclass {name}(enum.IntEnum):"
        for short, enumerator in zip(short_names(enumerators), enumerators, strict=True):
            yield f"    {'_' * short[0].isdigit()}{short} = {enumerator.value}"
    for name, fields in api.structs.items():
        yield f"\n\nclass {name}(Struct):\n    _fields_ = ["
        yield from (f'        ("{field.name}", {ctype(api, field)}),' for field in fields)
        yield "    ]"
    yield "\n"
    for function in api.functions:
        types = [ctype(api, part) for part in (function.result, *map(decayed, function.parameters))]
        types += ["gives_status=True"] * (function.result.base == "FritStatus")
        yield f'{function.name} = declare("{function.name}", {", ".join(types)})'
