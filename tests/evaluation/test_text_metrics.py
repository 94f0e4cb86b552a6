import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.meteor.meteor import Meteor
from rouge_score.rouge_scorer import RougeScorer

from vidtell.evaluation.caption_metrics import CaptionScorer, java_works
from vidtell.evaluation.scores import mean
from vidtell.evaluation.speech_metrics import speech_scores, speech_tokens
from vidtell.evaluation.summary_metrics import copied_share, summary_scores

SAT, IS = "the cat sat on the mat", "the cat is on the mat"
WORDS = ["the", "a", "cats", "cat", "running", "runs", "mat", "garden", "on"]
sentences = st.lists(st.sampled_from(WORDS), min_size=4, max_size=9).map(" ".join)
corpora = st.lists(st.tuples(sentences, st.lists(sentences, min_size=1, max_size=3)), min_size=1, max_size=4)
few = settings(max_examples=5)  # each score is resampled a thousand times


def caption_scores(captions, references):
    return CaptionScorer(references, java=False).score(captions)


def english(transcripts, references):
    return speech_scores(transcripts, references, ["en"] * len(references))


def percent(scores, *names):
    return [round(100 * scores[name].value, 2) for name in names]


def test_worked_examples():
    assert percent(caption_scores([SAT], [[IS]]), "BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4") == [83.33, 70.71, 50, 0]
    assert percent(summary_scores([SAT], [[IS]]), "ROUGE-1", "ROUGE-2", "ROUGE-L") == [83.33, 60, 83.33]
    assert percent(caption_scores(["the cat"], [[IS]]), "BLEU-1", "COCO ROUGE-L") == [13.53, 45.86]
    short = summary_scores(["the cat"], [[IS]])
    assert percent(short, "ROUGE-L", "ROUGE-L precision", "ROUGE-L recall") == [50, 100, 33.33]
    assert percent(english([SAT], [IS]), "WER") == [16.67]
    assert percent(english(["sitting"], ["kitten"]), "CER") == [50]


def test_cider_is_ten_for_copies_and_zero_for_one_clip():
    texts = ["one dog runs far", "two cats sleep here"]
    assert percent(caption_scores(texts, [[text] for text in texts]), "CIDEr-D") == [1000]
    assert percent(caption_scores([SAT], [[SAT]]), "CIDEr-D") == [0]


def test_captions_lose_case_and_punctuation_and_say_how():
    scores = caption_scores(["The cat, sat on the MAT."], [[SAT]])
    assert percent(scores, "BLEU-4") == [100]
    assert "tokens=ptb-nltk-imitation" in scores["CIDEr-D"].signature
    assert "METEOR" not in scores


def test_an_empty_hypothesis_matches_nothing():
    assert not any(score.value for score in caption_scores(["", "..."], [[IS], [SAT]]).values())
    assert not any(score.value for score in summary_scores([""], [[IS]], [IS]).values())
    assert percent(english([""], [IS]), "WER", "CER") == [100, 100]


@pytest.mark.parametrize("score", [caption_scores, summary_scores])
@pytest.mark.parametrize(("hypotheses", "references"), [([], []), ([SAT], [[]]), ([SAT], [[IS], [IS]])])
def test_unpaired_input_is_an_error(score, hypotheses, references):
    with pytest.raises(ValueError, match="at least one"):
        score(hypotheses, references)


@few
@given(sentences)
def test_a_copy_is_perfect(text):
    assert percent(summary_scores([text], [[text]]), "BLEU-4", "ROUGE-1", "ROUGE-2", "ROUGE-L") == [100] * 4
    assert percent(english([text], [text]), "WER") == [0]


@few
@given(corpora)
def test_order_does_not_matter(corpus):
    backwards = [(text, references[::-1]) for text, references in corpus[::-1]]
    for score in (caption_scores, summary_scores):
        one, other = (score(*zip(*items, strict=True)) for items in (corpus, backwards))
        assert percent(one, *one) == pytest.approx(percent(other, *one), abs=0.011)


@few
@given(corpora)
def test_scores_agree_with_the_libraries_own(corpus):
    texts, references = zip(*corpus, strict=True)
    coco, _ = Bleu().compute_score(dict(enumerate(references)), {n: [text] for n, text in enumerate(texts)}, verbose=0)
    captions, summaries = caption_scores(texts, references), summary_scores(texts, references)
    for order, expected in enumerate(coco, 1):
        # Where no n-gram matches, the COCO code's small constants leave a little above zero.
        ours = captions[f"BLEU-{order}"].value
        assert ours == pytest.approx(expected, abs=1e-4 if ours else 1e-3)
    rouge = RougeScorer(["rouge1", "rouge2", "rougeL"], use_stemmer=True)
    for kind in "12L":
        values = [rouge.score_multi(accepted, text)[f"rouge{kind}"].fmeasure for text, accepted in corpus]
        assert summaries[f"ROUGE-{kind}"].value == pytest.approx(sum(values) / len(values))
    assert summaries["ROUGE-L"].value <= summaries["ROUGE-1"].value + 1e-12


@pytest.mark.skipif(not java_works(), reason="METEOR 1.5 is a Java program")
@pytest.mark.acceptance
def test_meteor_pools_as_its_program_does():
    texts, references = [SAT, "a dog runs", "", "men cook"], [[SAT], ["a hound is running", IS], [IS], ["a man cooks"]]
    expected, _ = Meteor().compute_score(dict(enumerate(references)), {n: [text] for n, text in enumerate(texts)})
    meteor = CaptionScorer(references, java=True).score(texts)["METEOR"]
    assert meteor.value == pytest.approx(expected)
    assert "variant=1.5 tokens=ptb-stanford" in meteor.signature


def test_content_f1_ignores_order_stop_words_and_task_words():
    references = [["Learn pruning roses in this video."], ["It is what it is."]]
    for summary in ["prune rose bushes", "the bushes and their roses were pruned in a free video"]:
        score = summary_scores([summary, "x"], references, task_words=["learn", "free", "video"])["Content F1"]
        assert score.value == pytest.approx(0.8)
        assert "skipped=1 items=1" in score.signature


@pytest.mark.parametrize(
    ("summary", "reference", "expected"),
    [("고양이가 매트 위에 앉았다", "고양이가 매트 위에 있다", 75), ("猫在垫子上。", "猫在椅子上", 80)],
)
def test_rouge_does_not_erase_other_scripts(summary, reference, expected):
    scores = summary_scores([summary], [[reference]])
    assert percent(scores, "ROUGE-1", "Content F1") == [expected] * 2
    assert "unicode" in scores["ROUGE-1"].signature


def test_copied_share_counts_four_grams():
    assert copied_share(["One, two three four nine."], ["zero one two three four five"]).value == 0.5


def test_speech_tokens():
    assert speech_tokens("“It’s  forty-two,” the ＢＥＥＳ' 'king' said.") == "it's forty two the bees king said"


def test_error_rates_are_pooled_and_may_exceed_one():
    assert percent(english(["a b c", "x", "y"], ["a b c", "d", ""]), "WER") == [50]
    assert percent(english(["x y z"], ["a"]), "WER") == [300]
    with pytest.raises(ValueError, match="no words"):
        english(["a"], ["..."])


@pytest.mark.parametrize(
    ("language", "written", "spoken", "name"),
    [
        ("en", "In 1455, the 2nd 3,000.", "in fourteen fifty-five the second three thousand", "WER, numerals spelt"),
        ("ko", "제가 피 끓는 20대 때.", "제가 피끓는 이십 대 때", "CER"),
        ("zh", "2020年有 35 个。", "二零二零年有三十五个", "CER"),
    ],
)
def test_numerals_are_spelt_on_both_sides(language, written, spoken, name):
    score = speech_scores([written, spoken], [spoken, written], [language] * 2)[name]
    assert score.value == 0
    assert "numerals=spelt" in score.signature


def test_the_interval_has_the_width_that_theory_gives():
    score = mean("coin", [0, 1] * 200, {})
    assert (score.low, score.value, score.high) == pytest.approx((0.451, 0.5, 0.549), abs=0.008)
    assert score == mean("coin", [1] * 200 + [0] * 200, {})
