import os
import socket
import subprocess
import sys

import pytest

from vidtell.models.catalogue import EMBEDDER


def vidtell(*arguments, **environment):
    command = [sys.executable, "-m", "vidtell", *arguments]
    return subprocess.Popen(command, env=os.environ | environment, stdout=-1, stderr=-1, text=True)


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


def test_two_first_runs_share_one_download_and_say_its_size(tmp_path):
    runs = [vidtell("models", "download", "minilm", VIDTELL_MODELS_DIR=str(tmp_path)) for _ in range(2)]
    outputs = [run.communicate(timeout=300) for run in runs]
    assert [run.returncode for run in runs] == [0, 0]
    assert all("MB on disk" in out for out, _ in outputs)
    assert sum("Downloading sentence-transformers/all-MiniLM-L6-v2 (91 MB" in err for _, err in outputs) == 1
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["minilm"]


def test_a_missing_model_fails_offline_and_says_how_to_get_it(tmp_path, closed_port):
    places = {"VIDTELL_MODELS_DIR": str(tmp_path), "HF_HOME": str(tmp_path / "hub"), "HF_ENDPOINT": closed_port}
    run = vidtell("models", "download", "minilm", **places)
    _, err = run.communicate(timeout=15)
    assert run.returncode == 1
    assert "vidtell models download minilm" in err and "Traceback" not in err and "Retrying" not in err


def test_a_truncated_model_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("VIDTELL_MODELS_DIR", str(tmp_path))
    weights = EMBEDDER.ready() / "encoder.weights"
    size = weights.stat().st_size
    weights.with_name(".DS_Store").touch()
    assert EMBEDDER.is_ready()
    os.truncate(weights, 1000)
    assert not EMBEDDER.is_ready()
    assert (EMBEDDER.ready() / "encoder.weights").stat().st_size == size
