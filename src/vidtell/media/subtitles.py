"""Finding and reading subtitle files."""

import re
import unicodedata
from pathlib import Path

from vidtell.errors import InputError
from vidtell.media.subtitle_cues import spoken
from vidtell.media.subtitle_formats import Malformed, parse
from vidtell.text.reading import read_text
from vidtell.timeline import Speech

SUBTITLE_SUFFIXES = frozenset({".srt", ".vtt", ".ass", ".ssa", ".sbv"})

# What may stand between a video's name and the ending: "en", "en-US", "sdh", or a player's flag.
_LABEL = re.compile(r"[a-z]{2,3}(?:[-_][a-z0-9]{2,12})*|default|auto|captions|subtitles|subs")
_NOT_A_RECORDING = SUBTITLE_SUFFIXES | {".txt", ".json", ".md", ".nfo", ".bak", ".vidtell", ".sub", ".idx", ".ttml"}


def read_subtitles(path: Path, *, encoding: str | None = None) -> list[Speech]:
    """Every cue of an SRT, WebVTT, ASS, SSA or SBV file as plain text, in time order."""
    try:
        cues = spoken(parse(read_text(path, encoding=encoding), path.suffix.lower()))
    except Malformed as fault:
        raise InputError(path, str(fault)) from None
    if not cues:
        raise InputError(path, "holds no subtitles: it has no cue with both times and text")
    return cues


def beside(path: Path) -> list[Path]:
    """The subtitle files named after a video, such as talk.srt and talk.en-US.vtt, the plainest name first."""
    stem = _folded(path.stem)
    try:
        namesakes = [other for other in path.parent.iterdir() if _folded(other.name).startswith(stem + ".")]
    except OSError:
        return []  # a folder can be closed to listing while its files are open to reading
    # talk.de.srt belongs to talk.de.mp4, if there is one.
    rivals = {_folded(other.stem) for other in namesakes if other.suffix.lower() not in _NOT_A_RECORDING} - {stem}
    found = [
        other
        for other in namesakes
        if other.suffix.lower() in SUBTITLE_SUFFIXES
        and not any(_folded(other.name).startswith(rival + ".") for rival in rivals)
        and all(_is_label(label, path) for label in _folded(other.stem).removeprefix(stem).split(".")[1:])
        and other.is_file()
    ]
    return sorted(found, key=lambda other: (len(other.stem), other.name))


def _is_label(label: str, video: Path) -> bool:
    from vidtell.text.language import is_language_name

    return bool(_LABEL.fullmatch(label)) or f".{label}" == video.suffix.lower() or is_language_name(label)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
