"""TED talks: as texts to summarise, and joined in fives as a text whose changes of topic are known."""

import re
from itertools import accumulate
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from vidtell.evaluation.items import ChapterItem, Dataset, SummaryItem, Time, Words
from vidtell.evaluation.rows import read_rows
from vidtell.text.sentences import split_sentences

TALKS_JOINED = 5
_EDGE_SENTENCES = 3

_CUE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|[♫♪]")
_COURTESY = re.compile(
    r"\b(thank|thanks(?! to)|hello|hi|hey|good (morning|afternoon|evening|night)|goodbye|bye|ciao|namaste)\b", re.I
)


class Talk(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    title: str
    description: Words
    duration: Time  # 0 where it is not known
    transcript: str
    split: str = "test"


def without_cues(text: str) -> str:
    """Drops what a transcriber noted in brackets, such as (Applause)."""
    return " ".join(_CUE.sub(" ", text).split())


def read_talks(folder: Path) -> list[Talk]:
    return [talk for _, talk in read_rows(folder / "talks.jsonl", Talk)]


def bare_sentences(talk: Talk) -> list[str]:
    """The talk without the cues, greetings and closing thanks that would give away where it starts and ends."""
    sentences = split_sentences(without_cues(talk.transcript))
    while True:
        inside = range(_EDGE_SENTENCES, len(sentences) - _EDGE_SENTENCES)
        kept = [text for index, text in enumerate(sentences) if index in inside or not _COURTESY.search(text)]
        if kept == sentences:
            return kept
        sentences = kept


def ted_summaries(folder: Path) -> Dataset[SummaryItem]:
    items = [
        SummaryItem(
            id=talk.id, split=talk.split, references=[talk.description], text=text, duration=talk.duration or None
        )
        for talk in read_talks(folder)
        if (text := without_cues(talk.transcript))
    ]
    return Dataset("ted", items)


def ted_chapters(folder: Path) -> Dataset[ChapterItem]:
    """Talks are joined within their split, in the file's order. The few left over are not used."""
    items: list[ChapterItem] = []
    waiting: dict[str, list[tuple[Talk, list[str]]]] = {}
    for talk in read_talks(folder):
        if sentences := bare_sentences(talk):
            waiting.setdefault(talk.split, []).append((talk, sentences))
            if len(waiting[talk.split]) == TALKS_JOINED:
                items.append(_joined(waiting.pop(talk.split)))
    return Dataset("ted", items)


def _joined(talks: list[tuple[Talk, list[str]]]) -> ChapterItem:
    durations = [talk.duration for talk, _ in talks]
    return ChapterItem(
        id="+".join(talk.id for talk, _ in talks),
        split=talks[0][0].split,
        sentences=[text for _, sentences in talks for text in sentences],
        starts=list(accumulate(len(sentences) for _, sentences in talks[:-1])),
        duration=sum(durations) if all(durations) else None,
    )
