"""Writing one new sentence from a passage, and keeping it only if the passage bears it out."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from vidtell.analysis.key_passages import Passage
from vidtell.models.protocols import Request, Verifier, Writer
from vidtell.text.sentences import with_full_stop
from vidtell.text.words import content_stems, copied_share, runs, words
from vidtell.timeline import SummarySentence

ATTEMPTS_AT_ONCE = 2
SUPPORTED = 0.7  # the verifier's probability of entailment
KNOWN_WORDS = 0.6  # the least share of a claim's words of meaning that must stand in the passage
COPIED = 0.8  # above this share of copied runs, a sentence is not new

# A small writer goes astray when it runs on into a second clause, so it is stopped there, unless the first needs it.
_SECOND_CLAUSE = re.compile(
    r"^(?!.* that (?:if|when|since|because|after|while|although) )"
    r"(?:[^\s,]+ ){9,}[^\s,]+(?=(?:, (?:and|but|which|then|\w+ing)| because| and that) )"
)
_STAMMER = re.compile(r"\b(\w{4,}) (?:\w{1,3} ){0,2}\1\b")
_NAME_OR_NUMBER = re.compile(r"(?<=\w )[A-Z]\w+|\d+")
_NEEDS_A_SUBJECT = re.compile(
    r"\b(?:I|my|me|[Ww]e|us|our|you|your|they|their|them|he|she|his|her|speaker)\b|^(?:it|this|these|there)\b"
)


@dataclass(frozen=True)
class Task:
    """What to ask of a passage. The lead says who or what is speaking, and is no part of the claim."""

    question: str
    lead: str


TOPIC = Task("What is the topic? Answer in under twelve words.", "The speaker talks about")
POINT = Task("Rewrite the last sentence to be shorter.", "The speaker says that")
SEEN_TOPIC = Task(TOPIC.question, "The video is about")
WRITTEN_POINT = Task("Summarize the text in one short sentence.", "The text on screen says that")

Attempt = tuple[Task, Passage]


def claims(slots: Sequence[Sequence[Attempt]], writer: Writer, verifier: Verifier) -> list[list[SummarySentence]]:
    """The supported sentences of each slot. Its later attempts are made only if the earlier ones all fail."""
    found: list[list[SummarySentence]] = [[] for _ in slots]
    for first in range(0, max(map(len, slots)), ATTEMPTS_AT_ONCE):
        tried = [
            (sentences, *attempt)
            for sentences, slot in zip(found, slots, strict=True)
            if not sentences
            for attempt in slot[first : first + ATTEMPTS_AT_ONCE]
        ]
        drafts = writer.write([_request(task, passage) for _, task, passage in tried])
        sound = [
            (*each, with_full_stop(text))
            for each, text in zip(tried, drafts, strict=True)
            if _is_sound(text, *each[1:])
        ]
        support = verifier.support([(_premise(task, passage), text) for _, task, passage, text in sound])
        for (sentences, task, passage, text), probability in zip(sound, support, strict=True):
            if probability >= SUPPORTED:
                sentences.append(SummarySentence(text=_unframed(text, task), evidence=passage.evidence))
    return found


def _request(task: Task, passage: Passage) -> Request:
    return Request(f'Text: "{passage.text}"\n\n{task.question}', task.lead, 44, passage.text, _SECOND_CLAUSE)


def _premise(task: Task, passage: Passage) -> str:
    """Without this frame the verifier doubts that there is a speaker at all."""
    return f'{" ".join(task.lead.split()[:-2])} says: "{passage.text}"'


def _is_sound(text: str, task: Task, passage: Passage) -> bool:
    """What entailment models overlook: stray names and numbers, loops, and mere copies."""
    claim = text.removeprefix(task.lead)
    stems, known = content_stems(claim), set(content_stems(passage.text))
    triples = runs(words(claim), 3)
    return (
        bool(stems)
        and sum(stem in known for stem in stems) >= KNOWN_WORDS * len(stems)
        and all(term.lower() in passage.text.lower() for term in _NAME_OR_NUMBER.findall(text))
        and max(Counter(stems).values()) < 3
        and not _STAMMER.search(claim)
        and len(set(triples)) == len(triples)
        and claim.count('"') % 2 == 0
        and copied_share(text, passage.text) <= COPIED
    )


def _unframed(text: str, task: Task) -> str:
    """A point that names its own subject reads better without "The speaker says that"."""
    claim = text.removeprefix(task.lead).strip()
    if task == POINT and claim != text and not _NEEDS_A_SUBJECT.search(claim):
        return claim[0].upper() + claim[1:]
    return text
