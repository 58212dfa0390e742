"""Writes `frit/operators.py`: a typed function for each operator that the headers declare."""

import keyword
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from headers import Api, Enumerator, Function, Variable, short_names

START = '''"""The operators, generated from the C headers. An option's zero means its default."""

from collections.abc import Sequence
from typing import Literal

from numpy.typing import DTypeLike

from frit import c as _c
from frit._types import to_enum, to_ints, to_type
from frit._value import Call, Operand, Value, elementwise as _elementwise
'''
OPTIONAL_OPERANDS = ("bias", "fill", "mask")


@dataclass
class Argument:
    """A parameter in Python, and the expression that gives it to C."""

    name: str
    annotation: str
    default: str  # For when it is an option.
    expression: str


def identifier(name: str) -> str:
    return f"{name.lower()}_" if keyword.iskeyword(name.lower()) else name.lower()


def translate(api: Api, variable: Variable) -> Argument | None:
    """None for what has no plain form in Python."""
    name, base = identifier(variable.name), variable.base
    number = "int" if base.startswith(("int", "uint")) else "float" if base == "double" else ""
    if variable.extent:
        return Argument(name, f"Sequence[{number}]", "()", f"(*{name},)") if number else None
    if variable.pointers == 1 and variable.is_const and base == "char":
        return Argument(name, "str", '""', f"{name}.encode()")
    if variable.pointers == 1 and variable.is_const and base == "FritValue":
        return Argument(name, "Sequence[Operand]", "()", f"*call.ids({name})")
    if variable.pointers:
        return None
    if base == "FritType":
        return Argument(name, "DTypeLike", '"float32"', f"to_type({name})")
    if base in api.enums:
        choices = [f'"{short.lower()}"' for short in short_names(api.enums[base])]
        annotation = f"Literal[{', '.join(choices)}]"
        return Argument(name, annotation, choices[0], f"to_enum(_c.{base}, {name})")
    return {
        "FritValue": Argument(name, "Operand | None", "None", f"call.id({name})"),
        "FritInts": Argument(name, "int | Sequence[int]", "()", f"to_ints({name})"),
        "bool": Argument(name, "bool", "False", name),
    }.get(base, Argument(name, number, "0", name) if number else None)


def docstring(text: str) -> str:
    text = text.replace("FRIT_NONE", "None").replace("`frit_", "`")
    return textwrap.indent(f'"""{text}\n"""' if "\n" in text else f'"""{text} """', "    ")


def positional(arguments: list[Argument]) -> list[str]:
    """Those at the end that can be left out get their defaults."""
    texts, is_optional = [], True
    for argument in reversed(arguments):
        is_optional &= argument.annotation == "bool" or argument.name in OPTIONAL_OPERANDS
        default = f" = {argument.default}" * is_optional
        texts.append(f"{argument.name}: {argument.annotation}{default}")
    return texts[::-1]


def operator_function(api: Api, function: Function) -> str | None:
    """The fields of its options become keywords. A list of values carries its own count."""
    given = [parameter for parameter in function.parameters[1:] if parameter.base != "size_t"]
    options = given.pop().base if given[-1].base.endswith("Options") else None
    arguments = [argument for parameter in given if (argument := translate(api, parameter))]
    if len(arguments) < len(given):
        return None
    fields = api.structs[options][1:] if options else []
    keywords = [(field, argument) for field in fields if (argument := translate(api, field))]

    signature = positional(arguments) + ["*"] * bool(keywords)
    signature += [f"{a.name}: {a.annotation} = {a.default}" for _, a in keywords]
    notes = "".join(f"\n{a.name}: {field.comment}" for field, a in keywords if field.comment)
    every = arguments + [argument for _, argument in keywords]
    operands = [
        "*" * ("Sequence" in a.annotation) + a.name for a in every if "Operand" in a.annotation
    ]
    expressions = [argument.expression for argument in arguments]
    if options:
        settings = ", ".join(f'"{field.name}": {a.expression}' for field, a in keywords)
        expressions.append(f"_c.{options}(**{{{settings}}})")
    return (
        f"def {identifier(function.name.removeprefix('frit_'))}({', '.join(signature)}) -> Value:\n"
        f"{docstring(function.comment + bool(notes) * chr(10) + notes)}\n"
        f"    call = Call({', '.join(operands)})\n"
        f"    return call.make(_c.{function.name}, {', '.join(expressions)})"
    )


def elementwise_function(short: str, operation: Enumerator) -> str:
    return (
        f"def {identifier(short)}(a: Operand, *others: Operand) -> Value:\n"
        f"{docstring(f'Of each element of a, or of a, b and c. {operation.comment}')}\n"
        f"    return _elementwise(_c.FritOp.{short}, a, *others)"
    )


def is_operator(function: Function) -> bool:
    is_cast = function.name == "frit_cast"
    return function.result.base == "FritValue" and (
        function.header.parent.name == "operators" or is_cast
    )


def lines(api: Api) -> Iterator[str]:
    operations = api.enums["FritOp"]
    functions: dict[str, str | None] = {
        identifier(short): elementwise_function(short, operation)
        for short, operation in zip(short_names(operations), operations, strict=True)
    }
    for function in filter(is_operator, api.functions):
        functions[identifier(function.name.removeprefix("frit_"))] = operator_function(
            api, function
        )
    written = {name: text for name, text in functions.items() if text}
    yield START
    yield f"__all__ = {list(written)}"
    yield from (f"\n\n{text}" for text in written.values())
