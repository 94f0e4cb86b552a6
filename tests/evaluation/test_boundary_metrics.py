import random
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.tokenize.texttiling import TextTilingTokenizer

from vidtell.evaluation import baselines
from vidtell.evaluation.boundary_metrics import chapter_scores, count_matches, shot_scores, window_diff
from vidtell.evaluation.items import ChapterItem, ShotItem
from vidtell.evaluation.words import STOP_WORDS

points = st.lists(st.integers(0, 20), max_size=4)
spans = st.lists(st.tuples(st.integers(0, 20), st.integers(0, 8)).map(lambda two: (two[0], sum(two))), max_size=4)


def text(length, starts):
    return ChapterItem(sentences=["five words in each sentence"] * length, starts=starts)


def three_topics():
    pick = random.Random(0)
    topics = ["bee honey nectar hive wax comb", "ship sail mast deck rope anchor", "oven flour yeast dough crust loaf"]
    return [" ".join(pick.choices([*topic.split(), "the", "thing"], k=10)) for topic in topics for _ in range(30)]


def test_worked_example():
    scores = chapter_scores([[0, 10, 11, 50]], [text(60, [10, 30])])
    assert [scores[name].value for name in ("Precision", "Recall", "F1")] == pytest.approx([1 / 3, 0.5, 0.4])
    assert scores["Chapters an hour"].value == pytest.approx(120)  # four in 300 words, which take two minutes


@given(points, spans, st.integers(0, 4))
def test_the_matching_is_the_largest_and_grows_with_the_tolerance(predicted, true, tolerance):
    best = max(
        sum(a - tolerance <= point <= b + tolerance for point, (a, b) in zip(order, true, strict=False))
        for order in permutations(predicted + [-99] * (len(true) - len(predicted)))
    )
    assert count_matches(predicted, true, tolerance) == best <= count_matches(predicted, true, tolerance + 1)


@pytest.mark.parametrize(
    ("found", "fps", "f1"),
    [([1.08, 4.5], 25, 1), ([0.92, 5.08], 25, 1), ([1.12, 3.88], 25, 0), ([1.067, 4], 30, 1), ([1.08, 4], 50, 0.5)],
)
def test_shots_may_be_two_frames_from_a_cut_or_a_transition(found, fps, f1):
    assert shot_scores([found], [ShotItem(boundaries=[1, [4, 5]], fps=fps)])["F1"].value == f1


def test_finding_no_boundary_where_there_is_none_is_perfect():
    assert shot_scores([[]], [ShotItem(boundaries=[])])["F1"].value == 1


def test_window_diff():
    # Windows of 3 gaps fit 9 times among 11, and two of them tell a boundary at 6 from one at 7.
    assert window_diff("", [[0, 7]], [text(12, [6])]).value == pytest.approx(2 / 9)
    assert window_diff("", [[0, 6], [0]], [text(12, [6]), text(1, [])]).value == 0


def test_text_tiling_finds_plain_changes_of_topic():
    assert baselines.text_tiling(three_topics(), 3) == [0, 30, 60]
    assert len(baselines.text_tiling(three_topics(), 20)) == 20
    assert baselines.text_tiling(["Too short.", ""], 2) == [0]


def test_text_tiling_has_the_depths_of_nltks():
    sentences = three_topics()
    depths = TextTilingTokenizer(stopwords=STOP_WORDS, demo_mode=True).tokenize("\n\n".join(sentences))[2]
    assert baselines.valley_depths(" ".join(sentences).split()) == pytest.approx(depths, abs=1e-6)


def test_even_spacing_and_lead():
    assert baselines.even_starts(["x"] * 10, 4) == [0, 2, 5, 7]
    assert baselines.even_times(12, 2) == [4, 8]
    assert baselines.lead("One, two. Three four.", 3) == "One, two. Three"
    assert baselines.lead("猫在垫子上。", 2) == "猫在"
