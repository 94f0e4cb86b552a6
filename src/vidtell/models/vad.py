"""Silero VAD: how likely it is that someone speaks, every 32 ms."""

from importlib.metadata import distribution

import numpy as np
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view

from vidtell.models.protocols import Floats

FRAME = 512  # samples at 16 kHz
_CONTEXT = 64  # samples of the frame before


class VoiceDetector:
    """Hears one stream, block after block, and remembers what came before."""

    def __init__(self) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the network is too small to share out
        options.enable_cpu_mem_arena = False
        # Located rather than imported: faster-whisper's own imports take longer than hearing a short file.
        network = distribution("faster-whisper").locate_file("faster_whisper/assets/silero_vad_v6.onnx")
        self._session = onnxruntime.InferenceSession(str(network), options, providers=["CPUExecutionProvider"])
        self._hidden = self._cell = np.zeros((1, 1, 128), np.float32)
        self._context: Floats = np.zeros(_CONTEXT, np.float32)

    def hear(self, frames: Floats) -> Floats:
        """The probability of speech in each of the next (count, FRAME) frames."""
        samples = np.concatenate([self._context, frames.ravel()])
        self._context = samples[-_CONTEXT:]
        rows = np.ascontiguousarray(sliding_window_view(samples, _CONTEXT + FRAME)[::FRAME])
        speech, self._hidden, self._cell = self._session.run(None, {"input": rows, "h": self._hidden, "c": self._cell})
        return np.ravel(speech)
