"""Which language a text is in, by Compact Language Detector 2."""

from collections import Counter

import pycld2

_WHISPER_CODES = {"iw": "he", "zh-Hant": "zh"}
_SAMPLE_CHARACTERS = 200_000


def language_shares(text: str) -> Counter[str]:
    """The percentage of the text in each of its main languages. Empty if the text is too short to tell."""
    words = text.split()
    sample = " ".join(words[:: len(text) // _SAMPLE_CHARACTERS + 1])[: 2 * _SAMPLE_CHARACTERS]
    # The detector refuses control characters.
    reliable, _, found = pycld2.detect("".join(filter(str.isprintable, sample)), isPlainText=True)
    shares: Counter[str] = Counter()
    for _, code, percent, _ in found:
        if reliable and code != "un":
            shares[_WHISPER_CODES.get(code, code)] += percent
    return shares


def language_of(text: str) -> str | None:
    """The main language, as Whisper's ISO 639 code, or None if the text does not tell."""
    shares = language_shares(text)
    return shares.most_common(1)[0][0] if shares else None


def is_language_name(word: str) -> bool:
    """True for "English" or "korean"."""
    return word.upper() in pycld2.DETECTED_LANGUAGES
