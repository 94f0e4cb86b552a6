from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pytest

from vidtell.media.decode import Decode
from vidtell.media.probe import Media, probe
from vidtell.media.recording import RATE, Recording

COLOURS = {"red": (255, 0, 0), "lime": (0, 255, 0), "blue": (0, 0, 255), "grey": (128, 128, 128)}


@dataclass
class Played:
    media: Media
    frames: list
    recording: Recording
    end: float
    warnings: list[str]

    @property
    def times(self):
        return [frame.time for frame in self.frames]

    @property
    def samples(self):
        return self.recording.read(self.recording.start, self.recording.end)

    @property
    def scenes(self):
        """Each colour, with the time at which it appears."""

        def name(frame):
            mean = frame.picture(16).mean(axis=(0, 1))
            return min(COLOURS, key=lambda name: np.abs(mean - COLOURS[name]).sum())

        return [(colour, round(next(frames).time, 2)) for colour, frames in groupby(self.frames, name)]

    @property
    def beeps(self):
        """When each sound begins."""
        loud = np.flatnonzero(np.abs(self.samples) > 0.1)
        return list(self.recording.start + loud[np.diff(loud, prepend=-RATE) > RATE // 5] / RATE)


@pytest.fixture
def play(tmp_path_factory):
    def play(path, *, audio_track=None, **options):
        media, spool = probe(path, audio_track=audio_track), tmp_path_factory.mktemp("spool") / "audio"
        decode = Decode(media, audio_to=spool, **options)
        frames = list(decode)
        return Played(media, frames, Recording(spool, decode.start), decode.end, decode.warnings)

    return play
