"""The chapter list for a YouTube description. YouTube ignores, without a message, a list that breaks a rule."""

from vidtell.text.clock import clock
from vidtell.timeline import Timeline

_FEWEST_CHAPTERS = 3
_SHORTEST_SECONDS = 10
_ALLOWED_BRACKETS = str.maketrans("<>", "‹›")  # a description may not hold angle brackets


def to_youtube_chapters(timeline: Timeline) -> str | None:
    """One `4:05 Title` a line, or None if no valid list can be made."""
    marks = _marks(timeline)
    if len(marks) < _FEWEST_CHAPTERS:
        return None
    return "".join(f"{clock(second)} {title}\n" for second, title in marks)


def why_no_youtube_chapters(timeline: Timeline) -> str | None:
    count = len(_marks(timeline))
    if count >= _FEWEST_CHAPTERS:
        return None
    rule = f"YouTube needs at least {_FEWEST_CHAPTERS} chapters of {_SHORTEST_SECONDS} seconds or more"
    if timeline.source.duration < _FEWEST_CHAPTERS * _SHORTEST_SECONDS:
        return f"{rule}, and this lasts only {int(timeline.source.duration)} seconds"
    return f"{rule}, and this has {count or 'none'}"


def _marks(timeline: Timeline) -> list[tuple[int, str]]:
    """Whole seconds and titles. A short chapter joins the one before it; at the start, the one after."""
    chapters = sorted((one for one in timeline.chapters or [] if one.title.strip()), key=lambda one: one.start)
    duration = int(timeline.source.duration)
    marks: list[tuple[int, str]] = []
    for index, chapter in enumerate(chapters, 1):
        start = int(chapter.start) if marks else 0
        end = min(int(chapters[index].start), duration) if index < len(chapters) else duration
        if end - start >= _SHORTEST_SECONDS:
            marks.append((start, " ".join(chapter.title.translate(_ALLOWED_BRACKETS).split())))
    return marks
