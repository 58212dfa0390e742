"""A folder outside the checkout, with the files that the README's snippets use."""

import numpy as np
import pytest

from harness import noise, parse, save


@pytest.fixture
def folder(tmp_path):
    text = """(float[batch, 8] x) => (float[batch, 8] y) {
        product = MatMul(x, w)
        y = Tanh(product)
    }"""
    save(parse(text, w=noise(8, 8)), tmp_path)
    np.save(tmp_path / "x.npy", noise(1, 8))
    return tmp_path
