"""From timed fragments to words, and from words to sentences.

Until they become sentences, words keep the space that Whisper wrote before them.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from vidtell.text.sentences import UNSPACED_CHARACTER, ends_sentence, join
from vidtell.timeline import Span, Speech, TimedText

LONGEST_SENTENCE = 20.0  # seconds
_FINAL_PAUSE = 2.5  # seconds of silence that end a sentence, whatever the punctuation
_CLAUSE_BONUS = 0.5  # a comma is as good a place to cut as a pause of this many seconds

_OPENERS = "“‘([¿¡「『《（"


def is_spoken(text: str) -> bool:
    return any(character.isalnum() for character in text)


def words_of(fragments: Sequence[TimedText]) -> list[TimedText]:
    """Punctuation joins its word but adds no time: Whisper spends the pauses on it."""
    words: list[TimedText] = []
    for fragment in fragments:
        if not words or _starts_word(words[-1].text, fragment.text):
            words.append(fragment.model_copy())
            continue
        word = words[-1]
        if is_spoken(fragment.text):
            word.start, word.end = word.start if is_spoken(word.text) else fragment.start, fragment.end
        word.text += fragment.text
    return [word for word in words if word.text.strip()] if any(is_spoken(word.text) for word in words) else []


def _starts_word(before: str, text: str) -> bool:
    if not before.strip() or not text:
        return False
    if text[0].isspace():
        return True
    if not is_spoken(before):
        return False
    return text[0] in _OPENERS or (text[0].isalnum() and bool(UNSPACED_CHARACTER.search(before + text[0])))


def voice_of(word: Span, voices: Sequence[Span]) -> int:
    """The index of the voice that says `word`. Its start may reach back over the pause before it."""
    overlaps = [word.overlap(voice) for voice in voices]
    if any(overlaps):
        return max(index for index, overlap in enumerate(overlaps) if overlap >= max(overlaps) / 3)
    distances = [max(voice.start - word.end, word.start - voice.end) for voice in voices]
    return distances.index(min(distances))


def sentences_of(words: Sequence[TimedText]) -> list[Speech]:
    cuts = [index for index, pair in enumerate(pairwise(words), 1) if _parts_sentences(*pair)]
    runs = [words[first:stop] for first, stop in pairwise([0, *cuts, len(words)]) if first < stop]
    return [_sentence(part) for run in runs for part in _bounded(run)]


def _parts_sentences(before: TimedText, after: TimedText) -> bool:
    if after.start - before.end >= _FINAL_PAUSE:
        return True
    if (
        after.text[0].isspace()
        and UNSPACED_CHARACTER.match(before.text[-1])
        and UNSPACED_CHARACTER.match(after.text.lstrip())
    ):
        return True  # in Chinese, Whisper often writes a space and no full stop
    return ends_sentence(before.text) and not after.text.lstrip()[0].islower()


def _bounded(words: Sequence[TimedText]) -> Iterator[Sequence[TimedText]]:
    """Cuts an overlong sentence at its clearest breaks."""

    def clearness(index: int) -> float:
        before, after = words[index - 1], words[index]
        return after.start - before.end + _CLAUSE_BONUS * (not is_spoken(before.text[-1]))

    first = 0
    for last in range(len(words)):
        while last > first and words[last].end - words[first].start > LONGEST_SENTENCE:
            quarter = (last - first) // 4  # leave no stub on either side
            cut = max(range(first + quarter + 1, last - quarter + 1), key=clearness)
            yield words[first:cut]
            first = cut
    yield words[first:]


def _sentence(words: Sequence[TimedText]) -> Speech:
    bare = [TimedText(start=word.start, end=word.end, text=word.text.strip()) for word in words]
    return Speech(start=bare[0].start, end=bare[-1].end, text=join(word.text for word in bare), words=bare)
