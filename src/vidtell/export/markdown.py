"""summary.md."""

import re
from collections.abc import Iterable

from vidtell.export.chapters import why_no_youtube_chapters
from vidtell.export.source import display_name, is_timed
from vidtell.text.clock import clock
from vidtell.timeline import SummarySentence, Timeline

_SPECIAL = re.compile(r"[\\`*\[\]#|~$]|(?<![^\W_])_|_(?![^\W_])|^[-+=>]|(?<=\d)[.)](?= |$)")
_ENTITY_START = re.compile(r"&(?=#?\w+;)")


def to_markdown(timeline: Timeline) -> str:
    timed = is_timed(timeline)

    def listed(items: Iterable[tuple[float, str]]) -> str:
        return "\n".join(f"- {f'**{clock(start)}** ' if timed else ''}{_escaped(text)}" for start, text in items)

    chapters = listed((chapter.start, chapter.title) for chapter in timeline.chapters or [])
    if timed and timeline.chapters is not None and (reason := why_no_youtube_chapters(timeline)):
        chapters = f"{chapters}\n\nThere is no chapters.txt: {reason}.".lstrip()
    sentences = timeline.summary.sentences if timeline.summary else []
    sections = {
        "Summary": "\n".join(_claim(sentence, timed) for sentence in sentences),
        "Chapters": chapters,
        "What is shown": listed((view.start, view.text) for view in timeline.descriptions or []),
        "Screen text": listed((text.start, text.text) for text in timeline.screen_text or []),
        "Warnings": "\n".join(f"- {_escaped(warning)}" for warning in timeline.warnings),
    }
    blocks = [f"## {heading}\n\n{body}" for heading, body in sections.items() if body]
    return "\n\n".join([f"# {_escaped(display_name(timeline.source))}", *blocks]) + "\n"


def _claim(sentence: SummarySentence, timed: bool) -> str:
    times = ", ".join(f"{clock(span.start)}–{clock(span.end)}" for span in sentence.evidence)
    return _escaped(sentence.text) + (f" ({times})" if timed and times else "")


def _escaped(text: str) -> str:
    """One line that every dialect of Markdown shows as written. Not all of them honour a backslash before `<`."""

    def escape(found: re.Match[str]) -> str:
        is_ordinary_stop = found[0] in ".)" and not line[: min(found.start(), 12)].isdecimal()
        return found[0] if is_ordinary_stop else "\\" + found[0]

    line = _ENTITY_START.sub("&amp;", " ".join(text.split())).replace("<", "&lt;")
    return _SPECIAL.sub(escape, line)
