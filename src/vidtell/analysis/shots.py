"""Finds cuts, dissolves and fades in a stream of thumbnails.

Every frame costs one subtraction. Only the few that stand out pay for a search for motion that would explain them.
"""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile
from math import inf
from operator import attrgetter

import numpy as np

from vidtell.analysis.likeness import BLANK_DETAIL, Pixels, detail, distance, is_blank, mismatch
from vidtell.timeline import Span

SHORTEST_SHOT = 0.3
LONGEST_FLASH = 0.45
NEIGHBOURHOOD = 0.5  # seconds on each side that say how much motion is usual; long enough to see past repeated frames
LEAST_JUMP = 3.0  # a change of `distance` that is worth a look
LEAST_SURPRISE = 1.25  # and how many times the usual change it must be
LEAST_FLASH = 12.0
DISSOLVE_REACHES = (0.2, 0.35, 0.6, 1.0)  # half lengths, in seconds
SHORTEST_BLANK_SHOT = 1.0  # a briefer blank is the middle of a fade

_time = attrgetter("time")


@dataclass(slots=True)
class Transition:
    """One shot gives way to the next at `time`. Pictures in [start, end) belong to neither."""

    time: float
    start: float
    end: float
    certainty: float = inf


@dataclass(slots=True)
class _Moment:
    time: float
    thumbnail: Pixels
    jump: float  # `distance` from the frame before
    is_cut: bool = False
    detail: float = 0.0
    is_blank: bool = False


class ShotDetector:
    """Feed it frames in order with `add`, then call `finish`. It holds a few seconds of thumbnails."""

    def __init__(self) -> None:
        self.transitions: list[Transition] = []
        self._recent: deque[_Moment] = deque(maxlen=64)  # judged for cuts
        self._coming: deque[_Moment] = deque()  # not yet
        self._samples: list[_Moment] = []  # ten a second, free of flashes, for what is gradual
        self._judged = 0
        self._start = inf
        self._blank_since: float | None = None

    @property
    def settled_until(self) -> float:
        """Transitions before this time are known."""
        return self._samples[self._judged - 1].time - DISSOLVE_REACHES[-1] / 2 if self._judged else -inf

    def add(self, time: float, thumbnail: Pixels) -> None:
        coming = self._coming
        coming.append(_Moment(time, thumbnail, distance(coming[-1].thumbnail, thumbnail) if coming else 0.0))
        while len(coming) > 3 and time - coming[0].time > NEIGHBOURHOOD:
            self._judge_next_frame()

    def finish(self, start: float, end: float) -> list[Span]:
        """Shots that cover [start, end) without a gap."""
        while self._coming:
            self._judge_next_frame()
        while self._judged < len(self._samples):
            self._judge_next_sample()
        if self._blank_since is not None and end - self._blank_since < SHORTEST_BLANK_SHOT:
            self.transitions = [each for each in self.transitions if each.time < self._blank_since]
        inner = [each.time for each in self.transitions if start + SHORTEST_SHOT <= each.time <= end - SHORTEST_SHOT]
        return [Span(start=first, end=last) for first, last in pairwise([start, *inner, end])]

    def _judge_next_frame(self) -> None:
        moment = self._coming.popleft()
        self._start = min(self._start, moment.time)
        if moment.jump > LEAST_JUMP and moment.jump > LEAST_SURPRISE * self._recent[-1].jump:
            moment = self._judge_jump(moment)
        self._recent.append(moment)
        samples = self._samples
        if not samples or moment.is_cut or moment.time - samples[-1].time > 0.075:
            moment.detail = detail(moment.thumbnail)
            moment.is_blank = moment.detail < BLANK_DETAIL and is_blank(moment.thumbnail[0])
            samples.append(moment)
            while moment.time - samples[self._judged].time > DISSOLVE_REACHES[-1]:
                self._judge_next_sample()

    def _judge_jump(self, moment: _Moment) -> _Moment:
        """Returns the moment, or the first one after the flash that it starts."""
        before = self._recent[-1]
        frames_apart = 1
        if moment.jump > LEAST_FLASH and (length := self._flash_length(before, moment)):
            for _ in range(length):
                moment = self._coming.popleft()
            moment.jump = distance(before.thumbnail, moment.thumbnail)
            frames_apart += length
        usual = max(self._usual_jump(moment, reversed(self._recent)), self._usual_jump(moment, iter(self._coming)))
        # Motion builds up over the frames that a flash hides, though less than in proportion; 0.5 is coding noise.
        surprise = moment.jump / (usual * frames_apart**0.7 + 0.5)
        if moment.jump > LEAST_JUMP and surprise > LEAST_SURPRISE:
            # Amid violent motion only a wholly strange picture is a cut; amid calm, a jump cut shows too.
            moment.is_cut = mismatch(before.thumbnail, moment.thumbnail) > max(0.2, 0.85 - 0.12 * surprise)
        return moment

    def _flash_length(self, before: _Moment, first: _Moment) -> int:
        """After how many frames the picture comes back, or 0 if it does not."""
        for length, later in enumerate(self._coming, 1):
            if later.time - first.time > LONGEST_FLASH:
                break
            if distance(before.thumbnail, later.thumbnail) < 0.5 * first.jump:
                return length
        return 0

    @staticmethod
    def _usual_jump(moment: _Moment, outward: Iterator[_Moment]) -> float:
        """The second largest jump on one side: the largest may be another cut."""
        near = list(islice(outward, 2))
        near += takewhile(lambda other: abs(other.time - moment.time) <= NEIGHBOURHOOD, outward)
        return sorted(other.jump for other in near)[-2] if len(near) > 1 else 0.0

    def _judge_next_sample(self) -> None:
        sample = self._samples[self._judged]
        if sample.is_blank != (self._blank_since is not None):
            self._cross_blank_edge(sample)
        elif sample.is_cut:
            self._mark(Transition(sample.time, sample.time, sample.time))
        elif not sample.is_blank:
            for reach in DISSOLVE_REACHES:
                if certainty := self._dissolve_certainty(sample, reach):
                    self._mark(Transition(sample.time, sample.time - reach / 2, sample.time + reach / 2, certainty))
        self._judged += 1
        if self._judged > 64:
            del self._samples[:32]
            self._judged -= 32

    def _cross_blank_edge(self, sample: _Moment) -> None:
        since, self._blank_since = self._blank_since, sample.time if sample.is_blank else None
        if (sample.time if since is None else since) == self._start and sample.time - self._start < SHORTEST_BLANK_SHOT:
            return  # a fade in opens the first shot
        fade = 0.0 if sample.is_cut else SHORTEST_SHOT
        if since is None:
            self._mark(Transition(sample.time, sample.time - fade, sample.time))
        elif sample.time - since < SHORTEST_BLANK_SHOT and self.transitions:
            self.transitions[-1].end = sample.time + fade
        else:
            self._mark(Transition(sample.time, sample.time, sample.time + fade))

    def _dissolve_certainty(self, middle: _Moment, reach: float) -> float:
        """Above 0 if `middle` is a blend of two unlike pictures, `reach` before and after it."""
        samples = self._samples
        left = bisect_left(samples, middle.time - reach - 0.04, key=_time)
        right = bisect_right(samples, middle.time + reach + 0.04, key=_time) - 1
        first, last = samples[left], samples[right]
        # An even blend of unrelated pictures has half the detail of one that only brightens or dims, however it moves.
        dip = 4 * middle.detail / ((first.detail**0.5 + last.detail**0.5) ** 2 + 1e-6)
        if dip > 0.8 or middle is first or middle is last:
            return 0.0
        if first.is_blank or any(each.is_cut or each.is_blank for each in samples[left + 1 : right + 1]):
            return 0.0
        change = distance(first.thumbnail, last.thumbnail)
        nearer, farther = sorted(distance(middle.thumbnail, edge.thumbnail) for edge in (first, last))
        if change < 2 * LEAST_JUMP or nearer < 0.5 * farther:
            return 0.0
        blend = ((first.thumbnail.astype(np.uint16) + last.thumbnail) // 2).astype(np.uint8)
        impurity = distance(middle.thumbnail, blend) / change
        # At a low frame rate, a fade may pass through black or white between two frames.
        nearly_blank = middle.detail < 0.08 * min(first.detail, last.detail)
        # Motion blur also drains detail, but leaves an impurity near 0.9.
        certainty = 1.05 - dip - (0.0 if nearly_blank else max(impurity, 2 * impurity - 0.5))
        return certainty if certainty > 0 and mismatch(first.thumbnail, last.thumbnail) > 0.45 else 0.0

    def _mark(self, new: Transition) -> None:
        """Adds a transition, or joins it to the last one if they are the same event."""
        last = self.transitions[-1] if self.transitions else None
        if last is None or (new.start > last.end and new.time - last.time >= SHORTEST_SHOT):
            self.transitions.append(new)
            return
        last.start, last.end = min(last.start, new.start), max(last.end, new.end)
        if new.certainty > last.certainty:
            last.time, last.certainty = new.time, new.certainty
