"""Where the topic changes: the division of a run of sentences into the most coherent stretches."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from vidtell.models.protocols import Floats
from vidtell.text.words import words

Doubles = NDArray[np.float64]

LONGEST_SENTENCES = 600  # about 45 minutes; bounding a stretch keeps the cost linear in the length
# In units of one sentence's variance. Cutting a stretch that has only one topic gains a little over 1 by chance.
WORTHWHILE_GAIN = 1.25
WORDING_WEIGHT = 0.05
PRIOR_WORDS = 500  # how many words a stretch needs before its own wording counts as much as the whole text's


def topic_starts(
    texts: Sequence[str],
    vectors: Floats,
    marks: Doubles,
    *,
    most: int,
    shortest: float = 0.0,
    hints: Floats | None = None,
    exactly: bool = False,
) -> list[int]:
    """The indices that open a topic, 0 included: at most `most`, or that many if `exactly` and they fit.

    `marks` holds each sentence's start, then the end; no topic is shorter than `shortest` by that measure.
    `hints` is the gain, beyond that in coherence, of a cut before each sentence.
    """
    count = len(texts)
    most = max(1, min(most, count))
    reach = max(LONGEST_SENTENCES, 2 * count // most)

    # best[k, end] is the greatest coherence of the first `end` sentences in k stretches.
    best = np.full((most + 1, count + 1), -np.inf)
    best[0, 0] = 0
    last_start = np.zeros(best.shape, np.int32)
    measures = zip(_meaning(vectors, reach), _wording(texts, reach), strict=True)
    for end, (meaning, wording) in enumerate(measures, 1):
        starts = slice(end - len(meaning), end)
        coherence = meaning + WORDING_WEIGHT * wording + (0 if hints is None else hints[starts])
        coherence[marks[end] - marks[starts] < shortest] = -np.inf
        totals = best[:-1, starts] + coherence
        best[1:, end], last_start[1:, end] = totals.max(axis=1), starts.start + totals.argmax(axis=1)

    feasible = np.flatnonzero(np.isfinite(best[:, count]))
    if not len(feasible):
        return [0]
    topics = feasible[-1] if exactly else np.argmax(best[:, count] - WORTHWHILE_GAIN * np.arange(most + 1))
    found = [count]
    for remaining in range(int(topics), 0, -1):
        found.append(int(last_start[remaining, found[-1]]))
    return found[:0:-1]


def _meaning(vectors: Floats, reach: int) -> Iterator[Doubles]:
    """For each end, and each start within reach of it: the variance that the stretch's mean vector explains."""
    centred = vectors - vectors.mean(axis=0)
    centred /= max(1e-3, float(np.sqrt((centred**2).sum() / max(1, len(centred) - 1))))
    sums = np.concatenate([np.zeros((1, centred.shape[1])), centred.cumsum(axis=0, dtype=np.float64)])
    squares = (sums**2).sum(axis=1)
    for end in range(1, len(sums)):
        starts = slice(max(0, end - reach), end)
        yield (squares[end] + squares[starts] - 2 * (sums[starts] @ sums[end])) / np.arange(end - starts.start, 0, -1)


def _wording(texts: Sequence[str], reach: int) -> Iterator[Doubles]:
    """Likewise: how much likelier the words are if the stretch learns its own vocabulary as it goes (a Pólya urn).

    Small words count too, since they tell one speaker or manner from another.
    """
    sentences = [[word[:6] for word in words(text)] for text in texts]
    totals = Counter(word for sentence in sentences for word in sentence)
    everything = totals.total()
    places: defaultdict[str, list[int]] = defaultdict(list)
    gains, lengths = np.zeros(len(texts)), np.zeros(len(texts))
    for index, sentence in enumerate(sentences):
        starts = np.arange(max(0, index + 1 - reach), index + 1)
        gain, length = gains[starts[0] : index + 1], lengths[starts[0] : index + 1]
        for word in sentence:
            recent = places[word][-4 * reach :]
            repeats = len(recent) - np.searchsorted(recent, starts)
            gain += np.log((repeats * (everything / totals[word]) + PRIOR_WORDS) / (length + PRIOR_WORDS))
            length += 1
            places[word].append(index)
        yield gain
