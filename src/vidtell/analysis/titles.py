"""Short, specific chapter titles, made only of words that the chapter has."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np

from vidtell.analysis.key_passages import gist, key_passage, merits
from vidtell.analysis.passages import is_credit
from vidtell.models.protocols import Embedder, Floats, Request, Writer
from vidtell.text.sentences import UNSPACED_CHARACTER
from vidtell.text.words import FUNCTION_WORDS, content_stems, length_in_words
from vidtell.timeline import TimedText

PASSAGE_WORDS = 50
LONGEST_TITLE = 9  # words
_CLAUSE_END = re.compile(r"[,.;:!?…—，。；：！？、\"“”()]+(?:\s|$)|[，。；：！？、]")

Stretch = tuple[Sequence[TimedText], Floats]


def titles(
    chapters: Sequence[Stretch], headings: Sequence[str | None], embedder: Embedder, writer: Callable[[], Writer] | None
) -> list[str]:
    """A chapter's heading on screen if it has one; else the writer's title; else its most telling phrase.

    There is no `writer` for a language that it does not know. No two titles are the same.
    """
    chosen = {index: heading for index, heading in enumerate(headings) if heading and heading not in headings[:index]}
    chapters = [_without_credits(*chapter) for chapter in chapters]
    gists = [gist(*chapter) for chapter in chapters]
    aims = [own - 0.3 * np.mean(gists, axis=0) for own in gists]  # what sets each apart
    untitled = [index for index in range(len(chapters)) if index not in chosen]
    passages = {
        index: key_passage(*chapters[index], merits(*chapters[index], aims[index]), words=PASSAGE_WORDS)
        for index in untitled
    }
    if writer and untitled:
        drafts = writer().write([_request(passages[index].text) for index in untitled])
        for index, title in zip(untitled, map(_tidy, drafts), strict=True):
            if _is_grounded(title, chapters[index][0]) and title.casefold() not in map(str.casefold, chosen.values()):
                chosen[index] = title
    for index in untitled:
        if index not in chosen:
            chosen[index] = _key_phrase(passages[index].lines, aims[index], embedder, taken=list(chosen.values()))
    return [chosen[index] for index in range(len(chapters))]


def _without_credits(lines: Sequence[TimedText], vectors: Floats) -> Stretch:
    kept = [index for index, line in enumerate(lines) if not is_credit(line)] or list(range(len(lines)))
    return [lines[index] for index in kept], vectors[kept]


def _request(passage: str) -> Request:
    return Request(f"{passage}\n\nGive this text a short title of two to five words.", 'Title: "', 16, passage)


def _tidy(draft: str) -> str:
    title = draft.removeprefix("Title:").strip().strip('"“”*').split('"')[0].strip(" .")
    return title.split(":")[0] if length_in_words(title) > LONGEST_TITLE else title


def _is_grounded(title: str, lines: Sequence[TimedText]) -> bool:
    stems, known = content_stems(title), {stem for line in lines for stem in content_stems(line.text)}
    return length_in_words(title) <= LONGEST_TITLE and sum(stem in known for stem in stems) > len(stems) / 2


def _key_phrase(lines: Sequence[TimedText], aim: Floats, embedder: Embedder, *, taken: Sequence[str]) -> str:
    found = Counter(phrase[0].upper() + phrase[1:] for line in lines for phrase in _phrases(line.text))
    phrases = [phrase for phrase in found if phrase not in taken] or list(found) or [lines[0].text]
    fullness = np.array([min(1.0, length_in_words(phrase) / 3) for phrase in phrases])
    return phrases[int((embedder.embed(phrases) @ aim + 0.2 * fullness).argmax())]


def _phrases(text: str) -> list[str]:
    """Short clauses whole; of longer ones, runs of words of meaning, in even pieces."""
    phrases = []
    for clause in filter(None, map(str.strip, _CLAUSE_END.split(text))):
        space = "" if UNSPACED_CHARACTER.search(clause) else " "
        units = clause.split() if space else list(clause)
        longest = 5 if space else 16
        for is_filler, group in groupby(units, key=lambda unit: bool(space) and unit.lower() in FUNCTION_WORDS):
            run = [] if is_filler else list(group)
            size = math.ceil(len(run) / math.ceil(len(run) / longest)) if run else 1
            phrases += [space.join(run[first : first + size]).strip() for first in range(0, len(run), size)]
    return list(filter(None, phrases))
