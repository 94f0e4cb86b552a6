"""Turns a picture into the tokens that SmolVLM2's decoder reads."""

from pathlib import Path

import cv2
import numpy as np

from vidtell.models.protocols import Floats, Picture
from vidtell.models.runtime import open_session

PATCH = 16  # pixels
GROUP = 4  # patches along each side of one token
GRID = 32  # learnt positions along each side


class Tower:
    def __init__(self, folder: Path) -> None:
        self._session = open_session(folder / "tower.onnx", threads=1)

    def encode(self, picture: Picture, rows: int, columns: int) -> Floats:
        """Stretches the picture over rows x columns tokens; returns (rows * columns, width)."""
        size = (columns * GROUP * PATCH, rows * GROUP * PATCH)
        pixels = cv2.resize(
            picture, size, interpolation=cv2.INTER_AREA if picture.shape[1] > size[0] else cv2.INTER_CUBIC
        )
        patches = pixels.reshape(rows, GROUP, PATCH, columns, GROUP, PATCH, 3).transpose(0, 3, 1, 4, 2, 5, 6)
        down, across = (np.arange(count * GROUP) * GRID // (count * GROUP) for count in (rows, columns))
        positions = np.add.outer(down * GRID, across).reshape(rows, GROUP, columns, GROUP).transpose(0, 2, 1, 3)
        inputs = {"patches": patches.reshape(1, -1, PATCH * PATCH * 3), "positions": positions.ravel()}
        return np.asarray(self._session.run(None, inputs)[0])
