"""Opens a data set: a folder in a published layout, known by the files it holds, or a JSONL file."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from vidtell.errors import InputError
from vidtell.evaluation import layouts
from vidtell.evaluation.items import (
    CaptionItem,
    ChapterItem,
    Dataset,
    ItemT,
    MediaItem,
    ShotItem,
    SpeechItem,
    SummaryItem,
)
from vidtell.evaluation.rows import read_rows
from vidtell.evaluation.ted import ted_chapters, ted_summaries


def caption_set(data: Path, split: str = "test") -> Dataset[CaptionItem]:
    readers = {"references.json": layouts.captioned_clips, "references_tokenized.json": layouts.coco_example}
    return _open(data, split, CaptionItem, readers)


def speech_set(data: Path, split: str = "test") -> Dataset[SpeechItem]:
    readers = {
        "metadata.csv": layouts.ljspeech,
        "metadata.tsv": layouts.aishell,
        "*/*.trans.txt": layouts.pansori,
        "*.vtt": layouts.subtitled_talks,
        "*.srt": layouts.subtitled_talks,
    }
    return _open(data, split, SpeechItem, readers)


def summary_set(data: Path, split: str = "test") -> Dataset[SummaryItem]:
    readers = {
        "talks.jsonl": ted_summaries,
        "pairs.jsonl": layouts.how2_pairs,
        "test.tgt": layouts.how2_references,
        "*/*/*.json": layouts.qmsum_summaries,
    }
    return _open(data, split, SummaryItem, readers)


def chapter_set(data: Path, split: str = "test") -> Dataset[ChapterItem]:
    readers = {"talks.jsonl": ted_chapters, "*/*.json": layouts.vt_ssum, "*/*/*.json": layouts.qmsum_chapters}
    return _open(data, split, ChapterItem, readers)


def shot_set(data: Path, split: str = "test") -> Dataset[ShotItem]:
    return _open(data, split, ShotItem, {})


def _open(
    data: Path, split: str, kind: type[ItemT], readers: Mapping[str, Callable[[Path], Dataset[ItemT]]]
) -> Dataset[ItemT]:
    if not data.is_dir():
        whole = _plain(data, kind)
    elif reader := next((reader for pattern, reader in readers.items() if any(data.glob(pattern))), None):
        whole = reader(data)
    else:
        known = f", or a folder that holds {' or '.join(readers)}" if readers else ""
        raise InputError(data, f"is not a data set for this task: name a JSONL file{known}")
    if not whole.items:
        raise InputError(data, "holds no items")
    items = [item for item in whole.items if item.split == split]
    if not items:
        splits = ", ".join(sorted({item.split for item in whole.items}))
        raise InputError(data, f"has no split {split!r}; choose one of {splits} with --split")
    return replace(whole, items=items, train=[item for item in whole.items if item.split == "train"])


def _plain(path: Path, kind: type[ItemT]) -> Dataset[ItemT]:
    """An item without an id is known by its path as written, or else by its line number."""
    items: dict[str, ItemT] = {}
    for line, item in read_rows(path, kind):
        if isinstance(item, MediaItem) and item.path:
            item.id, item.path = item.id or item.path.as_posix(), path.parent / item.path
        item.id = item.id or str(line)
        if items.setdefault(item.id, item) is not item:
            raise InputError(path, f"line {line}: {item.id!r} is listed twice; give each row its own id")
    return Dataset(path.name, list(items.values()))
