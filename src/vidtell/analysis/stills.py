"""Chooses the frames worth keeping: the first good one of each shot, then one whenever the picture has changed."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce

import cv2
import numpy as np

from vidtell.analysis import ink
from vidtell.analysis.likeness import THUMBNAIL_SIZE, Pixels, detail, distance, is_blank
from vidtell.media.decode import Frame

SETTLING = 0.6  # seconds for which writing must stay put
MOVING_GAP = 2.0  # least seconds between stills, unless words appear or go
WORDS_GAP = 0.7
NEW_PICTURE = 14.0  # a `distance` that gestures seldom reach


@dataclass
class Still:
    """A kept frame, which stands for the picture in [start, end)."""

    start: float
    end: float
    thumbnail: Pixels
    sharpness: float
    is_static: bool
    is_new_slide: bool  # its words were replaced or added at a stroke, unlike handwriting


class _Glimpse:
    """One sampled frame, and what is worked out about it on demand."""

    def __init__(self, frame: Frame, shot: int, is_blend: bool) -> None:
        self.frame, self.time, self.shot, self.is_blend = frame, frame.time, shot, is_blend
        self.grey: Pixels = frame.grey(ink.GREY_SIDE)
        self.thumbnail: Pixels = frame.thumbnail(*THUMBNAIL_SIZE)
        self.brightness = cv2.mean(self.thumbnail[0])[0]
        self.followers: list[Pixels] = []

    def continues_in(self, later: "_Glimpse") -> bool:
        # A broadcast can change its picture size in mid-stream.
        return later.shot == self.shot and later.grey.shape == self.grey.shape

    @cached_property
    def moving(self) -> Pixels:
        """Pixels that do not stay as they are for SETTLING seconds."""
        changes = (ink.differs(self.grey, later, by=14) for later in self.followers)
        return reduce(np.bitwise_or, changes, np.zeros_like(self.grey))

    @cached_property
    def writing(self) -> Pixels:
        """Ink that stays put."""
        return ink.ink_of(self.grey) & ~self.moving

    @cached_property
    def calm(self) -> Pixels:
        """Pixels with no motion anywhere near."""
        return ~ink.spread_out(self.moving, 12)

    @cached_property
    def is_static(self) -> bool:
        # A pointer, or the speaker in a corner, may move.
        return ink.share(self.calm) > 0.85


class StillPicker:
    """Feed it a few frames a second with `add`, then call `finish`. Each chosen frame goes to `keep`."""

    def __init__(self, keep: Callable[[Frame], None]) -> None:
        self._keep = keep
        self._stills: list[Still] = []
        self._coming: deque[_Glimpse] = deque()
        self._previous: _Glimpse | None = None
        self._kept: _Glimpse | None = None  # what the last still shows, while it stands
        self._waiting_since: float | None = None

    def add(self, frame: Frame, shot: int, *, is_blend: bool) -> None:
        self._coming.append(_Glimpse(frame, shot, is_blend))
        while frame.time - self._coming[0].time > SETTLING:
            self._judge_next()

    def finish(self, end: float) -> list[Still]:
        while self._coming:
            self._judge_next()
        self._close(end)
        return self._stills

    def _judge_next(self) -> None:
        now = self._coming.popleft()
        soon = [later for later in self._coming if later.time - now.time <= SETTLING]
        soon = [later for later in soon if now.continues_in(later) and not later.is_blend]
        if self._previous and soon and self._is_flash(self._previous, now, soon[-1]):
            return
        now.followers = [later.grey for later in soon]
        if self._kept and not self._kept.continues_in(now):
            self._close(now.time)
        if detail(now.thumbnail) < 4 and is_blank(now.grey):
            self._close(now.time)
        elif self._has_changed(self._kept, now) if self._kept else self._can_open(now):
            self._take(now)
        self._previous = now

    @staticmethod
    def _is_flash(before: _Glimpse, now: _Glimpse, after: _Glimpse) -> bool:
        around = max(before.brightness, after.brightness) if before.shot == now.shot else after.brightness
        return now.brightness > around + 25

    def _can_open(self, now: _Glimpse) -> bool:
        """Moving footage shows more a little way in, but writing must be timed from its start."""
        if self._waiting_since is None:
            self._waiting_since = now.time
        if now.is_blend:
            # Better a blend than nothing, for a shot that is all transition.
            return not (self._coming and now.continues_in(self._coming[0]))
        if not now.followers or now.time - self._waiting_since > 0.45:
            return True
        return now.is_static or ink.densest_line(now.writing) > 2 * ink.WORDS

    def _has_changed(self, kept: _Glimpse, now: _Glimpse) -> bool:
        waited = now.time - kept.time
        if waited < WORDS_GAP or now.is_blend or (not now.followers and self._is_fleeting(now)):
            return False
        if waited >= MOVING_GAP and distance(kept.thumbnail, now.thumbnail) > NEW_PICTURE:
            return True
        changed = ink.differs(kept.grey, now.grey)
        if not cv2.countNonZero(changed):
            return False
        rewritten = changed & (kept.writing | now.writing)
        appeared = ink.densest_line(changed & now.writing)
        if appeared > ink.WORDS:
            return True
        if waited >= MOVING_GAP and ink.densest_line(rewritten) > ink.WORDS:
            return True
        if not (kept.is_static and now.is_static):
            return False
        if waited < MOVING_GAP and not self._is_new_slide(kept, now):
            return False
        return ink.densest_line(rewritten & kept.calm & now.calm) > ink.LETTER

    def _is_fleeting(self, now: _Glimpse) -> bool:
        """Whether the shot ends before this picture could settle, as opposed to one frame being held."""
        return not self._coming or self._coming[0].time - now.time <= SETTLING

    def _is_new_slide(self, kept: _Glimpse, now: _Glimpse) -> bool:
        if not (kept.is_static and now.is_static and ink.is_paper(now.grey)):
            return False
        changed = ink.differs(kept.grey, now.grey) & kept.calm & now.calm
        lighter = ink.above(np.asarray(cv2.subtract(now.grey, kept.grey), np.uint8), 0)
        # A pen only adds; where one letter replaces another, neighbouring pixels change in opposite ways.
        replaced = ink.spread_out(changed & lighter, 2) & ink.spread_out(changed & ~lighter, 2) & changed
        if ink.densest_line(replaced) > ink.LETTER / 2:
            return True
        before = self._previous or kept
        return ink.densest_line(changed & ink.differs(before.grey, now.grey)) > ink.WORDS / 2

    def _take(self, now: _Glimpse) -> None:
        is_new_slide = self._kept is not None and self._is_new_slide(self._kept, now)
        self._close(now.time)
        sharpness = cv2.mean(ink.contrast(now.grey))[0]
        self._stills.append(Still(now.time, now.time, now.thumbnail, sharpness, now.is_static, is_new_slide))
        self._keep(now.frame)
        self._kept = now

    def _close(self, time: float) -> None:
        if self._kept:
            self._stills[-1].end = time
        self._kept = self._waiting_since = None
