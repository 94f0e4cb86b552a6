"""The one streaming pass over a file: frames come out, and sound goes to a spool."""

import math
from collections.abc import Generator, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.packet import Packet
from av.stream import Stream
from av.video.stream import VideoStream

from vidtell import progress
from vidtell.errors import InputError
from vidtell.media.clock import Clock, Timing, may_restart, origin
from vidtell.media.container import open_container
from vidtell.media.damage import Damage
from vidtell.media.frame import Frame
from vidtell.media.limits import check_duration
from vidtell.media.pictures import PictureReader
from vidtell.media.probe import Media
from vidtell.media.sound import SoundWriter
from vidtell.text.clock import clock

__all__ = ["Decode", "Frame"]

# Only these have an index that lands on the right time. Others are read through, which is cheap without decoding.
_INDEXED_FORMATS = {"mov,mp4,m4a,3gp,3g2,mj2", "matroska,webm"}
_WORTH_SEEKING_SECONDS = 20.0
_INTERLEAVE_SECONDS = 10.0  # how far apart in time the neighbouring packets of two tracks may be
_SEEK_EARLY_SECONDS = 2.0  # indexes go by decoding time, and sound needs a lead-in
_MAX_READ_FAILURES = 100


class Decode:
    """Iterate once for the frames of [start, end). Afterwards `end` and `warnings` hold what was found."""

    def __init__(
        self,
        media: Media,
        *,
        start: float = 0.0,
        end: float | None = None,
        frames: bool = True,
        audio_to: Path | None = None,
        threads: int = 2,
        skim: bool = False,
    ) -> None:
        self.media, self.start, self.end = media, start, start
        self.warnings: list[str] = []
        self._stop = math.inf if end is None else end
        self._frames, self._audio_to, self._threads, self._skim = frames, audio_to, threads, skim
        self._pictures: PictureReader | None = None
        self._wanted = start
        self._damage = Damage("file")
        self._tracks_end = 0.0  # of the chosen tracks
        self._others_end = 0.0

    def skip_to(self, time: float) -> None:
        """While iterating for frames alone: none before the one on display at `time` is needed."""
        self._wanted = time
        if self._pictures:
            self._pictures.wanted = time

    def __iter__(self) -> Generator[Frame, None, None]:
        media = self.media
        with ExitStack() as stack:
            container = stack.enter_context(open_container(media.path))
            pictures = sound = None
            if self._frames and media.video:
                video = cast(VideoStream, container.streams[media.video.index])
                pictures = PictureReader(media, video, self._wanted, threads=self._threads, skim=self._skim)
                self._pictures = pictures
            if self._audio_to:
                spool = stack.enter_context(self._audio_to.open("wb"))
                if media.audio:
                    audio = cast(AudioStream, container.streams[media.audio.index])
                    if not audio.cctx:
                        raise InputError(media.path, "has sound in a codec that cannot be decoded; convert it to AAC")
                    sound = SoundWriter(audio, spool, self.start, self._stop)

            for packet, timing in self._packets(container):
                if media.video and packet.stream_index == media.video.index:
                    if pictures:
                        yield from self._within_range(pictures.feed(packet, timing))
                elif sound:
                    sound.feed(packet, timing)
            if self._tracks_end <= self.start:
                cause = f"ends at {clock(self._tracks_end)}, before the start asked for ({clock(self.start)})"
                raise InputError(media.path, cause if self._tracks_end else "is too damaged to play")
            if sound:
                sound.finish()
            if pictures:
                yield from self._within_range(pictures.finish())
            self._conclude(container, pictures, sound)

    def _within_range(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        for frame in frames:
            if frame.time < self._stop:
                yield frame if frame.time >= self.start else replace(frame, time=self.start)

    def _packets(self, container: InputContainer) -> Iterator[tuple[Packet[Stream], Timing]]:
        """Both chosen tracks are timed, decoded or not, so that every kind of pass has the same clock."""
        video, audio = self.media.video, self.media.audio
        usual_seconds = ({video.index: 1 / video.fps} if video else {}) | ({audio.index: 0.02} if audio else {})
        unfinished = set(usual_seconds)
        player_clock, zero = Clock(container), origin(container)
        total = min(self._stop, self.media.duration) - self.start
        reported = self.start
        with progress.task("Decoding", total if total > 0 else None) as advance:
            for packet in self._read(container):
                index = packet.stream_index
                if index not in usual_seconds:
                    end = ((packet.pts or 0) + (packet.duration or 0)) * float(packet.time_base) - zero
                    self._others_end = max(self._others_end, end)
                    continue
                timing = player_clock.time(packet, usual_seconds[index])
                check_duration(self.media.path, timing.end)
                if not packet.is_discard:
                    self._tracks_end = max(self._tracks_end, timing.end)
                if timing.decoded >= self._stop:
                    unfinished.discard(index)
                    if not unfinished or timing.decoded >= self._stop + _INTERLEAVE_SECONDS:
                        return
                    continue
                if timing.decoded >= reported + 1:
                    advance(timing.decoded - reported)
                    reported = timing.decoded
                yield packet, timing

    def _read(self, container: InputContainer) -> Iterator[Packet[Stream]]:
        """Packets in file order, seeking over what is not wanted and going on after a failed read."""
        can_seek = container.format.name in _INDEXED_FORMATS and self.media.duration > 0
        packets = container.demux()
        sought, failures = 0.0, 0
        while failures < _MAX_READ_FAILURES:
            if can_seek and self._wanted > max(sought, self._tracks_end) + _WORTH_SEEKING_SECONDS:
                sought = self._wanted
                self._seek(container)
            try:
                packet = next(packets)
            except StopIteration:
                return
            except av.FFmpegError:
                self._damage.note(self._tracks_end)
                packets, failures = container.demux(), failures + 1
                continue
            if packet.size:
                yield packet

    def _seek(self, container: InputContainer) -> None:
        track = self.media.video or self.media.audio
        stream = container.streams[track.index if track else 0]
        # A start past the end still needs the last packets, to say where the end is.
        time = min(self._wanted, self.media.duration) - _SEEK_EARLY_SECONDS + origin(container)
        stamp = int(time / float(stream.time_base))
        if stamp <= (stream.start_time or 0):  # would land on a late first picture, past the sound before it
            return
        with suppress(av.FFmpegError):  # without its index, the file is read through
            container.seek(stamp, stream=stream)
            if self._pictures:
                self._pictures.restart()

    def _conclude(self, container: InputContainer, pictures: PictureReader | None, sound: SoundWriter | None) -> None:
        self.end = min(self._tracks_end, self._stop)
        results = ([pictures.seen] if pictures else []) + ([sound.heard] if sound else [])
        damage = [*(pictures.damage.warnings() if pictures else []), *(sound.damage.warnings() if sound else [])]
        if damage and not any(results):
            raise InputError(self.media.path, "is too damaged to play")
        self.warnings = [*self._damage.warnings(), *damage]
        is_stated = container.duration_estimation_method == "stream" and not may_restart(container)
        found = max(self._tracks_end, self._others_end)
        if is_stated and found < min(self.media.duration - 1, self._stop):
            stated = clock(self.media.duration)
            self.warnings.append(f"The file is truncated: it ends at {clock(found)}, but should last {stated}.")
