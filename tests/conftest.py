import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_cache_and_config(tmp_path_factory, monkeypatch):
    """Each test has its own results and configuration. Models are shared: they are large."""
    home = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith("VIDTELL_") and name != "VIDTELL_MODELS_DIR"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("VIDTELL_CACHE_DIR", str(home / "results"))
    monkeypatch.setenv("VIDTELL_CONFIG", str(home / "config.toml"))


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets (see docs/benchmarks.md)."""
    folder = Path(os.environ.get("BENCHMARK_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not folder.is_dir():
        reason = f"the data sets are not at {folder}; set BENCHMARK_DATA"
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    return folder


@pytest.fixture(scope="session")
def run():
    """Runs the real command in a process of its own."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "vidtell", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, **options)

    return run


@pytest.fixture(scope="session")
def lesson(tmp_path_factory):
    """Three narrated slides, 16 s each, on three subjects."""
    from samples.lesson import make_lesson

    return make_lesson(tmp_path_factory.mktemp("lesson") / "lesson.mp4")
