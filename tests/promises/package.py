"""The Python package's public names, as a program can depend on them: one fact a line."""

import dataclasses
import enum
import inspect
import typing
from collections.abc import Iterator

import frit


def parameter_facts(name: str, function: object) -> Iterator[str]:
    parameters = inspect.signature(function).parameters.values()
    needed = [p.name for p in parameters if p.default is p.empty and "VAR" not in p.kind.name]
    yield f"{name} needs ({', '.join(needed)})"
    for position, p in enumerate(parameters):
        place = "by name" if p.kind == p.KEYWORD_ONLY else f"at {position}"
        if p.default is not p.empty:
            yield f"{name} takes {p.name}={p.default!r} {place}"
        if typing.get_origin(p.annotation) is typing.Literal:
            yield from (f"{name} takes {word!r} for {p.name}" for word in p.annotation.__args__)


def facts_of(name: str, thing: object) -> Iterator[str]:
    if inspect.isfunction(thing):
        yield from parameter_facts(name, thing)
        return
    yield f"{name} exists"
    if dataclasses.is_dataclass(thing):
        yield from (f"{name}.{field.name} exists" for field in dataclasses.fields(thing))
    if thing in (frit.Device, frit.Graph, frit.Session, frit.Tensor):  # Only Frit makes the others.
        yield from parameter_facts(f"{name}()", thing)
    for member, part in inspect.getmembers(thing) if inspect.isclass(thing) else ():
        is_own = inspect.isfunction(part) or isinstance(part, property | enum.Enum)
        if is_own and not member.startswith("_"):
            yield from facts_of(f"{name}.{member}", part)


def describe_package() -> list[str]:
    """Of `frit.c` only the enums, since the rest has the names of C."""
    names = {name: thing for name, thing in vars(frit).items() if not name.startswith("_")}
    names |= {f"ort.{name}": f for name, f in vars(frit.ort).items() if inspect.isfunction(f)}
    names |= {f"c.{name}": k for name, k in vars(frit.c).items() if isinstance(k, enum.EnumMeta)}
    return sorted({fact for name, thing in names.items() for fact in facts_of(name, thing)})
