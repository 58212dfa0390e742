"""With --precision f16, a result must still equal the copies that are taken from it."""

import numpy as np
import pytest

from harness import VULKAN, assert_close, noise, parse, reference, run, save

# Each finds some elements of h, which one kernel both stores and reduces.
SEARCHES = {
    "kth largest": """
        top, places = TopK(h, nine)
        kth = Gather<axis = 2>(top, eight)
        y = Equal(h, kth)
        z = Softmax(h)""",
    "gathered": """
        places = ArgMax<axis = 1>(h)
        best = GatherElements<axis = 1>(h, places)
        y = Equal(h, best)
        z = Softmax(h)""",
    "gap to the least": """
        rows = ReduceMin(h, two)
        least = ReduceMin(rows, one)
        z = Sub(h, least)
        y = Equal(z, zero)""",
}


@pytest.mark.parametrize("options", [(), ("--no-fuse",)])
@pytest.mark.parametrize("search", SEARCHES)
def test_a_narrowed_graph_finds_the_same_elements(tmp_path, search, options):
    text = f"""(float[4,10,64] x) => (bool[4,10,64] y, float[4,10,64] z) {{
        product = MatMul(x, w)
        mean = ReduceMean(product, two)
        h = Sub(product, mean)
        {SEARCHES[search]}
    }}"""
    x, w = (
        noise(*shape).astype(np.float16).astype(np.float32) for shape in [(4, 10, 64), (64, 64)]
    )
    numbers = {"zero": np.float32(0), "one": [1], "two": [2], "eight": [8], "nine": [9]}
    path = save(parse(text, w=w, **numbers), tmp_path)
    actual = run(path, {"x": x}, *VULKAN, "--precision", "f16", *options)
    assert_close(actual, reference(path, {"x": x}), 1e-2)
