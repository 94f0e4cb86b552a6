"""From what the user named to a local file, its identity, and its place in the cache."""

import os
import re
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from vidtell.errors import InputError, MissingExtra, ModelError
from vidtell.media.inputs import expand, is_url
from vidtell.settings import Settings
from vidtell.storage import Cache, content_hash, digest, locked, results_root, write_atomically

Result = TypeVar("Result")
Name = str | os.PathLike[str]

SOURCE_NOTE = "vidtell-source.txt"
HASHES_FOLDER, CAPTIONS_FOLDER = "vidtell-hashes", "vidtell-captions"


def each(names: Iterable[Name], work: Callable[[str], Result]) -> Iterator[Result | InputError]:
    """Does `work` on every file, folder member and URL. A bad one yields its error, and the rest go on."""
    for name in expand([os.fspath(name) for name in names]):
        try:
            with failing_as(name):
                result: Result | InputError = work(name)
        except InputError as error:
            result = error
        except (ModelError, MissingExtra) as error:  # the next input may not need the same
            result = InputError(name, str(error))
        yield result


@contextmanager
def failing_as(name: Name) -> Iterator[None]:
    """Tells of a full disk, a missing permission and the like as a failure of this input."""
    try:
        yield
    except OSError as error:
        where = f" ({error.filename})" if error.filename and Path(error.filename) != Path(name).absolute() else ""
        raise InputError(name, f"{error.strerror or error}{where}") from error


def local_file(name: Name, settings: Settings) -> Path:
    if not is_url(url := os.fspath(name)):
        return Path(name).absolute()
    from vidtell.media.download import download

    without_secrets = re.sub(r"(?<=://)[^/]*@|[?#].*", "", url)
    with cache_for(digest(os.fsencode(url)), without_secrets, settings) as cache:
        if not settings.cache:
            shutil.rmtree(cache.folder / "download", ignore_errors=True)
        return download(url, cache.folder / "download")


def identity(path: Path, settings: Settings) -> str:
    """The hash of the content. It is remembered for as long as the file is untouched, since videos are large."""
    if not path.is_file():
        from vidtell.media.container import open_container

        with open_container(path):  # which says what it is instead
            pass
    status = path.stat()
    if status.st_size < 1 << 26 or time.time() - status.st_ctime < 3:  # a change within one tick would not show
        return content_hash(path)
    stamp = (path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return Cache(results_root() / HASHES_FOLDER, settings.cache).under(stamp).remember(str, lambda: content_hash(path))


@contextmanager
def cache_for(content: str, name: Name, settings: Settings) -> Iterator[Cache]:
    """One input's stored results, held against other runs."""
    folder = results_root() / content
    with locked(folder, os.fspath(name)):
        folder.mkdir(mode=0o700, exist_ok=True)  # transcripts can be private
        if not (folder / SOURCE_NOTE).exists():
            write_atomically(folder / SOURCE_NOTE, os.fsencode(name))
        yield Cache(folder, reuse=settings.cache)
