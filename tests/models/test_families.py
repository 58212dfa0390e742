"""Transformers and other families, as PyTorch exports them and onnxruntime converts them."""

import pytest

from catalogue import Export, sweep
from harness import check_folder

MINILM = Export("pretrained", "Xenova/all-MiniLM-L6-v2", "published")
DISTILGPT2 = Export("pretrained", "distilbert/distilgpt2", "torchscript")
LARGER = [
    Export("pretrained", "google-bert/bert-base-uncased", "torchscript"),
    DISTILGPT2,
    Export("pretrained", "google/vit-base-patch16-224", "torchscript"),
    Export("pretrained", "openai/whisper-tiny", "dynamo"),
]


@pytest.mark.parametrize(("precision", "tolerance"), [("f32", 1e-3), ("f16", 3e-2)])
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
@pytest.mark.parametrize("export", list(sweep()), ids=str)
def test_catalogue(folders, device, export):
    try:
        folder = folders.folder_of(export)
    except Exception as error:  # Which models these fail on changes with each release.
        pytest.skip(f"PyTorch or onnxruntime fails: {type(error).__name__}")
    check_folder(folder, export.tolerance, *device)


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
    check_folder(folders.folder_of(export), export.tolerance, "--device", back_end)
