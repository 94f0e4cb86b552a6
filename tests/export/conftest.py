import pytest

from vidtell.timeline import Timeline


@pytest.fixture
def timeline(tmp_path):
    """A minute of talk.webm with every stage filled in."""

    def spans(step, **texts):
        ((field, values),) = texts.items()
        return [{"start": n * step, "end": (n + 1) * step, field: value} for n, value in enumerate(values)]

    lines = [f"This is line {number}." for number in range(30)]
    lines[21] = "The café by the river floods."
    return Timeline.model_validate(
        {
            "source": {"path": str(tmp_path / "talk.webm"), "duration": 60, "hash": "abc"},
            "language": "en",
            "made_with": {"speech": {"model": "whisper-base", "settings": {"beam": 1}}},
            "speech": spans(2, text=lines),
            "descriptions": [
                view | {"frames": [view["start"] + 1]} for view in spans(30, text=["A hill.", "A flood."])
            ],
            "screen_text": spans(30, text=["Rivers"]),
            "chapters": spans(20, title=["Source", "Valley", "Sea"]),
            "summary": {
                "text": "A river floods.",
                "sentences": [
                    {"text": "A river floods.", "evidence": [{"start": 42, "end": 44}, {"start": 6, "end": 8}]}
                ],
            },
            "warnings": ["A packet was damaged."],
        }
    )
