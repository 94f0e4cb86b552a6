"""The text on screen: each line once for each stretch that it shows, and the stills that are slides."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, partial

from pydantic import BaseModel

from vidtell import progress
from vidtell.analysis.slides import describe_slide, is_slide
from vidtell.analysis.text_lines import LOWEST, SAME_PLACE, Line, believed, is_part_of, judge, overlap, same_words
from vidtell.analysis.text_search import ChangeWatcher, Mask, changed_share, find_lines, region_to_search
from vidtell.models.ocr import DETECTOR, RECOGNISER, Box, LineFinder, LineReader
from vidtell.models.protocols import Picture
from vidtell.models.runtime import side_by_side
from vidtell.settings import Settings
from vidtell.storage import Cache, content_hash
from vidtell.text.clock import clock
from vidtell.timeline import Span, TimedText

GROUP = 16  # stills that are held in memory, and stored, together
MARKED = 0.15  # a pointer or pen changes less of a line than this; erasing it changes more
BRIEF = 2.5  # seconds; a still or two
LONGEST_BREAK = 0.75  # seconds between stills across which a line is still one showing


class ScreenReading(BaseModel):
    text: list[TimedText] = []
    slides: list[TimedText] = []
    warnings: list[str] = []


class Page(BaseModel):
    """All the lines found in one still, believed or not."""

    lines: list[Line]
    height: int
    is_slide: bool


def read_screen(
    stills: Sequence[Span], load: Callable[[float], Picture], settings: Settings, cache: Cache
) -> ScreenReading:
    """Reads the picture that `load` gives for the start of each still, which stands until the still's end."""
    if not stills:
        return ScreenReading()
    reader = _PageReader(load, settings)
    cache = cache.under("screen text", DETECTOR, reader.name)
    pages: list[Page] = []
    with progress.task("Reading the screen", len(stills)) as advance:
        for first in range(0, len(stills), GROUP):
            times = [still.start for still in stills[first : first + GROUP]]
            before = (stills[first - 1].start, pages[-1]) if first else None
            cache = cache.under(times)  # chained, because lines are carried over from the group before
            pages += cache.remember(list[Page], partial(reader.read, times, before))
            advance(len(times))
    shown = list(zip(stills, pages, strict=True))
    sightings = _follow(shown)
    showings = dict.fromkeys(showing for seen in sightings for _, showing in seen)
    reading = ScreenReading(warnings=_warnings(shown))
    reading.text = [TimedText(start=showing.start, end=showing.end, text=showing.text) for showing in showings]
    for (still, page), seen in zip(shown, sightings, strict=True):
        if page.is_slide:
            settled = [Line(box=line.box, text=showing.text) for line, showing in seen]
            reading.slides.append(
                TimedText(start=still.start, end=still.end, text=describe_slide(settled, page.height))
            )
    return reading


class _PageReader:
    """Reads runs of stills, searching only where the picture changed and recognising only the lines that did."""

    def __init__(self, load: Callable[[float], Picture], settings: Settings) -> None:
        self._load, self._threads = load, settings.threads
        self.name = RECOGNISER
        if settings.text_recogniser:
            self._recogniser = LineReader(settings.text_recogniser)  # at once, so that a wrong file is always refused
            self.name = content_hash(settings.text_recogniser)

    @cached_property
    def _finder(self) -> LineFinder:
        return LineFinder()

    @cached_property
    def _recogniser(self) -> LineReader:
        return LineReader()

    def read(self, times: Sequence[float], before: tuple[float, Page] | None) -> list[Page]:
        watcher, lines = ChangeWatcher(), []
        if before:
            watcher.changes(self._load(before[0]))
            lines = before[1].lines
        pictures = [self._load(time) for time in times]
        changes = [watcher.changes(picture) for picture in pictures]

        # What to recognise follows from the pixels alone, so all of a group's lines can be recognised side by side.
        known = {(-1, line.box): line for line in lines}
        standing, layouts = list(known), []
        for index, (changed, found) in enumerate(zip(changes, self._find(pictures, changes), strict=True)):
            standing = _carry_over(standing, found, changed, index)
            layouts.append(standing)
        wanted = list(dict.fromkeys(place for layout in layouts for place in layout if place not in known))
        known |= zip(wanted, self._recognise([(pictures[index], box) for index, box in wanted]), strict=True)

        def page(index: int) -> Page:
            lines = [known[place] for place in layouts[index]]
            return Page(lines=lines, height=len(pictures[index]), is_slide=is_slide(pictures[index], lines))

        return side_by_side(page, range(len(times)), threads=self._threads)

    def _find(self, pictures: Sequence[Picture], changes: Sequence[Mask]) -> list[list[Box]]:
        finder = self._finder

        def search(index: int) -> list[Box]:
            region = region_to_search(pictures[index], changes[index])
            return (
                [box for box in find_lines(finder, pictures[index], region) if box.height >= LOWEST] if region else []
            )

        return side_by_side(search, range(len(pictures)), threads=self._threads)

    def _recognise(self, lines: Sequence[tuple[Picture, Box]]) -> list[Line]:
        if not lines:
            return []
        recogniser = self._recogniser
        return side_by_side(
            lambda line: judge(line[1], recogniser.read(*line), recogniser.alphabet), lines, threads=self._threads
        )


Place = tuple[int, Box]  # the still in which a line was found, and where


def _carry_over(standing: Sequence[Place], found: Sequence[Box], changed: Mask, still: int) -> list[Place]:
    """The lines of a still: those of the one before whose letters are as they were, and the rest of those found."""
    rewritten = [box for box in found if changed_share(changed, box)]
    kept = []
    for index, box in standing:
        share = changed_share(changed, box)
        if share < MARKED and all(overlap(box, other) < SAME_PLACE for other in rewritten):
            kept.append((still if share else index, box))  # the detector may miss a marked line: read it where it was
    return kept + [(still, box) for box in found if all(overlap(box, old) < SAME_PLACE for _, old in kept)]


class _Showing:
    """One line through the stills that show it. Its readings vote on its text."""

    def __init__(self, line: Line, start: float) -> None:
        self.start, self.end, self.latest, self.lost = start, start, line, False
        self._votes: dict[str, float] = defaultdict(float)

    @property
    def text(self) -> str:
        return max(self._votes, key=self._votes.__getitem__)

    def goes_on_as(self, line: Line) -> bool:
        # A line that slides in or is being typed is first caught in part.
        return same_words(self.latest, line) or (self.end - self.start <= BRIEF and is_part_of(self.latest, line))

    def extend(self, line: Line, end: float) -> None:
        if not same_words(self.latest, line):
            self._votes.clear()
        self._votes[line.text] += line.confidence**8  # steep, so that one clear reading outvotes two smudged ones
        self.end, self.latest, self.lost = end, line, False


def _follow(shown: Sequence[tuple[Span, Page]]) -> list[list[tuple[Line, _Showing]]]:
    """For each still, its readable lines in reading order, each with the showing that it belongs to."""
    sightings = []
    current: list[_Showing] = []
    previous_end = 0.0
    for still, page in shown:
        earlier, seen = current if still.start - previous_end <= LONGEST_BREAK else [], []
        for line in believed(page.lines):
            if matches := [showing for showing in earlier if showing.goes_on_as(line)]:
                showing = max(matches, key=lambda showing: overlap(showing.latest.box, line.box))
                earlier.remove(showing)
            else:
                showing = _Showing(line, still.start)
            showing.extend(line, still.end)
            seen.append((line, showing))
        sightings.append(seen)
        current = [showing for _, showing in seen]
        # A line that is found but unreadable for one still, under a pointer or against a like colour, has not gone.
        blurs = [line.box for line in page.lines if not line.text and still.duration <= BRIEF]
        for showing in earlier:
            if not showing.lost and any(overlap(showing.latest.box, box) >= SAME_PLACE for box in blurs):
                showing.lost = True
                current.append(showing)
        previous_end = still.end
    return sightings


def _warnings(shown: Sequence[tuple[Span, Page]]) -> list[str]:
    first = next((still for still, page in shown if any(line.foreign for line in page.lines)), None)
    if first is None:
        return []
    return [
        f"Some text on screen, first at {clock(first.start)}, could not be read and was left out. "
        "If it is in a script that the recogniser does not know, name another with --text-recogniser."
    ]
