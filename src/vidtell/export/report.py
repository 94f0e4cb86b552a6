"""report.html: the player and all that is known about the video, in one file."""

import base64
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from vidtell.export.cue_layout import Cue
from vidtell.export.cues import webvtt_text
from vidtell.export.pages import render_page
from vidtell.export.source import display_name, is_timed, local_path
from vidtell.media.subtitles import SUBTITLE_SUFFIXES
from vidtell.text.reading import PLAIN_TEXT_SUFFIXES
from vidtell.timeline import Description, Source, Timeline
from vidtell.version import __version__


def to_report(timeline: Timeline, cues: list[Cue], folder: Path, thumbnails: Mapping[float, bytes]) -> str:
    """The page as it must be to work from `folder`."""
    jpegs = {round(time, 3): jpeg for time, jpeg in thumbnails.items()}  # as the Timeline rounds its times
    views = sorted(timeline.descriptions or [], key=lambda view: view.start)
    return render_page(
        "report.html",
        styles=["base.css", "report.css"],
        scripts=["player.js", "lists.js", "transcript.js", "report.js"],
        timeline=timeline,
        name=display_name(timeline.source),
        timed=is_timed(timeline),
        links=_links(timeline.source, folder),
        storyboard=[(view, _still(view, jpegs)) for view in views],
        captions=[(round(cue.start, 3), round(cue.end, 3), webvtt_text(cue)) for cue in cues],
        version=__version__,
    )


def _links(source: Source, folder: Path) -> list[str]:
    """Where to look for the file: first relative to the report, so that the two can move together."""
    path = local_path(source)
    if path is None or path.suffix.lower() in SUBTITLE_SUFFIXES | PLAIN_TEXT_SUFFIXES:
        return []
    links = [path.absolute().as_uri()]
    with suppress(ValueError):  # Windows has no relative path between drives
        links.insert(0, quote(os.fsencode(Path(os.path.relpath(path, folder)).as_posix())))
    return links


def _still(view: Description, jpegs: Mapping[float, bytes]) -> str | None:
    frames = [jpegs[time] for time in view.frames if time in jpegs]
    return "data:image/jpeg;base64," + base64.b64encode(frames[len(frames) // 2]).decode() if frames else None
