"""Decodes an audio track and lays it on the player's clock as a Recording's file."""

from typing import BinaryIO

import av
import numpy as np
from av.audio.stream import AudioStream
from av.packet import Packet
from av.stream import Stream
from numpy.typing import NDArray

from vidtell.media.clock import Timing
from vidtell.media.damage import Damage
from vidtell.media.recording import FULL_SCALE, RATE, SAMPLE

_JITTER_SECONDS = 0.08  # timestamps may stray this far before samples are moved, since each move is a click
_LEAD_IN_SECONDS = 0.5  # codecs need earlier packets to get the first wanted one right
_BLOCK = RATE // 2
_RAMP = RATE // 100
_SAMPLE_RATES = range(1000, 800_000)  # others come from damaged headers, and are very costly to resample
_WEIGHTS = {"FC": 0.7, "LFE": 0.0, "LFE2": 0.0}  # dialogue is in the centre
_SURROUND_WEIGHT = 0.25


class Downmix:
    """Mixes channels to one, turning the second over wherever it would cancel the first."""

    def __init__(self, layout: av.AudioLayout) -> None:
        names = [channel.name for channel in layout.channels[2:]]
        self._weights = np.array([_WEIGHTS.get(name, _SURROUND_WEIGHT) for name in names], np.float32)
        self._polarity = 1.0

    def __call__(self, block: NDArray[np.float32]) -> NDArray[np.float32]:
        """(samples, channels) -> (samples,)"""
        if block.shape[1] == 1:
            return block[:, 0]
        left, right = block[:, 0], block[:, 1]
        together, apart = np.square(left + right).sum(), np.square(left - right).sum()
        before = self._polarity
        if together < apart / 10:  # wide stereo comes nowhere near a loss of 10 dB
            self._polarity = -1.0
        elif together > apart / 2:
            self._polarity = 1.0
        polarity = np.full(len(block), self._polarity, np.float32)
        polarity[:_RAMP] = np.linspace(before, self._polarity, _RAMP)[: len(block)]
        return (left + polarity * right) / 2 + (block[:, 2:] * self._weights).sum(axis=1)  # type: ignore[no-any-return]


class _Run:
    """Frames of one format that follow each other without a gap."""

    def __init__(self, frame: av.AudioFrame, time: float, position: int) -> None:
        self.kind = _kind(frame)
        self.next_time = time
        self.position = position  # of the first waiting sample in the file
        self.waiting = 0
        self._resampler = av.AudioResampler("flt", frame.layout, RATE, threads=1)
        self._downmix = Downmix(frame.layout)
        self._channels = frame.layout.nb_channels
        self._parts: list[NDArray[np.generic]] = []

    def add(self, frame: av.AudioFrame | None) -> None:
        """None ends the run."""
        if frame is not None:
            self.next_time += frame.samples / frame.sample_rate
            frame.pts = None
        for part in self._resampler.resample(frame):
            self._parts.append(part.to_ndarray().reshape(-1, self._channels))
            self.waiting += part.samples

    def take(self) -> NDArray[np.int16]:
        block = np.nan_to_num(np.concatenate(self._parts, dtype=np.float32)).clip(-8, 8)  # floats can hold anything
        self._parts, self.position, self.waiting = [], self.position + self.waiting, 0
        return np.rint(self._downmix(block) * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1).astype(SAMPLE)


def _kind(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate


class SoundWriter:
    """Writes [start, end) of a track. Holes become silence; where packets overlap, the earlier one is kept."""

    def __init__(self, stream: AudioStream, file: BinaryIO, start: float, end: float) -> None:
        self.damage = Damage("sound")
        self.heard = False
        self._stream, self._file, self._start, self._end = stream, file, start, end
        self._run: _Run | None = None
        self._written = 0
        self._time = 0.0

    def feed(self, packet: Packet[Stream], timing: Timing) -> None:
        if timing.end < self._start - _LEAD_IN_SECONDS or timing.shown >= self._end:
            return
        is_timed = packet.pts is not None or packet.dts is not None
        if packet.is_corrupt:
            self.damage.note(timing.shown)
        if is_timed:
            self._time = timing.shown
        try:
            frames = self._stream.decode(packet)
            if frames and frames[0].pts is not None and packet.pts is not None:
                # The decoder moves the timestamp on when it drops an encoder's lead-in.
                skipped = (frames[0].pts - packet.pts) * float(packet.time_base)
                self._time += skipped if abs(skipped) < 1 else 0
            self._lay(frames)
        except (av.FFmpegError, ValueError):
            if self._time >= self._start:
                self.damage.note(self._time)
            self._end_run()

    def finish(self) -> None:
        try:
            self._lay(self._stream.decode(None))
        except (av.FFmpegError, ValueError):
            self.damage.note(self._time)
        self._end_run()

    def _lay(self, frames: list[av.AudioFrame]) -> None:
        for frame in frames:
            if frame.sample_rate not in _SAMPLE_RATES:
                raise ValueError("impossible sample rate")
            run = self._run
            if run is None or run.kind != _kind(frame) or abs(self._time - run.next_time) > _JITTER_SECONDS:
                self._end_run()
                run = _Run(frame, self._time, round((self._time - self._start) * RATE))
            self._time += frame.samples / frame.sample_rate
            run.add(frame)
            self._run, self.heard = run, True
            if run.waiting >= _BLOCK:
                self._write(run)

    def _end_run(self) -> None:
        run, self._run = self._run, None
        if run is not None:
            run.add(None)
            if run.waiting:
                self._write(run)

    def _write(self, run: _Run) -> None:
        position, samples = run.position, run.take()
        if self._written and position < self._written - RATE:  # more than an overlap: timestamps went astray
            self.damage.note(self._start + position / RATE)
        first = max(position, self._written)
        last = round(min(position + len(samples), (self._end - self._start) * RATE))
        if first < last:
            self._file.seek(first * SAMPLE.itemsize)  # what is skipped reads as zeros
            self._file.write(samples[first - position : last - position].tobytes())
            self._written = last
