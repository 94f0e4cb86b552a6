import os
import socket
import struct
import zlib

import pytest
from PIL import Image

from samples.awkward import Picture, colour, write
from vidtell.errors import InputError
from vidtell.media import limits
from vidtell.media.inputs import expand, is_url
from vidtell.media.probe import probe

RED = Picture([colour("red")] * 10)
PLAYLISTS = {
    "a.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n",
    "master.m3u8": "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\n{}\n",
    "a.ffconcat": "ffconcat version 1.0\nfile {}\n",
    "disguised.mp4": "ffconcat version 1.0\nfile {}\n",
    "a.mpd": '<MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011"><Period><AdaptationSet>'
    '<Representation mimeType="video/mp2t"><BaseURL>{}</BaseURL></Representation></AdaptationSet></Period></MPD>',
}


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.mp4", lambda path: None, "no such file"),
        ("a.mp4", lambda path: path.touch(), "is empty"),
        ("a.mp4", os.mkfifo, "is a pipe"),
        ("a.mp4", lambda path: path.symlink_to(path), "cannot be read"),
        ("a", lambda path: path.mkdir(), "is a folder"),
        ("a.srt", lambda path: path.write_text("1\n00:00:01,000 --> 00:00:02,000\nHello\n"), "is not a video"),
        *[
            (
                f"a.{ending}",
                lambda path: path.write_text("Some words in a row.\n" * 200),
                "(is not a video|has no readable picture)",
            )
            for ending in ("mp4", "txt", "nfo", "bin", "mp3", "jpg", "png", "aac", "flac", "ts", "h264")
        ],
    ],
)
def test_what_is_not_media_is_named_with_its_cause(tmp_path, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(InputError, match=f"{name}: {cause}"):
        probe(tmp_path / name)


@pytest.mark.parametrize("name", PLAYLISTS)
def test_playlists_reach_neither_files_nor_the_network(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    other = write(tmp_path / "other.ts", RED)
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for target in (other.name, other, f"file:{other}", f"http://127.0.0.1:{server.getsockname()[1]}/other.ts"):
            (tmp_path / name).write_text(PLAYLISTS[name].format(target))
            with pytest.raises(InputError):
                probe(tmp_path / name)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    "name",
    ["강의 영상.mp4", "视频.MP4", "فيلم.mp4", "-i.mp4", "concat:other.mp4", "file:other.mp4", "no ending", "a.영상"],
)
def test_a_name_is_only_a_name(tmp_path, monkeypatch, play, name):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "other.mp4", Picture([colour("blue")] * 10))
    path = write(tmp_path / "draft.mp4", RED).rename(name)
    assert play(path).scenes == [("red", 0)]


def test_a_name_is_not_a_pattern(tmp_path, play):
    for name, fill in [("a%d.png", "red"), ("a0.png", "blue"), ("a1.png", "blue")]:
        Image.fromarray(colour(fill)).save(tmp_path / name)
    assert play(tmp_path / "a%d.png").scenes == [("red", 0)]


def test_metadata_need_not_be_utf8(tmp_path, play):
    def name(stream):
        stream.metadata["title"] = stream.container.metadata["title"] = "placeholder"

    path = write(tmp_path / "a.mkv", Picture(RED.frames, adjust=name))
    path.write_bytes(path.read_bytes().replace(b"placeholder", "été à Paris".encode("latin-1")))
    assert play(path).scenes == [("red", 0)]


def test_an_enormous_picture_is_refused(tmp_path):
    Image.new("L", (8, 8)).save(path := tmp_path / "a.png")
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", 15000, 15000) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(InputError, match="128 megapixels"):
        probe(path)


def test_an_enormous_duration_is_refused_whether_stated_or_not(tmp_path, play):
    slides = Picture([colour("red")] * 2, times=[0, 3600 * (limits.MAX_HOURS + 1)], options={"bf": "0"})
    with pytest.raises(InputError, match="limit of 48 hours"):
        probe(write(tmp_path / "a.mkv", slides))
    unstated = write(tmp_path / "b.mkv", slides, options={"live": "1"})
    assert probe(unstated).duration < 3600
    with pytest.raises(InputError, match="limit of 48 hours"):
        play(unstated)


def test_folders_become_their_media_files(tmp_path):
    names = ["b.MP4", "a/z.mkv", "a/notes.txt", ".hidden.mp4", ".git/c.mp4", "b.vidtell/still.jpg", "none/a.txt"]
    for path in (tmp_path / name for name in names):
        path.parent.mkdir(exist_ok=True)
        path.touch()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    others = [str(tmp_path / "none"), "missing.mp4", "https://example.org/a//b", "x" * 5000]
    assert list(expand([tmp_path, *others])) == [str(tmp_path / "a" / "z.mkv"), str(tmp_path / "b.MP4"), *others]
    assert [is_url(name) for name in ("HTTP://a/b", "http:a.mp4", "file:///a.mp4")] == [True, False, False]
