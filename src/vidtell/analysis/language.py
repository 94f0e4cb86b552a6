"""Which language is spoken."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import accumulate

from vidtell.errors import UsageError

_CODES = (
    "af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi hr ht hu "
    "hy id is it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no oc pa pl ps pt "
    "ro ru sa sd si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi yi yo zh "
)
LANGUAGES = frozenset(_CODES.split())
_WHISPERS_OWN = {"nb": "no", "jv": "jw", "fil": "tl", "iw": "he"}

# Where in the speech to listen, as shares of it. The second round is only for when the first leaves doubt.
_ROUNDS = ((0.35, 0.75), (0.1, 0.5, 0.6, 0.9))
_CERTAIN = 0.8

Odds = dict[str, float]


def language_code(name: str) -> str:
    """Whisper's code for a language tag such as "DE" or "pt-BR"."""
    code = re.split("[-_]", name.strip().lower())[0]
    code = _WHISPERS_OWN.get(code, code)
    if code not in LANGUAGES:
        raise UsageError(f"language: {name!r} is not one of the codes that Whisper knows: {_CODES.strip()}")
    return code


def likeliest_language(durations: Sequence[float], judge: Callable[[list[int]], Sequence[Odds]]) -> str:
    """The language of most of the speech, given windows of these lengths and a judge of windows by index."""
    votes: defaultdict[str, float] = defaultdict(float)
    heard: set[int] = set()
    for shares in _ROUNDS:
        chosen = sorted({_window_at(share, durations) for share in shares} - heard)
        heard.update(chosen)
        for index, odds in zip(chosen, judge(chosen), strict=True):
            for language, chance in odds.items():
                votes[language] += chance * durations[index]
        if max(votes.values()) >= _CERTAIN * sum(votes.values()):
            break
    return max(votes, key=votes.__getitem__)


def _window_at(share: float, durations: Sequence[float]) -> int:
    ends = list(accumulate(durations))
    return bisect(ends, share * ends[-1])
