"""Chapters: changes of topic, placed between sentences and moved to a cut where one is near."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from vidtell.analysis.descriptions import quoted_text
from vidtell.analysis.passages import glance, is_credit, language_told_in, said, written
from vidtell.analysis.titles import LONGEST_TITLE, titles
from vidtell.analysis.topics import topic_starts
from vidtell.models.protocols import Floats
from vidtell.models.toolbox import Toolbox
from vidtell.text.words import length_in_words
from vidtell.timeline import Chapter, Span, TimedText, Timeline

SHORTEST_SECONDS = 12.0  # YouTube wants 10, and snapping may take a little off
SNAP_SECONDS = 2.0
QUIET_SECONDS = 6.0  # with no speech this near, the picture has to tell the topic
NEW_HEADING_GAIN = 0.8


def most_chapters(seconds: float) -> int:
    """3 for a minute, 4 for three minutes, 7 for ten, 17 for an hour; beyond half an hour, never above 18 an hour."""
    minutes = seconds / 60
    return max(3, round(min(2.2 * math.sqrt(minutes) + 0.5, max(9, 0.3 * minutes))))


def chapter_starts(
    lines: Sequence[TimedText], vectors: Floats, within: Span, *, count: int | None = None, hints: Floats | None = None
) -> list[int]:
    """The indices of the lines that open a chapter: `count` of them, or as many as the topics call for."""
    texts = [line.text for line in lines]
    times = np.array([within.start, *(line.start for line in lines[1:]), within.end])
    if count:
        return topic_starts(texts, vectors, times, most=count, exactly=True)
    seconds = within.duration
    most = most_chapters(seconds)
    if hints is not None:  # a short talk may well have a chapter for each heading
        most = max(most, min(8, int(np.count_nonzero(hints))))
    return topic_starts(
        texts, vectors, times, most=most, shortest=max(SHORTEST_SECONDS, seconds / most / 5), hints=hints
    )


def find_chapters(timeline: Timeline, within: Span, toolbox: Toolbox) -> list[Chapter]:
    spoken = said(timeline)
    scenes = [glance(seen) for seen in timeline.descriptions or [] if not quoted_text(seen)]
    lines = sorted([*spoken, *_unaccompanied([*written(timeline), *scenes], spoken)], key=lambda line: line.start)
    if not lines or not within.duration:
        return []
    language = language_told_in(timeline)
    embedder = toolbox.embedder(language)
    vectors = embedder.embed([line.text for line in lines])
    slides = _headed_slides(timeline)
    starts = chapter_starts(lines, vectors, within, hints=_hints(lines, slides))

    cuts = sorted({span.start for span in [*(timeline.shots or []), *(timeline.descriptions or [])]})
    edges = [within.start, *(_snapped(lines[start - 1], lines[start], cuts) for start in starts[1:]), within.end]
    spans = [Span(start=start, end=max(start, end)) for start, end in pairwise(edges)]
    stretches = [(lines[first:end], vectors[first:end]) for first, end in pairwise([*starts, len(lines)])]
    headings = [
        "Credits" if span.start and 2 * sum(map(is_credit, own)) >= len(own) else _heading(span, slides)
        for span, (own, _) in zip(spans, stretches, strict=True)
    ]
    names = titles(stretches, headings, embedder, (lambda: toolbox.writer) if language in ("en", None) else None)
    return [Chapter(start=span.start, end=span.end, title=name) for span, name in zip(spans, names, strict=True)]


def _unaccompanied(seen: Sequence[TimedText], spoken: Sequence[TimedText]) -> list[TimedText]:
    starts = [line.start for line in spoken]

    def is_quiet(time: float) -> bool:
        before = bisect_right(starts, time + QUIET_SECONDS)
        return not before or spoken[before - 1].end < time - QUIET_SECONDS

    return [line for line in seen if is_quiet(line.start)]


def _headed_slides(timeline: Timeline) -> list[TimedText]:
    return [
        TimedText(start=seen.start, end=seen.end, text=heading)
        for seen in timeline.descriptions or []
        if (heading := quoted_text(seen)) and length_in_words(heading) <= LONGEST_TITLE and not is_credit(seen)
    ]


def _hints(lines: Sequence[TimedText], slides: Sequence[TimedText]) -> Floats:
    """A new heading on screen speaks for a new chapter at the line that starts nearest to it."""
    hints, starts = np.zeros(len(lines), np.float32), np.array([line.start for line in lines])
    for _, (first, *_) in groupby(slides, key=lambda slide: slide.text):
        hints[np.abs(starts - first.start).argmin()] = NEW_HEADING_GAIN
    return hints


def _snapped(before: TimedText, opening: TimedText, cuts: Sequence[float]) -> float:
    """The last cut between two lines, or else the start of the second. Word times may be a quarter-second out."""
    earliest = max(before.end - 0.25, opening.start - SNAP_SECONDS)
    between = cuts[bisect_left(cuts, earliest) : bisect_right(cuts, opening.start + 0.25)]
    return between[-1] if between else opening.start


def _heading(chapter: Span, slides: Sequence[TimedText]) -> str | None:
    """Of the slide that comes up early in the chapter and stays for most of it."""
    early = (slide for slide in slides if slide.start < chapter.start + 0.4 * chapter.duration)
    return next((slide.text for slide in early if slide.overlap(chapter) > chapter.duration / 2), None)
