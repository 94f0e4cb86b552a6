"""Groups stills into views, and picks the frames that show each."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Sequence
from itertools import pairwise

import cv2
import numpy as np

from vidtell.analysis import ink
from vidtell.analysis.likeness import Pixels, colour_gap, distance, mismatch
from vidtell.analysis.stills import Still
from vidtell.analysis.views import View
from vidtell.timeline import Span

SHORTEST_VIEW = 4.0  # seconds of moving footage; briefer changes are action within a view
LONG_VIEW = 15.0  # after this long, a smaller change earns a new description


def find_views(shots: Sequence[Span], stills: Sequence[Still], picture_at: Callable[[float], Pixels]) -> list[View]:
    """Views that cover each shot that has a still. `picture_at` loads the still of a given start."""
    views: list[View] = []
    originals = _Originals(picture_at)
    starts = [still.start for still in stills]
    for shot in shots:
        last = len(stills) if shot is shots[-1] else bisect_left(starts, shot.end)
        groups = _split(stills[bisect_left(starts, shot.start) : last])
        edges = [shot.start, *(group[0].start for group in groups[1:]), shot.end]
        for group, (start, end) in zip(groups, pairwise(edges), strict=False):
            chosen = _most_useful(group)
            like = originals.match_or_add(chosen[0], len(views)) if len(chosen) == 1 else None
            views.append(View(start=start, end=end, frames=[still.start for still in chosen], like=like))
    return views


def _split(stills: Sequence[Still]) -> list[list[Still]]:
    groups: list[list[Still]] = []
    for still in stills:
        if groups and not _opens_view(still, groups[-1][0], stills[-1].end - still.start):
            groups[-1].append(still)
        else:
            groups.append([still])
    return groups


def _opens_view(still: Still, anchor: Still, seconds_left: float) -> bool:
    lasted = still.start - anchor.start
    if still.is_new_slide:
        return lasted >= 1 and seconds_left >= 1
    if lasted < SHORTEST_VIEW or seconds_left < SHORTEST_VIEW / 2:
        return False
    return _novelty(anchor, still) > (0.15 if lasted > LONG_VIEW else 0.4)


def _novelty(seen: Still, other: Still) -> float:
    """About 0.2 once the same things have moved about, and 0.4 or more for other things."""
    # Graphics keep their colours whatever they show, and their shapes change only on purpose.
    colours = 0.7 if seen.is_graphic and other.is_graphic else colour_gap(seen.thumbnail, other.thumbnail)
    return colours * mismatch(seen.thumbnail, other.thumbnail)


def _most_useful(stills: Sequence[Still]) -> list[Still]:
    start, end = stills[0].start, stills[-1].end

    def merit(still: Still) -> float:
        off_centre = abs(still.start + still.end - start - end) / (end - start + 1e-6)
        return still.sharpness * (1 - 0.4 * off_centre) * min(1.0, 0.5 + (still.end - still.start) / 3)

    # Sharp, near the middle, and long on screen.
    chosen = [max(stills, key=merit)]
    # A long view is judged by its dozen best stills, so that the cost of comparing stays small.
    rest = sorted((still for still in stills if still is not chosen[0]), key=merit)[-12:]
    rest = [still for still in rest if still.sharpness > 0.6 * chosen[0].sharpness]
    while rest and len(chosen) < 3:
        novelties = [min(_novelty(seen, still) for seen in chosen) for still in rest]
        if max(novelties) < 0.25:
            break
        chosen.append(rest.pop(int(np.argmax(novelties))))
    return chosen


class _Originals:
    """The views that need a description of their own."""

    def __init__(self, picture_at: Callable[[float], Pixels]) -> None:
        self._picture_at = picture_at
        self._known: deque[tuple[int, Still]] = deque(maxlen=200)  # bounded, to keep the search linear

    def match_or_add(self, still: Still, index: int) -> int | None:
        if self._known:
            like, nearest = min(self._known, key=lambda known: distance(known[1].thumbnail, still.thumbnail))
            if self._look_the_same(nearest, still):
                return like
        self._known.append((index, still))
        return None

    def _look_the_same(self, one: Still, other: Still) -> bool:
        if distance(one.thumbnail, other.thumbnail) > 10 or mismatch(one.thumbnail, other.thumbnail) > 0.3:
            return False
        first, second = self._grey(one), self._grey(other)
        if first.shape != second.shape:
            return False
        rewritten = ink.differs(first, second) & (ink.ink_of(first) | ink.ink_of(second))
        # On a slide one digit matters; on footage, only a patch as dense as a caption.
        may_be_slides = (one.is_static and other.is_static) or one.is_graphic
        return (
            ink.densest_line(rewritten) < ink.LETTER / 4
            if may_be_slides
            else ink.lettering(rewritten) < 1.5 * ink.WORDS
        )

    def _grey(self, still: Still) -> Pixels:
        grey = cv2.cvtColor(self._picture_at(still.start), cv2.COLOR_RGB2GRAY)
        scale = min(1.0, ink.GREY_SIDE / max(grey.shape))
        return np.asarray(cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8)
