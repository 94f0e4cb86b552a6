"""The raw materials: a voice, a slide, and a writer of video files."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

RATE = 22050  # the voice's own
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


@cache
def _voice():
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    model, config = (hf_hub_download("rhasspy/piper-voices", VOICE + ending) for ending in ("", ".json"))
    return PiperVoice.load(model, config)


def speak(text: str) -> np.ndarray:
    """Mono float32 samples at RATE. With the voice's noise off, the same text always sounds the same."""
    from piper import SynthesisConfig

    chunks = _voice().synthesize(text, SynthesisConfig(noise_scale=0.0, noise_w_scale=0.0, volume=0.7))
    return np.concatenate([part for chunk in chunks for part in (chunk.audio_float_array, silence(0.25))])


def silence(seconds: float) -> np.ndarray:
    return np.zeros(round(seconds * RATE), np.float32)


def soundtrack(seconds: float, lines: dict[float, str]) -> np.ndarray:
    """Silence, with each line spoken from its time."""
    track = silence(seconds)
    for start, text in lines.items():
        rest = track[round(start * RATE) :]
        spoken = speak(text)[: len(rest)]
        rest[: len(spoken)] += spoken
    return track


def slide(title: str, lines: Sequence[str] = (), *, size=(640, 360), paper="white", ink="black") -> np.ndarray:
    """(height, width, 3) RGB."""
    image = Image.new("RGB", size, paper)
    draw, unit = ImageDraw.Draw(image), size[1] / 360
    draw.text((40 * unit, 30 * unit), title, fill=ink, font=ImageFont.load_default(36 * unit))
    for row, line in enumerate(lines):
        draw.text((50 * unit, (115 + 46 * row) * unit), line, fill=ink, font=ImageFont.load_default(23 * unit))
    return np.asarray(image)


def hold(picture: np.ndarray, seconds: float, fps: int = 10) -> list[np.ndarray]:
    return [picture] * round(seconds * fps)


def write_video(
    path: Path,
    frames: Iterable[np.ndarray] = (),
    sound: np.ndarray | None = None,
    *,
    fps: int = 10,
    codec: str = "libx264",
    audio_codec: str = "aac",
    options: dict[str, str] | None = None,
) -> Path:
    """Writes RGB frames and mono samples at RATE; either may be absent."""
    frames = iter(frames)
    picture = next(frames, None)
    with av.open(str(path), "w") as container:
        if picture is not None:
            quick = {"preset": "veryfast"} if codec == "libx264" else {}
            height, width, _ = picture.shape
            video = container.add_stream(codec, fps, quick | (options or {}), width=width, height=height)
        if sound is not None:
            audio = container.add_stream(audio_codec, 48000, layout="mono")
        second = 0
        while picture is not None or (sound is not None and second * RATE < len(sound)):
            for index in range(second * fps, (second + 1) * fps):
                if picture is not None:
                    frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
                    frame.pts, frame.time_base = index, Fraction(1, fps)
                    container.mux(video.encode(frame))
                    picture = next(frames, None)
            if sound is not None and len(samples := sound[second * RATE : (second + 1) * RATE]):
                block = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
                block.sample_rate, block.pts, block.time_base = RATE, second * RATE, Fraction(1, RATE)
                container.mux(audio.encode(block))
            second += 1
        for stream in container.streams:
            container.mux(stream.encode())
    return path
