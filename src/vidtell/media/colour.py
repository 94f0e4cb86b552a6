"""Makes ordinary 8-bit RGB from HDR and from transparent pictures."""

import numpy as np
from av.video.reformatter import ColorTrc
from numpy.typing import NDArray

HDR_CURVES = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)  # PQ and HLG

_WHITE_NITS = 203  # where HDR puts a white page (ITU-R BT.2408)
_KNEE = 0.6  # light below this share of white is left as it is
_BT2020_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


def tone_map(signal: NDArray[np.uint16], curve: int, *, wide_gamut: bool) -> NDArray[np.uint8]:
    """(height, width, 3) 12-bit PQ or HLG -> SDR. Highlights are compressed with their hue kept."""
    levels = signal.astype(np.float32) / 4095
    light = (_pq_nits(levels) if curve == ColorTrc.SMPTE2084 else _hlg_nits(levels)) / _WHITE_NITS
    if wide_gamut:
        light = np.maximum(light @ _BT2020_TO_BT709.T, 0)
    peak = np.maximum(light.max(axis=2, keepdims=True), _KNEE)
    excess = (peak - _KNEE) / (1 - _KNEE)
    light *= (_KNEE + (1 - _KNEE) * excess / (1 + excess)) / peak
    return np.rint(255 * light ** (1 / 2.4)).astype(np.uint8)


def _pq_nits(levels: NDArray[np.floating]) -> NDArray[np.floating]:
    """The curve and constants of ITU-R BT.2100."""
    root = levels ** (1 / 78.84375)
    return 10000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)


def _hlg_nits(levels: NDArray[np.floating]) -> NDArray[np.floating]:
    """As ITU-R BT.2100 shows it on a display of 1000 nits."""
    scene = np.where(levels <= 0.5, levels**2 / 3, (np.exp((levels - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return 1000 * scene * (scene @ _BT2020_LUMINANCE)[..., None] ** 0.2  # type: ignore[no-any-return]


def flatten(rgba: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Lays a picture on white, or on black if what it shows is itself nearly white."""
    colour, alpha = rgba[..., :3], rgba[..., 3:]
    if alpha.min() == 255:
        return np.ascontiguousarray(colour)
    cover = alpha.astype(np.float32) / 255
    shown = colour * cover
    paper = 0 if shown.mean() > 200 * cover.mean() else 255
    return np.rint(shown + paper * (1 - cover)).astype(np.uint8)
