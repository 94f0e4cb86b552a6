import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from pytest import approx

from samples.awkward import Picture, Sound, beeps, colour, write
from vidtell.errors import InputError, MissingExtra
from vidtell.media.download import download

MANIFEST = """<?xml version="1.0"?>
<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" type="static" mediaPresentationDuration="PT2S"><Period>
<AdaptationSet mimeType="video/{0}"><Representation id="v" codecs="{1}" width="96" height="64" bandwidth="9">
<BaseURL>picture.{0}</BaseURL></Representation></AdaptationSet>
<AdaptationSet mimeType="audio/{0}"><Representation id="a" codecs="{2}" bandwidth="9">
<BaseURL>sound.{0}</BaseURL></Representation></AdaptationSet>
</Period></MPD>"""
FRAMES = [colour("red")] * 10 + [colour("blue")] * 10


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The address at which `tmp_path` is served, with no ffmpeg program in reach."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("PATH", "")
    write(tmp_path / "clip.mp4", Picture(FRAMES), Sound(beeps(2, [1])))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_file_is_fetched_once_and_quietly(site, tmp_path, capfd):
    original = (tmp_path / "clip.mp4").read_bytes()
    path = download(f"{site}/clip.mp4", tmp_path / "100%s")
    (tmp_path / "clip.mp4").unlink()
    assert download(f"{site}/clip.mp4", tmp_path / "100%s") == path
    assert (path.name, path.read_bytes(), capfd.readouterr()) == ("clip.mp4", original, ("", ""))


def test_a_page_gives_its_video_under_a_safe_title(site, tmp_path, play):
    page = '<html><meta charset="utf-8"><title>../강의 %(id)s</title><video src="clip.mp4"></video></html>'
    (tmp_path / "page.html").write_text(page, encoding="utf-8")
    path = download(f"{site}/page.html", tmp_path / "out")
    assert "강의 %(id)s" in path.name
    assert (path.parents[1], play(path).scenes) == (tmp_path / "out", [("red", 0), ("blue", 1)])


@pytest.mark.parametrize(
    ("ending", "video", "audio", "names"),
    [
        ("mp4", "libx264", "aac", ("avc1.64000a", "mp4a.40.2")),
        ("webm", "libsvtav1", "libopus", ("av01.0.00M.08", "opus")),
    ],
)
def test_separate_picture_and_sound_are_joined(site, tmp_path, play, ending, video, audio, names):
    write(tmp_path / f"picture.{ending}", Picture(FRAMES, codec=video))
    write(tmp_path / f"sound.{ending}", Sound(beeps(2, [1]), codec=audio))
    (tmp_path / "talk.mpd").write_text(MANIFEST.format(ending, *names))
    path = download(f"{site}/talk.mpd", tmp_path / "out")
    played = play(path)
    assert (played.scenes, played.beeps) == ([("red", 0), ("blue", 1)], approx([1], abs=0.03))
    assert list(path.parent.iterdir()) == [path.with_name(f"talk.{ending}")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("gone.mp4", None, "404"),
        ("words.html", "<html>No video here</html>", "cannot be downloaded"),
        ("two.html", '<html><video src="clip.mp4"></video><video src="b.mp4"></video></html>', "several videos"),
        ("fake.mp4", "Please sign in", "did not give a video"),
        ("local.html", '<html><video src="{clip}"></video></html>', "cannot be downloaded"),
    ],
)
def test_failures_name_the_address_and_leave_nothing(site, tmp_path, name, content, cause):
    if content:
        (tmp_path / name).write_text(content.format(clip=(tmp_path / "clip.mp4").as_uri()))
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        download(f"{site}/{name}", tmp_path / "out")
    assert not [path for path in (tmp_path / "out").iterdir() if path.is_dir()]


def test_a_file_address_is_refused(tmp_path):
    with pytest.raises(InputError, match="not an http or https address"):
        download((tmp_path / "clip.mp4").as_uri(), tmp_path)


def test_without_the_extra_it_says_which(site, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "yt_dlp", None)
    with pytest.raises(MissingExtra, match="'url' extra"):
        download(f"{site}/clip.mp4", tmp_path / "out")
