"""Reading the files of data sets and outputs, so that a fault is named with its file and line."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from vidtell.errors import InputError
from vidtell.text.reading import read_text

T = TypeVar("T")


def read_lines(path: Path) -> list[str]:
    """Not `splitlines`: JSON strings may hold Unicode's other line breaks."""
    lines = read_text(path).split("\n")
    return lines if lines[-1] else lines[:-1]


def read_json(path: Path, kind: type[T]) -> T:
    try:
        return TypeAdapter(kind).validate_json(read_text(path))
    except ValidationError as error:
        raise InputError(path, _fault(error)) from None


def read_rows(path: Path, kind: type[T]) -> Iterator[tuple[int, T]]:
    """Each row of a JSONL file, with its line number."""
    adapter = TypeAdapter(kind)
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            try:
                yield number, adapter.validate_json(line)
            except ValidationError as error:
                raise InputError(path, f"line {number}: {_fault(error).replace(' at line 1 ', ' at ')}") from None


def read_fields(path: Path, separator: str, count: int) -> Iterator[list[str]]:
    """Each row of a table that has no header and no quoting."""
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            fields = line.split(separator, count - 1)
            if len(fields) != count:
                raise InputError(path, f"line {number}: expected {count} fields parted by {separator!r}")
            yield fields


def _fault(error: ValidationError) -> str:
    first = error.errors()[0]
    where, cause = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
    if first["type"] == "string_pattern_mismatch":
        cause = "must not be blank"
    return f"{where}: {cause}" if where else cause
