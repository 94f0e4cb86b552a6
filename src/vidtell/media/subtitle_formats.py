"""The grammars of SRT, WebVTT, SBV and ASS.

They accept the slips that leave no doubt about words or times and refuse the rest by line number. Parsers made for
players skip a cue that they cannot read, which would drop speech in silence.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from vidtell.media.subtitle_cues import Cue, without_layers
from vidtell.media.subtitle_markup import ass_lines, tagged_lines

_TIME = re.compile(r"(-)?(?:(\d{1,4}):)?([0-5]?\d):([0-5]?\d)(?:[.,](\d{1,9}))?")
_ARROW_TIMING = re.compile(r"(\S{1,30}?)\s*-{1,3}\s?>\s*(\S+)(?:\s.*)?")
_ARROW_ATTEMPT = re.compile(
    r"""\S{0,8}\d:\d.{0,20}-->                      # a time, then the arrow
      | .{0,30}-->\s*\d+:\d                         # the arrow, then a time
      | \d+:\d+:\d+[.,]\d+(?:$|.{0,9}\d:\d\d?:)     # a full time, alone or before another""",
    re.VERBOSE,
)
_SBV_TIMING = re.compile(r"([^,\s]+)\s*,\s*(\S+)")
_SBV_ATTEMPT = re.compile(r"\d+:\S{1,6}:\S{1,9}\s*,\s*\d|\S{1,14},\d+:\d+:")
_WEBVTT_ASIDE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)\b")
_ASS_FIELDS = "layer,start,end,style,name,marginl,marginr,marginv,effect,text"


class Malformed(Exception):
    def __init__(self, index: int, cause: str) -> None:
        super().__init__(f"line {index + 1}: {cause}")


@dataclass(frozen=True)
class _Dialect:
    """How a format marks the line that starts a cue."""

    timing: re.Pattern[str]
    attempt: re.Pattern[str]  # matches a timing line even when it is damaged
    example: str


_SRT = _Dialect(_ARROW_TIMING, _ARROW_ATTEMPT, "00:01:02,500 --> 00:01:04,000")
_WEBVTT = _Dialect(_ARROW_TIMING, _ARROW_ATTEMPT, "00:01:02.500 --> 00:01:04.000")
_SBV = _Dialect(_SBV_TIMING, _SBV_ATTEMPT, "0:01:02.500,0:01:04.000")


def parse(text: str, suffix: str) -> list[Cue]:
    """The format is judged by the content first, since files are often renamed."""
    lines = text.replace("\ufeff", "").rstrip("\x00\x1a").split("\n")  # joined files; padding; DOS's end mark
    opening = next((line.strip() for line in lines if line.strip()), "")
    if opening.startswith("WEBVTT"):
        dialect = _WEBVTT
    elif opening.lower() in ("[script info]", "[events]"):
        return without_layers(_ass_cues(lines))
    elif "-->" not in text and (suffix == ".sbv" or _SBV_ATTEMPT.match(opening)):
        dialect = _SBV
    elif "-->" not in text and suffix in (".ass", ".ssa"):
        return without_layers(_ass_cues(lines))
    else:
        dialect = _SRT
    return list(_block_cues(lines, dialect))


def _block_cues(lines: list[str], dialect: _Dialect) -> Iterator[Cue]:
    timings = [index for index, line in enumerate(lines) if _starts_cue(line.strip(), dialect)]
    labels = [index - _has_label(lines, index, dialect) for index in timings]
    stops = [*labels, len(lines)]
    _refuse_stray_text(lines, 0, stops[0], dialect)
    for label, timing, stop in zip(labels, timings, stops[1:], strict=True):
        start, end = _times(lines[timing].strip(), timing, dialect)
        # Numbers mark where an SRT cue ends, so an empty line inside one leaves no doubt.
        is_numbered = dialect is _SRT and label < timing
        last = _end_of_text(lines, timing + 1, stop, dialect, spans_gaps=is_numbered)
        _refuse_stray_text(lines, last, stop, dialect)
        yield Cue(start, end, tagged_lines("\n".join(lines[timing + 1 : last]).rstrip("\n")))


def _starts_cue(line: str, dialect: _Dialect) -> bool:
    return bool(dialect.attempt.match(line)) and not _WEBVTT_ASIDE.match(line)


def _has_label(lines: list[str], timing: int, dialect: _Dialect) -> bool:
    """Whether the line above a timing line is the cue's number or name."""
    if timing == 0 or dialect is _SBV:
        return False
    label = lines[timing - 1].strip()
    above = lines[timing - 2] if timing > 1 else ""
    if label.isdecimal():
        return not _starts_cue(above.strip(), dialect)
    return dialect is _WEBVTT and bool(label) and not above and not _starts_cue(label, dialect)


def _end_of_text(lines: list[str], first: int, stop: int, dialect: _Dialect, *, spans_gaps: bool) -> int:
    for index in range(first, stop):
        # In WebVTT a line that holds a space is part of the cue.
        is_gap = not (lines[index] if dialect is _WEBVTT else lines[index].strip())
        follows = lines[index + 1].strip() if index + 1 < stop else ""
        if is_gap and (not spans_gaps or (follows.isdecimal() and index > first)):
            return index
    return stop


def _refuse_stray_text(lines: list[str], first: int, stop: int, dialect: _Dialect) -> None:
    in_aside = False
    for index in range(first, stop):
        line = lines[index].strip()
        in_aside = bool(line) and (in_aside or (dialect is _WEBVTT and bool(_WEBVTT_ASIDE.match(line))))
        if line and not in_aside:
            raise Malformed(index, f"{line[:40]!r} has no times; a cue needs a line such as {dialect.example}")


def _times(line: str, index: int, dialect: _Dialect) -> tuple[float, float]:
    timing = dialect.timing.fullmatch(line)
    if timing is None:
        raise Malformed(index, f"{line[:60]!r} is not a pair of times such as {dialect.example}")
    return _seconds(timing[1], index, dialect.example), _seconds(timing[2], index, dialect.example)


def _seconds(time: str, index: int, example: str) -> float:
    parts = _TIME.fullmatch(time.strip())
    if parts is None:
        raise Malformed(index, f"{time[:30]!r} is not a time; write it as in {example}")
    minus, hours, minutes, seconds, fraction = parts.groups("0")
    total = int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}")
    return -total if minus == "-" else total


def _ass_cues(lines: list[str]) -> Iterator[Cue]:
    names, section = _ASS_FIELDS.split(","), "[events]"
    for index, line in enumerate(map(str.strip, lines)):
        kind, _, rest = line.partition(":")
        kind = kind.strip().lower()
        if line.startswith("[") and line.endswith("]"):
            section = line.lower()
        elif kind == "dialogue":
            values = rest.split(",", len(names) - 1)
            if len(values) < len(names):
                raise Malformed(index, f"the dialogue has {len(values)} fields, where the format has {len(names)}")
            event = dict(zip(names, values, strict=True))
            start, end = (_seconds(event[edge], index, "0:01:02.50") for edge in ("start", "end"))
            yield Cue(start, end, ass_lines(event["text"]))
        elif section != "[events]" or not line or line.startswith((";", "!")):
            continue
        elif kind == "format":
            names = rest.lower().replace(" ", "").split(",")
            if not {"start", "end"} <= set(names) or names[-1] != "text":
                raise Malformed(index, "the format must name Start and End, and have Text last")
        elif kind not in ("comment", "picture", "sound", "movie", "command"):
            raise Malformed(index, f"{line[:40]!r} is not an event; a line of speech starts with 'Dialogue:'")
