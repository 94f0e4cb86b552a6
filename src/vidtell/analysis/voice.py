"""Where anyone speaks, found by ear."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from vidtell import progress
from vidtell.media.recording import RATE, Recording
from vidtell.models.protocols import Floats
from vidtell.models.vad import FRAME, VoiceDetector
from vidtell.timeline import Span

_FRAME_SECONDS = FRAME / RATE
_BLOCK_SECONDS = 1000 * _FRAME_SECONDS
_SURE, _POSSIBLE = 0.5, 0.2  # a span runs while speech is possible, and counts if it is sure somewhere
_FEWEST_SURE_FRAMES = 3  # a click or a drum beat fools the detector for a frame or two
_SHORTEST_PAUSE = 0.15  # seconds; a stop consonant's silence is shorter
_LONGEST_BREATH = 0.6  # seconds; what is only possibly speech counts when it is this near to sure speech
_LATENESS = 0.06  # seconds that the detector needs to notice a voice

_DETECTOR_PEAK = 0.5  # at a fifth of this it misses half of a whispered sentence
_MOST_GAIN = 100.0  # 40 dB
_GAIN_REACH = 60  # frames on either side, about 2 s: longer than a pause between sentences


def find_voice(recording: Recording) -> list[Span]:
    detector, blocks = VoiceDetector(), [np.zeros(0, np.float32)]
    with progress.task("Listening for speech", recording.end - recording.start) as advance:
        for start in np.arange(recording.start, recording.end, _BLOCK_SECONDS).tolist():
            samples = recording.read(start, min(start + _BLOCK_SECONDS, recording.end))
            if samples.any():
                blocks.append(detector.hear(audible_frames(samples, _DETECTOR_PEAK)))
            else:
                blocks.append(np.zeros(-(-len(samples) // FRAME), np.float32))
            advance(len(samples) / RATE)
    return voiced_spans(np.concatenate(blocks), Span(start=recording.start, end=recording.end))


def audible_frames(samples: Floats, peak: float) -> Floats:
    """(count, FRAME) frames, with quieter passages turned up to `peak`: the models miss a faint voice."""
    frames = np.pad(samples, (0, -len(samples) % FRAME)).reshape(-1, FRAME)
    peaks = np.pad(np.abs(frames).max(axis=1), _GAIN_REACH)
    nearby_peaks = sliding_window_view(peaks, 2 * _GAIN_REACH + 1).max(axis=1, keepdims=True)
    louder: Floats = frames * (peak / nearby_peaks.clip(peak / _MOST_GAIN, peak))
    return louder


def voiced_spans(speech: Floats, whole: Span) -> list[Span]:
    """From the probability of speech in each frame of `whole`."""
    voiced = speech >= _POSSIBLE
    for first, stop in _runs(voiced, _LONGEST_BREATH):
        if np.count_nonzero(speech[first:stop] >= _SURE) < _FEWEST_SURE_FRAMES:
            voiced[first:stop] = False
    return [
        Span(
            start=whole.start + max(0, first * _FRAME_SECONDS - _LATENESS),
            end=min(whole.end, whole.start + stop * _FRAME_SECONDS),
        )
        for first, stop in _runs(voiced, _SHORTEST_PAUSE)
    ]


def _runs(frames: NDArray[np.bool], bridged_seconds: float) -> list[list[int]]:
    """The first and stop of each run of true frames, with shorter gaps than `bridged_seconds` closed."""
    runs: list[list[int]] = []
    for first, stop in np.flatnonzero(np.diff(frames, prepend=False, append=False)).reshape(-1, 2).tolist():
        if runs and (first - runs[-1][1]) * _FRAME_SECONDS < bridged_seconds:
            runs[-1][1] = stop
        else:
            runs.append([first, stop])
    return runs
