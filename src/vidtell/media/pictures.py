"""Decodes a video track's packets into frames, leaving out those that no wanted frame depends on."""

import heapq
from collections.abc import Iterator
from fractions import Fraction

import av
from av.packet import Packet
from av.stream import Stream
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from vidtell.media.clock import Timing
from vidtell.media.damage import Damage
from vidtell.media.frame import Frame
from vidtell.media.limits import DECODER_OPTIONS
from vidtell.media.probe import Media

_TICKS = 1_000_000  # a second, as the decoder carries times through to its frames
_MAX_BACKLOG_BYTES = 64 << 20


class PictureReader:
    """Yields frames in time order, beginning with the one on display at `wanted`, which may be moved forwards."""

    def __init__(self, media: Media, stream: VideoStream, wanted: float, *, threads: int, skim: bool) -> None:
        self.wanted = wanted
        self.damage = Damage("picture")
        self.seen = False
        self._media, self._codec, self._skim = media, stream.cctx, skim
        self._codec.options = dict(DECODER_OPTIONS)
        self._codec.thread_type, self._codec.thread_count = "AUTO", threads
        self._stated_aspect = float(stream.sample_aspect_ratio or 1)
        self._first_coded_aspect = self._codec.sample_aspect_ratio
        self._reformatter = VideoReformatter()
        self._backlog: list[Packet[Stream]] = []
        self._backlog_bytes = 0
        # AVI and raw streams time their packets in decoding order only; frames take those times as they come out.
        self._is_unordered = stream.container.format.name == "avi"
        self._unused_times: list[int] = []
        self._on_display: Frame | None = None
        self._latest = float("-inf")

    def feed(self, packet: Packet[Stream], timing: Timing) -> Iterator[Frame]:
        if packet.pts is None:
            self._is_unordered = True
        packet.pts = round((timing.decoded if self._is_unordered else timing.shown) * _TICKS)
        packet.dts, packet.time_base = None, Fraction(1, _TICKS)
        if packet.is_keyframe and self._latest < timing.shown <= self.wanted:
            self.restart()
        self._backlog.append(packet)
        self._backlog_bytes += packet.size
        if timing.decoded > self.wanted or self._backlog_bytes > _MAX_BACKLOG_BYTES:
            yield from self._decode_backlog()

    def restart(self) -> None:
        """Forgets the packets so far; a key frame comes next."""
        self._backlog, self._backlog_bytes, self._unused_times = [], 0, []
        self._codec.flush_buffers()

    def finish(self) -> Iterator[Frame]:
        yield from self._decode_backlog()
        yield from self._decode(None)
        if self._on_display:
            yield self._on_display

    def _decode_backlog(self) -> Iterator[Frame]:
        backlog, self._backlog, self._backlog_bytes = self._backlog, [], 0
        for packet in backlog:
            yield from self._decode(packet)

    def _decode(self, packet: Packet[Stream] | None) -> Iterator[Frame]:
        if packet is not None and self._is_unordered:
            heapq.heappush(self._unused_times, packet.pts or 0)
        self._codec.skip_frame = "NONREF" if self._skim and not self._is_unordered else "DEFAULT"
        try:
            decoded = self._codec.decode(packet)
        except av.FFmpegError:
            self.damage.note((packet.pts or 0) / _TICKS if packet else self._latest)
            return
        for raw in decoded:
            time = self._time_of(raw)
            if raw.is_corrupt or raw.decode_error_flags:
                self.damage.note(time)
            if time > self._latest:
                self._latest, self.seen = time, True
                yield from self._show(Frame(time, raw, self._media, self._pixel_aspect(), self._reformatter))

    def _show(self, frame: Frame) -> Iterator[Frame]:
        if frame.time > self.wanted and self._on_display:
            earlier, self._on_display = self._on_display, None
            yield earlier
        if frame.time <= self.wanted:
            self._on_display = frame
        else:
            yield frame

    def _time_of(self, raw: av.VideoFrame) -> float:
        ticks = raw.pts or 0
        while raw.key_frame and self._unused_times and self._unused_times[0] < ticks:
            heapq.heappop(self._unused_times)  # of packets that gave no frame
        return (heapq.heappop(self._unused_times) if self._unused_times else ticks) / _TICKS

    def _pixel_aspect(self) -> float:
        """The container's, until the codec announces a change, as broadcasts do between programmes."""
        coded = self._codec.sample_aspect_ratio
        changed = coded and self._first_coded_aspect and coded != self._first_coded_aspect
        return float(coded) if changed else self._stated_aspect
