"""Word and character error rates, pooled over a corpus."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import cn2an
import jiwer
from num2words import num2words

from vidtell.evaluation.scores import Score, Scores, by_name, library, ratio

# Korean has spaces, but its writers disagree about where they go.
_JUDGED_BY_CHARACTER = {"ko", "zh", "ja"}
_SPELLERS = {"en": "num2words", "ko": "num2words", "zh": "cn2an"}
_NUMERAL = re.compile(r"(?<![0-9])([0-9]{1,15}(?:\.[0-9]{1,9})?)(?![0-9])(st\b|nd\b|rd\b|th\b)?")
_THOUSANDS_COMMA = re.compile(r"(?<=[0-9]),(?=[0-9]{3}(?![0-9]))")


def speech_tokens(text: str) -> str:
    """NFKC, lower case, and no punctuation but apostrophes inside words."""
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    text = "".join(" " if unicodedata.category(char)[0] == "P" and char != "'" else char for char in text)
    return " ".join(re.sub(r"(?<!\w)'|'(?!\w)", " ", text).split())


def spell_numerals(text: str, language: str | None) -> str:
    """Text in a language that has no speller here is left alone."""
    if language not in _SPELLERS:
        return text
    text = _THOUSANDS_COMMA.sub("", unicodedata.normalize("NFKC", text))
    if language == "zh":
        return str(cn2an.transform(text, "an2cn"))

    def spell(match: re.Match[str]) -> str:
        digits, form = match[1], "cardinal"
        if language == "en" and digits.isdigit():
            form = "ordinal" if match[2] else "year" if 1100 <= int(digits) < 2100 else form
        return f" {num2words(int(digits) if digits.isdigit() else digits, lang=language, to=form)} "

    return _NUMERAL.sub(spell, text)


def speech_scores(transcripts: Sequence[str], references: Sequence[str], languages: Sequence[str | None]) -> Scores:
    plain = [(speech_tokens(said), speech_tokens(true)) for said, true in zip(transcripts, references, strict=True)]
    if not any(true for _, true in plain):
        raise ValueError("the references hold no words")
    spelt = [
        (speech_tokens(spell_numerals(said, language)), speech_tokens(spell_numerals(true, language)))
        for said, true, language in zip(transcripts, references, languages, strict=True)
    ]
    spellers = ",".join(sorted({library(_SPELLERS[code]) for code in languages if code in _SPELLERS}))
    if _JUDGED_BY_CHARACTER.intersection(languages):
        unspaced = [(said.replace(" ", ""), true.replace(" ", "")) for said, true in spelt]
        return by_name(_rate("CER", jiwer.process_characters, unspaced, spellers, spaces="removed"))
    return by_name(
        _rate("WER", jiwer.process_words, plain),
        *([_rate("WER, numerals spelt", jiwer.process_words, spelt, spellers)] if spellers else []),
        _rate("CER", jiwer.process_characters, plain),
    )


def _rate(
    name: str,
    align: Callable[[str, str], jiwer.WordOutput | jiwer.CharacterOutput],
    pairs: Sequence[tuple[str, str]],
    spellers: str = "",
    spaces: str = "kept",
) -> Score:
    edits = [align(true, said) for said, true in pairs]
    parts = [
        (edit.substitutions + edit.deletions + edit.insertions, edit.substitutions + edit.deletions + edit.hits)
        for edit in edits
    ]
    numerals = f"spelt:{spellers}" if spellers else "as-written"
    variant = {"tokens": "speech", "punctuation": "removed", "spaces": spaces, "numerals": numerals}
    return ratio(name, parts, {**variant, "library": library("jiwer")})
