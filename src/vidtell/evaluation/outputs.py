"""What a system made of each item, and the files that hold it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from vidtell.errors import InputError
from vidtell.evaluation.items import Starts, Time
from vidtell.evaluation.rows import read_json, read_lines, read_rows
from vidtell.storage import write_atomically


class Output(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str = Field(validation_alias=AliasChoices("id", "image_id", "video_id", "path"))


class Claim(BaseModel):
    """A sentence of a summary, and the text of what it cites."""

    text: str
    evidence: str


class TextOutput(Output):
    text: str = Field(validation_alias=AliasChoices("text", "caption"))
    sentences: list[Claim] | None = None


class ChapterOutput(Output):
    """The sentences that open a chapter: at a count of the system's own choosing, at the true count, or both."""

    starts: Starts | None = None
    starts_at_true_count: Starts | None = None


class ShotOutput(Output):
    boundaries: list[Time]


OutputT = TypeVar("OutputT", bound=Output)


def read_outputs(path: Path, kind: type[OutputT], ids: Sequence[str], limit: int | None = None) -> list[OutputT]:
    """The outputs for the first `limit` of `ids`. Those for other items, such as another split's, are passed over."""
    found: dict[str, OutputT] = {}
    for place, output in _placed(path, kind, ids):
        if found.setdefault(output.id, output) is not output:
            raise InputError(path, f"{place}: a second output for {output.id!r}; keep one")
    wanted = ids[:limit]
    if missing := [name for name in wanted if name not in found]:
        cause = f"has no output for {len(missing)} of the {len(wanted)} items, such as {missing[0]!r}"
        raise InputError(path, f"{cause}; check the ids, --split and --limit")
    return [found[name] for name in wanted]


def write_outputs(path: Path, outputs: Sequence[Output]) -> None:
    try:
        write_atomically(path, "".join(row.model_dump_json(exclude_none=True) + "\n" for row in outputs).encode())
    except OSError as error:
        raise InputError(path, f"cannot be written: {error.strerror}") from None


def _placed(path: Path, kind: type[OutputT], ids: Sequence[str]) -> list[tuple[str, OutputT]]:
    if path.suffix.lower() in {".jsonl", ".ndjson"}:
        return [(f"line {number}", row) for number, row in read_rows(path, kind)]
    if path.suffix.lower() == ".json":
        return [(f"entry {index}", row) for index, row in enumerate(read_json(path, list[kind]))]  # type: ignore[valid-type]
    if kind is not TextOutput:
        raise InputError(path, "outputs for this task must be a .jsonl or .json file")
    lines = read_lines(path)
    # A blank line is an empty answer, unless it lies past the last item.
    while len(lines) > len(ids) and not lines[-1].strip():
        lines.pop()
    if len(lines) != len(ids):
        raise InputError(path, f"has {len(lines)} lines for {len(ids)} items; give one line for each, in their order")
    return [("", kind.model_validate({"id": name, "text": line})) for name, line in zip(ids, lines, strict=True)]
