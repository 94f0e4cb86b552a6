"""Measures of pictures that shots, stills and views share. A thumbnail is uint8 YUV, (3, 36, 64)."""

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]

THUMBNAIL_SIZE = (64, 36)
BAR_LEVEL = 24  # video black is 16, and coding noise adds a little
FLAT_RANGE = 8  # grey levels; a night scene still spans dozens
BLANK_DETAIL = 4.0  # no blank picture has this much `detail`, which is quicker to ask


def distance(first: Pixels, second: Pixels) -> float:
    """Mean change of a pixel: luma and both chromas, summed."""
    width = first.shape[2]
    return cv2.norm(first.reshape(-1, width), second.reshape(-1, width), cv2.NORM_L1) / (first.size / 3)


def colour_gap(first: Pixels, second: Pixels) -> float:
    """How far two thumbnails differ in the colours they hold, wherever those lie: 0 to 1."""
    ranges = [16, 236, 96, 160, 96, 160]  # natural scenes keep to the middle of the chroma range
    one, other = (
        cv2.calcHist([thumbnail[0].clip(16, 235), *thumbnail[1:].clip(96, 159)], [0, 1, 2], None, [6, 8, 8], ranges)
        for thumbnail in (first, second)
    )
    return cv2.compareHist(one, other, cv2.HISTCMP_BHATTACHARYYA)


def detail(thumbnail: Pixels) -> float:
    """Mean energy of fine structure. The mixed derivative is blind to the straight edges of black bars."""
    slopes = cv2.Sobel(thumbnail[0], cv2.CV_16S, 1, 1)
    return float(cv2.norm(slopes, cv2.NORM_L2SQR) / slopes.size)


def _between_bars(grey: Pixels) -> tuple[slice, slice]:
    """The rows and columns left by a letterbox or a pillarbox. A title on black has neither."""
    lit = grey > BAR_LEVEL
    rows, columns = np.flatnonzero(lit.any(axis=1)), np.flatnonzero(lit.any(axis=0))
    height, width = grey.shape
    margin = max(1, width // 64)  # the line where a bar meets the picture is a blend of both
    if len(columns) == width and height / 2 <= len(rows) < height:
        return slice(rows[0] + margin, rows[-1] + 1 - margin), slice(None)
    if len(rows) == height and width / 4 <= len(columns) < width:
        return slice(None), slice(columns[0] + margin, columns[-1] + 1 - margin)
    return slice(None), slice(None)


def is_blank(grey: Pixels) -> bool:
    """Whether there is one shade and nothing on it, black bars and grain aside."""
    inside = grey[_between_bars(grey)]
    if inside.size == 0:
        return True
    darkest, brightest, _, _ = cv2.minMaxLoc(cv2.blur(inside, (3, 3)))
    return brightest - darkest <= FLAT_RANGE


def mismatch(first: Pixels, second: Pixels) -> float:
    """How much of two thumbnails' structure neither motion nor light explains: 0 for none, over 0.5 for strangers."""
    area = _between_bars(np.maximum(first[0], second[0]))
    one, other = (_structure(thumbnail[0][area]) for thumbnail in (first, second))
    return (_unmatched(one, other) + _unmatched(other, one)) / 2


def _structure(grey: Pixels) -> NDArray[np.float32]:
    shades = grey.astype(np.float32)
    return np.asarray(cv2.GaussianBlur(shades, (0, 0), 0.6) - cv2.GaussianBlur(shades, (0, 0), 2.5), np.float32)


def _unmatched(source: NDArray[np.float32], target: NDArray[np.float32], *, reach: int = 7) -> float:
    """Seeks each of twelve blocks within `reach` pixels of its place. Blocks count by how much they show."""
    padded = cv2.copyMakeBorder(target, reach, reach, reach, reach, cv2.BORDER_CONSTANT)
    height, width = source.shape[0] // 3, source.shape[1] // 4
    missed = total = 0.0
    for top in range(0, 3 * height, height):
        for left in range(0, 4 * width, width):
            block = source[top : top + height, left : left + width]
            weight = cv2.norm(block, cv2.NORM_L2) / block.size**0.5
            if weight > 0.3:  # below this a block holds only coding noise
                around = padded[top : top + height + 2 * reach, left : left + width + 2 * reach]
                _, best, _, _ = cv2.minMaxLoc(cv2.matchTemplate(around, block, cv2.TM_CCORR_NORMED))
                missed += weight * (1 - max(0.0, best) ** 2)
                total += weight
    return missed / total if total else 1.0
