"""Tells a slide or title card from a scene with some text in it, and describes it by its text."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

import cv2
import numpy as np

from vidtell.analysis.text_lines import Line
from vidtell.models.protocols import Picture
from vidtell.text.sentences import UNSPACED, join

COLUMNS, ROWS, CELL = 24, 18, 12  # the picture is judged in cells of CELL x CELL samples
FLAT, SAME_PAPER = 5, 48  # levels: within a cell, and across a shaded background
# The share of plain paper in a card that holds only text, and in a page whose text has a figure beside it.
CARD, PAGE = 0.88, 0.5
PAGE_LINES, PAGE_WORDS = 3, 10
QUOTED_WORDS = 24

_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+")


def describe_slide(picture: Picture, lines: Sequence[Line]) -> str | None:
    """A sentence made of `lines`, which are in reading order; None if the picture is more than its text."""
    if not lines or not _is_slide(picture, lines):
        return None
    title = _first_block(lines)
    rest = lines[len(title) :]
    at_top = title[0].box.y < len(picture) / 3
    if rest and at_top and title[0].box.height >= 1.1 * median(line.box.height for line in rest):
        return f'A slide titled "{_quoted(title)}".'
    text = _quoted(lines)
    return f'Text reads "{text}"' + ("" if text[-1] in ".!?…。！？" else ".")


def _is_slide(picture: Picture, lines: Sequence[Line]) -> bool:
    paper, height = _paper_share(picture, lines), len(picture)
    # Subtitles, captions and name straps keep to the foot of the picture; watermarks and clocks are small.
    body = [line for line in lines if line.box.y < 0.7 * height]
    if len(body) >= PAGE_LINES and sum(len(_WORD.findall(line.text)) for line in body) >= PAGE_WORDS:
        return paper >= PAGE
    return paper >= (CARD if any(line.box.height > height / 25 for line in body) else 0.995)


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


def _first_block(lines: Sequence[Line]) -> Sequence[Line]:
    """The first line, and those that it wraps onto."""
    for count, (above, below) in enumerate(pairwise(line.box for line in lines), 1):
        if below.y - above.y > 1.2 * above.height or not 0.85 < below.height / above.height < 1.2:
            return lines[:count]
    return lines


def _quoted(lines: Sequence[Line]) -> str:
    text = join(line.text for line in lines)
    words = list(_WORD.finditer(text))
    return text if len(words) <= QUOTED_WORDS else text[: words[QUOTED_WORDS - 1].end()] + "…"
