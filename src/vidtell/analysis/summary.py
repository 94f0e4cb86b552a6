"""A few sentences on the whole, each written from a short passage and checked against it.

The first names the topic, the next give the main point of each part, and the last says what is shown.
Every line is weighed by the embedder, but the writer reads only the key passages. So the cost and the
context do not grow with the video, and a sentence's evidence is known before it is written.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from vidtell.analysis.claims import POINT, SEEN_TOPIC, TOPIC, WRITTEN_POINT, Attempt, claims
from vidtell.analysis.descriptions import quoted_text
from vidtell.analysis.key_passages import Passage, gist, key_passage, merits, substance
from vidtell.analysis.passages import Written, is_credit, language_told_in, said, written
from vidtell.analysis.shown import shown_sentences
from vidtell.analysis.topics import topic_starts
from vidtell.models.protocols import Floats
from vidtell.models.toolbox import Toolbox
from vidtell.text.sentences import join
from vidtell.text.words import content_stems, length_in_words, words
from vidtell.timeline import Summary, SummarySentence, TimedText, Timeline

TOPIC_WORDS = 90
ATTEMPTS = 4  # lines tried for each sentence before it is dropped
WRITTEN_HANDICAP = 0.4  # a speaker's sentence makes a point better than a slide's fragments
FEWEST_WORDS = 8  # "Go! Go! Go!" is not worth a sentence


def summarise(timeline: Timeline, toolbox: Toolbox, wanted: int | None) -> Summary:
    """At most `wanted` sentences, or as many as the length calls for."""
    lines = _matter(timeline)
    scenes = [seen for seen in timeline.descriptions or [] if not quoted_text(seen)]
    length = sum(length_in_words(line.text) for line in lines)

    worth = 0 if length < FEWEST_WORDS and scenes else min(len(lines), _sentences_worth(length))
    count = min(len(lines), wanted - bool(scenes and wanted > 1)) if wanted and worth else worth
    sentences = _told(lines, count, language_told_in(timeline), toolbox) if count else []
    if scenes:
        room = wanted - len(sentences) if wanted else 1 if sentences else _sentences_worth(len(scenes))
        sentences += shown_sentences(scenes, toolbox.embedder("en"), room)
    return Summary(text=join(sentence.text for sentence in sentences), sentences=sentences)


def _sentences_worth(length: float) -> int:
    """One for a remark, two for half a minute, three for a talk, eight for two hours."""
    return 1 if length < 40 else 2 if length < 80 else min(12, max(3, round(math.sqrt(length) / 17)))


def _matter(timeline: Timeline) -> list[TimedText]:
    """What is said or written, in order and once each: a refrain or a running header gains nothing by repeats."""
    distinct = {tuple(words(line.text)): line for line in reversed([*said(timeline), *written(timeline)])}
    lines = sorted(distinct.values(), key=lambda line: line.start)
    return [line for line in lines if not is_credit(line)] or lines


def _told(lines: Sequence[TimedText], count: int, language: str | None, toolbox: Toolbox) -> list[SummarySentence]:
    embedder = toolbox.embedder(language)
    vectors = embedder.embed([line.text for line in lines])
    whole = gist(lines, vectors)
    merit = merits(lines, vectors, whole)
    if language not in ("en", None):
        return [_quotation(lines[best[0]]) for best, _ in _parts(lines, vectors, merit, count)]

    opening = 0.15 * np.exp(-np.arange(len(lines), dtype=np.float32) / 8)  # the subject is often named at the start
    overall = key_passage(lines, vectors, np.add(merit, opening, dtype=np.float32), words=TOPIC_WORDS)
    parts = _parts(lines, vectors, merit, count - 1) if count > 1 else []
    slots = [[*_topics(overall), _point(lines, lines.index(overall.lines[0]))]]
    slots += [[_point(lines, index) for index in best] for best, _ in parts]
    aims = [whole, *(whole + own for _, own in parts)]
    sentences: list[SummarySentence] = []
    for supported, aim in zip(claims(slots, toolbox.writer, toolbox.verifier), aims, strict=True):
        if new := [claim for claim in supported if not any(_repeats(claim.text, told.text) for told in sentences)]:
            sentences.append(new[int((embedder.embed([claim.text for claim in new]) @ aim).argmax())])
    # If no new sentence survives the check, the video's own words are better than nothing.
    return sentences or [_quotation(overall.lines[0])]


def _parts(lines: Sequence[TimedText], vectors: Floats, merit: Floats, count: int) -> list[tuple[list[int], Floats]]:
    """Divides the lines by topic into `count` parts, none very small. Gives each one's best lines and its gist."""
    marks = np.array([0.0, *accumulate(substance(lines) + 0.1)])
    texts = [line.text for line in lines]
    starts = topic_starts(texts, vectors, marks, most=count, shortest=marks[-1] / count / 2, exactly=True)
    merit = merit - WRITTEN_HANDICAP * np.array([isinstance(line, Written) for line in lines], np.float32)
    parts = []
    for first, end in pairwise([*starts, len(lines)]):
        own = gist(lines[first:end], vectors[first:end])
        both = merit[first:end] + 0.5 * merits(lines[first:end], vectors[first:end], own)
        parts.append(((first + np.argsort(-both, kind="stable")[:ATTEMPTS]).tolist(), own))
    return parts


def _topics(passage: Passage) -> list[Attempt]:
    """From all its lines, from the best two, and from the best alone."""
    task = SEEN_TOPIC if all(isinstance(line, Written) for line in passage.lines) else TOPIC
    sizes = sorted({1, min(2, len(passage.lines)), len(passage.lines)}, reverse=True)
    return [(task, Passage(passage.lines[:size])) for size in sizes]


def _point(lines: Sequence[TimedText], index: int) -> Attempt:
    """The line, after the one that led up to it, so that the writer knows what "it" or "she" is."""
    line = lines[index]
    if isinstance(line, Written):
        return WRITTEN_POINT, Passage([line])
    before = [
        last for last in lines[max(0, index - 1) : index] if line.start - last.end < 3 and not isinstance(last, Written)
    ]
    return POINT, Passage([line, *before])


def _repeats(text: str, earlier: str) -> bool:
    stems = set(content_stems(text)) - set(content_stems(POINT.lead))
    return len(stems - set(content_stems(earlier))) < len(stems) / 3


def _quotation(line: TimedText) -> SummarySentence:
    return SummarySentence(text=f"“{line.text}”", evidence=Passage([line]).evidence)
