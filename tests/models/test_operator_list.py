"""Keeps docs/operators.md true."""

import re

import onnx

from harness import ROOT, UNSUPPORTED, frit, parse, save

PAGE = (ROOT / "docs" / "operators.md").read_text()
LAST_COMPLETE_OPSET = 26


def names_in(heading, pattern):
    section = PAGE.split(f"## {heading}\n")[1].split("\n## ")[0]
    return set(re.findall(f"`({pattern})`", section))


def test_onnx_operators(tmp_path):
    supported = names_in("Supported", r"[A-Z]\w+")
    unsupported = names_in("Unsupported", r"[A-Z]\w+")
    defined = {
        schema.name
        for schema in onnx.defs.get_all_schemas_with_history()
        if schema.domain == "" and schema.since_version <= LAST_COMPLETE_OPSET
    }
    assert defined <= supported | unsupported

    # After an unknown node, all that is asked of another is whether Frit has its operator.
    model = parse("(float[2] x) => (float[2] y) { y = local.Unknown(x) }")
    for name in supported | unsupported:
        model.graph.node.append(onnx.helper.make_node(name, ["y"], [name]))
    for domain, names in re.findall(r"^\| (\w+\.[\w.]+) \|([^|]+)", PAGE, re.MULTILINE):
        for name in re.findall(r"\w+", names):
            model.graph.node.append(onnx.helper.make_node(name, ["y"], [f"_{name}"], domain=domain))
    result = frit("explain", save(model, tmp_path), "--target", "vulkan")
    assert result.returncode == UNSUPPORTED
    assert set(re.findall(r'node "(\w+)"', result.stderr)) == unsupported | {"y"}


def test_c_functions():
    def declared(pattern):
        text = "".join(path.read_text() for path in (ROOT / "include" / "frit").glob(pattern))
        return set(re.findall(r"FRIT_API [^(]*\b(frit_\w+)\(", text))

    assert declared("operators/*.h") <= names_in("Supported", r"frit_\w+") <= declared("**/*.h")
