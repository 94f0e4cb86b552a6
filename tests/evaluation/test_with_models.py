"""Each task, run through the command with its real models."""

import json

import pytest
from click.testing import CliRunner

from samples.synth import hold, slide, speak, write_video
from vidtell.cli.group import main
from vidtell.evaluation import judging

BEES = [
    "Bees gather nectar from flowers to make honey.",
    "A worker bee carries the nectar back to the hive.",
    "The bees store the honey in a comb of wax.",
    "The queen bee lays her eggs in the same comb.",
    "In winter the bees live on their honey.",
]
SHIPS = [
    "A sailing ship is driven by the wind.",
    "Sailors climb the mast to set the sails.",
    "The captain steers the ship with a rudder.",
    "A heavy keel keeps the ship upright at sea.",
    "In the harbour the crew drops the anchor.",
]


def run(*arguments):
    result = CliRunner().invoke(main, ["evaluate", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def scored(tmp_path):
    """The scores and saved outputs of a run, after checking that those outputs score the same again."""

    def score(task, rows, *options):
        data, saved = tmp_path / "set.jsonl", tmp_path / "saved.jsonl"
        data.write_text("".join(json.dumps(row) + "\n" for row in rows))
        report = json.loads(run(task, data, "--json", "--save", saved, *options))
        assert report["system"].startswith("preset=default")
        assert json.loads(run(task, data, "--json", "--outputs", saved, *options))["scores"] == report["scores"]
        values = {name: score["value"] for name, score in report["scores"].items()}
        return values, [json.loads(line) for line in saved.read_text().splitlines()]

    return score


def test_shots(scored, tmp_path):
    write_video(tmp_path / "a.mp4", hold(slide("One", paper="red"), 2) + hold(slide("Two", paper="blue"), 3))
    scores, saved = scored("shots", [{"path": "a.mp4", "boundaries": [2]}])
    assert (scores["F1"], saved) == (1, [{"id": "a.mp4", "boundaries": [2]}])
    table = run("shots", tmp_path / "set.jsonl").splitlines()
    assert table[2].split() == ["preset=default", "even", "spacing"]
    assert table[3].split() == ["F1", "[1]", "100.0", "0.0"]
    assert "[1] tolerance=2-frames items=1" in table


def test_transcribe_joined(scored, tmp_path):
    rows = [{"path": f"{number}.m4a", "text": text} for number, text in enumerate(SHIPS[:3])]
    for row in rows:
        write_video(tmp_path / row["path"], sound=speak(row["text"]))
    scores, saved = scored("transcribe", rows, "--join")
    assert [row["id"] for row in saved] == ["joined"]
    assert scores["WER"] < 0.2


def test_chapters(scored):
    scores, saved = scored("chapters", [{"sentences": BEES + SHIPS, "starts": [5], "duration": 600}])
    assert saved[0]["starts_at_true_count"] == [0, 5]
    assert scores["WindowDiff at true count"] == 0


def test_summarize(scored):
    scores, saved = scored("summarize", [{"text": " ".join(BEES), "references": "How bees make honey from nectar."}])
    assert scores["Content F1"] > 0.1
    assert saved[0]["sentences"]
    assert all(any(source in claim["evidence"] for source in BEES) for claim in saved[0]["sentences"])


def test_caption(scored, data, monkeypatch):
    monkeypatch.setattr(judging, "java_works", lambda: False)
    references = json.loads((data / "msrvtt" / "references.json").read_text())["video8323"]["captions"]
    scores, saved = scored("caption", [{"path": str(data / "msrvtt/clips/video8323.mp4"), "references": references}])
    assert "cat" in saved[0]["text"]
    assert scores["BLEU-1"] > 0.5
