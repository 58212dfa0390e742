"""Ways to write a norm or attention in PyTorch. Each takes an x of [batch, 4, 6, 8]."""

import torch
from torch.nn import functional as fn

from modules import parts_folder


def moments(x, axes):
    mean = x.mean(axes, keepdim=True)
    return mean, (x - mean).pow(2).mean(axes, keepdim=True)


def standardise(x, axes):
    mean, variance = moments(x, axes)
    return (x - mean) / torch.sqrt(variance + 1e-5)


def attend(x, change):
    """Attention by hand, with `change` applied to its scores."""
    return change(x @ x.flip(1).transpose(2, 3) / 8**0.5).softmax(-1) @ x.flip(2)


def distances(x):
    places = torch.arange(x.shape[2])
    return places[:, None] - places


attention = fn.scaled_dot_product_attention

# Each must be one kernel.
SPELLINGS = {
    "layer_norm": lambda x: fn.layer_norm(x, (6, 8), x[0, 0], x[0, 1]),
    "layer_norm_of_channels": lambda x: standardise(x, 1),
    "layer_norm_between_transposes": lambda x: fn.layer_norm(x.movedim(1, 3), (4,)).movedim(3, 1),
    "layer_norm_by_std": lambda x: (x - x.mean(-1, True)) / (x.std(-1, keepdim=True) + 1e-6),
    "layer_norm_by_squares": lambda x: (
        (x - x.mean(3, True)) * (x.square().mean(3, True) - x.mean(3, True) ** 2).rsqrt()
    ),
    "rms_norm": lambda x: x * torch.rsqrt(x.pow(2).mean(-1)[..., None] + 1e-6),
    "rms_norm_by_length": lambda x: fn.normalize(x, dim=-1) * 8**0.5,
    "group_norm": lambda x: fn.silu(fn.group_norm(x, 2, x[0, :, 0, 0], x[0, :, 0, 1])),
    "group_norm_by_hand": lambda x: standardise(x.reshape(-1, 2, 2, 6, 8), (2, 3, 4)).flatten(1, 2),
    "group_norm_channels_last": lambda x: standardise(x.reshape(-1, 24, 2, 4), (1, 3)).view_as(x),
    "softmax_of_channels": lambda x: x.softmax(1),
    "softmax_by_logarithms": lambda x: (x - x.logsumexp(2, True)).exp(),
    "unnamed_norm": lambda x: (x - x.amin(2, True)) / x.tanh().abs().sum(2, True),
    "residual_with_norm": lambda x: (x + x.flip(1), fn.layer_norm(x + x.flip(1), (8,))),
    "attention": lambda x: attention(x, x.flip(1), x.flip(2)),
    "causal_attention": lambda x: attention(x, x.flip(1), x.flip(2), is_causal=True),
    "masked_attention": lambda x: attention(x, x.flip(1), x.flip(2), x[:, :1, :, :6] > -1),
    "capped_attention": lambda x: attend(x, lambda scores: 2 * torch.tanh(scores / 2)),
    "sloped_attention": lambda x: attend(
        x, lambda scores: (scores - distances(x) / 4).masked_fill(distances(x) < 0, -1e9)
    ),
    "attention_by_einsum": lambda x: torch.einsum(
        "bqhk,bkhd->bqhd", torch.einsum("bqhd,bkhd->bqhk", x, x.flip(1)).softmax(3), x.flip(2)
    ),
}


def spelling_folder(name, exporter):
    return parts_folder(name, lambda: [SPELLINGS[name]], exporter)
