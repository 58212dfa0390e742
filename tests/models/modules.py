"""The layers and functions of torch.nn, torch and torchvision.ops, many to a model.

Each takes an x of [batch, 4, 6, 8].
"""

import torch
from torch import nn
from torch.nn import functional as fn
from torchvision import ops

from exports import cached, export, randomise, record


class On(nn.Module):
    """Calls `function(layer, x)`."""

    def __init__(self, layer, function):
        super().__init__()
        self.layer = layer
        self.function = function

    def forward(self, x):
        return self.function(self.layer, x)


def on_rows(layer):
    return On(layer, lambda layer, x: layer(x.flatten(1, 2)[:, :5]))


def on_volume(layer):
    return On(layer, lambda layer, x: layer(x[:, None]))


def classes(x):
    return x.argmax(1)


def boxes(x):
    corners = 3 * x[0, 0, :, :2].abs()
    return torch.cat([(x[0, 1, :, :1] > 0).float(), corners, corners + 1 + x[0, 2, :, :2].abs()], 1)


def assign(x):
    y = x.clone()
    y[:, 1:3, ::2] = 1.5 * x[:, :2, 1::2]
    y[..., [0, 5]] = x[..., :2]
    y[x > 1] = 0
    return y


def unpool(x):
    return fn.max_unpool2d(*fn.max_pool2d(x, 2, return_indices=True), 2)


def activations():
    names = (
        "CELU ELU GELU GLU Hardshrink Hardsigmoid Hardswish Hardtanh LeakyReLU LogSigmoid Mish"
        " PReLU ReLU6 SELU SiLU Softmax2d Softplus Softshrink Softsign Tanhshrink"
    )
    extras = [nn.GELU("tanh"), nn.Softmin(2), nn.LogSoftmax(1), nn.Softplus(2, 1)]
    return [getattr(nn, name)() for name in names.split()] + extras


def arithmetic():
    return [
        lambda x: torch.atan2(x, x.flip(1)) + torch.logit(x.sigmoid()) + torch.lerp(x, -x, 0.3),
        lambda x: x.abs().log2() + x.abs().log10() + x.abs().rsqrt() + 2**x,
        lambda x: (x % 0.7, x.fmod(0.7), x // 0.7, x.clamp(-x.abs(), x.square())),
        lambda x: (classes(x) // 3, -classes(x) % 3, classes(x) / 3, classes(x) ** 2),
        lambda x: (x.log().nan_to_num(), x.log().isfinite(), (x > 0) ^ (x < 1), (x > 0).sum(1)),
        lambda x: (x.double().cumsum(-1).float(), x.half().float(), x.bfloat16().float()),
    ]


def reductions():
    return [
        lambda x: (x.std(1), x.var((2, 3)), x.logsumexp(2), x.prod(1), x.amin((1, 3))),
        lambda x: (*x.max(2), x.argmin(), (x > 1).any(1), (x > -2).all(), x.norm(3, 2)),
        lambda x: (*x.sort(-1), *x.topk(2, 2), x.argsort(1, descending=True), x.cumsum(2)),
        lambda x: (fn.normalize(x), fn.cosine_similarity(x, x.flip(2))),
        lambda x: (torch.einsum("bchw,bdhw->bcd", x, x), torch.linalg.det(x[..., :3, :3])),
        lambda x: (torch.cross(x[:, :3], x[:, 1:], dim=1), torch.tensordot(x, x[0, 0], 2)),
    ]


def movement():
    return [
        lambda x: (x.roll((1, -2), (2, 3)), x.flip(1, 3), x.tril(-1), x.diagonal(1, 2, 3)),
        lambda x: (x.repeat_interleave(2, 1), x.repeat(1, 2, 1, 1), x.unfold(3, 3, 2)),
        lambda x: (torch.stack(x.unbind(1), -1), *x.chunk(3, 3), *x.tensor_split(4, 2)),
        lambda x: (x.gather(1, classes(x)[:, None]), x[:, [0, 3], :, [1, 2]]),
        lambda x: (x.scatter(1, classes(x)[:, None], 2.0), fn.one_hot(classes(x), 4)),
        lambda x: x.scatter_add(1, classes(x)[:, None].expand_as(x), x),
        lambda x: x.index_select(3, classes(x)[0, 0]).masked_fill(x < 0, -3),
        lambda x: x * torch.linspace(0, 1, 8) + torch.eye(6, 8) + torch.arange(8) / 4,
        nn.PixelShuffle(2),
        nn.PixelUnshuffle(2),
        nn.ReflectionPad2d(2),
        nn.ReplicationPad2d((1, 2, 0, 3)),
        nn.CircularPad2d(1),
        nn.ConstantPad2d((-1, 2, 1, 0), 0.5),
        On(nn.Embedding(4, 5), lambda layer, x: layer(classes(x))),
    ]


def windows():
    return [
        nn.Conv2d(4, 6, (2, 3), padding="same", groups=2),
        nn.Conv2d(4, 4, 3, padding=1, padding_mode="circular"),
        nn.ConvTranspose2d(4, 6, 3, 2, 1, 1, groups=2),
        on_rows(nn.ConvTranspose1d(5, 3, 4, 3, dilation=2)),
        on_volume(nn.Conv3d(1, 3, 3, (1, 2, 2), 1)),
        on_volume(nn.ConvTranspose3d(1, 2, 2, 2)),
        on_volume(nn.MaxPool3d(2, ceil_mode=True)),
        nn.AvgPool2d(3, 2, 1, ceil_mode=True, count_include_pad=False),
        nn.AdaptiveAvgPool2d((3, 2)),
        nn.LPPool2d(2, 2),
        nn.Unfold(3, padding=1, stride=2),
    ]


def sampling():
    return [
        nn.Upsample(scale_factor=1.5),
        nn.Upsample((9, 5), mode="bicubic"),
        nn.Upsample(scale_factor=(1.3, 0.7), mode="bilinear"),
        nn.UpsamplingBilinear2d(scale_factor=2),
        on_volume(nn.Upsample(scale_factor=2, mode="trilinear")),
        lambda x: fn.grid_sample(x, x[..., :2], padding_mode="reflection", align_corners=False),
        lambda x: ops.roi_align(x, boxes(x), (2, 3), 0.9, 2),
        lambda x: ops.roi_align(x, boxes(x), 2, aligned=True),
    ]


def norms_and_losses():
    return [
        nn.BatchNorm2d(4),
        nn.GroupNorm(2, 4),
        nn.InstanceNorm2d(4, affine=True),
        nn.LayerNorm((6, 8)),
        nn.LocalResponseNorm(3),
        lambda x: fn.cross_entropy(x, classes(-x), ignore_index=2),
        lambda x: fn.binary_cross_entropy_with_logits(x, x.flip(1).sigmoid()),
        lambda x: fn.kl_div(x.log_softmax(1), x.softmax(2), reduction="sum"),
    ]


def sequences():
    return [
        on_rows(nn.RNN(8, 6, nonlinearity="relu", batch_first=True)),
        on_rows(nn.GRU(8, 6, bidirectional=True, batch_first=True)),
        on_rows(nn.LSTM(8, 6, 2, batch_first=True)),
        On(nn.LSTMCell(8, 6), lambda layer, x: layer(x[:, 0, 0])),
        On(nn.MultiheadAttention(8, 2, batch_first=True), lambda layer, x: layer(*x.unbind(1)[1:])),
        on_rows(nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)),
        lambda x: fn.scaled_dot_product_attention(x, x.flip(1), x, is_causal=True),
    ]


def only_torchscript():
    return [
        lambda x: ops.roi_pool(x, boxes(x), (2, 3), 0.9),
        lambda x: torch.cdist(x, x + 1),
        lambda x: torch.stft(
            x.flatten(1), 16, 8, window=torch.hann_window(16), return_complex=False
        ),
    ]


def only_dynamo():
    return [
        On(nn.Bilinear(8, 8, 3), lambda layer, x: layer(x, x.flip(1))),
        lambda x: (fn.mse_loss(x, x.flip(1)), fn.l1_loss(x, x.flip(2))),
        lambda x: fn.fold(fn.unfold(x, 3), (6, 8), 3),
        assign,
        unpool,
        nn.RMSNorm(8),
        nn.AdaptiveAvgPool2d((4, 3)),
        nn.UpsamplingBilinear2d(scale_factor=1.3),
        On(ops.DeformConv2d(4, 3, (1, 2), padding=(0, 1)), lambda conv, x: conv(x[..., 1:], x)),
        On(nn.EmbeddingBag(4, 5), lambda layer, x: layer(classes(x).flatten(1))),
        lambda x: fn.interpolate(x, (4, 3), mode="bilinear", antialias=True),
        lambda x: fn.affine_grid(x[:, 0, :2, :3], x.shape, align_corners=False),
        lambda x: (torch.fft.irfft(torch.fft.rfft(x) * 2), torch.fft.fft2(x).abs()),
        lambda x: (x.expm1(), x.logcumsumexp(2), x.trunc(), x.sinc(), x.diff(dim=2)),
        lambda x: x.scatter_reduce(1, classes(x)[:, None], -x[:, :1], "amax"),
        lambda x: x.index_add(1, classes(x)[0, 0, :4], x),
        lambda x: (classes(x) << 2, -classes(x) >> 1, classes(x) & 2),
        lambda x: fn.scaled_dot_product_attention(x, x[:, :2], x[:, 2:], enable_gqa=True),
    ]


class SideBySide(nn.Module):
    def __init__(self, parts):
        super().__init__()
        self.parts = parts
        self.layers = nn.ModuleList(part for part in parts if isinstance(part, nn.Module))

    def forward(self, *inputs):
        return [part(*inputs) for part in self.parts]


def parts_folder(name, make_parts, exporter):
    def write(folder):
        network = randomise(SideBySide(make_parts()))
        example = {"x": torch.randn(3, 4, 6, 8)}
        export(network, example, folder / "model.onnx", exporter, {"x": {0: "batch"}})
        record(folder, {"x": torch.randn(2, 4, 6, 8)})

    return cached(f"{name}-{exporter}", write)


def modules_folder(group, exporter):
    return parts_folder(group, globals()[group], exporter)
