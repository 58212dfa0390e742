"""The example that classifies a picture, against PyTorch."""

import runpy
import sys
from pathlib import Path

import pytest

from harness import ROOT

pytestmark = pytest.mark.full


def test_it_names_a_photograph_as_pytorch_does(monkeypatch, capsys):
    import matplotlib
    import timm
    from PIL import Image

    picture = Path(matplotlib.get_data_path(), "sample_data/grace_hopper.jpg")
    monkeypatch.setattr(sys, "argv", ["classify.py", str(picture), "--device", "vulkan"])
    runpy.run_path(str(ROOT / "examples/classify.py"), run_name="__main__")
    _, *lines = capsys.readouterr().out.splitlines()

    network = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    best = network(prepare(Image.open(picture))[None])[0].softmax(0).topk(3)
    for line, probability, index in zip(lines, *(part.tolist() for part in best), strict=True):
        percent, label = line.split("%  ")
        assert label == timm.data.ImageNetInfo().index_to_description(index)
        assert float(percent) == pytest.approx(100 * probability, abs=0.1)
