"""File names as text."""

import os


def printable(name: str | os.PathLike[str]) -> str:
    """Spells out the bytes of a name that is not valid Unicode, which JSON could not hold."""
    return os.fsencode(name).decode(errors="backslashreplace")
