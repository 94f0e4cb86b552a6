"""Real footage for generated videos."""

from pathlib import Path

import av
import numpy as np


def clip_frames(path: Path) -> tuple[list[np.ndarray], float]:
    """A short clip's RGB frames, and how many of them make a second."""
    with av.open(str(path)) as container:
        rate = float(container.streams.video[0].average_rate)
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)], rate
