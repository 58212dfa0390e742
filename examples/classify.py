"""Names what a picture shows, with a pretrained network: classify.py PICTURE [--model NAME]

It needs `pip install timm onnx` beside Frit. timm fetches the network and prepares the picture, and
PyTorch exports the network to ONNX. Frit runs it.
"""

import argparse
import io

import numpy as np
import timm
import torch
from PIL import Image, ImageOps

import frit

SHOWN_CLASSES = 3


def export(network: torch.nn.Module, example: torch.Tensor) -> bytes:
    """The network in ONNX's format, with probabilities for its output."""
    model = io.BytesIO()
    classifier = torch.nn.Sequential(network, torch.nn.Softmax(dim=1)).eval()
    torch.onnx.export(classifier, (example,), model, input_names=["image"], dynamo=False)
    return model.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description="Names what a picture shows.")
    parser.add_argument("picture")
    parser.add_argument("--model", default="resnet18.a1_in1k", help="one of timm's, for ImageNet")
    parser.add_argument("--device", help="opencl[:N] or vulkan[:N]; by default the best")
    arguments = parser.parse_args()

    picture = ImageOps.exif_transpose(Image.open(arguments.picture)).convert("RGB")
    network = timm.create_model(arguments.model, pretrained=True)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    image = transform(picture)[None]

    session = frit.Session(export(network, image), device=arguments.device)
    ((probabilities,),) = session.run(None, {"image": image.numpy()})

    print(session.device.info.name)
    labels = timm.data.ImageNetInfo()
    for index in np.argsort(-probabilities)[:SHOWN_CLASSES]:
        print(f"{probabilities[index]:6.1%}  {labels.index_to_description(index)}")


if __name__ == "__main__":
    main()
