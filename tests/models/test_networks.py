"""Convolutional networks, as PyTorch's two exporters write them, against onnxruntime."""

import numpy as np
import pytest

from harness import TARGETS, TOLERANCES, check_folder, kernels, read_data_set

pytestmark = pytest.mark.full

F16 = ("--precision", "f16")
RESNETS = [("resnet18.a1_in1k", "dynamo"), ("resnet50.a1_in1k", "torchscript")]


@pytest.mark.parametrize(("name", "exporter"), RESNETS)
def test_pretrained_resnet(exports, device, name, exporter):
    check_folder(exports.pretrained_vision_folder(name, exporter), TOLERANCES["f32"], *device)


@pytest.mark.parametrize(("name", "exporter"), RESNETS)
def test_pretrained_resnet_keeps_its_class_in_f16(exports, device, name, exporter):
    folder = exports.pretrained_vision_folder(name, exporter)
    (actual,), (expected,) = check_folder(folder, TOLERANCES["f16"], *device, *F16)
    assert actual.argmax() == expected.argmax()


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("precision", ["f32", "f16"])
@pytest.mark.parametrize("exporter", ["torchscript", "dynamo"])
def test_resnet50_is_at_most_58_kernels(exports, exporter, precision, target):
    path = exports.pretrained_vision_folder("resnet50.a1_in1k", exporter) / "model.onnx"
    assert len(kernels(path, "--precision", precision, target=target)) <= 58


# Each exporter meets each back end. All have a dynamic batch.
@pytest.mark.parametrize(
    ("name", "exporter", "back_end"),
    [
        ("torchvision/squeezenet1_1", "torchscript", "opencl"),  # Concats, ceil_mode.
        ("torchvision/googlenet", "dynamo", "vulkan"),  # Four branches at a time.
        ("torchvision/mobilenet_v2", "torchscript", "vulkan"),  # Depthwise.
        ("torchvision/mobilenet_v3_small", "dynamo", "opencl"),  # Squeeze and excitation.
        ("torchvision/shufflenet_v2_x0_5", "torchscript", "vulkan"),  # Shape arithmetic.
        ("torchvision/regnet_y_400mf", "torchscript", "opencl"),  # Grouped.
        ("torchvision/lraspp_mobilenet_v3_large", "torchscript", "vulkan"),  # Dilated, resizes.
        ("timm/resnest14d", "torchscript", "vulkan"),  # Softmax over branches, average pools.
        ("timm/tf_efficientnet_lite0", "torchscript", "vulkan"),  # Uneven padding.
        ("timm/convnext_atto", "dynamo", "vulkan"),  # Layer norms between transposes.
    ],
)
def test_random_cnn(exports, name, exporter, back_end):
    folder = exports.random_vision_folder(name, exporter, 64)
    _, (expected,) = read_data_set(folder)
    gap = np.abs(expected[0] - expected[1]).max()
    assert gap > 20 * TOLERANCES["f32"] * np.abs(expected).max(), "the output ignores the input"
    check_folder(folder, TOLERANCES["f32"], "--device", back_end)
