import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from vidtell.errors import InputError
from vidtell.export import ledger
from vidtell.export.folder import rewrite_results, write_results
from vidtell.media.subtitles import read_subtitles
from vidtell.timeline import Source, Speech, Timeline

OUTPUTS = {"timeline.json", "summary.md", "transcript.vtt", "transcript.srt", "chapters.txt", "report.html"}


def visible(folder):
    return {path.name: path.read_text("utf-8") for path in folder.iterdir() if not path.name.startswith(".")}


def stored(folder):
    return Timeline.model_validate(json.loads((folder / "timeline.json").read_bytes()))


def at(timeline, path):
    return timeline.model_copy(update={"source": timeline.source.model_copy(update={"path": str(path)})})


def reworded(timeline, word):
    return Timeline.model_validate_json(timeline.model_dump_json().replace("floods", word))


def edit(path, old, new):
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


@pytest.fixture
def folder(timeline, tmp_path):
    return write_results(timeline, tmp_path, {}).folder


def test_every_output_is_written_and_nothing_else(timeline, tmp_path, folder):
    assert list(tmp_path.iterdir()) == [tmp_path / "talk.vidtell"]
    assert set(visible(folder)) == OUTPUTS
    assert stored(folder) == timeline


def test_writing_needs_no_heavy_library():
    check = "import sys, vidtell.export.folder; sys.exit(bool({'av', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_absent_and_empty_stages(tmp_path):
    source = Source(path=str(tmp_path / "a"), duration=0, hash="")
    empty = {stage: [] for stage in ("speech", "shots", "descriptions", "screen_text", "chapters")}
    for stages in ({}, empty, {"speech": [Speech(start=0, end=0, text="Plain text.")]}):
        written = write_results(Timeline(source=source, **stages), tmp_path, {})
        assert set(visible(written.folder)) == {"timeline.json", "summary.md", "report.html"}


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/v/강의 1.2.mp4", "강의 1.2"),
        ("/v/" + "河" * 83 + ".mp4", "河" * 66),
        (os.fsdecode(b"/v/caf\xe9.mp4"), "caf_"),
        ("/v/.hidden.mp4", "hidden"),
        ("https://example.com/a/..%2F..%2Fb.mp4?key=1", "_.._b"),
    ],
    ids=["korean", "long", "undecodable", "hidden", "url"],
)
def test_any_name_gets_a_folder(timeline, tmp_path, path, name):
    for _ in range(2):
        folder = write_results(at(timeline, path), tmp_path, {}).folder
        assert folder == tmp_path / f"{name}.vidtell"
    assert stored(folder).source.path == path


def test_namesakes_keep_their_own_folders_even_at_once(timeline, tmp_path):
    paths = ["/a/talk.mp4", "/b/talk.mp4", "/a/talk.mkv"]
    with ThreadPoolExecutor(6) as pool:
        folders = list(pool.map(lambda path: write_results(at(timeline, path), tmp_path, {}).folder, paths * 2))
    assert folders[:3] == folders[3:]
    assert [stored(folder).source.path for folder in folders[:3]] == paths


def test_results_moved_with_their_video_are_still_its_own(timeline, tmp_path, folder):
    moved = shutil.copytree(folder, tmp_path / "moved" / folder.name)
    (moved.parent / "talk.webm").touch()
    assert write_results(at(timeline, moved.parent / "talk.webm"), moved.parent, {}).folder == moved
    assert set(visible(moved)) == OUTPUTS


def test_without_the_record_nothing_is_overwritten(timeline, tmp_path, folder):
    (folder / ledger.RECORD_NAME).write_text("{")
    before = visible(folder)
    assert write_results(at(timeline, "/b/talk.mp4"), tmp_path, {}).folder != folder
    assert write_results(reworded(timeline, "dries"), tmp_path, {}).folder == folder
    assert before.items() < visible(folder).items()


def test_a_rerun_replaces_our_files_and_keeps_the_users(timeline, tmp_path, folder):
    (folder / "summary.md").write_text("Mine.")
    assert write_results(timeline, tmp_path, {}).kept == [folder / "summary.md"]
    assert set(visible(folder)) == OUTPUTS

    write_results(reworded(timeline, "dries"), tmp_path, {})
    files = visible(folder)
    assert files["summary.md"] == "Mine." and "dries" in files["summary.new.md"] and "dries" in files["transcript.srt"]

    (folder / "summary.new.md").write_text("Mine too.")
    write_results(reworded(timeline, "freezes"), tmp_path, {})
    files = visible(folder)
    assert files["summary.new.md"] == "Mine too." and "freezes" in files["summary.new2.md"]


@pytest.mark.parametrize("edited", [False, True])
def test_a_stale_output_goes_unless_it_was_edited(timeline, tmp_path, folder, edited):
    if edited:
        edit(folder / "chapters.txt", "Sea", "Ocean")
    write_results(timeline.model_copy(update={"chapters": []}), tmp_path, {})
    assert (folder / "chapters.txt").exists() == edited


@pytest.mark.parametrize("writes", range(7))
def test_a_kill_between_writes_does_not_look_like_an_edit(timeline, tmp_path, folder, monkeypatch, writes):
    allowed, write = iter(range(writes)), ledger.write_atomically

    def dying(path, data):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        write(path, data)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ledger, "write_atomically", dying)
        write_results(reworded(timeline, "dries"), tmp_path, {})
    assert write_results(reworded(timeline, "freezes"), tmp_path, {}).kept == []
    assert set(visible(folder)) == OUTPUTS


def test_corrections_survive_a_plain_rerun_but_not_a_further_correction(timeline, tmp_path, folder):
    for old, new in [("floods", "dries"), ("dries", "freezes")]:
        edit(folder / "timeline.json", old, new)
        typed = visible(folder)["timeline.json"]
        assert rewrite_results(stored(folder), folder, {}).kept == [folder / "timeline.json"]
        corrected = visible(folder)
        assert set(corrected) == OUTPUTS and corrected["timeline.json"] == typed
        assert all(new in corrected[name] for name in OUTPUTS - {"chapters.txt"})
        write_results(timeline, tmp_path, {})
        assert visible(folder) == corrected


def test_an_edited_transcript_is_left_as_typed(timeline, tmp_path, folder):
    edit(folder / "transcript.srt", "floods", "<i>dries</i>")
    rewrite_results(timeline.model_copy(update={"speech": read_subtitles(folder / "transcript.srt")}), folder, {})
    write_results(timeline, tmp_path, {})
    files = visible(folder)
    assert set(files) == OUTPUTS and "<i>dries</i>" in files["transcript.srt"]
    assert all("river dries" in files[name] for name in ("timeline.json", "transcript.vtt", "report.html"))


def test_a_folder_that_cannot_be_made_is_a_clear_error(timeline, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot be written"):
        write_results(timeline, tmp_path / "file", {})
