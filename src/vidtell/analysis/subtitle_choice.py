"""Deciding whether subtitles that nobody asked for can stand in for speech recognition."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from vidtell.errors import InputError
from vidtell.media.subtitle_tracks import read_tracks
from vidtell.media.subtitles import beside, read_subtitles
from vidtell.text.language import language_of
from vidtell.text.names import printable
from vidtell.text.sentences import split_sentences
from vidtell.timeline import Span, Speech

_MOST_FOREIGN_TEXT = 0.25  # more is a track in two languages
_LEAST_SPEECH_COVERED = 0.9
_LONGEST_UNCOVERED_SECONDS = 30  # of speech in a row: a passage is missing, however long the video
_LEAST_CUES_HEARD = 0.6  # cues that mostly sit in silence are descriptions, or belong to another cut
_SLACK_SECONDS = 1.0  # subtitlers time loosely
# Slow speech in any script is about 8 UTF-8 bytes a second. Chapter titles and descriptions stay up far longer.
_LEAST_BYTES_PER_SECOND = 5
_SOUND_CUE = re.compile(r"\[[^\[\]]*\]|\([^()]*\)|（[^（）]*）|[♪♫].*")

_Candidate = tuple[str, list[Speech]]
_Interval = tuple[float, float]


@dataclass
class Choice:
    """The cues to use and where they came from. Both are None if the speech must be recognised."""

    cues: list[Speech] | None = None
    origin: str | None = None
    warnings: list[str] = field(default_factory=list)


def choose_subtitles(
    path: Path, voice: list[Span], language: str, *, within: Span, encoding: str | None = None
) -> Choice:
    """The first file beside the video, or else track inside it, that is in `language` and covers `voice`."""
    choice = Choice()
    heard = _merged((max(span.start, within.start), min(span.end, within.end)) for span in voice)
    if not heard:
        return choice
    for origin, cues in _candidates(path, encoding, choice.warnings):
        wanted = [cue for cue in cues if cue.overlap(within) or within.start <= cue.start < within.end]
        if _is_in(language, cues) and _covers(wanted, heard):
            choice.cues, choice.origin = wanted, origin
            break
    return choice


def _candidates(path: Path, encoding: str | None, warnings: list[str]) -> Iterator[_Candidate]:
    """Lazily, because reading the tracks means going through the whole video."""
    for file in beside(path):
        try:
            yield printable(file.name), read_subtitles(file, encoding=encoding)
        except InputError as error:
            warnings.append(f"{printable(file.name)} was not used: {error.cause}")
    for track in read_tracks(path):
        if track.fault:
            warnings.append(f"Subtitle track {track.number} was not used: {track.fault}")
        else:
            yield f"subtitle track {track.number}", track.cues


def _is_in(language: str, cues: list[Speech]) -> bool:
    text = " ".join(cue.text for cue in cues)
    foreign = (sentence for sentence in split_sentences(text) if language_of(sentence) not in (language, None))
    return language_of(text) == language and sum(map(len, foreign)) <= _MOST_FOREIGN_TEXT * len(text)


def _covers(cues: list[Speech], heard: list[_Interval]) -> bool:
    said = [
        (cue.start, min(cue.end, cue.start + len(words.encode()) / _LEAST_BYTES_PER_SECOND))
        for cue in cues
        if (words := _SOUND_CUE.sub("", cue.text).strip())
    ]
    uncovered = _outside(heard, _loosened(said))
    cued = _merged(said)
    return (
        _seconds(uncovered) <= (1 - _LEAST_SPEECH_COVERED) * _seconds(heard)
        and _longest_run(uncovered) <= _LONGEST_UNCOVERED_SECONDS
        and _seconds(_outside(cued, _loosened(heard))) <= (1 - _LEAST_CUES_HEARD) * _seconds(cued)
    )


def _merged(intervals: Iterable[_Interval]) -> list[_Interval]:
    merged: list[_Interval] = []
    for start, end in sorted(intervals):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        elif start < end:
            merged.append((start, end))
    return merged


def _loosened(intervals: list[_Interval]) -> list[_Interval]:
    return _merged((start - _SLACK_SECONDS, end + _SLACK_SECONDS) for start, end in intervals)


def _outside(intervals: list[_Interval], cover: list[_Interval]) -> list[_Interval]:
    """The parts of `intervals` that `cover` leaves bare. Both must be merged."""
    bare, ahead = [], cover[::-1]
    for start, end in intervals:
        while ahead and ahead[-1][0] < end:
            bare.append((start, ahead[-1][0]))
            start = max(start, ahead[-1][1])
            if start >= end:
                break
            ahead.pop()
        bare.append((start, end))
    return _merged(part for part in bare if part[0] < part[1])


def _longest_run(intervals: list[_Interval]) -> float:
    """The longest stretch of intervals with no more than a breath between them."""
    return max((end - start for start, end in _loosened(intervals)), default=0.0)


def _seconds(intervals: list[_Interval]) -> float:
    return sum(end - start for start, end in intervals)
