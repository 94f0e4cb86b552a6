"""Cutting speech into cues that can be read at a glance."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from vidtell.text.sentences import UNSPACED, UNSPACED_CHARACTER, join
from vidtell.timeline import Speech, Timeline

LONGEST_SECONDS = 7.0
SHORTEST_SECONDS = 0.7  # less is a flash
_COMFORTABLE_SECONDS = 1.2

_OPENERS = "「『（《〈【“‘(\\["
_CLOSERS = "、。，．！？：；」』）》〉】”’…ー々ぁぃぅぇぉっゃゅょァィゥェォッャュョ,.!?:;)\\]"
# What no line may break: a word, or one unspaced character with the punctuation that clings to it.
_UNIT = re.compile(f"[{_OPENERS}]{{0,3}}[{UNSPACED}][{_CLOSERS}]{{0,3}}|[^\\s{UNSPACED}]+[{_CLOSERS}]{{0,3}}")
_HANGUL = re.compile("[\uac00-\ud7af]")


class Cue(NamedTuple):
    start: float
    end: float
    text: str

    @property
    def lines(self) -> list[str]:
        return _Text(self.text).lines()


def readable_cues(timeline: Timeline) -> list[Cue]:
    """The speech as cues of at most two lines, in order and without overlap."""
    cut = sorted((cue for speech in timeline.speech or [] for cue in _cut(speech)), key=lambda cue: cue.start)
    cues = _without_flashes(cut)
    limits = [cue.start for cue in cues[1:]]
    if cues:
        limits.append(max(timeline.source.duration, cues[-1].end, cues[-1].start + SHORTEST_SECONDS))
    return [
        cue._replace(end=min(max(cue.end, cue.start + _COMFORTABLE_SECONDS), cue.start + LONGEST_SECONDS, limit))
        for cue, limit in zip(cues, limits, strict=True)
    ]


class _Text:
    """A text and the places where it may break. Units are counted from 0, and ranges of them are half-open."""

    def __init__(self, text: str) -> None:
        self.text = " ".join(text.split())
        self.width = _line_width(self.text)
        units = [part for unit in _UNIT.finditer(self.text) for part in self._narrowed(*unit.span())]
        self.starts, self.ends = [start for start, _ in units], [end for _, end in units]
        self.count = len(units)

    def between(self, first: int, stop: int) -> str:
        return self.text[self.starts[first] : self.ends[stop - 1]]

    def reach(self, first: int, lines: int) -> int:
        """Where `lines` full lines from unit `first` stop."""
        for _ in range(lines):
            if first < self.count:
                first = max(first + 1, bisect_right(self.ends, self.starts[first] + self.width))
        return first

    def break_cost(self, stop: int) -> float:
        """How much a break before unit `stop` hinders the reader."""
        before = self.between(stop - 1, stop).rstrip("\"'”’」』)）")[-1:]
        if stop == self.count or before in ".!?…。！？؟।":
            return 0.0
        return 0.5 if before in ",;:—–、，；：،" else 3.0

    def lines(self) -> list[str]:
        def cost(stop: int) -> tuple[int, float]:
            upper, lower = len(self.between(0, stop)), len(self.between(stop, self.count))
            return max(upper, lower, self.width), self.break_cost(stop) + 4 * abs(upper - lower) / self.width

        if self.reach(0, 1) == self.count:
            return [self.text]
        stop = min(range(1, self.count), key=cost)
        return [self.between(0, stop), self.between(stop, self.count)]

    def _narrowed(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """Thai and Lao have no spaces between words, so a long run must be cut. An address must not be."""
        if end - start > self.width and not self.text[start:end].isascii():
            for place in range(start, end):
                if place - start >= self.width // 2 and unicodedata.category(self.text[place]) == "Lo":
                    yield start, place
                    start = place
        yield start, end


def _line_width(text: str) -> int:
    if 3 * len(UNSPACED_CHARACTER.findall(text)) > len(text):
        return 16
    return 20 if 3 * len(_HANGUL.findall(text)) > len(text) else 42


def _cut(speech: Speech) -> list[Cue]:
    text = _Text(speech.text)
    if not text.count:
        return []
    has_no_pauses_to_cut_at = not speech.words and text.reach(0, 1) == text.count
    if has_no_pauses_to_cut_at or (text.reach(0, 2) == text.count and speech.duration <= LONGEST_SECONDS):
        return [Cue(speech.start, speech.end, text.text)]
    starts, ends = _unit_times(speech, text)
    return [Cue(starts[first], ends[stop - 1], text.between(first, stop)) for first, stop in _best(text, starts, ends)]


def _unit_times(speech: Speech, text: _Text) -> tuple[list[float], list[float]]:
    """When each unit starts and ends.

    The n-th letter of the text takes the time of the n-th letter of the words, in proportion if the text was edited.
    """
    words = [word for word in speech.words if word.text.strip()]
    if not words or words[0].start < speech.start - 1 or words[-1].end > speech.end + 1:
        words = [speech]  # there are none, or the sentence was moved without them
    edges = [0, *accumulate(len("".join(word.text.split())) for word in words)]
    letters = [0, *accumulate(end - start for start, end in zip(text.starts, text.ends, strict=True))]

    def time(letter: int, nudge: float) -> float:
        place = letter * edges[-1] / letters[-1]
        index = bisect_right(edges, place + nudge, 1, len(words)) - 1
        share = (place - edges[index]) / (edges[index + 1] - edges[index])
        return min(max(words[index].start + share * words[index].duration, speech.start), speech.end)

    # At the edge between two words, a start belongs to the later and an end to the earlier.
    starts = list(accumulate((time(letter, 1e-6) for letter in letters[1:-1]), max, initial=speech.start))
    return starts, [*(time(letter, -1e-6) for letter in letters[1:-1]), speech.end]


def _best(text: _Text, starts: list[float], ends: list[float]) -> Iterator[tuple[int, int]]:
    """The cheapest division into cues: few, evenly filled, and broken at punctuation or a pause."""
    pauses = [*(min(start - end, 1.0) for start, end in zip(starts[1:], ends, strict=False)), 0.0]
    breaks = [0.0, *(text.break_cost(stop) - 2 * pause for stop, pause in enumerate(pauses, 1))]
    costs, stops = [0.0] * (text.count + 1), [text.count] * text.count
    for first in reversed(range(text.count)):
        options: list[tuple[float, int]] = []
        for stop in range(first + 1, text.reach(first, 2) + 1):
            seconds = ends[stop - 1] - starts[first]
            if options and seconds > LONGEST_SECONDS:
                break
            empty = 1 - (text.ends[stop - 1] - text.starts[first]) / (2 * text.width)
            options.append((2 + 3 * empty * empty + 4 * (seconds < 1) + breaks[stop] + costs[stop], stop))
        costs[first], stops[first] = min(options)
    first = 0
    while first < text.count:
        yield first, stops[first]
        first = stops[first]


def _without_flashes(cues: list[Cue]) -> list[Cue]:
    """Joins a cue to one that would follow too soon or, if they do not fit together, holds that one back."""
    kept: list[Cue] = []
    for cue in cues:
        if kept and cue.start - kept[-1].start < SHORTEST_SECONDS:
            before = kept[-1]
            both = _Text(join([before.text, cue.text]))
            if both.reach(0, 2) == both.count:
                kept[-1] = Cue(before.start, max(before.end, cue.end), both.text)
                continue
            cue = cue._replace(start=before.start + SHORTEST_SECONDS)
        kept.append(cue)
    return kept
