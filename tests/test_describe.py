"""The main job, through the command, with the real models."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

import vidtell
from samples.lesson import SECTIONS

SCHEMA = Path(__file__).parents[1] / "docs" / "timeline.schema.json"


@pytest.fixture(scope="module")
def first_run(run, lesson, tmp_path_factory):
    home = tmp_path_factory.mktemp("first")
    places = {"VIDTELL_CACHE_DIR": str(home / "cache"), "VIDTELL_CONFIG": str(home / "none.toml")}
    result = run(lesson, "--json", cwd=home, env=os.environ | places)
    assert result.returncode == 0, result.stderr
    return home, json.loads(result.stdout)


@pytest.fixture
def results(first_run, tmp_path):
    """A copy of the first run's results and cache."""
    shutil.copytree(first_run[0] / "cache", os.environ["VIDTELL_CACHE_DIR"])
    return shutil.copytree(first_run[0] / "lesson.vidtell", tmp_path / "lesson.vidtell")


def edit_timeline(folder, change):
    path = folder / "timeline.json"
    timeline = json.loads(path.read_bytes())
    change(timeline)
    path.write_text(json.dumps(timeline))
    return path


def test_the_timeline_tells_the_lesson(first_run):
    timeline = vidtell.Timeline.model_validate(first_run[1])
    assert timeline.language == "en"
    (yeast,) = [sentence for sentence in timeline.speech if "yeast" in sentence.text]
    assert yeast.start == pytest.approx(17, abs=0.5)
    assert [round(seen.start) for seen in timeline.descriptions] == [0, 16, 32]
    assert [seen.text for seen in timeline.descriptions] == [f'A slide titled "{title}".' for title in SECTIONS]
    assert [(round(part.start), part.title) for part in timeline.chapters] == list(
        zip([0, 16, 32], SECTIONS, strict=True)
    )
    assert any(subject in timeline.summary.text.lower() for subject in ("volcano", "bread", "chess"))
    for sentence in timeline.summary.sentences:
        assert 1 <= len(sentence.evidence) <= 3
        assert sum(span.duration for span in sentence.evidence) <= 90


def test_every_output_is_written_and_fits_the_published_schema(first_run):
    folder = first_run[0] / "lesson.vidtell"
    visible = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
    assert visible == {"timeline.json", "summary.md", "transcript.vtt", "transcript.srt", "chapters.txt", "report.html"}
    assert (folder / "chapters.txt").read_text().startswith("0:00 Volcanoes\n0:16 Baking bread\n")
    jsonschema.validate(json.loads((folder / "timeline.json").read_bytes()), json.loads(SCHEMA.read_bytes()))


def test_a_repeated_run_loads_no_model(results, lesson):
    program = f"import sys, vidtell; vidtell.describe({str(lesson)!r}, {str(results.parent)!r}); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"av", "onnxruntime", "ctranslate2", "cv2", "huggingface_hub"} & set(modules)


def test_stored_models_open_no_connection(first_run, lesson, monkeypatch):
    def refuse(*arguments):
        raise AssertionError("a connection was opened")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    assert vidtell.describe(lesson).model_dump(mode="json") == first_run[1]


def test_a_corrected_timeline_rebuilds_the_outputs_and_a_rerun_keeps_them(run, results, lesson):
    def correct(timeline):
        timeline["chapters"][1]["title"] = "Sourdough"
        timeline["summary"]["text"] = "Three lessons in one."

    path = edit_timeline(results, correct)
    edited = path.read_bytes()
    for source in (path, lesson):
        assert run("describe", source, "-o", results.parent).returncode == 0
        assert path.read_bytes() == edited
        assert "0:16 Sourdough" in (results / "chapters.txt").read_text()
        assert "Three lessons in one" in (results / "report.html").read_text()


def test_a_corrected_transcript_reaches_the_other_outputs_but_not_a_persons_chapters(run, results):
    edit_timeline(results, lambda timeline: timeline["chapters"][0].update(title="Mine"))
    transcript = results / "transcript.srt"
    transcript.write_text(transcript.read_text().replace("yeast", "leaven"))
    assert run(transcript).returncode == 0
    assert "leaven" in (results / "transcript.vtt").read_text()
    assert "yeast" not in (results / "summary.md").read_text()
    assert "0:00 Mine" in (results / "chapters.txt").read_text()


def test_corrections_of_both_kinds_add_up(run, results):
    path = edit_timeline(results, lambda timeline: timeline["summary"]["sentences"][0].update(text="One."))
    assert run(path).returncode == 0
    transcript = results / "transcript.srt"
    transcript.write_text(transcript.read_text().replace("yeast", "léven"), "utf-8")
    assert run(transcript, "--encoding", "cp1252", "--end", "5").returncode == 0
    edit_timeline(results, lambda timeline: timeline["summary"].update(text="Two."))
    assert run("timeline.json", "-o", "..", cwd=results).returncode == 0
    assert "léven" in (results / "transcript.vtt").read_text("utf-8")
    assert "Two" in (results / "summary.md").read_text("utf-8")
    assert all(sentence.words for sentence in vidtell.load_timeline(path).speech)


def test_a_saved_timeline_is_summarised_within_a_range(results):
    timeline = vidtell.summarize(results / "timeline.json", start=16.5, end=31)
    assert [(chapter.start, chapter.end) for chapter in timeline.chapters] == [(16.5, 31)]
    assert all(16 <= span.start < 31 for sentence in timeline.summary.sentences for span in sentence.evidence)


def test_the_storyboard_survives_a_moved_video(run, results):
    path = edit_timeline(results, lambda timeline: timeline["source"].update(path="/moved/lesson.mp4"))
    assert run(path).returncode == 0
    assert (results / "report.html").read_text().count("data:image/jpeg") >= 3


def test_a_slip_in_an_edited_timeline_is_located(run, results):
    result = run(edit_timeline(results, lambda timeline: timeline["chapters"][1].update(start=99)))
    assert result.returncode == 1
    assert "timeline.json: is not a valid Timeline: chapters[1]: ends at" in result.stderr


def test_cache_shows_and_clears_only_what_is_ours(run, results):
    theirs = Path(os.environ["VIDTELL_CACHE_DIR"], "captions")
    theirs.mkdir()
    assert "lesson.mp4" in run("cache").stdout
    assert run("cache", "clear").returncode == 0
    assert run("cache", "--json").stdout == ""
    assert theirs.exists()
