import random
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from samples import awkward
from samples.awkward import Picture, Sound, beeps, colour, tone, write
from vidtell.errors import InputError
from vidtell.media.damage import Damage
from vidtell.media.decode import Decode
from vidtell.media.probe import AudioTrack, probe
from vidtell.media.recording import RATE, Recording


@pytest.mark.parametrize(
    ("ending", "codec"),
    [("wav", "pcm_u8"), ("flac", "flac"), ("mp3", "libmp3lame"), ("m4a", "aac"), ("opus", "libopus"), ("aac", "aac")],
)
def test_sound_alone(tmp_path, play, ending, codec):
    path = write(tmp_path / f"a.{ending}", Sound(beeps(4, [1, 3]), codec=codec))
    played = play(path)
    # Bare AAC has nowhere to note its encoder's lead-in, so players play it.
    assert played.beeps == approx([1, 3], abs=0.03 if ending == "aac" else 0.002)
    assert np.abs(played.samples).max() == approx(0.4, abs=0.06)
    assert (played.media.video, played.end, played.warnings) == (None, approx(4, abs=0.06), [])
    assert play(path, start=2.5).beeps == approx(played.beeps[1:], abs=0.002)


def test_the_default_track_is_heard_unless_another_is_chosen(tmp_path, play):
    path = awkward.default_track_second(tmp_path / "a.mkv", beeps(3, [1]), beeps(3, [2]))
    assert probe(path).audio == AudioTrack(number=2, index=2, language="eng")
    assert play(path).beeps == approx([2], abs=0.03)
    assert play(path, audio_track=1).beeps == approx([1], abs=0.03)
    with pytest.raises(InputError, match=r"no audio track 3; choose from 1 \(fra\), 2 \(eng\)"):
        probe(path, audio_track=3)


@pytest.mark.parametrize("ending", ["mp4", "mkv", "ts"])
def test_sound_that_starts_late(tmp_path, play, ending):
    assert play(awkward.late_audio(tmp_path / f"a.{ending}", beeps(3, [1]), 5)).beeps == approx([6], abs=0.03)


def test_sound_that_starts_beyond_what_probing_reads(tmp_path, play):
    path = awkward.late_audio(tmp_path / "a.ts", beeps(3, [1]), 100)
    assert play(path).beeps == approx([101], abs=0.03)


@pytest.mark.parametrize(("ending", "hole_end"), [("ts", 7), ("mkv", 7), ("ts", 80)])
def test_a_hole_becomes_silence(tmp_path, play, ending, hole_end):
    path = awkward.audio_hole(tmp_path / f"a.{ending}", beeps(hole_end + 3, [1, 4, hole_end + 1]), 2, hole_end)
    assert play(path).beeps == approx([1, hole_end + 1], abs=0.03)


def test_overlapping_packets_are_trimmed(tmp_path, play):
    first = write(tmp_path / "1.ts", Sound(beeps(2, [1])))
    second = write(tmp_path / "2.ts", Sound(beeps(2, [1]), start=1.7))
    assert play(awkward.joined(tmp_path / "a.ts", first, second)).beeps == approx([1, 2.7], abs=0.05)


def test_jitter_makes_no_clicks(tmp_path, play):
    chance = random.Random(0)

    def shake(packet, time):
        packet.pts = packet.dts = packet.pts + round(chance.uniform(0, 0.02) / float(packet.time_base))
        return packet

    sound = Sound(tone(200, 3), codec="flac")
    shaken, steady = write(tmp_path / "a.mkv", sound, edit=shake), write(tmp_path / "b.mkv", sound)
    assert np.array_equal(play(shaken).samples, play(steady).samples)


def test_one_damaged_packet_costs_only_itself(tmp_path, play):
    played = play(awkward.junk_packet(tmp_path / "a.m4a", Sound(beeps(14, [1, 12])), 10.1))
    assert played.beeps == approx([1, 12], abs=0.002)
    assert played.warnings == ["The sound is damaged at 0:10; something may be missing there."]


@pytest.mark.parametrize("build", [awkward.opposite_phase, awkward.centre_only])
def test_downmixing_keeps_speech(tmp_path, play, build):
    played = play(build(tmp_path / "a.mkv", beeps(3, [0.7, 2])))
    assert played.beeps == approx([0.7, 2], abs=0.03)
    assert np.abs(played.samples).max() > 0.25


def test_phase_is_judged_stretch_by_stretch(tmp_path, play):
    left = beeps(8, [1, 3, 5])
    right = beeps(8, [1]) - beeps(8, [3]) + beeps(8, [5, 7])
    played = play(write(tmp_path / "a.flac", Sound(np.stack([left, right]), codec="flac", layout="stereo")))
    assert played.beeps == approx([1, 3, 5, 7], abs=0.002)


def test_cover_art_is_not_video(tmp_path, play):
    song = play(awkward.with_cover(tmp_path / "a.mp3", colour("red"), Sound(beeps(2, [1]), codec="libmp3lame")))
    assert (song.media.video, song.frames, song.beeps) == (None, [], approx([1], abs=0.002))
    film = awkward.with_cover(tmp_path / "a.mp4", colour("red", (320, 320)), Picture([colour("blue")] * 10))
    assert play(film).scenes == [("blue", 0)]


def test_memory_does_not_grow_with_length(tmp_path):
    """Ten hours, with a beep at the start of each."""

    def spread(packet, time):
        packet.pts = packet.dts = packet.pts + round(int(time / 2) * 3598 / float(packet.time_base))
        return packet

    path = write(tmp_path / "a.mka", Sound(beeps(22, range(1, 22, 2)), codec="flac"), edit=spread)
    tracemalloc.start()
    list(Decode(probe(path), audio_to=tmp_path / "spool"))
    recording = Recording(tmp_path / "spool", 0)
    peaks = [np.abs(recording.read(3600 * hour + 1, 3600 * hour + 1.3)).max() for hour in range(11)]
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    (tmp_path / "spool").unlink()
    assert (peaks, recording.end) == (approx([0.4] * 11, abs=0.02), approx(36002, abs=0.1))
    assert peak_bytes < 5_000_000


@given(st.lists(st.floats(0, 20), min_size=3, max_size=3).map(sorted))
def test_neighbouring_reads_join_exactly(tmp_path_factory, times):
    path = tmp_path_factory.getbasetemp() / "ramp"
    np.arange(2 * RATE, dtype="<i2").tofile(path)
    recording, (start, middle, end) = Recording(path, 9.0), times
    halves = [recording.read(start, middle), recording.read(middle, end)]
    assert np.array_equal(np.concatenate(halves), recording.read(start, end))
    assert recording.read(10, 11)[0] == RATE / 32768


def test_warnings_are_merged_and_bounded():
    damage = Damage("sound")
    for time in [1, 2, 4, *range(60, 6000, 60)]:
        damage.note(time)
    assert damage.warnings() == [
        "The sound is damaged from 0:01 to 0:04, at 1:00, at 2:00, at 3:00, at 4:00 and in more places up to 1:39:00; "
        "something may be missing there."
    ]
