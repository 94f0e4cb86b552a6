"""What the outputs need to know about the input."""

import re
from pathlib import Path, PurePath
from urllib.parse import unquote, urlsplit

from vidtell.timeline import Source, Timeline

_UNDECODABLE = re.compile("[\ud800-\udfff]")


def local_path(source: Source) -> Path | None:
    """None if the input was a URL."""
    return None if re.match(r"\w[\w+.-]+://", source.path) else Path(source.path)


def display_name(source: Source) -> str:
    """The file's name, fit to print. A URL gives its last part, without the query, which may hold a key."""
    if path := local_path(source):
        return _UNDECODABLE.sub("\ufffd", path.name)
    url = urlsplit(source.path)
    return unquote(PurePath(url.path).name) or url.hostname or "video"


def is_timed(timeline: Timeline) -> bool:
    """False for a picture or a plain text, whose times are all 0."""
    return timeline.source.duration > 0 or any(speech.end for speech in timeline.speech or [])
