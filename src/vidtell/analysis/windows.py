"""Packs speech into as few of Whisper's 30 s windows as pauses allow: a window costs the same, full or not."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from vidtell.analysis.voice import audible_frames
from vidtell.media.recording import RATE, Recording
from vidtell.models.protocols import Floats
from vidtell.timeline import Span

WINDOW_SECONDS = 30.0
_MARGIN = 0.25  # seconds kept around a voice, for its soft edges and so that a pause still sounds like one
_SEARCH_SECONDS = 5.0  # how much of a window may go unused so that it ends at a good pause
_SHORTEST_REST = 3.0  # seconds; Whisper mishears a word that is left by itself
_WHISPER_PEAK = 0.1  # below ordinary speech, which so reaches Whisper unchanged
_LOUDNESS_STEP = 160  # samples


@dataclass(frozen=True)
class Piece:
    """A voice, and the slightly longer stretch around it that is heard. Both on the player's clock."""

    voice: Span
    heard: Span


@dataclass(frozen=True)
class Window:
    """Pieces of a recording, played one after another. An offset is seconds from the first."""

    pieces: tuple[Piece, ...]

    @property
    def duration(self) -> float:
        return sum(piece.heard.duration for piece in self.pieces)

    @property
    def voices(self) -> list[Span]:
        """Where each piece's voice is, as offsets."""
        voices, offset = [], 0.0
        for piece in self.pieces:
            start = offset + piece.voice.start - piece.heard.start
            voices.append(Span(start=max(0, start), end=max(0, start + piece.voice.duration)))
            offset += piece.heard.duration
        return voices

    def samples(self, recording: Recording) -> Floats:
        joined = np.concatenate([recording.read(piece.heard.start, piece.heard.end) for piece in self.pieces])
        return audible_frames(joined, _WHISPER_PEAK).ravel()[: min(len(joined), round(WINDOW_SECONDS * RATE))]

    def halves(self, recording: Recording) -> tuple["Window", "Window"]:
        return self.split(recording, self.duration / 3, self.duration * 2 / 3)

    def split(self, recording: Recording, earliest: float, latest: float) -> tuple["Window", "Window"]:
        """Cuts at the longest pause between two offsets or, in unbroken speech, at the quietest moment."""
        offset, pauses = 0.0, []
        for index, (before, after) in enumerate(pairwise(self.pieces), 1):
            offset += before.heard.duration
            if earliest <= offset <= latest:
                pauses.append((after.voice.start - before.voice.end, index))
        if pauses:
            _, index = max(pauses)
            return Window(self.pieces[:index]), Window(self.pieces[index:])

        index = 0  # with no pause in the range, it lies inside one piece
        while (duration := self.pieces[index].heard.duration) < earliest:
            index, earliest, latest = index + 1, earliest - duration, latest - duration
        piece = self.pieces[index]
        cut = _quietest_moment(recording, piece.heard.start + earliest, piece.heard.start + latest)
        cut = min(max(cut, piece.voice.start), piece.voice.end)
        head = Piece(Span(start=piece.voice.start, end=cut), Span(start=piece.heard.start, end=cut))
        tail = Piece(Span(start=cut, end=piece.voice.end), Span(start=cut, end=piece.heard.end))
        return Window((*self.pieces[:index], head)), Window((tail, *self.pieces[index + 1 :]))


def pack(recording: Recording, voice: Sequence[Span]) -> list[Window]:
    """Every voice, once and in order."""
    windows, filling = [], Window(())
    pieces = _pieces(recording, voice)
    left = Window(pieces).duration
    for piece in pieces:
        filling = Window((*filling.pieces, piece))
        while filling.duration > WINDOW_SECONDS:
            latest = min(WINDOW_SECONDS, left - _SHORTEST_REST)
            full, filling = filling.split(recording, latest - _SEARCH_SECONDS, latest)
            windows.append(full)
            left -= full.duration
    return [*windows, filling] if pieces else []


def _pieces(recording: Recording, voice: Sequence[Span]) -> tuple[Piece, ...]:
    limits = [recording.start, *((before.end + after.start) / 2 for before, after in pairwise(voice)), recording.end]
    return tuple(
        Piece(span, Span(start=max(earliest, span.start - _MARGIN), end=min(latest, span.end + _MARGIN)))
        for span, (earliest, latest) in zip(voice, pairwise(limits), strict=False)
    )


def _quietest_moment(recording: Recording, start: float, end: float) -> float:
    samples = recording.read(start, end)
    steps = samples[: len(samples) // _LOUDNESS_STEP * _LOUDNESS_STEP].reshape(-1, _LOUDNESS_STEP)
    smoothing = np.hanning(21)  # 0.2 s, so that a gap between words wins over one inside a word
    loudness = np.convolve(np.abs(steps).mean(axis=1), smoothing, "valid")
    return start + (int(loudness.argmin()) + len(smoothing) / 2) * _LOUDNESS_STEP / RATE
