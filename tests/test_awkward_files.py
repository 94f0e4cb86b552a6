"""Awkward files from end to end: the right words at the right times."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

import vidtell
from samples import awkward
from samples.synth import hold, slide, soundtrack, speak, write_video

APPLE, RIVER = "The apple fell from the tree.", "The river runs to the sea."


def time_of(word, timeline):
    (start,) = [sentence.start for sentence in timeline.speech if word in sentence.text.lower()]
    return start


def test_the_default_track_is_heard_and_another_can_be_chosen(tmp_path):
    path = awkward.default_track_second(tmp_path / "two.mkv", speak(APPLE), speak(RIVER))
    default, first = vidtell.transcribe(path), vidtell.transcribe(path, audio_track=1)
    assert "river" in default.speech[0].text and default.made_with["voice"].settings["audio_track"] == 2
    assert "apple" in first.speech[0].text


@pytest.mark.parametrize(
    ("name", "make", "start"),
    [
        ("late.mkv", lambda path: awkward.late_audio(path, soundtrack(5, {1: RIVER}), 5), 6),
        ("hole.ts", lambda path: awkward.audio_hole(path, soundtrack(30, {20: RIVER}), 10, 15), 20),
        ("junk.m4a", lambda path: awkward.junk_packet(path, awkward.Sound(soundtrack(30, {20: RIVER})), 10), 20),
        ("phase.mka", lambda path: awkward.opposite_phase(path, soundtrack(6, {2: RIVER})), 2),
    ],
)
def test_words_keep_the_players_clock(tmp_path, name, make, start):
    assert time_of("river", vidtell.transcribe(make(tmp_path / name))) == pytest.approx(start, abs=0.5)


def test_a_range_keeps_the_players_clock(lesson):
    timeline = vidtell.describe(lesson, start="0:16", end=32)
    assert time_of("yeast", timeline) == pytest.approx(17, abs=0.5)
    assert not any("volcano" in sentence.text or "chess" in sentence.text for sentence in timeline.speech)
    assert [(chapter.start, chapter.end, chapter.title) for chapter in timeline.chapters] == [(16, 32, "Baking bread")]
    assert timeline.source.duration == pytest.approx(48, abs=0.2)


def test_subtitles_beside_a_video_are_used_and_a_change_to_them_is_noticed(tmp_path):
    said = "The river runs to the sea, and the boats follow it every morning."
    path = write_video(tmp_path / "talk.mp4", hold(slide("Rivers"), 6), soundtrack(6, {1: said}))
    for boats in ("barges", "ferries"):
        (tmp_path / "talk.en.srt").write_text(f"1\n00:00:01,000 --> 00:00:05,000\n{said.replace('boats', boats)}\n")
        timeline = vidtell.transcribe(path)
        assert boats in timeline.speech[0].text and timeline.made_with["speech"].settings == {"from": "talk.en.srt"}
    assert "boats" in vidtell.transcribe(path, find_subtitles=False).speech[0].text


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_text_in_a_turned_video_is_read(tmp_path, degrees):
    timeline = vidtell.describe(awkward.rotated(tmp_path / "phone.mp4", slide("Fire exit"), degrees))
    assert [line.text for line in timeline.screen_text] == ["Fire exit"]


def scene(colour, x):
    image = Image.new("RGB", (320, 180), "skyblue")
    ImageDraw.Draw(image).rectangle([0, 130, 320, 180], "green")
    ImageDraw.Draw(image).ellipse([x, 60, x + 80, 140], colour)
    return np.asarray(image)


def test_a_silent_clip_is_summarised_from_its_picture_and_blanks_are_not_described(tmp_path):
    black, white = (awkward.colour(name, (320, 180)) for name in ("black", "white"))
    path = write_video(tmp_path / "ball.mp4", hold(black, 3) + hold(scene("red", 120), 4) + hold(white, 3))
    timeline = vidtell.describe(path)
    (seen,) = timeline.descriptions
    assert (round(seen.start), round(seen.end)) == (3, 7)
    assert "red" in seen.text and "red" in timeline.summary.text
    assert "red" in vidtell.caption(path)


def test_a_budget_of_views_reaches_the_end_and_says_so(tmp_path):
    colours = ["red", "blue", "yellow", "black", "white"]
    frames = [frame for n in range(20) for frame in hold(np.roll(scene(colours[n % 5], 12 * n), 60 * n, 0), 2)]
    timeline = vidtell.describe(write_video(tmp_path / "many.mp4", frames), max_views=3)
    assert len(timeline.descriptions) == 3 and timeline.descriptions[-1].start >= 36
    assert any(warning.startswith("Sampled: 3 of") for warning in timeline.warnings)


def test_a_picture_and_a_recording(tmp_path):
    Image.fromarray(scene("red", 120)).save(tmp_path / "ball.png")
    assert "red" in vidtell.describe(tmp_path / "ball.png", tmp_path).summary.text
    said = "Today I will explain how a river carves a valley over thousands of years."
    recording = vidtell.describe(write_video(tmp_path / "radio.m4a", sound=speak(said)), tmp_path)
    assert recording.descriptions == [] and "river" in recording.summary.text
