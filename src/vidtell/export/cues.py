"""The transcript as WebVTT and SRT."""

import html
import re

from vidtell.export.cue_layout import Cue, readable_cues
from vidtell.timeline import Timeline

# SRT has no escapes, and players show "&lt;" as typed. An invisible word joiner breaks up what would be read as an
# override, a time, a tag, an entity or an arrow.
_JOINER = "\u2060"
_LOOKS_LIKE_CODE = r"\{(?=\\|\w:)|\\(?=[Nnh])|\[(?=(?i:br)\])|\d:(?=\d+:\d+[.,]\d)"
_WEBVTT_HAZARD = re.compile(_LOOKS_LIKE_CODE)
_SRT_HAZARD = re.compile(_LOOKS_LIKE_CODE + r"|<(?=[\w/!:])|&(?=#?\w+;)|--(?=>)")


def to_webvtt(timeline: Timeline) -> str:
    return format_webvtt(readable_cues(timeline))


def to_srt(timeline: Timeline) -> str:
    return format_srt(readable_cues(timeline))


def format_webvtt(cues: list[Cue]) -> str:
    return "WEBVTT\n\n" + "".join(f"{_timing(cue, '.')}\n{webvtt_text(cue)}\n\n" for cue in cues)


def format_srt(cues: list[Cue]) -> str:
    return "".join(
        f"{number}\n{_timing(cue, ',')}\n{_defused(cue, _SRT_HAZARD)}\n\n" for number, cue in enumerate(cues, 1)
    )


def webvtt_text(cue: Cue) -> str:
    return html.escape(_defused(cue, _WEBVTT_HAZARD), quote=False)


def _defused(cue: Cue, hazard: re.Pattern[str]) -> str:
    return hazard.sub(lambda found: found[0] + _JOINER, "\n".join(cue.lines))


def _timing(cue: Cue, decimal_mark: str) -> str:
    def stamp(seconds: float) -> str:
        whole, milliseconds = divmod(round(seconds * 1000), 1000)
        return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{decimal_mark}{milliseconds:03}"

    return f"{stamp(cue.start)} --> {stamp(cue.end)}"
