import json
import subprocess
import sys

import pytest

from samples.synth import hold, slide, soundtrack, write_video


@pytest.fixture(scope="module")
def remark(tmp_path_factory):
    path = tmp_path_factory.mktemp("remark") / "강의 1.mp4"
    return write_video(path, hold(slide("News"), 6), soundtrack(6, {2: "The river is rising today."}))


def test_help_imports_nothing_heavy():
    program = "import sys, vidtell.cli; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numpy", "pydantic", "av", "rich"} & set(modules)


def test_bad_files_get_a_line_each_and_the_rest_finish(run, remark, tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "letter.mp4").write_text("Dear reader, this is no video. " * 99)
    silent = write_video(tmp_path / "silent.mp4", hold(slide("Quiet"), 2))
    result = run("transcribe", "gone.mp4", "empty.mp4", silent, "letter.mp4", remark.parent, "--json", cwd=tmp_path)
    assert result.returncode == 1
    quiet, spoken = map(json.loads, result.stdout.splitlines())
    assert (quiet["speech"], quiet["warnings"]) == ([], ["The file has no audio."])
    assert "river is rising" in spoken["speech"][0]["text"]
    assert spoken["shots"] is None
    gone, empty, _, letter = result.stderr.splitlines()
    assert "gone.mp4: no such file" in gone.lower()
    assert "empty.mp4: is empty" in empty
    assert "letter.mp4: is not" in letter


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["descibe", "a.mp4"], "No such command"),
        (["shots", "a.mp4", "--start", "soon"], "not a time"),
        (["a.mp4", "b.mp4", "--subtitles", "a.srt"], "one video"),
        (["models", "download", "huge"], "no model 'huge'"),
    ],
)
def test_bad_usage_exits_with_2(run, arguments, message):
    result = run(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_named_subtitles_replace_speech_and_cannot_command_the_terminal(run, remark, tmp_path):
    subtitles = tmp_path / "mine.srt"
    subtitles.write_text(
        "1\n00:00:02,000 --> 00:00:04,000\nThe stream \x1b[2Jis swelling.\n" + "It rains. " * 20 + "\n"
    )
    result = run("transcribe", remark, "--subtitles", subtitles)
    assert result.stdout.startswith("0:02  The stream")
    assert "\x1b" not in result.stdout
    assert "speech is taken from mine.srt" in result.stderr


def test_transcribe_prints_subtitles(run, remark):
    assert run("transcribe", remark, "--format", "vtt").stdout.startswith("WEBVTT\n\n00:00:0")


def test_a_full_disk_is_a_clear_error_and_leaves_no_wrong_result(run, remark):
    resource = pytest.importorskip("resource")
    full = run("transcribe", remark, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)))
    assert (full.returncode, len(full.stderr.splitlines())) == (1, 1)
    assert remark.name in full.stderr
    assert "river is rising" in run("transcribe", remark).stdout
