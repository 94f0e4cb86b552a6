"""Runs the shot detector and, a little behind it, the still picker, each on only the frames it needs."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from math import inf

from vidtell.analysis.likeness import THUMBNAIL_SIZE, Pixels, distance
from vidtell.analysis.shots import LEAST_JUMP, ShotDetector
from vidtell.analysis.stills import Still, StillPicker
from vidtell.media.decode import Frame
from vidtell.timeline import Span

PROBE_GAP = 0.15  # seconds; on a calm picture a thumbnail costs about as much as decoding the frame
GLIMPSE_GAP = 0.24  # seconds; under the shortest shot, so that each shot gets a glimpse


class Watcher:
    """Each still's frame goes to `keep`. Without it only shots are found."""

    def __init__(self, keep: Callable[[Frame], None] | None) -> None:
        self._detector = ShotDetector()
        self._picker = StillPicker(keep) if keep else None
        self._waiting: deque[Frame] = deque()  # until the detector knows which shot they are in
        self._unseen: list[Frame] = []
        self._probed: Pixels | None = None
        self._probed_at = -inf
        self._latest: Frame | None = None
        self._glimpsed_at = -inf

    def add(self, frame: Frame) -> None:
        self._unseen.append(frame)
        if frame.time - self._probed_at > PROBE_GAP:
            self._probe()
        if self._picker:
            self._glimpse_latest(frame.time)
            self._release(self._picker, self._detector.settled_until)
        self._latest = frame

    def finish(self, start: float, end: float) -> tuple[list[Span], list[Still]]:
        if self._latest is None:
            return [], []
        if self._unseen:
            self._probe()
        shots = self._detector.finish(start, end)
        if self._picker is None:
            return shots, []
        self._glimpse_latest(end)
        self._release(self._picker, inf)
        return shots, self._picker.finish(end)

    def _probe(self) -> None:
        """Shows the detector the newest frame, and those before it only if the picture has moved since the last."""
        newest = self._unseen.pop()
        thumbnail = newest.thumbnail(*THUMBNAIL_SIZE)
        if self._probed is not None and distance(self._probed, thumbnail) > LEAST_JUMP:
            for frame in self._unseen:
                self._detector.add(frame.time, frame.thumbnail(*THUMBNAIL_SIZE))
        self._detector.add(newest.time, thumbnail)
        self._unseen.clear()
        self._probed, self._probed_at = thumbnail, newest.time

    def _glimpse_latest(self, shown_until: float) -> None:
        # A screen recorder may hold any frame for minutes, however soon it came after the one before.
        frame = self._latest
        if frame and max(frame.time - self._glimpsed_at, shown_until - frame.time) > GLIMPSE_GAP - 1e-3:
            self._waiting.append(frame)
            self._glimpsed_at = frame.time

    def _release(self, picker: StillPicker, until: float) -> None:
        transitions = self._detector.transitions
        while self._waiting and self._waiting[0].time < until:
            frame = self._waiting.popleft()
            shot = bisect_right(transitions, frame.time, key=lambda transition: transition.time)
            is_blend = any(near.start <= frame.time < near.end for near in transitions[max(0, shot - 1) : shot + 1])
            picker.add(frame, shot, is_blend=is_blend)
