"""From what a subtitle shows to what is said: each line once, at the time that it first appears."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from vidtell.text.sentences import join
from vidtell.timeline import Speech

_HOLD_SECONDS = 0.05  # rolling captions hold a finished line for 10 ms before it moves up
_MOST_CARRIED_LINES = 3  # roll-up captions show at most four


class Cue(NamedTuple):
    """Plain lines and when they are on screen. Blank lines are kept: they tell rolling captions apart."""

    start: float
    end: float
    lines: list[str]

    @property
    def shown(self) -> list[str]:
        return [line for line in self.lines if line]

    @property
    def is_hold(self) -> bool:
        return self.end - self.start <= _HOLD_SECONDS


def without_layers(events: Iterable[Cue]) -> list[Cue]:
    """Each ASS event once: outlines and shadows are drawn by repeating it on several layers."""
    return list({(event.start, event.end, *event.shown): event for event in events}.values())


def spoken(cues: Iterable[Cue]) -> list[Speech]:
    """The cues in time order. One that ends before it starts keeps its words and lasts no time."""
    ordered = sorted((cue for cue in cues if cue.shown), key=lambda cue: cue.start)
    return [
        Speech(start=max(0.0, cue.start), end=max(0.0, cue.start, cue.end), text=join(cue.lines))
        for cue in (_unrolled(ordered) if _is_rolling(ordered) else ordered)
    ]


def _is_rolling(cues: list[Cue]) -> bool:
    """Whether repeating the previous line is the file's habit, rather than something that a speaker did."""
    repeats = [
        cue for before, cue in pairwise(cues) if (len(cue.lines) > 1 or cue.is_hold) and _carried_lines(before, cue)
    ]
    return 2 * len(repeats) >= len(cues) - 1 and (len(repeats) > 1 or any(cue.is_hold for cue in repeats))


def _unrolled(cues: list[Cue]) -> Iterator[Cue]:
    yield cues[0]
    for before, cue in pairwise(cues):
        if fresh := cue.shown[_carried_lines(before, cue) :]:
            yield cue._replace(lines=fresh)


def _carried_lines(before: Cue, cue: Cue) -> int:
    """How many of the cue's first lines are the last lines of the one before."""
    earlier, lines = before.shown, cue.shown
    # New words arrive on the bottom row, so a line there is fresh even if it repeats the one above.
    brings_a_line = len(cue.lines) > 1 and bool(cue.lines[-1]) and not cue.is_hold
    most = min(len(lines) - brings_a_line, _MOST_CARRIED_LINES)
    return next((count for count in range(most, 0, -1) if lines[:count] == earlier[-count:]), 0)
