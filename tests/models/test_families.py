"""Transformers and other families, as PyTorch exports them and onnxruntime converts them."""

import pytest

from catalogue import COARSE, QUANTISED, Export, sweep
from harness import TOLERANCES, check_folder, read_data_set
from rounding import check_quantised

MINILM = Export("pretrained", "Xenova/all-MiniLM-L6-v2", "published")
DISTILGPT2 = Export("pretrained", "distilbert/distilgpt2", "torchscript")
LARGER = [
    Export("pretrained", "google-bert/bert-base-uncased", "torchscript"),
    DISTILGPT2,
    Export("pretrained", "google/vit-base-patch16-224", "torchscript"),
    Export("pretrained", "openai/whisper-tiny", "dynamo"),
]


def check_export(folders, export, *options):
    folder = folders.folder_of(export)
    if export.conversion in QUANTISED:
        inputs, _ = read_data_set(folder)
        check_quantised(folder / "model.onnx", inputs, *options)
    else:
        check_folder(folder, TOLERANCES["f16" if export.conversion in COARSE else "f32"], *options)


@pytest.mark.parametrize(("precision", "tolerance"), TOLERANCES.items())
@pytest.mark.parametrize(
    "export",
    [
        pytest.param(MINILM, marks=pytest.mark.full),
        *(pytest.param(export, marks=pytest.mark.sweep) for export in LARGER),
    ],
    ids=str,
)
def test_pretrained(folders, device, export, precision, tolerance):
    check_folder(folders.folder_of(export), tolerance, *device, "--precision", precision)


@pytest.mark.sweep
@pytest.mark.parametrize("export", sweep(), ids=str)
def test_catalogue(folders, device, export):
    check_export(folders, export, *device)


# Compiling the whole catalogue would take the CPU drivers too long.
@pytest.mark.full
@pytest.mark.parametrize(
    ("export", "back_end"),
    [
        (Export("family", "bert", "torchscript"), "opencl"),
        (Export("family", "gpt2", "dynamo"), "vulkan"),
        (Export("family", "vit", "torchscript", "f16"), "vulkan"),
        (Export("family", "t5", "torchscript"), "vulkan"),
        (Export("family", "llama", "torchscript"), "vulkan"),
        (Export("family", "wav2vec2", "torchscript"), "vulkan"),
        (Export("family", "bert", "torchscript", "dynamic"), "vulkan"),
        (Export("family", "vit", "torchscript", "qdq"), "vulkan"),
        (Export("family", "gpt2", "dynamo", "nbits"), "vulkan"),
        (Export("cached", "gpt2", "torchscript"), "vulkan"),
        (Export("modules", "sampling", "torchscript"), "vulkan"),
        (DISTILGPT2, "vulkan"),  # Its embedding is larger than lavapipe's bindings.
    ],
    ids=str,
)
def test_a_share_of_the_catalogue(folders, export, back_end):
    check_export(folders, export, "--device", back_end)
