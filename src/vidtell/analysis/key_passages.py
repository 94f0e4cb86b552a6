"""Choosing the few lines that best stand for a stretch of a video."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vidtell.models.protocols import Floats
from vidtell.text.sentences import join
from vidtell.text.words import content_stems, length_in_words
from vidtell.timeline import Span, TimedText

MAX_SPANS, MAX_SECONDS = 3, 90.0  # more evidence than this is no help to someone who wants to check a claim
JOINING_GAP = 1.5  # lines closer than this are cited as one span
REPEAT = 0.85  # likeness above which a line adds nothing

# In English, what tells that a line states the subject, or that it leans on something outside itself.
_SIGNS = (
    (re.compile(r"(?i)\b(?:to (?:talk|tell|show|share|explain|discuss)|today|in this (?:video|talk|lecture))\b"), 0.08),
    (re.compile(r"\?\W*$"), -0.1),
    (re.compile(r"(?i)^(?:\W*(?:and|so|but|now)\b)*\W*(?:because|it|this|that|these|those|they|he|she|here)\b"), -0.05),
    (re.compile(r"^[a-z]|\b[Tt]hank"), -0.08),
)


@dataclass(frozen=True)
class Passage:
    """Lines in order of merit."""

    lines: Sequence[TimedText]

    @property
    def text(self) -> str:
        return join(line.text for line in sorted(self.lines, key=lambda line: line.start))

    @property
    def evidence(self) -> list[Span]:
        spans: list[Span] = []
        for line in sorted(self.lines, key=lambda line: line.start):
            if spans and line.start - spans[-1].end < JOINING_GAP:
                spans[-1].end = max(spans[-1].end, line.end)
            else:
                spans.append(Span(start=line.start, end=line.end))
        return spans

    def is_citable(self) -> bool:
        spans = self.evidence
        return len(spans) <= MAX_SPANS and sum(span.duration for span in spans) <= MAX_SECONDS


def substance(lines: Sequence[TimedText]) -> Floats:
    """From 0 to 1: a line with few words of meaning says little, however typical it is."""
    return np.array([min(1.0, len(set(content_stems(line.text))) / 8) for line in lines], np.float32)


def gist(lines: Sequence[TimedText], vectors: Floats) -> Floats:
    """The unit vector of what the lines are about."""
    total = (substance(lines) + 1e-3) @ vectors
    return np.asarray(total / max(1e-6, float(np.linalg.norm(total))))


def merits(lines: Sequence[TimedText], vectors: Floats, about: Floats) -> Floats:
    """How well each line would stand alone for `about`."""
    manner = np.array([sum(weight for sign, weight in _SIGNS if sign.search(line.text)) for line in lines])
    return np.asarray(vectors @ about + 0.6 * _key_word_weight(lines) + 0.1 * substance(lines) + manner, np.float32)


def _key_word_weight(lines: Sequence[TimedText]) -> Floats:
    """From 0 to 1: how much a line has of the words that keep coming back."""
    stems = [set(content_stems(line.text)) for line in lines]
    counts = Counter(stem for line in stems for stem in line)
    weights = np.array(
        [sum(sorted(math.log(counts[s]) for s in line if len(s) > 3)[-5:]) for line in stems], np.float32
    )
    return np.asarray(weights / max(1e-6, weights.max()))


def key_passage(lines: Sequence[TimedText], vectors: Floats, merit: Floats, *, words: int) -> Passage:
    """The best lines that do not repeat each other, up to about `words`."""
    chosen: list[int] = []
    for index in np.argsort(-merit, kind="stable")[:40].tolist():
        longer = Passage([lines[each] for each in (*chosen, index)])
        if (vectors[chosen] @ vectors[index]).max(initial=0) < REPEAT and longer.is_citable():
            if chosen and length_in_words(longer.text) > words:
                break
            chosen.append(index)
    return Passage([lines[index] for index in chosen])
