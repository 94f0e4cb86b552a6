"""Spooled sound: raw 16 kHz mono int16, read a window at a time so that memory stays flat."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

RATE = 16000
SAMPLE = np.dtype("<i2")
FULL_SCALE = 32768


class Recording:
    """The file's first sample plays at `start` on the player's clock."""

    def __init__(self, path: Path, start: float = 0.0) -> None:
        self.path, self.start = path, start
        self._length = path.stat().st_size // SAMPLE.itemsize
        self.end = start + self._length / RATE

    def read(self, start: float, end: float) -> NDArray[np.float32]:
        """The samples of [start, end), in -1..1. The span is first cut to the recording's own."""
        first, last = (round((min(max(time, self.start), self.end) - self.start) * RATE) for time in (start, end))
        samples = np.fromfile(self.path, SAMPLE, count=max(last - first, 0), offset=first * SAMPLE.itemsize)
        return samples.astype(np.float32) / np.float32(FULL_SCALE)
