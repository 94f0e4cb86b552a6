import os
import re
from contextlib import contextmanager

import numpy as np
import pytest
from pytest import approx

from samples import awkward
from samples.awkward import Picture, Sound, beeps, colour, write
from samples.damage import damaged
from samples.synth import hold
from vidtell import progress
from vidtell.errors import InputError
from vidtell.media.decode import Decode
from vidtell.media.probe import probe
from vidtell.media.stills import pictures_at

KINDS = [
    ("mp4", "libx264", "aac"),
    ("mp4", "libsvtav1", "aac"),
    ("mov", "libx265", "pcm_s16le"),
    ("mkv", "libx264", "flac"),
    ("webm", "libvpx-vp9", "libopus"),
    ("avi", "mpeg4", "pcm_s16le"),
    ("avi", "libx264", "pcm_s16le"),
    ("ts", "libx264", "aac"),
    ("ts", "libx265", "ac3"),
    ("mpg", "mpeg2video", "mp2"),
    ("flv", "libx264", "aac"),
    ("wmv", "wmv2", "mp2"),
]


def three_scenes(fps=10, size=(96, 64)):
    return [picture for name in ("red", "lime", "blue") for picture in hold(colour(name, size), 2, fps)]


def near(scenes, tolerance=0.05):
    return [(name, approx(time, abs=tolerance)) for name, time in scenes]


@pytest.fixture(scope="module", params=KINDS, ids="-".join)
def clip(request, tmp_path_factory):
    ending, video, audio = request.param
    path = tmp_path_factory.mktemp("clip") / f"clip.{ending}"
    options = {"bf": "2"} if video == "mpeg2video" else {}
    return write(
        path, Picture(three_scenes(25), 25, codec=video, options=options), Sound(beeps(6, [1, 4.5]), codec=audio)
    )


def test_usual_containers_and_codecs(clip, play):
    played = play(clip)
    assert played.scenes == near([("red", 0), ("lime", 2), ("blue", 4)])
    assert np.diff(played.times) == approx([0.04] * 149, abs=0.002)
    assert played.beeps == approx([1, 4.5], abs=0.05)
    assert played.end == approx(6, abs=0.1)
    assert (played.media.video.fps, played.media.is_picture, played.warnings) == (25, False, [])


def test_a_range_keeps_the_players_clock(clip, play):
    played = play(clip, start=3.3, end=5.5)
    assert played.times[0] == 3.3
    assert played.times[1:] == [time for time in play(clip).times if 3.3 < time < 5.5]
    assert played.scenes == near([("lime", 3.3), ("blue", 4)])
    assert played.beeps == approx([4.5], abs=0.05)
    assert (played.end, played.recording.end, played.warnings) == (5.5, approx(5.5), [])


def test_skimming_leaves_out_frames_but_keeps_their_times(clip, play):
    played = play(clip, skim=True)
    assert set(played.times) <= set(play(clip).times)
    assert played.scenes == near([("red", 0), ("lime", 2), ("blue", 4)], 0.35)


def test_sound_alone_is_the_same_sound(clip, play):
    alone, whole = play(clip, frames=False), play(clip)
    assert (alone.frames, alone.end) == ([], whole.end)
    assert np.array_equal(alone.samples, whole.samples)


def test_stills_are_the_frames_on_display(clip):
    stills = list(pictures_at(probe(clip), [4.1, 0, 1.95, 2.1, 2.1, 99], max_side=48))
    assert [(time, picture[0, 0].argmax()) for time, picture in stills] == [
        (0, 0), (1.95, 0), (2.1, 1), (2.1, 1), (4.1, 2), (99, 2),
    ]  # fmt: skip
    assert stills[0][1].shape == (32, 48, 3)


@pytest.mark.parametrize("ending", ["mp4", "mkv", "ts", "avi"])
def test_seeking_far_into_a_file(tmp_path, play, ending):
    seconds = [picture for level in range(100) for picture in hold(colour((2 * level,) * 3, (32, 32)), 1, 5)]
    sound = Sound(beeps(100, [10, 71]), rate=8000, codec="pcm_s16le" if ending == "avi" else "aac")
    path = write(tmp_path / f"long.{ending}", Picture(seconds, 5), sound)
    whole, part = play(path), play(path, start=70.5, end=73)
    assert part.times[1:] == [time for time in whole.times if 70.5 < time < 73]
    assert part.frames[0].picture(8).mean() == approx(140, abs=1.5)
    assert part.beeps == approx(whole.beeps[1:], abs=0.002)
    stills = pictures_at(whole.media, [1.5, 40.5, 41.5, 97.5], max_side=8)
    assert [picture.mean() for _, picture in stills] == approx([2, 80, 82, 194], abs=1.5)
    with pytest.raises(InputError, match=r"ends at 1:40, before the start asked for \(3:20\)"):
        play(path, start=200)


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [("a.gif", "gif", "rgb8"), ("a.h264", "libx264", "yuv420p"), ("a.hevc", "libx265", "yuv420p")],
)
def test_silent_formats_and_streams_without_timestamps(tmp_path, play, name, codec, pixels):
    path = write(tmp_path / name, Picture(three_scenes(), codec=codec, pixel_format=pixels))
    played = play(path)
    assert played.scenes == [("red", 0), ("lime", 2), ("blue", 4)]
    assert (played.media.audio, played.recording.end, played.end) == (None, 0, approx(6, abs=0.01))
    assert play(path, start=3.05).scenes == [("lime", 3.05), ("blue", 4)]


@pytest.mark.parametrize("ending", ["mp4", "mkv"])
def test_variable_frame_rate(tmp_path, play, ending):
    played = play(awkward.variable_rate(tmp_path / f"a.{ending}", colour("red"), colour("blue")))
    assert (played.scenes, played.end) == ([("red", 0), ("blue", 5)], approx(10, abs=0.01))


def test_a_slide_held_for_minutes_keeps_its_time(tmp_path, play):
    slides = Picture([colour("red"), colour("lime"), colour("blue")], times=[0, 300, 600], options={"bf": "0"})
    for ending in ("mp4", "mkv"):
        path = write(tmp_path / f"a.{ending}", slides)
        assert play(path).scenes == [("red", 0), ("lime", 300), ("blue", 600)]
        assert play(path, start=400, end=500).scenes == [("lime", 400)]


@pytest.mark.parametrize("offsets", [(0, 0), (5000, 0), (0, 5000), (95441, 300)], ids=str)
def test_joined_transport_streams_play_on(tmp_path, play, offsets):
    """The last case also wraps the 33-bit clock. Picture size, sample rate and channels all change at the join."""
    sound = beeps(6, [1])
    halves = [
        (Picture(three_scenes()), Sound(sound)),
        (Picture(three_scenes(size=(160, 96))), Sound(np.stack([sound, sound]), layout="stereo", rate=32000)),
    ]
    parts = [
        write(tmp_path / f"{place}.ts", *tracks, options={"output_ts_offset": str(offset)})
        for place, (tracks, offset) in enumerate(zip(halves, offsets, strict=True))
    ]
    path = awkward.joined(tmp_path / "both.ts", *parts)
    played = play(path)
    assert played.scenes == near(zip(["red", "lime", "blue"] * 2, range(0, 12, 2), strict=True), 0.3)
    assert played.beeps == approx([played.scenes[0][1] + 1, played.scenes[3][1] + 1], abs=0.02)
    assert played.frames[-1].picture(999).shape == (96, 160, 3)
    assert play(path, start=9).scenes == [("lime", 9), played.scenes[-1]]


def test_a_truncated_file_gives_what_it_has_and_says_so(tmp_path, play):
    noise = np.random.default_rng(0).integers(0, 255, (100, 64, 96, 3), np.uint8)
    for name, options in [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {})]:
        path = write(tmp_path / name, Picture(noise), Sound(beeps(10, [2, 9])), options=options)
        os.truncate(path, path.stat().st_size * 55 // 100)
        played = play(path)
        assert (played.beeps, played.end) == (approx([2], abs=0.05), approx(5.5, abs=0.5))
        assert played.warnings[-1] == "The file is truncated: it ends at 0:05, but should last 0:10."
        assert play(path, end=3).warnings == []


def test_a_damaged_picture_is_skipped_and_named(tmp_path, play):
    played = play(awkward.junk_packet(tmp_path / "a.mp4", Picture(three_scenes()), 2.5))
    assert played.scenes == [("red", 0), ("lime", 2), ("blue", 4)]
    assert played.warnings == ["The picture is damaged at 0:02; something may be missing there."]


def test_progress_adds_up_to_the_range(clip, play):
    tasks, steps = [], []

    @contextmanager
    def watcher(name, total):
        tasks.append((name, total))
        yield steps.append

    with progress.watched_by(watcher):
        list(Decode(probe(clip), start=1, end=5))
    assert (tasks, sum(steps)) == ([("Decoding", 4)], approx(4, abs=1))


def test_a_recording_that_begins_between_key_frames(tmp_path, play):
    def tune_in_late(packet, time):
        return packet if packet.stream.type == "audio" or time >= 0.5 else None

    played = play(write(tmp_path / "a.ts", Picture(three_scenes()), Sound(beeps(6, [1])), edit=tune_in_late))
    assert (played.scenes, played.beeps) == (near([("lime", 2), ("blue", 4)]), approx([1], abs=0.05))
    assert played.warnings == []


def test_one_wrong_timestamp_moves_nothing_else(tmp_path, play):
    path = write(tmp_path / "a.ts", Picture(three_scenes()), Sound(beeps(6, [1, 5])), options={"pes_payload_size": "0"})
    data = path.read_bytes()
    headers = [match.start() for match in re.finditer(b"\0\0\1\xc0", data)]
    for byte, bits in [(10, 0x40), (11, 0x40), (11, 0x10)]:  # wrong by 50 minutes, 12 s and 3 s
        spoiled = bytearray(data)
        spoiled[headers[100] + byte] ^= bits
        path.write_bytes(spoiled)
        played = play(path)
        assert (played.beeps, played.end) == (approx([1, 5], abs=0.05), approx(6, abs=0.1))
        assert played.scenes == near([("red", 0), ("lime", 2), ("blue", 4)])


def test_a_trimmed_clip_starts_where_its_edit_list_says(tmp_path, play):
    def trim(packet, time):
        shift = round(2.5 / float(packet.time_base))
        packet.pts, packet.dts = packet.pts - shift, packet.dts - shift
        return packet

    played = play(write(tmp_path / "a.mp4", Picture(three_scenes()), Sound(beeps(6, [1, 5])), edit=trim))
    assert (played.scenes, played.beeps) == ([("lime", 0), ("blue", 1.5)], approx([2.5], abs=0.005))
    assert (played.end, played.warnings) == (approx(3.5, abs=0.03), [])


def test_damage_looks_the_same_in_every_threaded_run(tmp_path, play):
    texture = np.random.default_rng(0).integers(0, 255, (24, 40, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    data = write(tmp_path / "a.ts", Picture([np.roll(texture, 3 * step, 1) for step in range(50)])).read_bytes()
    for seed in range(30):
        (tmp_path / "a.ts").write_bytes(damaged(data, seed))
        one, four, again = (play(tmp_path / "a.ts", threads=threads) for threads in (1, 4, 4))
        assert (one.times, one.warnings) == (four.times, four.warnings)
        assert all(np.array_equal(a.grey(320), b.grey(320)) for a, b in zip(four.frames, again.frames, strict=True))


def test_a_join_to_other_tracks_is_not_passed_over_in_silence(tmp_path, play):
    noise = np.random.default_rng(0).integers(0, 255, (80, 192, 256, 3), np.uint8)
    first = write(tmp_path / "1.ts", Picture(three_scenes()))
    second = write(tmp_path / "2.ts", Picture(noise), options={"mpegts_start_pid": "1000"})
    played = play(awkward.joined(tmp_path / "a.ts", first, second))
    assert played.warnings == ["The chosen tracks stop at 0:06; the rest of the file was not played."]
