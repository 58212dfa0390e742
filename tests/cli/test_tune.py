"""`frit tune`, and the other commands' use of its file."""

import json
import os
import pty
import signal
import subprocess

import pytest
from onnx import helper

from support import BAD_INPUT, FRIT, UNSUPPORTED, frit, save_layers, save_model, save_unary

SEARCHED, RANK, TIME, TILE = 4, 5, 6, 7


@pytest.fixture
def flags(tmp_path):
    model = save_unary(tmp_path / "model.onnx", "Relu", [64, 4096])
    return [model, "--device", "vulkan", "--cache-dir", tmp_path / "cache"]


def tile(*flags):
    return json.loads(frit("explain", *flags, "--json").stdout)["kernels"][0]["tile"]


def test_a_search_is_kept_and_not_repeated(tmp_path, flags):
    trials = frit("tune", *flags, "--verbose").stdout.count(" rank ")
    header, line = (tmp_path / "cache/tuning.txt").read_text().splitlines()
    assert header == "frit-tuning 1"
    assert int(line.split("\t")[SEARCHED]) == trials + 1 > 1
    assert line.split("\t")[TILE] == tile(*flags)
    assert "tried 0 candidates" in frit("tune", *flags).stdout


def test_an_imported_winner_is_used(tmp_path, flags):
    other = tmp_path / "other.txt"
    trial = frit("tune", *flags, "--tuning", other, "--verbose").stdout.splitlines()[1]
    second_tile, default_tile = (
        trial.split("default")[1].split(maxsplit=1)[1].lstrip("* "),
        tile(*flags),
    )
    header, line = other.read_text().splitlines()
    fields = line.split("\t")
    fields[RANK:] = ["1", "500", second_tile]
    other.write_text("\n".join([header, "glaze", "\t".join(fields)]))

    assert "line 2 is skipped" in frit("tune", *flags[1:], "--import", other).stderr
    assert tile(*flags) == tile(*flags, "--no-cache", "--tuning", other) == second_tile
    assert tile(*flags, "--no-tuning") == tile(*flags, "--no-cache") == default_tile != second_tile
    report = json.loads(frit("bench", *flags, "--json", "--runs", 1).stdout)
    assert report["kernels"][0]["tile"] == second_tile


def test_a_stale_line_gives_way_to_a_new_search(tmp_path, flags):
    file = tmp_path / "cache/tuning.txt"
    frit("tune", *flags, "--budget", 1)
    header, line = file.read_text().splitlines()
    stale = [*line.split("\t")[:SEARCHED], "99", "1", "1", "a tile of old"]
    file.write_text("\n".join([header, "\t".join(stale)]))
    frit("tune", *flags, "--budget", 1)
    assert file.read_text().splitlines()[1].split("\t")[TILE] == tile(*flags)


def test_splits_are_searched_and_their_winner_is_used(tmp_path):
    """On any device, only four times the parts split a sum so short."""
    node = helper.make_node("MatMul", ["a", "b"], ["y"])
    model = save_model(
        tmp_path / "model.onnx", [node], {"a": [8, 512], "b": [512, 8]}, {"y": [8, 8]}
    )
    file = tmp_path / "tuning.txt"
    flags = [model, "--device", "vulkan", "--tuning", file]
    trial = frit("tune", *flags, "--verbose", "--budget", 1).stdout.splitlines()[1]
    assert trial.split()[:3] == ["splits", "rank", "4"]
    header, *lines = file.read_text().splitlines()
    [line] = [line for line in lines if ", plan " in line]
    fields = line.split("\t")
    fields[RANK:] = ["4", "500", trial[trial.index("four times") :]]
    file.write_text("\n".join([header, "\t".join(fields)]))

    def is_split(*more):
        kernels = json.loads(frit("explain", *flags, *more, "--json").stdout)["kernels"]
        return any(kernel["split"] for kernel in kernels)

    assert is_split()
    assert not is_split("--no-split")
    assert not is_split("--no-tuning")
    resumed = frit("tune", *flags, "--verbose", "--budget", 1).stdout
    assert "splits" not in resumed.split()
    assert "split rank 4 is faster" in resumed
    assert " of 2 kernels" in resumed


def test_a_file_that_is_no_tuning_is_left_alone(tmp_path, flags):
    file = tmp_path / "cache/tuning.txt"
    file.parent.mkdir()
    file.write_text("frit-tuning 99\n")
    assert "going on untuned" in frit("explain", *flags).stderr
    assert "version" in frit("tune", *flags, status=UNSUPPORTED).stderr
    assert file.read_text() == "frit-tuning 99\n"
    frit("explain", *flags, "--tuning", flags[0], status=BAD_INPUT)
    frit("explain", *flags, "--tuning", tmp_path / "missing.txt", status=BAD_INPUT)
    assert "--tuning FILE" in frit("tune", *flags, "--no-cache", status=BAD_INPUT).stderr


def test_a_terminal_gets_a_bar_and_an_interrupt_keeps_the_work(tmp_path):
    model, file = save_layers(tmp_path / "model.onnx"), tmp_path / "tuning.txt"
    screen, terminal = pty.openpty()
    command = [FRIT, "tune", model, "--dim=batch=64", "--device=vulkan", "--tuning", file]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, text=True) as process:
        os.close(terminal)
        shown = b""
        while b" candidates" not in shown:
            shown += os.read(screen, 1024)
        process.send_signal(signal.SIGINT)
        summary = process.communicate()[0]
    os.close(screen)
    assert process.returncode == 0
    assert b"] 1 of " in shown
    assert "are left" in summary
    assert " 0 are left" not in summary
    assert int(file.read_text().splitlines()[1].split("\t")[SEARCHED]) > 1


def test_the_benchmark_checks_a_tuned_workload():
    flags = ["--small", "--tune", 1, "--kernels", "--device", "vulkan", "--runs", 1]
    assert " rank  1 " in frit(*flags, "add_layernorm", program="frit-benchmark").stdout
