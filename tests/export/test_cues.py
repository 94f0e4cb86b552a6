from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidtell.export.cue_layout import readable_cues
from vidtell.export.cues import to_srt, to_webvtt
from vidtell.media.subtitles import read_subtitles
from vidtell.text.sentences import join
from vidtell.timeline import Source, Speech, TimedText, Timeline

LONG = (
    "When the snow melts in the northern hills, the river swells to twice its width, and the farmers move their sheep."
)
KOREAN = "봄에 산의 눈이 녹으면 강물이 평소의 두 배로 불어나기 때문에, 농부들은 양 떼를 높은 곳으로 옮깁니다."


def said(words, start=0.0, pace=0.3):
    timed = [TimedText(start=start + n * pace, end=start + (n + 1) * pace, text=word) for n, word in enumerate(words)]
    return Speech(start=start, end=timed[-1].end, text=join(words), words=timed)


def talk(*speech):
    return Timeline(source=Source(path="/talk.mp4", duration=5000, hash=""), speech=list(speech))


def test_the_two_formats():
    timeline = talk(Speech(start=3601.5, end=3604, text="Salt & pepper"))
    assert to_srt(timeline) == "1\n01:00:01,500 --> 01:00:04,000\nSalt & pepper\n\n"
    assert to_webvtt(timeline) == "WEBVTT\n\n01:00:01.500 --> 01:00:04.000\nSalt &amp; pepper\n\n"


def test_a_long_sentence_breaks_at_punctuation_and_keeps_its_word_times():
    first, second = readable_cues(talk(said(LONG.split(), start=10)))
    assert first.text.endswith(",") and f"{first.text} {second.text}" == LONG
    assert (first.start, second.start) == (10, pytest.approx(10 + 0.3 * len(first.text.split())))


def test_no_cue_is_left_up_through_a_long_pause():
    speech = said(["Well,", "I", "suppose", "so."])
    for word in speech.words[1:]:
        word.end, word.start = word.end + 10, word.start + 10
    speech.end += 10
    cues = readable_cues(talk(speech))
    assert [(round(cue.start, 1), cue.text) for cue in cues] == [(0, "Well,"), (10.3, "I suppose so.")]


@pytest.mark.parametrize(
    ("words", "width"),
    [
        (list("春天山上的雪融化以后，河水会涨到平时的两倍宽，所以农民要把羊群赶到高处去。"), 16),
        (KOREAN.split(), 20),
        (["เมื่อหิมะบนภูเขาละลายในฤดูใบไม้ผลิแม่น้ำจะกว้างขึ้นเป็นสองเท่าและชาวนาต้องย้ายฝูงแกะขึ้นที่สูง"], 42),
    ],
    ids=["chinese", "korean", "thai"],
)
def test_lines_suit_the_script(words, width):
    lines = [line for cue in readable_cues(talk(said(words, pace=0.2))) for line in cue.lines]
    assert all(4 <= len(line) <= width and line[0] not in "，。" for line in lines)
    assert "".join(lines).replace(" ", "") == "".join(words)


def test_edited_text_wins_over_its_words():
    speech = said(LONG.split())
    speech.text = LONG.replace("sheep", "goats and cattle")
    cues = readable_cues(talk(speech))
    assert join(cue.text for cue in cues) == speech.text
    assert (cues[0].start, cues[-1].end) == (speech.start, speech.end)


def test_a_flash_joins_the_next_cue():
    cues = readable_cues(talk(said(["Yes."]), said(["It", "does."], start=0.3)))
    assert cues == [(0, 1.2, "Yes. It does.")]


WORDS = ["a", "river", "flows,", "extraordinarily", "end.", "42", "河", "流。", "강물이", "<i>", "</b>", "<script>"]
WORDS += ["&amp;", "&", "-->", "{\\an8}", "C:\\New", "[br]", "00:00:01,000", "<00:01.000>", "NOTE"]
SENTENCES = st.builds(
    said, st.lists(st.sampled_from(WORDS), min_size=1, max_size=40), st.floats(0, 60), st.floats(0, 3)
)


@given(st.lists(SENTENCES, min_size=1, max_size=4))
def test_any_speech_gives_readable_cues_that_read_back(tmp_path_factory, speech):
    timeline = talk(*speech)
    cues = readable_cues(timeline)
    assert sorted("".join(cue.text for cue in cues).replace(" ", "")) == sorted(
        "".join(sentence.text for sentence in speech).replace(" ", "")
    )
    assert all(0.69 < cue.end - cue.start < 7.01 for cue in cues)
    assert all(len(cue.lines) <= 2 and max(map(len, cue.lines)) <= 42 for cue in cues)
    assert all(before.end <= after.start for before, after in pairwise(cues))
    for name, text in {"a.srt": to_srt(timeline), "a.vtt": to_webvtt(timeline)}.items():
        path = tmp_path_factory.getbasetemp() / name
        path.write_text(text, encoding="utf-8")
        back = read_subtitles(path, encoding="utf-8")
        assert [cue.text for cue in back] == [join(cue.lines) for cue in cues]
        assert [cue.start for cue in back] == pytest.approx([cue.start for cue in cues], abs=0.001)
