"""Removing the styling from a cue. Only known tags go, so `a < b` and `<script>` stay as text."""

import html
import re

# The bounds keep a line of unclosed brackets from costing quadratic time.
_READING_AID = re.compile(r"<(rt|rp)>[^<]{0,200}</\1>", re.IGNORECASE)
_TAG = re.compile(
    r"""</?(?:b|i|u|s|c|em|strong|ruby|rt)(?:\.[^<>]{0,200})?>
      | </?(?:font|span|v|lang)(?:[.\s][^<>]{0,200})?>
      | <[\d:]{3,12}\.\d{3}>
      | \{(?:\\|[YyCc]:)[^{}]{0,200}\}""",
    re.IGNORECASE | re.VERBOSE,
)
_BREAK = re.compile(r"(?i:<br\s?/?>|\[br\])|\\N")
_ENTITY = re.compile(r"&#?\w{1,32};")
_ASS_OVERRIDE = re.compile(r"(?<!\\)\{([^{}]*)\}")
_ASS_DRAWING_SCALE = re.compile(r"\\p(\d)")
# Terminal colours, controls, direction marks and zero-width spaces. The joiners that Persian and emoji need are kept.
_INVISIBLE = re.compile(r"\x1b\[[\d;]{0,20}m|[\x00-\x08\x0e-\x1f\x7f\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")


def tagged_lines(markup: str) -> list[str]:
    """The lines of an SRT, WebVTT or SBV cue, blank ones included."""
    text = _TAG.sub("", _READING_AID.sub("", markup))
    text = _BREAK.sub("\n", text).replace("\\h", " ")
    return [_tidy(_ENTITY.sub(lambda entity: html.unescape(entity[0]), line)) for line in text.split("\n")]


def ass_lines(markup: str) -> list[str]:
    """The lines of an ASS event, without its overrides and vector drawings."""
    shown, drawing = [], False
    for index, part in enumerate(_ASS_OVERRIDE.split(markup)):
        if index % 2 == 0:
            shown.append("" if drawing else part)
        elif scales := _ASS_DRAWING_SCALE.findall(part):
            drawing = scales[-1] != "0"
    text = re.sub(r"\\([{}])", r"\1", "".join(shown)).replace("\\h", " ")
    return [_tidy(line) for line in re.split(r"\\[Nn]", text)]


def _tidy(line: str) -> str:
    return " ".join(_INVISIBLE.sub("", line).split())
