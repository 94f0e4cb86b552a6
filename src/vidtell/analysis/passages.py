"""A Timeline read as running text: whole sentences, each with its time."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby, starmap, zip_longest

from vidtell.text.language import language_of
from vidtell.text.sentences import ends_sentence, join, split_sentences, with_full_stop
from vidtell.text.words import content_stems, halves, length_in_words, without_cues
from vidtell.timeline import Span, Speech, TimedText, Timeline

WORDS_A_SECOND = 2.5
LONGEST_WORDS = 45  # unpunctuated captions and run-on speech are cut here
LONGEST_SECONDS = 30.0  # so that any three sentences fit within the limit on evidence
SENTENCE_PAUSE = 2.0
GLANCE_SECONDS = 8.0  # what stays on screen is cited by its first moments

_CREDIT = re.compile(
    r"(?i)https?://|\bwww\.|©|\b(?:special thanks|thanks for watching|all rights reserved|please subscribe|credit:"
    r"|funding for this|recorded at [^.]*\d{4}|(?:podcast|film|video) (?:was )?(?:produced|directed) by|go online to)"
)


class Written(TimedText):
    """A line that is read off the screen rather than heard."""


def language_told_in(timeline: Timeline) -> str | None:
    """That of the speech, or in a silent video that of the screen text."""
    return timeline.language or language_of(" ".join(line.text for line in timeline.screen_text or []))


def is_credit(line: TimedText) -> bool:
    """Thanks, rights and addresses tell who made a video, not what it is about."""
    return bool(_CREDIT.search(line.text))


def timed_sentences(sentences: Sequence[str], duration: float | None = None) -> list[Speech]:
    """Gives untimed text the times at which it would be read aloud."""
    duration = duration or sum(map(length_in_words, sentences)) / WORDS_A_SECOND
    return [Speech(**part.model_dump()) for part in _share_time(sentences, Span(start=0, end=duration))]


def said(timeline: Timeline) -> list[TimedText]:
    """The transcript as sentences of a bounded length, however it was divided into cues."""
    sentences: list[TimedText] = []
    for cue in sorted(timeline.speech or [], key=lambda cue: cue.start):
        for part in _share_time(list(_bounded(split_sentences(without_cues(cue.text)))), cue):
            if sentences and _continues(sentences[-1], part):
                last = sentences.pop()
                part = TimedText(start=last.start, end=max(last.end, part.end), text=join([last.text, part.text]))
            sentences.append(part.model_copy(update={"end": min(part.end, part.start + LONGEST_SECONDS)}))
    return sentences


def written(timeline: Timeline) -> list[TimedText]:
    """The screen text, with lines that appear together read as one."""
    blocks = []
    for start, group in groupby(timeline.screen_text or [], key=lambda line: line.start):
        lines = list(group)
        following = [line.text for line in lines[1:]]
        text = join(starmap(_punctuated, zip_longest((line.text for line in lines), following, fillvalue="")))
        end = max(line.end for line in lines)
        blocks += [glance(Written(start=start, end=end, text=part)) for part in _bounded([text]) if content_stems(part)]
    return blocks


def _punctuated(line: str, following: str) -> str:
    """A line on screen ends its thought unless the next goes on in lower case."""
    return line if following[:1].islower() else with_full_stop(line)


def glance(seen: TimedText) -> TimedText:
    return seen.model_copy(update={"end": min(seen.end, seen.start + GLANCE_SECONDS)})


def evidence_text(timeline: Timeline, spans: Sequence[Span]) -> str:
    """All that is said, written or shown during the spans."""
    tracks: list[Sequence[TimedText]] = [said(timeline), timeline.screen_text or [], timeline.descriptions or []]
    return join(
        line.text
        for track in tracks
        for line in track
        if any(
            span.overlap(line) >= min(span.duration, line.duration) / 2
            and span.start <= line.end
            and line.start <= span.end
            for span in spans
        )
    )


def _continues(last: TimedText, part: TimedText) -> bool:
    return (
        not ends_sentence(last.text)
        and part.start - last.end < SENTENCE_PAUSE
        and part.end - last.start <= LONGEST_SECONDS
        and length_in_words(last.text) + length_in_words(part.text) <= LONGEST_WORDS
    )


def _bounded(sentences: Iterable[str]) -> Iterator[str]:
    for sentence in sentences:
        yield from _bounded(halves(sentence)) if length_in_words(sentence) > LONGEST_WORDS else [sentence]


def _share_time(texts: Sequence[str], span: Span) -> list[TimedText]:
    total = sum(map(len, texts)) or 1
    times = [span.start + span.duration * done / total for done in accumulate(map(len, texts), initial=0)]
    return [
        TimedText(start=start, end=end, text=text) for text, start, end in zip(texts, times, times[1:], strict=False)
    ]
