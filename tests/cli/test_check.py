"""`frit check`: its verdicts, tolerances and exit statuses."""

import numpy as np
import pytest
from onnx import helper

from support import BAD_INPUT, DIFFERS, UNSUPPORTED, frit, save_data_set, save_unary

X = np.float32([1, 100, np.inf, np.nan])


def save_case(folder, x, y, op="Identity"):
    save_unary(folder / "model.onnx", op, ["n"], helper.np_dtype_to_tensor_dtype(x.dtype))
    return save_data_set(folder, x, y)


def test_a_line_for_each_folder_and_a_total(tmp_path):
    right = save_case(tmp_path / "right", X, X)
    wrong = save_data_set(save_case(tmp_path / "wrong", X, X), X[:2], np.float32([1, 99]), 1)
    random = save_case(tmp_path / "random", X, X, "RandomNormalLike")
    _, *lines = frit("check", right, wrong, random, status=DIFFERS).stdout.splitlines()
    assert lines[0] == f"PASS {right}"
    assert lines[1].startswith(f"FAIL {wrong}: test_data_set_1")
    assert lines[1].endswith("1 of 2 elements; element 1 is 100, but 99 is expected")
    assert lines[2].startswith(f"UNSUPPORTED {random}")
    assert "RandomNormalLike" in lines[2]
    assert lines[3:] == ["1 passed, 1 failed, 1 skipped"]
    frit("check", right, random)
    frit("check", random, status=UNSUPPORTED)


@pytest.mark.parametrize(
    ("x", "y", "flags", "status"),
    [
        (X, X * np.float32(1.0009), [], 0),
        (X, X * np.float32(1.002), [], DIFFERS),
        (X, X * np.float32(1.002), ["--rtol", "3e-3"], 0),
        (X, X + 1, ["--atol", "1"], 0),
        (X, X * np.float32(1.0009), ["--rtol", "0"], DIFFERS),
        (X.astype("f2"), (X * 1.005).astype("f2"), [], 0),
        (X.astype("f2"), (X * 1.02).astype("f2"), [], DIFFERS),
        (X[3:], X[:1], ["--atol", "1e30"], DIFFERS),
        (X[:1], X[3:], ["--atol", "1e30"], DIFFERS),
        (X[:1], X[2:3], [], DIFFERS),
        (X, X.reshape(2, 2), [], DIFFERS),
        (X, X.astype("f8"), [], DIFFERS),
        (np.int64([2**62]), np.int64([2**62 + 1]), [], DIFFERS),
    ],
)
def test_what_counts_as_equal(tmp_path, x, y, flags, status):
    verdict = frit("check", save_case(tmp_path, x, y), *flags, status=status).stdout.splitlines()[1]
    assert verdict.startswith("FAIL" if status else "PASS")


def test_a_folder_with_nothing_to_compare_fails(tmp_path):
    save_unary(tmp_path / "bare" / "model.onnx", "Relu", [4])
    (save_case(tmp_path / "half", X, X) / "test_data_set_0" / "output_0.pb").unlink()
    folders = (tmp_path / name for name in ("missing", "bare", "half"))
    _, *lines = frit("check", *folders, status=BAD_INPUT).stdout.splitlines()
    assert "No such file" in lines[0]
    assert "no test_data_set_N" in lines[1]
    assert "output_0.pb" in lines[2]
    assert lines[3] == "0 passed, 3 failed, 0 skipped"
