"""The logic around the speech models."""

from itertools import accumulate, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidtell.analysis.hearing import without_loop
from vidtell.analysis.language import language_code, likeliest_language
from vidtell.analysis.listener import even_batches, in_script
from vidtell.analysis.speech import speech_model
from vidtell.analysis.voice import voiced_spans
from vidtell.analysis.windows import WINDOW_SECONDS, pack
from vidtell.analysis.words import LONGEST_SENTENCE, sentences_of, words_of
from vidtell.errors import UsageError
from vidtell.media.recording import RATE, Recording
from vidtell.settings import Settings
from vidtell.timeline import Span, TimedText


def timed(pieces, seconds=0.3):
    return [TimedText(start=n * seconds, end=(n + 1) * seconds, text=text) for n, text in enumerate(pieces.split("|"))]


@pytest.fixture(scope="module")
def noise(tmp_path_factory):
    """Five minutes, silent only from 27.0 to 27.2 s."""
    path = tmp_path_factory.mktemp("noise") / "sound.pcm"
    samples = np.random.default_rng(0).integers(-9000, 9000, 300 * RATE, dtype="<i2")
    samples[27 * RATE : round(27.2 * RATE)] = 0
    samples.tofile(path)
    return Recording(path)


@given(st.lists(st.tuples(st.floats(0.05, 3), st.floats(0.1, 3) | st.floats(3, 70)), max_size=30))
def test_windows_hold_every_voice_once_and_are_nearly_full(noise, pauses_and_voices):
    edges = list(accumulate(seconds for pair in pauses_and_voices for seconds in pair))
    voice = [Span(start=start, end=end) for start, end in zip(edges[::2], edges[1::2], strict=True) if end < noise.end]
    windows = pack(noise, voice)
    pieces = [piece for window in windows for piece in window.pieces]
    for span in voice:
        assert sum(span.overlap(piece.voice) for piece in pieces) == pytest.approx(span.duration)
    assert all(before.heard.end <= after.heard.start for before, after in pairwise(pieces))
    assert all(window.duration <= WINDOW_SECONDS + 0.01 for window in windows)
    assert all(window.duration > 21 for window in windows[:-1])
    for window in windows:
        if window.duration >= 5:
            assert all(half.duration > 1 for half in window.halves(noise))


def test_unbroken_speech_is_cut_where_it_is_quietest(noise):
    first, _ = pack(noise, [Span(start=0, end=50)])
    assert first.duration == pytest.approx(27.1, abs=0.03)


def test_a_click_is_no_voice_and_a_short_stop_is_no_pause():
    speech = np.array([0] * 5 + [0.9] + [0] * 25 + [0.3] + [0.9] * 10 + [0] * 2 + [0.9] * 10 + [0.3] + [0] * 10)
    (span,) = voiced_spans(speech, Span(start=10, end=13))
    assert (span.start, span.end) == pytest.approx((10 + 31 * 0.032, 10 + 55 * 0.032), abs=0.07)


@pytest.mark.parametrize(
    ("fragments", "sentences"),
    [
        (" Dr|.| Lee|'s| here|.| It| costs| 3|.|5|%|.", [["Dr.", "Lee's", "here."], ["It", "costs", "3.5%."]]),
        (' "|Why|?"| she| asked|.', [['"Why?"', "she", "asked."]]),
        ("你好|。|我|用|Py|thon|了| 再见", [["你好。"], ["我", "用", "Python", "了"], ["再见"]]),
        (" 안|녕|하세요|.| 반갑|습니다", [["안녕하세요."], ["반갑습니다"]]),
        (" |¿|Qué|?| ", [["¿Qué?"]]),
        (" ...| ♪", []),
    ],
)
def test_fragments_become_words_and_sentences(fragments, sentences):
    found = sentences_of(words_of(timed(fragments)))
    assert [[word.text for word in sentence.words] for sentence in found] == sentences


def test_punctuation_takes_no_time():
    (word,) = words_of(timed(' "|Yes|."', seconds=1))
    assert (word.start, word.end) == (1, 2)


@given(st.lists(st.text(" \n.,!a好「", max_size=3), min_size=1, max_size=200))
def test_sentences_are_bounded_and_keep_every_letter(pieces):
    sentences = sentences_of(words_of(timed("|".join(pieces), seconds=1)))
    assert list(filter(str.isalpha, "".join(s.text for s in sentences))) == list(filter(str.isalpha, "".join(pieces)))
    assert all(sentence.duration <= LONGEST_SENTENCE or len(sentence.words) == 1 for sentence in sentences)


def test_an_overlong_sentence_is_cut_at_a_comma():
    first, second = sentences_of(timed("|".join([" on"] * 39 + [" on,"] + [" on"] * 40)))
    assert (len(first.words), len(second.words)) == (40, 40)


def test_a_loop_is_cut_to_one_round():
    assert without_loop([1, 2, 3, 4, 5, 3, 4, 5, 3, 4]) == [1, 2, 3, 4, 5]
    assert without_loop([1, 2, 1, 3]) == [1, 2, 1, 3]


@given(st.integers(1, 500), st.integers(1, 4), st.integers(1, 2))
def test_batches_cover_the_windows_in_order(count, most, workers):
    batches = even_batches(count, most, workers)
    assert [index for batch in batches for index in batch] == list(range(count))
    assert all(1 <= len(batch) <= most for batch in batches)


def test_mixed_chinese_scripts_become_one():
    words = timed("隨|著|头|发|什么|显|著")
    assert [word.text for word in in_script(words, "simplified")] == ["随", "着", "头", "发", "什么", "显", "著"]
    assert [word.text for word in in_script(words, "traditional")] == ["隨", "著", "頭", "髮", "什麼", "顯", "著"]


@pytest.mark.parametrize(("name", "code"), [("DE", "de"), ("pt-BR", "pt"), ("zh_Hant", "zh"), ("nb", "no")])
def test_language_tags(name, code):
    assert language_code(name) == code


def test_an_unknown_language_is_refused():
    with pytest.raises(UsageError, match="Klingon"):
        language_code("Klingon")


@pytest.mark.parametrize("windows", ["eeggggg", "gggggee", "ggeggggg", "eeeeggggggggggee", "g"])
def test_the_majority_language_wins_wherever_the_other_is(windows):
    assert likeliest_language([28] * len(windows), lambda indices: [{windows[i]: 1.0} for i in indices]) == "g"


def test_other_languages_get_the_larger_model():
    assert [speech_model(code, Settings()).name for code in ("en", "ko")] == ["whisper-base", "whisper-small"]
