"""A line of text in one picture, and whether to believe it."""

import re
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from statistics import fmean, median

import cv2
from pydantic import BaseModel

from vidtell.models.ocr import Box, Reading
from vidtell.text.sentences import UNSPACED

SURE = 0.9  # a character below this may read differently in the next frame
BELIEVED = 0.8  # a line's mean; look-alikes of Hebrew or Lao score about 0.6
MOST_SKIPPED = 0.2
SAME_PLACE = 0.5  # the boxes of neighbouring lines overlap by less
LOWEST = 7  # pixels; letters in a lower box are guessed rather than read

# A recogniser may know most of these alphabets but not their accents, and then drops letters with full confidence.
# For each: a letter that it needs, and what gives the alphabet away.
_HALF_KNOWN = {"ế": re.compile(r"[ơưƠƯ]|\b[đĐ]"), "έ": re.compile("[α-ω]{4}")}
_BULLET = re.compile(r"^[•·●○◦▪■□◆◇►▶➢➤»*]+\s*|^[-–—>]\s+")


class Line(BaseModel):
    """`text` is empty if the line is not believed; `foreign` if it is nonetheless clearly writing."""

    box: Box
    text: str = ""
    confidences: list[float] = []
    foreign: bool = False

    @property
    def confidence(self) -> float:
        return fmean(self.confidences)


def judge(box: Box, reading: Reading, alphabet: Collection[str]) -> Line:
    marks = list(zip(reading.text, reading.confidences, strict=True))
    start = len(reading.text) - len(_BULLET.sub("", reading.text.lstrip()))
    kept = [
        mark for at, mark in enumerate(marks[start:], start) if mark[0] != " " or reading.text[at + 1 : at + 2].strip()
    ]
    text, confidences = "".join(letter for letter, _ in kept), [chance for _, chance in kept]
    letters = [chance for letter, chance in kept if letter.isalnum()]
    if reading.skipped > MOST_SKIPPED or not letters or fmean(letters) < BELIEVED or _half_known(text, alphabet):
        return Line(box=box, foreign=box.score > 0.85 and box.width > 2 * box.height and box.height > 2 * LOWEST)
    # Railings and wheels read as "111" or "O", so a short line must be beyond doubt. One Han character is a word.
    length = len(letters) + len(re.findall(f"[{UNSPACED}]", text))
    if length < 2 or (length < 4 and (min(letters) < SURE or box.score < 0.8)):
        return Line(box=box)
    return Line(box=box, text=text, confidences=confidences)


def is_mostly_foreign(lines: Sequence[Line]) -> bool:
    # Well under half, because some foreign lines pass for readable ones.
    return sum(line.box.width for line in lines if line.foreign) > sum(line.box.width for line in lines) / 3


def believed(lines: Sequence[Line]) -> list[Line]:
    """One picture's readable lines, in reading order. Amid a foreign script, a doubtful line is more of the same."""
    amid_foreign = is_mostly_foreign(lines)
    return _in_reading_order([line for line in lines if line.text and not (amid_foreign and _doubtful(line))])


def overlap(one: Box, other: Box) -> float:
    """The share of the smaller box that lies in the other."""
    if abs(one.y - other.y) > (one.height + other.height) / 2 and max(abs(one.angle), abs(other.angle)) < 1:
        return 0.0
    shared, _ = cv2.intersectConvexConvex(one.corners(), other.corners())
    return shared / min(one.width * one.height, other.width * other.height)


def same_words(one: Line, other: Line) -> bool:
    """Whether two readings differ only in case, spacing and punctuation, or where the recogniser was in doubt."""
    (first, first_chances), (second, second_chances) = _letters(one), _letters(other)
    if first == second:
        return True
    if overlap(one.box, other.box) < SAME_PLACE:
        return False
    matcher = SequenceMatcher(None, first, second, autojunk=False)
    return matcher.ratio() >= 0.75 and all(
        min(_around(first_chances, a, b) + _around(second_chances, c, d)) < SURE
        for change, a, b, c, d in matcher.get_opcodes()
        if change != "equal"
    )


def is_part_of(part: Line, whole: Line) -> bool:
    """Whether `part` is `whole`, in its place, cut off within a word."""
    cut_word = rf"[^\W\d]{re.escape(part.text)}|{re.escape(part.text)}[^\W\d]"
    return bool(re.search(cut_word, whole.text)) and overlap(part.box, whole.box) >= SAME_PLACE


def _letters(line: Line) -> tuple[list[str], list[float]]:
    """Without marks, except those that change a number: signs, points and the like."""
    kept = [match.start() for match in re.finditer(r"[^\W_]|[-+−<>=%]|(?<=\d)[.,:](?=\d)", line.text)]
    return [line.text[at].lower() for at in kept], [line.confidences[at] for at in kept]


def _around(chances: list[float], start: int, end: int) -> list[float]:
    """Of the characters in a range, or of those beside it if it is empty."""
    return chances[start:end] or chances[max(0, start - 1) : start + 1]


def _doubtful(line: Line) -> bool:
    return min(_letters(line)[1]) < SURE


def _half_known(text: str, alphabet: Collection[str]) -> bool:
    return any(sign.search(text) and needed not in alphabet for needed, sign in _HALF_KNOWN.items())


def _in_reading_order(lines: list[Line]) -> list[Line]:
    """Row by row, until what is left stands in columns."""
    ordered: list[Line] = []
    rest = sorted(lines, key=lambda line: line.box.y)
    while rest:
        if columns := _two_columns(rest):
            return ordered + _in_reading_order(columns[0]) + _in_reading_order(columns[1])
        top = rest[0].box
        row = [line for line in rest if line.box.y - top.y < 0.4 * top.height]
        ordered += sorted(row, key=lambda line: line.box.x)
        rest = rest[len(row) :]
    return ordered


def _two_columns(lines: list[Line]) -> tuple[list[Line], list[Line]] | None:
    """The lines on each side of a clear gutter, if both sides are prose: a table's short cells are read across."""
    across = sorted(lines, key=lambda line: line.box.x - line.box.width / 2)
    reaches = accumulate((line.box.x + line.box.width / 2 for line in across), max)
    for count, (reach, following) in enumerate(zip(reaches, across[1:], strict=False), 1):
        sides = across[:count], across[count:]
        if reach < following.box.x - following.box.width / 2 and all(
            len(side) >= 3 and median(line.box.width / line.box.height for line in side) > 6 for side in sides
        ):
            return sides
    return None
