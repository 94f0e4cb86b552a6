"""Splitting and joining text, in scripts with and without spaces."""

import re
from collections.abc import Iterable

# Han, kana and their punctuation are written without spaces. Hangul has them.
UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef"

_CLOSERS = "\"'”’)\\]」』）"
_END = re.compile(rf"[.!?…؟।]+[{_CLOSERS}]*(?=\s|$)|[。！？]+[{_CLOSERS}]*|(?<=[{UNSPACED}])[!?]+")
_ABBREVIATION = re.compile(r"(?:\b(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|vs|e\.g|i\.e)|(?<![\w'’])[A-HJ-Z])\.$")
UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")


def split_sentences(text: str) -> list[str]:
    sentences, start = [], 0
    for end in _END.finditer(text):
        if not _ABBREVIATION.search(text, max(0, end.end() - 8), end.end()):
            sentences.append(text[start : end.end()])
            start = end.end()
    sentences.append(text[start:])
    return [" ".join(sentence.split()) for sentence in sentences if sentence.strip()]


def ends_sentence(text: str) -> bool:
    tail = text.rstrip()[-12:]
    return any(end.end() == len(tail) for end in _END.finditer(tail)) and not _ABBREVIATION.search(tail)


def with_full_stop(text: str) -> str:
    return text if text.endswith(".") or ends_sentence(text) else f"{text.rstrip(',:;')}."


def join(pieces: Iterable[str]) -> str:
    """Joins words or sentences with a space, except beside a script that has none."""
    parts: list[str] = []
    for piece in filter(None, map(str.strip, pieces)):
        if parts and not (UNSPACED_CHARACTER.match(parts[-1][-1]) or UNSPACED_CHARACTER.match(piece)):
            parts.append(" ")
        parts.append(piece)
    return "".join(parts)
