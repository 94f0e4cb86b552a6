import json
import subprocess
import sys
import venv
from pathlib import Path


def test_the_wheel_describes_a_video_in_a_clean_environment(lesson, tmp_path):
    root, environment, empty = Path(__file__).parents[1], tmp_path / "environment", tmp_path / "empty"
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, root], check=True)
    venv.create(environment, with_pip=True)
    (wheel,) = tmp_path.glob("vidtell-*.whl")
    subprocess.run([environment / "bin" / "pip", "install", "-q", "--no-compile", wheel], check=True)
    assert not list(environment.glob("lib/*/site-packages/torch"))
    assert list(environment.glob("lib/*/site-packages/vidtell/py.typed"))

    empty.mkdir()
    printed = subprocess.check_output([environment / "bin" / "vidtell", lesson, "--json"], cwd=empty)
    assert json.loads(printed)["chapters"][0]["title"] == "Volcanoes"
    assert "Volcanoes" in (empty / "lesson.vidtell" / "report.html").read_text("utf-8")
