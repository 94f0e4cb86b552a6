"""Files as phones, recorders, broadcasters and bad disks make them.

Builders take the pictures and the sound to use, so a test can pass colours and tones, or slides and speech.
"""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.stream import Disposition
from av.video.reformatter import ColorPrimaries, Colorspace, ColorTrc
from PIL import ImageColor

from samples.synth import RATE, silence

_QUICK = {
    "libx264": {"preset": "veryfast", "g": "20"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:keyint=20:pools=none"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8", "g": "20"},
    "libsvtav1": {"preset": "11", "g": "20"},
}


def colour(name: str | tuple[int, int, int], size=(96, 64)) -> np.ndarray:
    return np.full((size[1], size[0], 3), ImageColor.getrgb(name) if isinstance(name, str) else name, np.uint8)


def tone(hertz: float, seconds: float) -> np.ndarray:
    return (0.4 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * RATE)) / RATE)).astype(np.float32)


def beeps(seconds: float, times: Iterable[float]) -> np.ndarray:
    """Silence, with a 0.3 s tone from each time."""
    track, beep = silence(seconds), tone(440, 0.3)
    for time in times:
        track[round(time * RATE) :][: len(beep)] = beep
    return track


@dataclass
class Picture:
    """A video track of RGB arrays or VideoFrames, `fps` apart unless `times` are given."""

    frames: Sequence
    fps: int = 10
    times: Sequence[float] | None = None
    codec: str = "libx264"
    pixel_format: str = "yuv420p"
    options: dict[str, str] = field(default_factory=dict)
    adjust: Callable[[av.VideoStream], None] = lambda stream: None

    def add_to(self, container):
        first = self._frame(self.frames[0])
        options = _QUICK.get(self.codec, {}) | self.options
        stream = container.add_stream(self.codec, self.fps, options, width=first.width, height=first.height)
        stream.cctx.pix_fmt, stream.cctx.thread_count = self.pixel_format, 1
        stream.cctx.time_base = Fraction(1, 600 if self.times else self.fps)
        self.adjust(stream)
        return stream

    def packets(self, stream):
        tick = Fraction(1, 600 if self.times else self.fps)
        for index, picture in enumerate(self.frames):
            frame = self._frame(picture)
            frame.pts, frame.time_base = round(self.times[index] / tick) if self.times else index, tick
            yield from stream.encode(frame)
        yield from stream.encode()

    @staticmethod
    def _frame(picture):
        is_array = isinstance(picture, np.ndarray)
        return av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24") if is_array else picture


@dataclass
class Sound:
    """An audio track of (samples,) or (channels, samples) at RATE."""

    samples: np.ndarray
    start: float = 0.0
    codec: str = "aac"
    layout: str = "mono"
    rate: int = 48000
    language: str | None = None
    default: bool = False

    def add_to(self, container):
        stream = container.add_stream(self.codec, self.rate, layout=self.layout)
        if self.codec == "aac":
            stream.cctx.options = {"aac_coder": "fast"}
        if self.language:
            stream.metadata["language"] = self.language
        stream.disposition = Disposition.default if self.default else Disposition(0)
        return stream

    def packets(self, stream):
        channels = np.atleast_2d(self.samples).astype(np.float32)
        for first in range(0, channels.shape[1], 1024):
            block = av.AudioFrame.from_ndarray(channels[:, first : first + 1024].copy(), "fltp", self.layout)
            block.sample_rate, block.pts, block.time_base = RATE, round(self.start * RATE) + first, Fraction(1, RATE)
            yield from stream.encode(block)
        yield from stream.encode()


def write(path: Path, *tracks: Picture | Sound, edit=lambda packet, time: packet, options=None) -> Path:
    """Muxes the tracks. `edit` sees each packet with its time, and returns it, another, or None to drop it."""
    with av.open(str(path.absolute()), "w", container_options=options or {}) as container:
        streams = [track.add_to(container) for track in tracks]
        container.start_encoding()
        packets = [packet for track, stream in zip(tracks, streams, strict=True) for packet in track.packets(stream)]
        for packet in sorted(packets, key=lambda packet: packet.dts * packet.time_base):
            if (edited := edit(packet, float(packet.pts * packet.time_base))) is not None:
                container.mux(edited)
    return path


def backdrop(sound: np.ndarray, start: float = 0.0) -> Picture:
    """A plain picture that lasts until the sound ends."""
    return Picture([colour("grey")] * round(10 * (start + sound.shape[-1] / RATE)))


def default_track_second(path: Path, first: np.ndarray, second: np.ndarray) -> Path:
    return write(path, backdrop(first), Sound(first, language="fra"), Sound(second, language="eng", default=True))


def late_audio(path: Path, sound: np.ndarray, start: float) -> Path:
    return write(path, backdrop(sound, start), Sound(sound, start))


def audio_hole(path: Path, sound: np.ndarray, start: float, end: float) -> Path:
    """The audio packets of [start, end) are missing. Use MPEG-TS or Matroska."""

    def edit(packet, time):
        return None if packet.stream.type == "audio" and start <= time < end else packet

    # One packet to a PES, or the MPEG-TS muxer would hide the edges of the hole.
    options = {"pes_payload_size": "0"} if path.suffix == ".ts" else None
    return write(path, backdrop(sound), Sound(sound), edit=edit, options=options)


def junk_packet(path: Path, track: Picture | Sound, at: float) -> Path:
    """The first packet from `at` on is overwritten. Use MP4 or M4A."""
    with av.open(str(write(path, track).absolute())) as container:
        packet = next(packet for packet in container.demux() if packet.pts * packet.time_base >= at)
    with path.open("r+b") as file:
        file.seek(packet.pos)
        file.write(random.Random(0).randbytes(packet.size))
    return path


def opposite_phase(path: Path, sound: np.ndarray) -> Path:
    return write(path, Sound(np.stack([sound, -sound]), layout="stereo"))


def centre_only(path: Path, sound: np.ndarray) -> Path:
    """5.1, with the sound in the centre channel alone."""
    return write(path, Sound(np.outer([0, 0, 1, 0, 0, 0], sound), codec="ac3", layout="5.1(side)"))


def variable_rate(path: Path, first: np.ndarray, second: np.ndarray) -> Path:
    """Five seconds of `first` at 30 fps, then five of `second` at 5 fps."""
    times = [index / 30 for index in range(150)] + [5 + index / 5 for index in range(25)]

    def edit(packet, time):
        packet.duration = round((1 / 30 if time < 5 else 1 / 5) / float(packet.time_base))
        return packet

    return write(path, Picture([first] * 150 + [second] * 25, 30, times, options={"bf": "0"}), edit=edit)


def rotated(path: Path, upright: np.ndarray, degrees: int, *, mirrored=False, seconds=2) -> Path:
    """Stored so that `upright` appears once it is turned anticlockwise by `degrees` and then mirrored."""
    stored = np.rot90(upright[:, ::-1] if mirrored else upright, -degrees // 90)
    return write(
        path, Picture([stored] * 10 * seconds, adjust=lambda s: s.set_display_rotation(degrees, hflip=mirrored))
    )


def ten_bit(path: Path, picture: np.ndarray, curve: str) -> Path:
    """An SDR picture as 10-bit "sdr" in BT.709, or as "pq" or "hlg" in BT.2020 with white at 203 nits."""
    signal = picture / 255
    if curve != "sdr":
        to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
        nits = 203 * signal**2.4 @ to_bt2020.T
        signal = _pq(nits) if curve == "pq" else _hlg(nits)
    frame = av.VideoFrame.from_ndarray(np.rint(signal * 65535).astype(np.uint16), "rgb48le")
    matrix = Colorspace.ITU709 if curve == "sdr" else Colorspace.BT2020
    frame = frame.reformat(format="yuv420p10le", dst_colorspace=matrix, dst_color_range="MPEG")

    def tag(stream):
        stream.cctx.colorspace = int(matrix)
        stream.cctx.color_primaries = ColorPrimaries.BT709 if curve == "sdr" else ColorPrimaries.BT2020
        stream.cctx.color_trc = {"sdr": ColorTrc.BT709, "pq": ColorTrc.SMPTE2084, "hlg": ColorTrc.ARIB_STD_B67}[curve]

    return write(path, Picture([frame] * 10, codec="libx265", pixel_format="yuv420p10le", adjust=tag))


def _pq(nits):
    power = (nits / 10000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def _hlg(nits):
    luminance = np.maximum(nits @ [0.2627, 0.6780, 0.0593], 1e-9)[..., None] / 1000
    scene = nits / 1000 * luminance ** (-0.2 / 1.2)
    bright = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)


def anamorphic(path: Path, shown: np.ndarray) -> Path:
    """A 16:9 picture squeezed into 720x480, as on a DVD."""
    stored = av.VideoFrame.from_ndarray(np.ascontiguousarray(shown), "rgb24").reformat(720, 480)

    def tag(stream):
        stream.cctx.sample_aspect_ratio = Fraction(32, 27)

    return write(path, Picture([stored] * 10, adjust=tag))


def interlaced(path: Path, top: np.ndarray, bottom: np.ndarray) -> Path:
    """MPEG-2 whose two fields show different pictures."""
    woven = top.copy()
    woven[1::2] = bottom[1::2]
    return write(path, Picture([woven] * 25, 25, codec="mpeg2video", options={"flags": "+ildct+ilme", "qmax": "3"}))


def with_cover(path: Path, cover: np.ndarray, *tracks: Picture | Sound) -> Path:
    def tag(stream):
        stream.disposition = Disposition.attached_pic

    return write(path, Picture([cover], codec="mjpeg", pixel_format="yuvj420p", adjust=tag), *tracks)


def joined(path: Path, *parts: Path) -> Path:
    """Files laid end to end, so that timestamps start afresh and sizes may change."""
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path
