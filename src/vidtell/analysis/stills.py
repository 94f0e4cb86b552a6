"""Chooses the frames worth keeping: the first good one of each shot, then one whenever the picture has changed."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from math import inf

import cv2
import numpy as np

from vidtell.analysis import ink
from vidtell.analysis.likeness import BLANK_DETAIL, THUMBNAIL_SIZE, Pixels, detail, distance, is_blank
from vidtell.media.decode import Frame

SETTLING = 0.6  # seconds for which writing must stay put
MOVING_GAP = 2.0  # least seconds between stills, unless words appear or go
WORDS_GAP = 0.7
SMALL_CHANGE_GAP = 8.0  # before a mere pen stroke is worth reading
LONGEST_CHANGE = 1.5  # of a slide, with its animation; handwriting and fidgeting go on for longer
NEW_PICTURE = 14.0  # a `distance` that gestures seldom reach


@dataclass
class Still:
    """A kept frame, which stands for the picture in [start, end)."""

    start: float
    end: float
    thumbnail: Pixels
    sharpness: float
    is_static: bool
    is_graphic: bool
    is_new_slide: bool  # its words were replaced or added at a stroke, unlike handwriting


class _Glimpse:
    """One sampled frame, and what is worked out about it on demand."""

    def __init__(self, frame: Frame, shot: int, is_blend: bool) -> None:
        self.frame, self.time, self.shot, self.is_blend = frame, frame.time, shot, is_blend
        self.grey: Pixels = frame.grey(ink.GREY_SIDE)
        self.thumbnail: Pixels = frame.thumbnail(*THUMBNAIL_SIZE)
        self.brightness = cv2.mean(self.thumbnail[0])[0]
        self.followers: list[Pixels] = []
        self.is_held = False  # on screen until it has settled, as screen recorders leave a frame

    def continues_in(self, later: "_Glimpse") -> bool:
        # A broadcast can change its picture size in mid-stream.
        return later.shot == self.shot and later.grey.shape == self.grey.shape

    @cached_property
    def moving(self) -> Pixels:
        """Pixels that do not stay as they are for SETTLING seconds."""
        changes = (ink.differs(self.grey, later, by=ink.FLICKER) for later in self.followers)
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
        self._quiet_at = -inf  # when the picture last looked just as `_kept` does

    def add(self, frame: Frame, shot: int, *, is_blend: bool) -> None:
        self._coming.append(_Glimpse(frame, shot, is_blend))
        while frame.time - self._coming[0].time > SETTLING:
            self._judge_next(frame.time)

    def finish(self, end: float) -> list[Still]:
        while self._coming:
            self._judge_next(end)
        self._close(end)
        return self._stills

    def _judge_next(self, known_until: float) -> None:
        now = self._coming.popleft()
        soon = [later for later in self._coming if later.time - now.time <= SETTLING]
        soon = [later for later in soon if now.continues_in(later) and later.is_blend <= now.is_blend]
        if self._previous and soon and self._is_flash(self._previous, now, soon[-1]):
            return
        now.followers = [later.grey for later in soon]
        now.is_held = (self._coming[0].time if self._coming else known_until) - now.time > SETTLING
        if self._kept and not self._kept.continues_in(now):
            self._close(now.time)
        if detail(now.thumbnail) < BLANK_DETAIL and is_blank(now.grey):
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
        if now.is_blend and (not now.followers or now.moving.any()):
            # Better a blend than nothing, for a shot that is all transition.
            return not (self._coming and now.continues_in(self._coming[0]))
        if not now.followers or now.time - self._waiting_since > 0.45:
            return True
        return now.is_static or ink.lettering(ink.strokes(now.grey) & now.writing) > ink.WORDS

    def _has_changed(self, kept: _Glimpse, now: _Glimpse) -> bool:
        """The more a change looks like writing, the sooner after the last still it counts."""
        changed = ink.differs(kept.grey, now.grey)
        if kept.is_static and ink.densest_line(changed & kept.calm) < ink.LETTER / 3:
            self._quiet_at = now.time
        waited = now.time - kept.time
        if not now.is_held and (waited < WORDS_GAP or now.is_blend or not now.followers):
            return False
        if waited >= MOVING_GAP and distance(kept.thumbnail, now.thumbnail) > NEW_PICTURE:
            return True
        if not cv2.countNonZero(changed):
            return False
        if not (kept.is_static and now.is_static):
            if waited < MOVING_GAP:
                changed = ink.differs(kept.grey, now.grey, by=72)  # captions are bold; drifting textures are not
            return max(ink.lettering(changed & side.writing) for side in (kept, now)) > ink.WORDS
        rewritten = changed & (kept.writing | now.writing) & now.calm
        if ink.lettering(rewritten) > (ink.WORDS / 2 if waited >= MOVING_GAP else ink.WORDS):
            return True
        if waited >= SMALL_CHANGE_GAP and ink.densest_line(rewritten & kept.calm) > ink.LETTER:
            return True
        return self._changed_at_a_stroke(kept, now)

    def _changed_at_a_stroke(self, kept: _Glimpse, now: _Glimpse) -> bool:
        """Whether writing changed as it does on a slide: from stillness to stillness."""
        before = self._previous or kept
        is_sudden = self._quiet_at >= before.time
        if not (kept.is_static and now.is_static and (is_sudden or now.time - self._quiet_at <= LONGEST_CHANGE)):
            return False
        changed = ink.differs(kept.grey, now.grey) & kept.calm
        if ink.share(changed & ~now.calm) > ink.share(changed) / 4:
            return False
        if ink.lettering(changed) > (ink.WORDS / 2 if is_sudden else ink.WORDS):
            return True
        # As little as one digit counts, unless a pen or pointer is on the move.
        is_at_rest = ink.densest_line(now.moving & kept.calm) < ink.LETTER
        return is_sudden and is_at_rest and ink.densest_line(changed) > ink.LETTER / 2

    def _take(self, now: _Glimpse) -> None:
        is_new_slide = self._kept is not None and self._changed_at_a_stroke(self._kept, now) and ink.is_paper(now.grey)
        self._close(now.time)
        sharpness = cv2.mean(ink.contrast(now.grey))[0]
        is_graphic = ink.is_graphic(now.grey)
        self._stills.append(
            Still(now.time, now.time, now.thumbnail, sharpness, now.is_static, is_graphic, is_new_slide)
        )
        self._keep(now.frame)
        if self._previous and self._previous.continues_in(now):
            # Words that are about to go do not stay put, yet their going must be noticed.
            now.writing |= ink.ink_of(now.grey) & ~ink.differs(self._previous.grey, now.grey, by=ink.FLICKER)
        self._kept = now
        self._quiet_at = now.time if now.is_held else -inf

    def _close(self, time: float) -> None:
        if self._kept:
            self._stills[-1].end = time
        self._kept = self._waiting_since = None
