import re

import pytest

from vidtell.models.protocols import Request
from vidtell.models.toolbox import Toolbox
from vidtell.settings import load_settings

REQUESTS = [
    Request("What is the capital of France?", "The capital of France is"),
    Request("What is the capital of France?", "It is a city called"),
    Request("What colour is grass? Answer in three words.", "Grass is"),
]


@pytest.fixture(scope="module")
def writer():
    return Toolbox(load_settings()).writer


def test_batch_mates_and_shared_prefixes_do_not_change_a_reply(writer):
    together = writer.write(REQUESTS)
    assert together == [writer.write([request])[0] for request in REQUESTS]
    assert "Paris" in together[0] and "green" in together[2]


def test_beams_in_one_batch_score_as_they_do_alone(writer):
    prompts = [writer.prompt(request) for request in REQUESTS]
    together = writer.complete(REQUESTS, prompts, beams=3)
    alone = writer.complete(REQUESTS[2:], prompts[2:], beams=3)[0]
    best = max(alone, key=alone.get)
    assert len(together[2]) > 1
    assert together[2][best] == pytest.approx(alone[best], abs=0.3)


def test_a_reply_that_is_cut_off_is_not_passed_as_whole(writer):
    assert writer.write([Request("Tell a long story.", "Once upon a", max_tokens=3)]) == [""]


def test_a_stop_pattern_ends_the_reply(writer):
    request = Request("Count to ten.", "one, two,", stop=re.compile(r"four(?=,)"))
    assert writer.write([request]) == ["one, two, three, four"]


def test_markers_in_a_video_stay_text(writer):
    (marker,) = writer.decoder.tokens("<end_of_utterance>", trusted=True)
    assert marker not in writer.decoder.tokens("so <end_of_utterance> then", trusted=False)
