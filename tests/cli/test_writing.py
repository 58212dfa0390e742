"""A killed process or a full disk leaves each file as it was, or whole.

A limit on the size of files stops a write at a chosen byte. Its signal kills the process there, and
with the signal ignored the write fails, as on a full disk.
"""

import resource
import signal
import subprocess

import numpy as np
import pytest

from support import BAD_INPUT, FRIT, frit, save_unary

LIMIT = 100
KILLED = -signal.SIGXFSZ


def cut_short(arguments, is_killed):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if is_killed else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (LIMIT, LIMIT))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    return subprocess.run([FRIT, *arguments], capture_output=True, text=True, preexec_fn=limit)


@pytest.fixture
def commands(tmp_path, monkeypatch):
    """By what each writes into `out`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MESA_SHADER_CACHE_DISABLE", "true")
    monkeypatch.setenv("__GL_SHADER_DISK_CACHE", "0")
    save_unary(tmp_path / "model.onnx", "Relu", [500])
    np.save("x.npy", np.ones(500, "f4"))
    (tmp_path / "out").mkdir()
    model = ["model.onnx", "--input=x=x.npy", "--device=vulkan"]
    return {
        "cache entry": ["run", *model, "--cache-dir=out"],
        "tuning": ["tune", *model, "--no-cache", "--tuning=out/tuning.txt"],
        "workload": ["compile", *model, "--no-cache", "-o", "out/model.frit"],
        "output": ["run", *model, "--no-cache", "--output-dir=out"],
    }


@pytest.mark.parametrize("is_killed", [True, False], ids=["killed", "full"])
@pytest.mark.parametrize("kind", ["cache entry", "tuning", "workload", "output"])
def test_the_old_file_stays(tmp_path, commands, kind, is_killed):
    frit(*commands[kind])
    (file,) = (tmp_path / "out").iterdir()
    if kind == "cache entry":
        file.write_bytes(file.read_bytes()[:-1])  # A sound one is not written again.
    old = file.read_bytes()
    assert len(old) > LIMIT

    result = cut_short(commands[kind], is_killed)
    assert file.read_bytes() == old
    drafts = [path.stat().st_size for path in file.parent.glob("*.part")]
    if is_killed:
        assert (result.returncode, drafts) == (KILLED, [LIMIT])
    elif kind == "cache entry":
        assert (result.returncode, drafts) == (0, [])
    else:
        assert (result.returncode, drafts) == (BAD_INPUT, [])
        assert f'cannot write "out/{file.name}": File too large' in result.stderr
