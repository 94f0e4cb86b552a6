"""Where to look for new text in a picture, and how closely, so that the detector sees as few pixels as will do."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from vidtell.models.ocr import Box, LineFinder
from vidtell.models.protocols import Picture

Mask = NDArray[np.uint8]  # (height, width), nonzero where true

CHANGE = 24  # levels, over 3x3 pixels; compression flickers by less, and a legible stroke stands out by more
SPECK = 4  # pixels; fewer make no mark
EDGE, STROKE = 24, 80  # steps in level across two pixels: any outline, and a letter's stem at ordinary contrast
STROKE_DENSITY = 0.11  # of rising and of falling edges in a word-sized window
# Pixels that the detector gets for a whole picture. A glance finds large text; small text shows as dense strokes.
GLANCE, LOOK = 320 * 180, 640 * 360
TOO_SMALL = 11  # lines lower than this in the detector's input break up or run together


@dataclass(frozen=True)
class Region:
    """A part of a picture, and the scale at which to search it."""

    left: int
    top: int
    width: int
    height: int
    scale: float


class ChangeWatcher:
    """Compares each pixel with its value when it last changed, so that a slow fade adds up to a change."""

    def __init__(self) -> None:
        self._settled: cv2.typing.MatLike | None = None

    def changes(self, picture: Picture) -> Mask:
        picture = np.asarray(cv2.blur(picture, (3, 3)), np.uint8)
        if self._settled is None or self._settled.shape != picture.shape:
            self._settled = picture
            return np.ones(picture.shape[:2], np.uint8)
        changed = cv2.bitwise_not(cv2.inRange(cv2.absdiff(picture, self._settled), (0,) * 3, (CHANGE,) * 3))
        cv2.copyTo(picture, changed, self._settled)
        return np.asarray(changed, np.uint8)


def changed_share(changed: Mask, box: Box) -> float:
    """How much of a line changed. Only its middle counts, so underlining it does not."""
    middle = box._replace(height=0.55 * box.height).corners().round().astype(np.int32)
    inside = cv2.fillConvexPoly(np.zeros(changed.shape, np.uint8), middle, 255)
    count = cv2.countNonZero(cv2.bitwise_and(changed, inside))
    return count / cv2.countNonZero(inside) if count >= SPECK else 0.0


def region_to_search(picture: Picture, changed: Mask) -> Region | None:
    """The outlines that changed, with all that may be on a line with them; None if there are none."""
    height, width = changed.shape
    edges = np.abs(_steps(picture)) > EDGE
    reach = np.ones((9, max(height, width) // 16 | 1), np.uint8)  # across the gap between large words
    patches = cv2.dilate(edges.astype(np.uint8), reach)
    count, labels, extents, _ = cv2.connectedComponentsWithStats(patches)
    news = np.bincount(labels[changed > 0], minlength=count)
    extents = extents[1:][news[1:] >= SPECK]
    if not len(extents):
        return None
    margin = max(24, height // 20)  # the detector needs some ground around a line
    left, top = np.maximum(0, extents[:, :2].min(axis=0) - (0, margin))
    right, bottom = np.minimum((width, height), (extents[:, :2] + extents[:, 2:4]).max(axis=0) + np.array((0, margin)))
    part = picture[top:bottom, left:right]
    pixels = LOOK if _has_strokes(part) or (width * height > LOOK and _has_strokes(cv2.pyrDown(part))) else GLANCE
    return Region(int(left), int(top), int(right - left), int(bottom - top), min(1, (pixels / changed.size) ** 0.5))


def find_lines(finder: LineFinder, picture: Picture, region: Region) -> list[Box]:
    """Looks again, more closely, if much of the text turns out to be too small for the region's scale."""
    part = picture[region.top : region.top + region.height, region.left : region.left + region.width]
    boxes = finder.find(part, region.scale)
    small = sum(box.width for box in boxes if box.height * region.scale < TOO_SMALL and box.width > 2 * box.height)
    if region.scale < 0.8 and small > 0.25 * sum(box.width for box in boxes):
        boxes = finder.find(part, min(1, 2 * region.scale))
    return _whole_lines([box._replace(x=box.x + region.left, y=box.y + region.top) for box in boxes])


def _steps(picture: cv2.typing.MatLike) -> NDArray[np.int16]:
    """The rise across each pixel, in grey, or in blue where that is far steeper, as for yellow on white."""
    planes = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.extractChannel(picture, 2)
    grey, blue = (np.asarray(cv2.Sobel(plane, cv2.CV_16S, 1, 0, ksize=1), np.int16) for plane in planes)
    return np.where(np.abs(blue) > 2 * np.abs(grey), blue, grey)


def _has_strokes(picture: cv2.typing.MatLike) -> bool:
    steps = _steps(picture)
    stem = min(STROKE, max(EDGE, int(steps.max()) * 2 // 3))  # a pale page has pale stems
    rising, falling = (cv2.blur(side * np.uint8(255), (32, 8)) for side in (steps > stem, steps < -stem))
    return bool(np.minimum(rising, falling).max() > 255 * STROKE_DENSITY)


def _whole_lines(boxes: list[Box]) -> list[Box]:
    """Joins level pieces of one line, which the detector parts at a wide space in one frame and not in the next."""
    lines: list[Box] = []
    for box in sorted(boxes, key=lambda box: box.x - box.width / 2):
        for index, line in enumerate(lines):
            low, high = sorted((line.height, box.height))
            gap = box.x - line.x - (box.width + line.width) / 2
            level = abs(box.y - line.y) < 0.25 * high and max(abs(box.angle), abs(line.angle)) < 3
            if level and low > 0.7 * high and gap < 0.4 * low:
                corners = np.vstack([line.corners(), box.corners()])
                centre, size = (corners.max(axis=0) + corners.min(axis=0)) / 2, np.ptp(corners, axis=0)
                lines[index] = Box(*centre.tolist(), *size.tolist())._replace(score=min(line.score, box.score))
                break
        else:
            lines.append(box)
    return lines
