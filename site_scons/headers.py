"""Reads the public headers' declarations, with their comments. It knows only their kind of C."""

import re
from dataclasses import dataclass, field
from pathlib import Path

COMMENT = r"/\*(?:(?!\*/).)*\*/"


@dataclass
class Variable:
    """A field, a parameter or a result."""

    name: str
    base: str
    pointers: int = 0
    is_const: bool = False
    extent: str = ""  # Of an array.
    comment: str = ""


@dataclass
class Enumerator:
    name: str
    value: str
    comment: str


@dataclass
class Function:
    name: str
    header: Path
    result: Variable
    parameters: list[Variable]
    comment: str


@dataclass
class Api:
    """Each in the order of its declaration."""

    headers: list[Path] = field(default_factory=list)
    numbers: dict[str, str] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    enums: dict[str, list[Enumerator]] = field(default_factory=dict)
    structs: dict[str, list[Variable]] = field(default_factory=dict)
    functions: list[Function] = field(default_factory=list)


def comment_text(comment: str) -> str:
    return re.sub(r"(?m)^ *\* ?", "", comment.strip()[2:-2]).strip()


def split_commented(body: str, separator: str) -> list[tuple[str, str]]:
    """Each item, with the comment at the end of its line or else the one above it."""
    item = rf"((?:\s*{COMMENT})*)([^/{separator}]+){separator} *({COMMENT})?"
    return [
        (text.strip(), comment_text(after or before))
        for before, text, after in re.findall(item, body, re.DOTALL)
    ]


def read_variable(text: str, comment: str = "") -> Variable:
    if callback := re.search(r"\(\*(\w+)\)", text):
        return Variable(callback[1], "void", pointers=1, comment=comment)
    declarator, _, extent = text.partition("[")
    words = re.findall(r"\w+", declarator)
    *_, base, name = (word for word in words if word != "const")
    return Variable(name, base, declarator.count("*"), "const" in words, extent[:-1], comment)


def read_functions(header: Path, paragraph: str) -> list[Function]:
    """A comment also serves the functions that follow its own without a blank line."""
    functions, comment = [], ""
    pattern = rf"({COMMENT}\s*)?^FRIT_API ([^(;]+)\(([^;]*)\);"
    for above, start, rest in re.findall(pattern, paragraph, re.DOTALL | re.MULTILINE):
        comment = comment_text(above) or comment
        if "..." in rest:
            continue
        result = read_variable(start)
        texts = re.findall(r"(?:[^,(]|\([^)]*\))+", rest) if rest != "void" else []
        parameters = [read_variable(text.strip()) for text in texts]
        functions.append(Function(result.name, header, result, parameters, comment))
    return functions


def read_header(api: Api, folder: Path, header: Path) -> None:
    text = header.read_text()
    if header in api.headers or re.search(r"#include <(CL|vulkan)/", text):
        return
    api.headers.append(header)
    for name in re.findall(r'#include "(.+)"', text):
        read_header(api, folder, folder / name)
    for name, value in re.findall(r"(?m)^#define (FRIT_\w+) +([-+*<() \w]+?) *(?:/\*.*)?$", text):
        value = re.sub(r"\(Frit\w+\)", "", value).replace("UINT64_MAX", "2**64 - 1")
        if not re.search("[a-z]", value):
            api.numbers[name] = value
    api.aliases |= {new: old for old, new in re.findall(r"(?m)^typedef (\w+) (\w+);", text)}
    for kind, name, body in re.findall(r"typedef (\w+) (\w+) \{(.*?)\} \2;", text, re.DOTALL):
        if kind == "enum":
            body = re.sub(rf"(?ms)^ *{COMMENT}", "", body)  # These are for groups.
            rows = [(*item.split(" = "), note) for item, note in split_commented(body, ",")]
            api.enums[name] = [Enumerator(*row) for row in rows]
        else:
            api.structs[name] = [read_variable(*item) for item in split_commented(body, ";")]
    for paragraph in text.split("\n\n"):
        api.functions += read_functions(header, paragraph)


def read_api(folder: Path) -> Api:
    """All under an include folder, but for the headers that need a GPU API's own."""
    api = Api()
    for header in sorted(folder.rglob("*.h")):
        read_header(api, folder, header)
    return api


def short_names(enumerators: list[Enumerator]) -> list[str]:
    """Without the words that all of them start with."""
    words = [enumerator.name.split("_") for enumerator in enumerators]
    shared = 1
    while all(len(name) > shared + 1 and name[shared] == words[0][shared] for name in words):
        shared += 1
    return ["_".join(name[shared:]) for name in words]
