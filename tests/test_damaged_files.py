"""Seeded truncations and corruptions through the whole command."""

import json

import pytest

from samples.damage import damaged
from samples.synth import hold, slide, soundtrack, write_video
from vidtell.export.cues import to_srt, to_webvtt
from vidtell.timeline import Source, Speech, Timeline

KINDS = [("mp4", "libx264", "aac"), ("ts", "libx264", "aac"), ("webm", "libvpx", "libopus"), ("avi", "mpeg4", "mp2")]


@pytest.mark.parametrize("count", [12, pytest.param(500, marks=pytest.mark.acceptance)])
def test_each_gives_a_result_or_one_clear_line(run, tmp_path, count):
    resource = pytest.importorskip("resource")
    frames = hold(slide("Tides", size=(160, 90)), 1) + hold(slide("Moon", size=(160, 90), paper="gold"), 1)
    sound = soundtrack(2, {0.2: "The tide is out."})
    whole = {
        ending: write_video(tmp_path / f"whole.{ending}", frames, sound, codec=codec, audio_codec=audio).read_bytes()
        for ending, codec, audio in KINDS
    }
    cues = [Speech(start=2 * n, end=2 * n + 1, text=f"The tide turns at {n}.") for n in range(9)]
    timeline = Timeline(source=Source(path="", duration=18, hash=""), speech=cues)
    whole |= {"srt": to_srt(timeline).encode(), "vtt": to_webvtt(timeline).encode()}
    names = [f"{seed}.{list(whole)[seed % len(whole)]}" for seed in range(count)]
    for seed, name in enumerate(names):
        (tmp_path / name).write_bytes(damaged(whole[name.split(".")[1]], seed))

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))

    # Between them, these two decode every packet and take it through the stages that read packets.
    for command in (["shots"], ["transcribe", "--preset", "fast", "--language", "en"]):
        result = run(*command, *names, "--json", cwd=tmp_path, preexec_fn=cap)
        assert result.returncode in (0, 1)
        assert all(line.startswith("vidtell: ") for line in result.stderr.splitlines()), result.stderr
        finished = {json.loads(line)["source"]["path"] for line in result.stdout.splitlines()}
        assert finished
        assert all(str(tmp_path / name) in finished or f"{name}: " in result.stderr for name in names)
