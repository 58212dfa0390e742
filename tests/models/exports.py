"""Exports PyTorch networks as folders in ONNX's test layout, with onnxruntime's outputs.

Only the full tests import this, since only they have PyTorch.
"""

import math
import tempfile
from pathlib import Path

import numpy as np
import onnx
import timm
import torch
import torchvision

from harness import ROOT, reference, write_data_set

CACHE = ROOT / "build" / "models"
USUAL_OPSETS = {"torchscript": 17, "dynamo": None}
VOCABULARY = 100


def randomise(network):
    """Default weights often shrink the signal to nothing, or switch whole branches off."""
    with torch.no_grad():
        for name, parameter in network.named_parameters():
            is_vector = parameter.numel() <= max(parameter.shape, default=1)
            if not is_vector:
                parameter.normal_(0, 1 / math.sqrt(parameter[0].numel()))
            elif "bias" in name:
                parameter.normal_(0, 0.05)
            else:
                parameter.uniform_(0.5, 1)
    return network.eval()


def calibrate(network, *inputs):
    """Scales each convolution and linear layer, in the order of their use, to a unit result."""

    def rescale(layer, _, result):
        factor = 1 / result.std().clamp(min=1e-6)
        for parameter in layer.parameters():
            parameter.mul_(factor)
        return result * factor

    kinds = (torch.nn.modules.conv._ConvNd, torch.nn.Linear)
    hooks = [m.register_forward_hook(rescale) for m in network.modules() if isinstance(m, kinds)]
    with torch.no_grad():
        network(*inputs)
    for hook in hooks:
        hook.remove()
    return network


class Outputs(torch.nn.Module):
    """Calls a network with named inputs, and keeps the tensors among what it returns."""

    def __init__(self, network, names=None):
        super().__init__()
        self.network = network
        self.names = names
        self.eval()

    def forward(self, *inputs):
        if self.names:
            result = self.network(**dict(zip(self.names, inputs, strict=True)))
        else:
            result = self.network(*inputs)
        if isinstance(result, dict):
            return tuple(part for part in result.values() if isinstance(part, torch.Tensor))
        return result


def vision_network(name, size):
    """A network with random weights, named as "torchvision/resnet18" or "timm/mixnet_s"."""
    library, model = name.split("/")
    if library == "timm":
        network = timm.create_model(model, num_classes=40)
    elif model in torchvision.models.list_models(torchvision.models.segmentation):
        network = torchvision.models.get_model(model, weights_backbone=None, num_classes=5)
    else:
        options = {"init_weights": False} if model in ("googlenet", "inception_v3") else {}
        network = torchvision.models.get_model(model, num_classes=40, **options)
    return calibrate(Outputs(randomise(network)), pictures(4, size))


def pictures(count, size):
    """Stripes with noise. Unlike noise alone they differ in ways that survive pooling."""
    axis = torch.linspace(0, 2 * math.pi, size)
    rows, columns, level = 8 * torch.randn(3, count, 3, 1, 1)
    stripes = torch.sin(rows * axis[:, None] + columns * axis)
    return stripes + level / 8 + 0.3 * torch.randn(count, 3, size, size)


def export(network, inputs, path, exporter, dynamic_axes):
    """`inputs` maps names to examples. `dynamic_axes` maps some of them to {axis: name}.

    The exporter's name may end in an opset, as "dynamo-23" does.
    """
    exporter, _, opset = exporter.partition("-")
    if exporter == "dynamo":
        shapes = tuple(dynamic_axes.get(name) for name in inputs)
        options = {"dynamo": True, "dynamic_shapes": {"inputs": shapes} if dynamic_axes else None}
    else:
        options = {"dynamo": False, "dynamic_axes": dynamic_axes}
    options["opset_version"] = int(opset) if opset else USUAL_OPSETS[exporter]
    torch.onnx.export(
        network, tuple(inputs.values()), path, input_names=list(inputs), verbose=False, **options
    )


def cached(name, write):
    """The folder that `write` has filled, now or in an earlier run."""
    folder = CACHE / name.replace("/", "-")
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        torch.manual_seed(0)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            draft = Path(scratch) / "draft"
            draft.mkdir()
            write(draft)
            if not folder.exists():  # Another worker may have been quicker.
                draft.rename(folder)
    return folder


def record(folder, inputs):
    """An exporter may have dropped an input that nothing reads."""
    ports = onnx.load(folder / "model.onnx", load_external_data=False).graph.input
    arrays = {port.name: np.asarray(inputs[port.name]) for port in ports if port.name in inputs}
    write_data_set(folder, arrays, reference(folder / "model.onnx", arrays))


def random_vision_folder(name, exporter, size):
    """Exported with a dynamic batch, and run with another than the exporter saw."""

    def write(folder):
        network = vision_network(name, size)
        example = {"image": pictures(3, size)}
        export(network, example, folder / "model.onnx", exporter, {"image": {0: "batch"}})
        record(folder, {"image": pictures(2, size)})

    return cached(f"{name}-{exporter}-{size}", write)


def pretrained_vision_folder(name, exporter):
    def write(folder):
        network = Outputs(timm.create_model(name, pretrained=True))
        inputs = {"image": pictures(1, 224)}
        export(network, inputs, folder / "model.onnx", exporter, {})
        record(folder, inputs)

    return cached(f"{name}-{exporter}", write)


def tokens(batch, length):
    """A batch whose later rows are padded."""
    lengths = length - 2 * torch.arange(batch)[:, None]
    return {
        "input_ids": torch.randint(5, VOCABULARY, (batch, length)),
        "attention_mask": (torch.arange(length) < lengths).long(),
    }
