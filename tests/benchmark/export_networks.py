"""Exports the benchmark's networks for `frit-benchmark --models`, a folder each in ONNX's test
layout. The models are f16; the expected outputs come from the same weights in f32."""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import onnx
import torch

from torch_workloads import NETWORKS, make, select

OPSET = 20


def save_tensor(tensor: torch.Tensor, path: Path) -> None:
    onnx.save_tensor(onnx.numpy_helper.from_array(tensor.cpu().numpy()), path)


def drop_channels_last(module: torch.nn.Module) -> None:
    """ONNX has no strides, and a global pool of a channels-last tensor exports with a gather."""
    for layer in module.modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.register_forward_hook(lambda _layer, _inputs, output: output.contiguous())


def export(name: str, folder: Path) -> Path:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.backends.cudnn.allow_tf32 = False
    workload = make(name, device).to(device, torch.float32)
    expected = workload.module(*workload.inputs)
    workload = workload.to("cpu", torch.float16)
    drop_channels_last(workload.module)

    data = folder / "test_data_set_0"
    data.mkdir(parents=True, exist_ok=True)
    save_tensor(workload.inputs[0], data / "input_0.pb")
    save_tensor(expected.half(), data / "output_0.pb")
    torch.onnx.export(
        workload.module,
        workload.inputs,
        folder / "model.onnx",
        input_names=["input"],
        output_names=["output"],
        opset_version=OPSET,
        dynamo=True,
        external_data=False,
        verbose=False,
    )
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("patterns", nargs="*", default=["*"], help="such as 'resnet50_*'")
    arguments = parser.parse_args()
    names = select(list(NETWORKS), arguments.patterns)
    workers = min(len(names), os.cpu_count() or 1)
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        for folder in pool.map(export, names, [arguments.folder / name for name in names]):
            print(folder, flush=True)


if __name__ == "__main__":
    main()
