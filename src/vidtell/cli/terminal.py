"""Progress and complaints on stderr; results on stdout."""

import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, TypeVar

import click

from vidtell import progress
from vidtell.errors import InputError

if TYPE_CHECKING:
    from rich.console import Console

Result = TypeVar("Result")

# A subtitle or a file name must not be able to command the terminal.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def plain(text: object) -> str:
    return _CONTROL.sub("\ufffd", str(text))


def complain(message: object) -> None:
    click.echo(f"vidtell: {' '.join(plain(message).splitlines())}", file=sys.stderr)


def print_json(line: str) -> None:
    click.echo(line.encode())  # as bytes: JSON is UTF-8 whatever the terminal is


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain(record.getMessage())


@cache
def _console() -> "Console":
    """One for all bars, so that a bar opened within another is drawn below it."""
    from rich.console import Console

    return Console(stderr=True)


@contextmanager
def _bar(name: str, total: float | None) -> Iterator[progress.Advance]:
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description:<22}"), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with Progress(*columns, console=_console(), transient=True, redirect_stdout=sys.stdout.isatty()) as bars:
        task = bars.add_task(name, total=total or None)
        yield lambda amount: bars.advance(task, amount)


@contextmanager
def watched() -> Iterator[None]:
    """Shows notices, and progress bars if someone is looking."""
    notices = _Notices()
    progress.log.setLevel(logging.INFO)
    progress.log.addHandler(notices)
    try:
        with progress.watched_by(_bar if sys.stderr.isatty() else progress.unwatched):
            yield
    finally:
        progress.log.removeHandler(notices)


def report(results: Iterable[Result | InputError], show: Callable[[Result], None]) -> None:
    """Shows each result as it comes, and exits with 1 at the end if any input failed."""
    failed = False
    with watched():
        for result in results:
            if isinstance(result, InputError):
                complain(result)
                failed = True
            else:
                show(result)
    if failed:
        sys.exit(1)
