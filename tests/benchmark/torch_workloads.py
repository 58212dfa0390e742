"""The workloads as PyTorch modules, with random f16 weights and inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from typing import Any

import torch
import torchvision
from torch import Tensor, nn
from torch.nn import functional

IMAGE_SIZE = 224
TOKENS = 128
CALIBRATION_BATCH = 8


@dataclass
class Workload:
    module: nn.Module
    inputs: tuple[Tensor, ...]

    def to(self, device: str, dtype: torch.dtype) -> "Workload":
        """Moves the module in place. Integer inputs keep their type."""
        inputs = (x.to(device, dtype if x.is_floating_point() else x.dtype) for x in self.inputs)
        module = self.module.to(device, dtype, memory_format=torch.channels_last)
        return Workload(module.eval().requires_grad_(False), tuple(inputs))


class Formula(nn.Module):
    """A function of some layers and then of the inputs, as a module."""

    def __init__(self, function: Callable[..., Tensor], *layers: nn.Module) -> None:
        super().__init__()
        self.function = function
        self.layers = nn.ModuleList(layers)

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.function(*self.layers, *inputs)


def feature_map(batch: int, channels: int, size: int) -> Tensor:
    return torch.randn(batch, size, size, channels).permute(0, 3, 1, 2)


def conv_add_relu(batch: int, channels: int, size: int) -> Workload:
    conv = nn.Conv2d(channels, channels, 3, padding=1)
    inputs = feature_map(batch, channels, size), feature_map(batch, channels, size)
    return Workload(Formula(lambda conv, x, r: torch.relu(conv(x) + r), conv), inputs)


def inverted_residual(batch: int, channels: int, hidden: int, size: int) -> Workload:
    block = nn.Sequential(
        nn.Conv2d(channels, hidden, 1),
        nn.ReLU6(),
        nn.Conv2d(hidden, hidden, 3, padding=1, groups=hidden),
        nn.ReLU6(),
        nn.Conv2d(hidden, channels, 1),
    )
    x = feature_map(batch, channels, size)
    return Workload(Formula(lambda block, x: x + block(x), block), (x,))


def linear_gelu(rows: int, columns: int, depth: int) -> Workload:
    module = nn.Sequential(nn.Linear(depth, columns), nn.GELU())
    return Workload(module, (torch.randn(rows, depth),))


def elementwise_chain(size: int) -> Workload:
    module = Formula(lambda a, b, c: torch.clamp(torch.sigmoid(a * b + c) * a - b, -1, 1))
    return Workload(module, tuple(torch.randn(size, size) for _ in range(3)))


def add_layernorm(rows: int, columns: int) -> Workload:
    module = Formula(lambda norm, x, r: norm(x + r), nn.LayerNorm(columns))
    return Workload(module, (torch.randn(rows, columns), torch.randn(rows, columns)))


def masked_softmax(batch: int, heads: int, tokens: int) -> Workload:
    module = Formula(lambda x, mask: torch.softmax(0.125 * x + mask, -1))
    inputs = torch.randn(batch, heads, tokens, tokens), torch.randn(batch, 1, 1, tokens)
    return Workload(module, inputs)


def attention(batch: int, heads: int, tokens: int, head_size: int) -> Workload:
    inputs = tuple(torch.randn(batch, heads, tokens, head_size) for _ in range(3))
    return Workload(Formula(functional.scaled_dot_product_attention), inputs)


def images(batch: int) -> Tensor:
    """N×H×W×C. Each has a tint, because images of noise alone all pool to the same features."""
    return torch.randn(batch, IMAGE_SIZE, IMAGE_SIZE, 3) + torch.randn(batch, 1, 1, 3)


def calibrate(network: nn.Module) -> None:
    """Gives the batch norms true statistics, so that activations neither overflow nor vanish. With
    no bias they would also amplify rounding errors from layer to layer, as trained ones do not."""
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = None
            nn.init.uniform_(layer.weight, 0.5, 1.0)
            nn.init.uniform_(layer.bias, 0.5, 1.0)
    with torch.no_grad():
        network.train()(images(CALIBRATION_BATCH))


def image_classifier(name: str, batch: int) -> Workload:
    network = torchvision.models.get_model(name)
    for layer in network.modules():
        if isinstance(layer, nn.Linear) and not layer.weight.any():  # As in ViT's head.
            layer.reset_parameters()
    module = Formula(lambda network, x: network(x.permute(0, 3, 1, 2)), network)
    calibrate(module)
    return Workload(module, (images(batch),))


def transformer(kind: str, **settings: int) -> Any:
    # Slow to import, and most workloads need none.
    from transformers import AutoConfig, AutoModel

    return AutoModel.from_config(AutoConfig.for_model(kind, use_cache=False, **settings))


def last_states(network: nn.Module, inputs: Tensor) -> Workload:
    return Workload(Formula(lambda network, x: network(x).last_hidden_state, network), (inputs,))


def language_model(kind: str, batch: int, tokens: int, **settings: int) -> Workload:
    network = transformer(kind, **settings)
    network.pooler = None
    return last_states(network, torch.randint(network.config.vocab_size, (batch, tokens)))


def whisper_encoder(batch: int) -> Workload:
    encoder = transformer("whisper").encoder
    frames = 2 * encoder.config.max_source_positions
    return last_states(encoder, torch.randn(batch, encoder.config.num_mel_bins, frames))


SMALL_LLAMA = {
    "hidden_size": 2048,
    "intermediate_size": 5632,
    "num_hidden_layers": 3,
    "num_attention_heads": 32,
    "num_key_value_heads": 4,
    "vocab_size": 4000,
}
# Networks beyond the fifteen workloads. No cost model is fitted on them.
OTHERS: dict[str, Callable[[], Workload]] = {
    **{
        f"other_{name}_b{batch}": partial(image_classifier, name, batch)
        for name, batch in [
            ("convnext_tiny", 16),
            ("densenet121", 8),
            ("efficientnet_b0", 16),
            ("resnext50_32x4d", 16),
            ("swin_t", 8),
            ("vgg16", 4),
            ("vit_b_16", 8),
        ]
    },
    "other_gpt2_b4": partial(language_model, "gpt2", 4, 512),
    "other_llama_b2": partial(language_model, "llama", 2, 700, **SMALL_LLAMA),
    "other_whisper_b4": partial(whisper_encoder, 4),
}
NETWORKS: dict[str, Callable[[], Workload]] = {
    "resnet50_b1": partial(image_classifier, "resnet50", 1),
    "resnet50_b32": partial(image_classifier, "resnet50", 32),
    "mobilenet_v2_b1": partial(image_classifier, "mobilenet_v2", 1),
    "mobilenet_v2_b32": partial(image_classifier, "mobilenet_v2", 32),
    "bert_base_b1": partial(language_model, "bert", 1, TOKENS),
    "bert_base_b32": partial(language_model, "bert", 32, TOKENS),
    **OTHERS,
}
WORKLOADS: dict[str, Callable[[], Workload]] = {
    "conv_add_relu_b1": partial(conv_add_relu, 1, 64, 56),
    "conv_add_relu_b32": partial(conv_add_relu, 32, 128, 28),
    "inverted_residual_b32": partial(inverted_residual, 32, 24, 144, 56),
    "linear_gelu_128": partial(linear_gelu, 128, 3072, 768),
    "linear_gelu_4096": partial(linear_gelu, 4096, 4096, 4096),
    "elementwise_chain": partial(elementwise_chain, 8192),
    "add_layernorm": partial(add_layernorm, 16384, 4096),
    "masked_softmax": partial(masked_softmax, 8, 16, 1024),
    "attention": partial(attention, 8, 16, 1024, 64),
    **NETWORKS,
}


def make(name: str, device: str) -> Workload:
    torch.manual_seed(0)
    with torch.device(device):
        return WORKLOADS[name]().to(device, torch.float16)


def select(names: Sequence[str], patterns: Sequence[str]) -> list[str]:
    chosen = [name for name in names if any(fnmatch(name, pattern) for pattern in patterns)]
    if not chosen:
        raise SystemExit(f"No workload matches. There are: {', '.join(names)}.")
    return chosen
