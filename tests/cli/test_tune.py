"""`frit tune`, and the other commands' use of its file."""

import json
import os
import pty
import signal
import subprocess

import pytest

from support import BAD_INPUT, FRIT, UNSUPPORTED, frit, save_layers, save_unary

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
    assert "tried 0 tiles" in frit("tune", *flags).stdout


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
        while b" tiles" not in shown:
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
