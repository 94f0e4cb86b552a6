import pytest

from vidtell.api.evaluate import evaluate
from vidtell.evaluation.caption_metrics import CaptionScorer, java_works
from vidtell.evaluation.datasets import caption_set, chapter_set, speech_set, summary_set
from vidtell.evaluation.joining import join_clips, joined
from vidtell.evaluation.outputs import TextOutput, read_outputs
from vidtell.evaluation.ted import Talk, bare_sentences
from vidtell.media.probe import probe

COCO_RESULTS = "coco-metrics/captions_val2014_fakecap_results.json"
COCO = {"BLEU-1": 0.579, "BLEU-2": 0.404, "BLEU-3": 0.279, "BLEU-4": 0.191, "COCO ROUGE-L": 0.396, "CIDEr-D": 0.600}


@pytest.mark.parametrize(
    ("read", "name", "split", "items", "train"),
    [
        (caption_set, "msrvtt", "val", 100, 494),
        (caption_set, "msvd", "test", 40, 0),
        (speech_set, "ljspeech", "test", 60, 0),
        (speech_set, "korean", "test", 80, 0),
        (speech_set, "chinese", "test", 22, 0),
        (speech_set, "talks", "test", 4, 0),
        (summary_set, "ted", "test", 103, 1132),  # three hold nothing but cues such as (Music)
        (summary_set, "how2", "test", 28, 0),
        (summary_set, "qmsum", "test", 26, 0),
        (chapter_set, "ted", "test", 20, 226),
        (chapter_set, "qmsum", "test", 26, 0),
        (chapter_set, "vt-ssum", "val", 50, 0),
    ],
)
def test_published_layouts(data, read, name, split, items, train):
    dataset = read(data / name, split)
    assert (len({item.id for item in dataset.items}), len(dataset.train)) == (items, train)
    if read in (caption_set, speech_set):
        assert all(item.path.is_file() for item in dataset.items)


def test_a_talks_reference_is_in_its_spoken_language(data):
    mammals = next(item for item in speech_set(data / "talks").items if item.id == "mammals.mp4")
    assert mammals.language == "en"
    assert "What is a mammal?" in mammals.text


def test_nothing_but_the_topic_marks_a_join():
    transcript = "(Music)\n\nHello! Thank you. Bees [unclear] dance (Laughter) daily. Thanks to that, they eat. Thanks."
    talk = Talk(id="1", title="", description="Bees.", duration=9, transcript=transcript + "\n\n(Applause)")
    assert bare_sentences(talk) == ["Bees dance daily.", "Thanks to that, they eat."]


def test_clips_are_joined_within_their_talk(data, tmp_path):
    talks = joined(speech_set(data / "korean").items)
    assert [len(talk.clips) for talk in talks] == [40, 40]
    assert talks[0].text == " ".join(clip.text for clip in talks[0].clips)
    paths = [clip.path for clip in talks[0].clips[:3]]
    expected = sum(probe(path).duration + 0.3 for path in paths)
    assert probe(join_clips(paths, tmp_path / "talk.wav")).duration == pytest.approx(expected, abs=0.02)


def test_published_coco_scores_without_java(data):
    items = caption_set(data / "coco-metrics").items
    outputs = read_outputs(data / COCO_RESULTS, TextOutput, [item.id for item in items])
    scorer = CaptionScorer([item.references for item in items], java=False, tokenised=True)
    scores = scorer.score([output.text for output in outputs])
    assert {name: round(scores[name].value, 3) for name in COCO} == COCO


@pytest.mark.acceptance
@pytest.mark.skipif(not java_works(), reason="METEOR 1.5 is a Java program")
def test_published_coco_scores_with_java(data):
    scores = evaluate("caption", data / "coco-metrics", outputs=data / COCO_RESULTS).scores
    assert {name: round(scores[name].value, 3) for name in [*COCO, "METEOR"]} == COCO | {"METEOR": 0.195}


@pytest.mark.parametrize(
    ("system", "expected"),
    [
        ("Bart_text_only.txt", [64.05, 46.39, 58.86]),
        pytest.param("Bart_forget_gate_img_TF.txt", [67.96, 51.40, 63.25], marks=pytest.mark.acceptance),
    ],
)
def test_published_how2_scores(data, system, expected):
    folder = data / "how2" / "published-outputs"
    report = evaluate("summarize", folder, outputs=folder / system)
    assert report.items == 2127
    assert [round(100 * report.scores[f"How2 ROUGE-{kind}"].value, 2) for kind in "12L"] == expected
