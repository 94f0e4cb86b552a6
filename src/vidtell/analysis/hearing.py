"""Gets the words out of windows, and listens again where Whisper loops, skips speech or echoes the vocabulary."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest

from vidtell.analysis.windows import Window
from vidtell.analysis.words import is_spoken, voice_of, words_of
from vidtell.media.recording import Recording
from vidtell.models.whisper import Draft, Encoding, Task, Whisper
from vidtell.timeline import Span, TimedText

_NO_SPEECH, _UNSURE = 0.6, -1.0  # Whisper's published test for a window that holds no speech
_STOCK_PHRASE_TOKENS = 6
_LONGEST_TOKEN = 2.0  # seconds of voice; a token that seems to last longer hides skipped words
_LONGEST_WORDLESS_VOICE = 1.0  # seconds; a shorter one may be a cough or an "um"
_CROWD, _CROWD_SECONDS = 6, 0.1  # nobody says so many tokens in so little time
_TOKEN_SECONDS = 0.3  # an ordinary one
_FADE_SECONDS = 0.7  # Whisper turns to the punctuation up to this long before a last word has died away
_SHORTEST_TO_HALVE = 5.0  # seconds


@dataclass(frozen=True)
class Attempt:
    words: list[TimedText]  # on the player's clock
    doubt: float  # roughly the seconds of speech that were skipped or made up
    looped: bool = False


@dataclass(frozen=True)
class Hearing:
    whisper: Whisper
    recording: Recording
    task: Task

    def words(self, windows: Sequence[Window], encodings: Sequence[Encoding]) -> list[TimedText]:
        attempts = self._attempts(windows, encodings)
        return [word for pair in zip(windows, attempts, strict=True) for word in self._mended(*pair).words]

    def _attempts(self, windows: Sequence[Window], encodings: Sequence[Encoding]) -> list[Attempt]:
        attempts = []
        for window, encoding, draft in zip(windows, encodings, self.whisper.decode(encodings, self.task), strict=True):
            attempt = self._checked(window, encoding, draft)
            echoed = bool(self.task.hint) and _only_repeats(attempt.words, self.task.hint)
            if echoed or (self.task.hint and attempt.doubt):
                (unhinted,) = replace(self, task=replace(self.task, hint=""))._attempts([window], [encoding])
                attempt = unhinted if echoed or unhinted.doubt < attempt.doubt else attempt
            attempts.append(attempt)
        return attempts

    def _mended(self, window: Window, attempt: Attempt) -> Attempt:
        """Halves a doubtful window for as long as that helps: less speech leaves Whisper less room to stray."""
        if not attempt.doubt or window.duration < _SHORTEST_TO_HALVE:
            return attempt
        halves = window.halves(self.recording)
        retries = self._attempts(halves, [self.whisper.encode(half.samples(self.recording)) for half in halves])
        # Laughter or song stays wordless however it is cut, so it is not worth going on.
        if attempt.looped or sum(retry.doubt for retry in retries) < 0.8 * attempt.doubt:
            first, second = map(self._mended, halves, retries)
            if first.doubt + second.doubt < attempt.doubt:
                return Attempt(first.words + second.words, first.doubt + second.doubt)
        return attempt

    def _checked(self, window: Window, encoding: Encoding, draft: Draft) -> Attempt:
        # Sure words overrule the verdict of no speech, but a loop is always sure of itself and a stock phrase often.
        convincing = draft.finished and draft.log_probability > _UNSURE and len(draft.tokens) > _STOCK_PHRASE_TOKENS
        if draft.no_speech > _NO_SPEECH and not convincing:
            return Attempt([], doubt=0)
        tokens = draft.tokens if draft.finished else without_loop(draft.tokens)
        fragments = [
            TimedText(start=fragment.start, end=fragment.end, text=fragment.text)
            for fragment in self.whisper.align(encoding, tokens, self.task)
        ]
        starts = [fragment.start for fragment in fragments if is_spoken(fragment.text)]
        doubt = _crowded_seconds(starts) + (0 if draft.finished else window.duration)
        if not self.task.translate:  # a translation's words do not keep step with the voice
            doubt += skipped_seconds(starts, window.voices)
        return Attempt(_on_the_clock(words_of(fragments), window), doubt, looped=not draft.finished)


def without_loop(tokens: list[int]) -> list[int]:
    """Keeps one round of whatever `tokens` end by repeating."""
    keep = len(tokens)
    for period in range(1, len(tokens) // 2 + 1):
        stop = len(tokens)
        while stop > period and tokens[stop - 1] == tokens[stop - 1 - period]:
            stop -= 1
        if len(tokens) - stop >= period:
            keep = min(keep, stop)
    return tokens[:keep]


def skipped_seconds(starts: Sequence[float], voices: Sequence[Span]) -> float:
    """How much voice passes with no token starting in it."""
    skipped = 0.0
    for voice in voices:
        inside = [start for start in starts if voice.start - _TOKEN_SECONDS <= start < voice.end - _TOKEN_SECONDS]
        longest = _LONGEST_TOKEN if inside else _LONGEST_WORDLESS_VOICE
        gaps = [end - start for start, end in pairwise([voice.start, *inside, voice.end])]
        skipped += sum(gap for gap in gaps if gap > longest)
    return skipped


def _crowded_seconds(starts: Sequence[float]) -> float:
    crowds = sum(last - first < _CROWD_SECONDS for first, last in zip(starts, starts[_CROWD:], strict=False))
    return crowds * _TOKEN_SECONDS


def _only_repeats(words: Sequence[TimedText], hint: str) -> bool:
    return all(term in hint.casefold() for word in words for term in re.findall(r"\w+", word.text.casefold()))


def _on_the_clock(words: Sequence[TimedText], window: Window) -> list[TimedText]:
    """Moves each word from its offset to the player's clock, and keeps it within its voice."""
    placed, voices = [], window.voices
    indices = [voice_of(word, voices) for word in words]
    for word, index, following in zip_longest(words, indices, indices[1:]):
        voice = window.pieces[index].voice
        shift = voice.start - voices[index].start
        start, end = (min(max(offset + shift, voice.start), voice.end) for offset in (word.start, word.end))
        if following != index and voice.end - end < _FADE_SECONDS:
            end = voice.end
        placed.append(TimedText(start=start, end=end, text=word.text))
    return placed
