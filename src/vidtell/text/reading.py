"""Reading a user's text file."""

from pathlib import Path

from vidtell.errors import InputError, UsageError

PLAIN_TEXT_SUFFIXES = frozenset({".txt", ".md"})
_ASCII_LOOKALIKES = ("utf-7", "hz")  # nobody saves in these, and plain text such as "+AG-" passes for them
MAX_TEXT_BYTES = 64 << 20  # a day of word-timed captions is about 12 MB


def read_text(path: Path, *, encoding: str | None = None) -> str:
    """The file's text with "\\n" for line ends. The encoding is detected unless it is named."""
    data = read_bytes(path)
    text = _decode_as(encoding or _detect(data, path), data, path)
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise InputError(path, "is not an ordinary file; name a text file")
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(path, f"is larger than the limit of {MAX_TEXT_BYTES >> 20} MB for text; split it")
        return path.read_bytes()
    except FileNotFoundError:
        raise InputError(path, "no such file") from None
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}") from None


def _detect(data: bytes, path: Path) -> str:
    import chardet

    # All of the file is looked at, since its first accent may come late.
    encoding = chardet.detect(
        data,
        max_bytes=MAX_TEXT_BYTES,
        prefer_superset=True,
        no_match_encoding=None,
        exclude_encodings=_ASCII_LOOKALIKES,
    )["encoding"]
    if encoding is None:
        raise InputError(path, "is not text in an encoding that can be detected; name one with --encoding")
    return encoding


def _decode_as(encoding: str, data: bytes, path: Path) -> str:
    try:
        return data.decode(encoding)
    except LookupError:
        raise UsageError(f"{encoding!r} is not a text encoding; try utf-8, cp1252 or gb18030") from None
    except UnicodeError:
        raise InputError(path, f"is not valid {encoding}; name another encoding with --encoding") from None
