"""How many kernels PyTorch's exports become."""

import pytest

from catalogue import Export
from harness import TARGETS, check_folder, kernels

pytestmark = pytest.mark.full

# Before opset 17 a layer norm is spelled out, and from 23 attention is one node.
EXPORTERS = [
    "torchscript-14",
    "torchscript",
    pytest.param("dynamo", marks=pytest.mark.sweep),
    pytest.param("dynamo-23", marks=pytest.mark.sweep),
]


def spelling_folders(folders, exporter):
    from spellings import SPELLINGS

    return {name: folders.folder_of(Export("spelling", name, exporter)) for name in SPELLINGS}


def components(folder, *options, target):
    return [
        kernel["component"] for kernel in kernels(folder / "model.onnx", *options, target=target)
    ]


@pytest.mark.parametrize("target", ["opencl", "vulkan-h100"])
@pytest.mark.parametrize("exporter", EXPORTERS)
def test_norms_and_attention_are_one_kernel(folders, exporter, target):
    for name, folder in spelling_folders(folders, exporter).items():
        expected = "attention" if "attention" in name else "row"
        assert components(folder, "--dim", "batch=2", target=target) == [expected], name


@pytest.mark.sweep
@pytest.mark.parametrize("exporter", EXPORTERS)
def test_their_values(folders, exporter, device):
    for folder in spelling_folders(folders, exporter).values():
        check_folder(folder, 1e-4, *device)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("precision", ["f32", "f16"])
@pytest.mark.parametrize("exporter", ["torchscript", "dynamo"])
def test_a_bert_layer_is_at_most_7_kernels(folders, exporter, precision, target):
    folder = folders.folder_of(Export("family", "bert", exporter))
    options = ("--dim", "batch=2", "--dim", "length=40", "--precision", precision)
    _embedding, *two_layers, _pooler = components(folder, *options, target=target)
    assert len(two_layers) <= 2 * 7
    assert two_layers.count("attention") == 2


@pytest.mark.parametrize(("conversion", "count"), [("f16", 1), ("dynamic", 1), ("qdq", 0)])
def test_attention_fuses_unless_its_weights_are_quantised(folders, conversion, count):
    folder = folders.folder_of(Export("family", "vit", "torchscript", conversion))
    assert components(folder, target="vulkan-h100").count("attention") == count
