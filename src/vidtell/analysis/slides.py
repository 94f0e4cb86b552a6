"""Tells a slide or title card from a scene with some text in it, and describes it by its text."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

import cv2
import numpy as np

from vidtell.analysis.text_lines import Line, believed, is_mostly_foreign
from vidtell.models.ocr import Box
from vidtell.models.protocols import Picture
from vidtell.text.sentences import UNSPACED, ends_sentence, join

COLUMNS, ROWS, CELL = 24, 18, 12  # the picture is judged in cells of CELL x CELL samples
FLAT, SAME_PAPER = 9, 64  # levels: within a cell, and across a shaded background
# The share of plain paper in a card that holds only text, and in a page whose text has a figure beside it.
CARD, PAGE = 0.88, 0.5
PAGE_LINES, PAGE_WORDS = 3, 10
QUOTED_WORDS = 24

_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+")


def is_slide(picture: Picture, found: Sequence[Line]) -> bool:
    """Whether the text that could be read, among the lines `found`, is what the picture is about."""
    lines = believed(found)
    if not lines or is_mostly_foreign(found):
        return False
    paper, height = _paper_share(picture, lines), len(picture)
    # Subtitles, captions and name straps keep to the foot of the picture; watermarks and clocks are small.
    body = [line for line in lines if line.box.y < 0.7 * height]
    if len(body) >= PAGE_LINES and sum(len(_WORD.findall(line.text)) for line in body) >= PAGE_WORDS:
        return paper >= PAGE
    return paper >= (CARD if any(line.box.height > height / 25 for line in body) else 0.995)


def describe_slide(lines: Sequence[Line], picture_height: int) -> str:
    """A sentence made of `lines`, which are in reading order."""
    blocks = _blocks(lines)
    title, rest = blocks[0], lines[len(blocks[0]) :]
    if rest and len(title) <= 2 and _is_title(title[0].box, [line.box for line in rest], picture_height):
        return f'A slide titled "{_quoted([title])}".'
    text = _quoted(blocks)
    return f'Text reads "{text}"' + ("" if ends_sentence(text) else ".")


def _is_title(first: Box, rest: Sequence[Box], picture_height: int) -> bool:
    """A title is at the very top, or near it and larger than the rest."""
    size, place = first.height / median(box.height for box in rest), first.y / picture_height
    return (place < 1 / 6 and size > 0.8) or (place < 1 / 3 and size > 1.15)


def _paper_share(picture: Picture, lines: Sequence[Line]) -> float:
    """The share of cells that hold text, or are mostly flat and coloured like the ground behind some text."""
    size = (COLUMNS * CELL, ROWS * CELL)
    samples = cv2.resize(picture, size, interpolation=cv2.INTER_NEAREST)
    written = np.zeros(size[::-1], np.uint8)
    grounds = []
    for line in lines:
        corners = (line.box.corners() * size / picture.shape[1::-1]).round().astype(np.int32)
        inside = cv2.fillConvexPoly(np.zeros(size[::-1], np.uint8), corners, 1)
        grounds.append(np.median(samples[inside > 0], axis=0))
        written[inside > 0] = 1
    cells = samples.reshape(ROWS, CELL, COLUMNS, CELL, 3).swapaxes(1, 2).reshape(ROWS * COLUMNS, CELL**2, 3)
    colours = np.median(cells, axis=1)
    flat = (np.abs(cells - colours[:, None]).max(axis=2) <= FLAT).mean(axis=1) > 0.6  # a rule or arrow may cross it
    grounds.append(np.median(colours, axis=0))
    like_ground = np.abs(colours[:, None] - np.array(grounds)).max(axis=2).min(axis=1) <= SAME_PAPER
    has_text = written.reshape(ROWS, CELL, COLUMNS, CELL).mean(axis=(1, 3)).ravel() > 0.2
    return float(np.mean(has_text | (flat & like_ground)))


def _blocks(lines: Sequence[Line]) -> list[list[Line]]:
    """Each line, with those that it wraps onto."""
    blocks = [[lines[0]]]
    for above, below in pairwise(lines):
        drop, size = (below.box.y - above.box.y) / above.box.height, below.box.height / above.box.height
        if drop > 0.4 and (below.text[0].islower() or (drop < 1.2 and 0.8 < size < 1.25)):
            blocks[-1].append(below)
        else:
            blocks.append([below])
    return blocks


def _quoted(blocks: Sequence[Sequence[Line]]) -> str:
    *others, last = (join(line.text for line in block) for block in blocks)
    text = join([*(text + ";" if text[-1].isalnum() else text for text in others), last])
    words = list(_WORD.finditer(text))
    return text if len(words) <= QUOTED_WORDS else text[: words[QUOTED_WORDS - 1].end()] + "…"
