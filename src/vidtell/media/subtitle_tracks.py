"""Reading the text subtitle tracks inside a video."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import av
from av.stream import Discard, Disposition, Stream
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle

from vidtell.media.clock import origin
from vidtell.media.container import open_container
from vidtell.media.subtitle_cues import Cue, spoken, without_layers
from vidtell.media.subtitle_markup import ass_lines
from vidtell.text.reading import MAX_TEXT_BYTES
from vidtell.timeline import Speech

_TEXT_CODECS = {"ass", "ssa", "srt", "subrip", "mov_text", "webvtt", "text"}
_NOT_DIALOGUE = (
    Disposition.forced
    | Disposition.descriptions
    | Disposition.visual_impaired
    | Disposition.comment
    | Disposition.metadata
)
_NOT_DIALOGUE_TITLE = re.compile(r"\b(?:forced|descriptions?|commentary|signs)\b", re.IGNORECASE)
_FIELDS_BEFORE_TEXT = 8  # FFmpeg decodes every text format to an ASS event


@dataclass
class Track:
    """A track of dialogue. `number` counts the file's subtitle tracks from 1; `fault` says why it is unreadable."""

    number: int
    fault: str | None = None
    shown: list[Cue] = field(default_factory=list)
    size: int = 0

    @property
    def cues(self) -> list[Speech]:
        return spoken(without_layers(self.shown))


def read_tracks(path: Path) -> list[Track]:
    """The text tracks that are not marked as forced, commentary or descriptions, on the player's clock."""
    with open_container(path) as container:
        streams = container.streams.subtitles
        tracks = {stream.index: Track(number) for number, stream in enumerate(streams, 1) if _is_dialogue(stream)}
        if not tracks:
            return []
        for other in container.streams:
            if other.index not in tracks:
                other.discard = Discard.all
        zero = origin(container)
        try:
            for packet in container.demux([stream for stream in streams if stream.index in tracks]):
                if isinstance(stream := packet.stream, SubtitleStream):
                    _add(tracks[stream.index], stream, packet, zero)
        except av.FFmpegError as error:
            for track in tracks.values():
                track.fault = f"the file is damaged ({error.strerror})"
    return list(tracks.values())


def _is_dialogue(stream: SubtitleStream) -> bool:
    return (
        stream.codec_context is not None
        and stream.codec_context.name in _TEXT_CODECS
        and not stream.disposition & _NOT_DIALOGUE
        and not _NOT_DIALOGUE_TITLE.search(stream.metadata.get("title", ""))
    )


def _add(track: Track, stream: SubtitleStream, packet: "av.Packet[Stream]", zero: float) -> None:
    if track.fault or packet.pts is None or not packet.time_base:
        return
    track.size += packet.size
    if track.size > MAX_TEXT_BYTES:
        track.fault = f"it is larger than the limit of {MAX_TEXT_BYTES >> 20} MB"
        return
    start = float(packet.pts * packet.time_base) - zero
    end = start + float((packet.duration or 0) * packet.time_base)
    try:
        events = [event.ass.decode() for event in stream.decode(packet) if isinstance(event, AssSubtitle)]
    except (av.FFmpegError, UnicodeDecodeError):
        track.fault = f"its cue at {start:.0f} s is damaged"
        return
    track.shown += [Cue(start, end, ass_lines(event.split(",", _FIELDS_BEFORE_TEXT)[-1])) for event in events]
