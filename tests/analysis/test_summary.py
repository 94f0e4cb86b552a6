import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vidtell
from vidtell.analysis.claims import POINT, claims
from vidtell.analysis.key_passages import Passage, key_passage
from vidtell.analysis.passages import said
from vidtell.analysis.shown import shown_sentences
from vidtell.analysis.topics import topic_starts
from vidtell.models.toolbox import Toolbox
from vidtell.settings import load_settings
from vidtell.text.words import length_in_words, words
from vidtell.timeline import Source, Speech, TimedText, Timeline


@pytest.fixture(scope="module")
def toolbox():
    return Toolbox(load_settings())


class Scripted:
    def __init__(self, *replies):
        self.replies = iter(replies)

    def write(self, requests):
        return [f"{request.lead} {next(self.replies)}" for request in requests]


BRIDGE = Passage(
    [TimedText(start=10, end=15, text="The old bridge over the gorge was closed after the storm in March.")]
)


@pytest.mark.parametrize(
    "unsupported",
    [
        "the old bridge was not closed after the storm.",
        "the old bridge in Bristol was closed after the storm.",
        "the old bridge was closed after the storm in 1987.",
        "",
    ],
)
def test_an_unsupported_sentence_is_rewritten_or_dropped(toolbox, unsupported):
    writer = Scripted(unsupported, unsupported, "the bridge closed after a storm.")
    ((rewritten,),) = claims([[(POINT, BRIDGE)] * 3], writer, toolbox.verifier)
    assert (rewritten.text, rewritten.evidence[0].start) == ("The bridge closed after a storm.", 10)
    assert claims([[(POINT, BRIDGE)]], Scripted(unsupported), toolbox.verifier) == [[]]


def test_a_condition_keeps_its_consequence(toolbox):
    said = "If the old river rises above the stone bridge in spring, then the whole village must move to the hills."
    ((claim,),) = claims([[(POINT, Passage([TimedText(start=0, end=6, text=said)]))]], toolbox.writer, toolbox.verifier)
    assert "village" in claim.text


def test_what_is_shown_is_told_in_the_order_of_the_video(toolbox):
    seen = [(0, 5, "A dog is running."), (5, 9, "A chef is slicing onions."), (9, 19, "A train is leaving a station.")]
    descriptions = [TimedText(start=start, end=end, text=text) for start, end, text in seen]
    (sentence,) = shown_sentences(descriptions, toolbox.embedder("en"), 1)
    assert sentence.text == "The video shows a dog running, a chef slicing onions, and a train leaving a station."
    assert [span.start for span in sentence.evidence] == [0, 5, 9]


def test_the_start_middle_and_end_of_a_text_five_times_the_context_are_told(tmp_path):
    subjects = {
        "lighthouse": "The lighthouse keeper lit the lamp for {} ships that passed the rocky coast in the night fog.",
        "vaccine": "The vaccine trial at the hospital protected {} patients against the fever, as doctors had hoped.",
        "orchestra": "The orchestra played the new symphony to {} listeners in the concert hall, led by the violins.",
    }
    text = " ".join(sentence.format(number) for sentence in subjects.values() for number in range(2, 660))
    (tmp_path / "long.txt").write_text(text)
    assert len(words(text)) * 1.25 > 5 * 8192
    timeline = vidtell.summarize(tmp_path / "long.txt", summary_length=4)
    titles = " ".join(chapter.title for chapter in timeline.chapters).lower()
    assert all(subject in timeline.summary.text.lower() and subject in titles for subject in subjects)


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("ko", ["꿀벌은 꽃에서 모은 꿀을 벌집에 저장합니다.", "일벌은 날개로 바람을 일으켜 꿀의 수분을 줄입니다."]),
        ("zh", ["蜜蜂把从花里采来的花蜜储存在蜂巢里。", "工蜂用翅膀扇风，让蜂蜜里的水分慢慢蒸发。"]),
    ],
)
def test_a_language_that_the_writer_does_not_know_is_quoted(tmp_path, language, sentences):
    (tmp_path / "notes.txt").write_text(" ".join(sentences), "utf-8")
    timeline = vidtell.summarize(tmp_path / "notes.txt")
    assert timeline.language == language
    assert timeline.summary.text.strip("“”") in sentences
    (chapter,) = timeline.chapters
    assert 1 < len(chapter.title) < 25 and any(chapter.title in sentence for sentence in sentences)


cues = st.lists(
    st.tuples(st.floats(0, 20), st.floats(0, 99), st.text("ab c.,蜂。", max_size=400)), min_size=1, max_size=9
)


@given(cues)
def test_sentences_lose_no_letter_and_any_passage_of_them_is_citable(cues):
    speech, clock = [], 0.0
    for gap, length, text in cues:
        speech.append(Speech(start=clock + gap, end=(clock := clock + gap + length), text=text))
    lines = said(Timeline(source=Source(path="", duration=clock, hash=""), speech=speech))
    assert "".join("".join(line.text for line in lines).split()) == "".join("".join(c.text for c in speech).split())
    assert all(length_in_words(line.text) <= 46 for line in lines)
    if lines:
        passage = key_passage(lines, np.eye(len(lines)), np.arange(len(lines)) % 3, words=200)
        assert passage.lines and passage.is_citable()


@given(st.lists(st.integers(4, 30), min_size=1, max_size=6))
def test_topics_are_found_where_they_change_and_nowhere_else(lengths):
    topics = np.repeat(np.arange(len(lengths)), lengths)
    vectors = np.eye(6, 1000)[topics] + np.random.default_rng(0).normal(0, 0.03, (len(topics), 1000))
    found = topic_starts([""] * len(topics), vectors, np.arange(len(topics) + 1.0), most=9, shortest=3)
    assert found == [0, *np.cumsum(lengths)[:-1]]
