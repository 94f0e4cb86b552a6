"""PP-OCR's two networks, as bundled with RapidOCR: one finds lines of text, the other reads them.

They are driven directly because RapidOCR's own pipeline enlarges every picture, pads every line and is slow to import.
Each call uses one thread, so run several side by side.
"""

from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from vidtell.errors import ModelError
from vidtell.models.protocols import Floats, Picture
from vidtell.models.runtime import open_session

BUNDLED = Path(str(files("rapidocr") / "models"))
DETECTOR = "PP-OCRv6_det_small"
RECOGNISER = "PP-OCRv6_rec_small"

STRIDE = 32  # the detector's sides are multiples of this
# PP-OCR's own thresholds: for a pixel, for a line's mean, and how far a line's core is grown to reach its outline.
TEXT_PIXEL, TEXT_LINE, UNCLIP = 0.3, 0.5, 1.6
LINE_HEIGHT, STEP = 48, 8  # pixels: the height of the recogniser's input, and its width for each output
CROWDED = 0.6  # characters a step; ordinary type has about 0.45
WIDEST_LINE = 3200  # about 200 letters; the recogniser's attention is quadratic in this


class Box(NamedTuple):
    """A line's outline in pixels: its centre, its size, its tilt in degrees clockwise, and how sure the find is."""

    x: float
    y: float
    width: float
    height: float
    angle: float = 0.0
    score: float = 1.0

    def corners(self) -> Floats:
        """(4, 2)."""
        return np.asarray(cv2.boxPoints(((self.x, self.y), (self.width, self.height), self.angle)), np.float32)


class Reading(NamedTuple):
    """What the recogniser made of a line."""

    text: str
    confidences: list[float]  # one for each character
    skipped: float  # the share of the ink that became no character: the network passes over scripts it does not know


class LineFinder:
    def __init__(self) -> None:
        self._session = open_session(BUNDLED / f"{DETECTOR}.onnx", threads=1, optimise=True)

    def find(self, picture: Picture, scale: float) -> list[Box]:
        """The lines in `picture`, which the network sees resized by about `scale`."""
        size = np.array(picture.shape[1::-1])
        seen = np.maximum(1, np.round(size * scale / STRIDE + 0.25)).astype(int) * STRIDE
        resized = cv2.resize(picture, tuple(seen), interpolation=cv2.INTER_AREA if scale < 0.8 else cv2.INTER_LINEAR)
        chance = self._session.run(None, {"x": _as_input(resized)})[0][0, 0]
        cores = cv2.dilate((chance > TEXT_PIXEL).astype(np.uint8), np.ones((2, 2), np.uint8))
        outlines, _ = cv2.findContours(cores, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        return [
            _grown((outline * size / seen).astype(np.float32), score)
            for outline in outlines
            if min(cv2.minAreaRect(outline)[1]) >= 2 and (score := _mean_within(outline, chance)) >= TEXT_LINE
        ]


class LineReader:
    def __init__(self, recogniser: Path | None = None) -> None:
        path = recogniser or BUNDLED / f"{RECOGNISER}.onnx"
        advice = "name a PP-OCR text recognition model in ONNX format that lists its characters, as RapidOCR's do"
        try:
            self._session = open_session(path, threads=1, optimise=True)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ModelError(f"{path} cannot be loaded: {advice}") from error
        characters = self._session.get_modelmeta().custom_metadata_map.get("character", "")
        self.alphabet = ["", *characters.splitlines(), " "]  # class 0 is CTC's blank
        inputs, output = self._session.get_inputs(), self._session.get_outputs()[0]
        if not characters or len(inputs) != 1 or len(inputs[0].shape) != 4 or output.shape[2:] != [len(self.alphabet)]:
            raise ModelError(f"{path} is not a text recogniser: {advice}")

    def read(self, picture: Picture, box: Box) -> Reading:
        """The text within `box`."""
        line = _straightened(picture, box)
        reading = self._decode(line)
        # The network gives at most one character a step and needs a spare step between doubles: "Illinois" runs short.
        if len(reading.text) > CROWDED * line.shape[1] / STEP and min(reading.confidences) < 0.7:
            wider = self._decode(cv2.resize(line, (round(1.5 * line.shape[1] / STEP) * STEP, LINE_HEIGHT)))
            return max(reading, wider, key=lambda reading: sum(reading.confidences) / max(1, len(reading.text)))
        return reading

    def _decode(self, line: cv2.typing.MatLike) -> Reading:
        steps = self._session.run(None, {self._session.get_inputs()[0].name: _as_input(line)})[0][0]  # (steps, classes)
        classes, chances = steps.argmax(axis=1), steps.max(axis=1)
        starts = np.flatnonzero(np.diff(classes, prepend=-1))
        runs = zip(classes[starts], np.maximum.reduceat(chances, starts), strict=True)
        letters = [(letter, round(float(chance), 2)) for index, chance in runs for letter in self.alphabet[index]]
        spoken_for = np.array([bool(self.alphabet[index].strip()) for index in classes], np.uint8)
        return Reading(
            "".join(letter for letter, _ in letters), [chance for _, chance in letters], _skipped(line, spoken_for)
        )


def _skipped(line: cv2.typing.MatLike, spoken_for: Picture) -> float:
    """The share of inked steps that are more than two steps (half a wide letter) from any character."""
    middle = line[LINE_HEIGHT // 4 : -LINE_HEIGHT // 4].reshape(LINE_HEIGHT // 2, len(spoken_for), -1, 3)
    contrast = np.ptp(middle, axis=(0, 2)).max(axis=1)
    inked = contrast >= contrast.max() / 2
    explained = np.convolve(spoken_for, np.ones(5), "same") > 0
    return float(np.mean(~explained[inked]))


def _as_input(picture: cv2.typing.MatLike) -> Floats:
    """(1, 3, height, width), BGR, from -1 to 1."""
    return np.asarray(cv2.dnn.blobFromImage(picture, 1 / 127.5, mean=(127.5, 127.5, 127.5), swapRB=True), np.float32)


def _mean_within(outline: cv2.typing.MatLike, chance: Floats) -> float:
    left, top, width, height = cv2.boundingRect(outline)
    mask = cv2.fillPoly(np.zeros((height, width), np.uint8), [outline], 1, offset=(-left, -top))
    return float(cv2.mean(chance[top : top + height, left : left + width], mask)[0])


def _grown(core: Floats, score: float) -> Box:
    (x, y), (width, height), angle = cv2.minAreaRect(core)
    quarter_turns = round(angle / 90)
    if quarter_turns % 2:
        width, height = height, width
    margin = UNCLIP * width * height / (width + height)
    return Box(x, y, width + margin, height + margin, angle - 90 * quarter_turns, score)


def _straightened(picture: Picture, box: Box) -> cv2.typing.MatLike:
    width, height = max(1, round(box.width)), max(1, round(box.height))
    turn = cv2.getRotationMatrix2D((box.x, box.y), box.angle, 1)
    turn[:, 2] += np.array([(width - 1) / 2 - box.x, (height - 1) / 2 - box.y])
    line = cv2.warpAffine(picture, turn, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    if height >= 2 * width:  # a column, as Chinese and Japanese may be set
        line, width, height = cv2.rotate(line, cv2.ROTATE_90_COUNTERCLOCKWISE), height, width
    seen = int(np.clip(round(width * LINE_HEIGHT / height / STEP) * STEP, LINE_HEIGHT, WIDEST_LINE))
    return cv2.resize(line, (seen, LINE_HEIGHT), interpolation=cv2.INTER_AREA if height > 96 else cv2.INTER_LINEAR)
