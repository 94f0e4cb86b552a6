"""Seeded damage to small files of every kind. Run as a script, this is the child process that plays them."""

import faulthandler
import json
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from samples.awkward import Picture, Sound, tone, write
from samples.damage import damaged
from vidtell.errors import InputError
from vidtell.media.decode import Decode
from vidtell.media.probe import probe
from vidtell.media.recording import Recording
from vidtell.media.stills import pictures_at
from vidtell.storage import digest

SECONDS_PER_FILE = 20
MEMORY_BYTES = 2 << 30


def originals(folder):
    texture = np.random.default_rng(0).integers(0, 255, (16, 24, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    frames = [np.roll(texture, 3 * step, 1) for step in range(40)]
    sound = tone(300, 4)
    for name, video, audio in [
        ("h264.mp4", "libx264", "aac"),
        ("hevc.mov", "libx265", "aac"),
        ("h264.mkv", "libx264", "flac"),
        ("av1.mkv", "libsvtav1", "libopus"),
        ("vp9.webm", "libvpx-vp9", "libopus"),
        ("mpeg4.avi", "mpeg4", "libmp3lame"),
        ("h264.ts", "libx264", "aac"),
        ("mpeg2.ts", "mpeg2video", "ac3"),
    ]:
        options = {"movflags": "faststart"} if name.endswith("mp4") else {}
        yield write(folder / name, Picture(frames, codec=video), Sound(sound, codec=audio), options=options)
    yield write(folder / "raw.h264", Picture(frames))
    yield write(folder / "moving.gif", Picture(frames[:8], codec="gif", pixel_format="rgb8"))
    for name, audio in [("a.mp3", "libmp3lame"), ("a.wav", "pcm_f32le"), ("a.ogg", "libopus")]:
        yield write(folder / name, Sound(sound, codec=audio, rate=16000))
    for name in ("a.jpg", "a.png"):
        Image.fromarray(texture).save(folder / name)
        yield folder / name


def fingerprint(path):
    """Everything that the media layer gives for a file."""
    media, spool = probe(path), path.with_name("spool")
    decode = Decode(media, audio_to=spool)
    times, arrays = [], []
    for frame in decode:
        times.append(frame.time)
        arrays += [frame.thumbnail(32, 18), frame.grey(64), frame.picture(96)]
    assert times == sorted(set(times)) and all(0 <= time < decode.end for time in times), (times, decode.end)
    arrays += [Recording(spool, 0).read(0, 10), *(still for _, still in pictures_at(media, [0, 3], max_side=32))]
    return [times, decode.end, decode.warnings, digest(b"".join(array.tobytes() for array in arrays))]


def play_all(paths):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    for path in paths:
        print(path.name, file=sys.stderr, flush=True)
        faulthandler.dump_traceback_later(SECONDS_PER_FILE, exit=True)
        try:
            print(json.dumps([path.name, fingerprint(path)]))
        except InputError as error:
            print(json.dumps([path.name, error.cause]))


@pytest.mark.parametrize("count", [40, pytest.param(500, marks=pytest.mark.acceptance)])
def test_damage_gives_a_result_or_a_clear_error_and_the_same_one_twice(tmp_path, count):
    sources = list(originals(tmp_path))
    paths = [tmp_path / f"{seed}-{sources[seed % len(sources)].name}" for seed in range(count)]
    for seed, path in enumerate(paths):
        path.write_bytes(damaged(sources[seed % len(sources)].read_bytes(), seed))
    command = [sys.executable, "-W", "error", "-m", "tests.media.test_corruption", *paths, *paths]
    child = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert child.returncode == 0, child.stderr[-3000:]
    results = [json.loads(line) for line in child.stdout.splitlines()]
    first, second = dict(results[:count]), dict(results[count:])
    assert [name for name in first if first[name] != second[name]] == []
    assert sum(isinstance(result, list) for result in first.values()) > 0.7 * count


if __name__ == "__main__":
    play_all(map(Path, sys.argv[1:]))
