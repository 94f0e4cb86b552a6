"""Where writing may have changed between two grey pictures, found without reading it.

Ink is any sharp edge. Masks are uint8 arrays of 0 and 255.
"""

import cv2
import numpy as np

from vidtell.analysis.likeness import Pixels

GREY_SIDE = 640  # the small print of a 1080p slide is still six pixels high
LINE = (64, 10)  # width and height of a few words
FLICKER = 14  # grey levels by which a pixel that stays put may vary from frame to frame
LETTER = 0.012  # the share of a LINE that one small letter changes
WORDS = 0.1  # `lettering` of a few words; a moving thing seldom shows as much and then keeps still


def contrast(grey: Pixels) -> Pixels:
    """The range of shades around each pixel."""
    return np.asarray(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)), np.uint8)


def above(levels: Pixels, threshold: int) -> Pixels:
    return np.asarray(cv2.threshold(levels, threshold, 255, cv2.THRESH_BINARY)[1], np.uint8)


def ink_of(grey: Pixels) -> Pixels:
    return above(contrast(grey), 48)


def strokes(grey: Pixels) -> Pixels:
    """Pixels much brighter than their left neighbour: one for each stroke that a row of text crosses."""
    return above(np.asarray(cv2.subtract(grey, np.roll(grey, 1, axis=1)), np.uint8), 48)


def differs(first: Pixels, second: Pixels, by: int = 36) -> Pixels:
    """The default is more than a codec's refresh moves a pixel."""
    return above(np.asarray(cv2.absdiff(first, second), np.uint8), by)


def share(mask: Pixels) -> float:
    return cv2.countNonZero(mask) / mask.size


def densest_line(mask: Pixels) -> float:
    """The largest share of any LINE that the mask fills."""
    if not cv2.countNonZero(mask):
        return 0.0
    return cv2.minMaxLoc(cv2.blur(mask, LINE, borderType=cv2.BORDER_CONSTANT))[1] / 255


def lettering(mask: Pixels) -> float:
    """How closely upright strokes crowd any LINE. An underline or the outline of a shoulder scores little."""
    return densest_line(mask[:, 1:] & ~mask[:, :-1]) if mask.shape[1] > 1 else 0.0


def spread_out(mask: Pixels, pixels: int) -> Pixels:
    return np.asarray(cv2.dilate(mask, np.ones((2 * pixels + 1, 2 * pixels + 1), np.uint8)), np.uint8)


def is_paper(grey: Pixels) -> bool:
    """Whether most of the picture is an even ground, as on a slide or a title card."""
    return share(above(contrast(grey), 10)) < 0.35


def is_graphic(grey: Pixels) -> bool:
    """Whether most of the picture is smoother than anything that a camera records."""
    return share(above(contrast(grey), 1)) < 0.4
