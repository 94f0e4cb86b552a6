"""Where the topic changes: the division of a run of sentence vectors into the most coherent stretches."""

import numpy as np
from numpy.typing import NDArray

from vidtell.models.protocols import Floats

LONGEST_SENTENCES = 600  # about 45 minutes; bounding a stretch keeps the cost linear in the length
# In units of one sentence's variance. Cutting a stretch that has only one topic gains a little over 1 by chance.
WORTHWHILE_GAIN = 1.25


def topic_starts(
    vectors: Floats,
    times: NDArray[np.float64],
    *,
    most: int,
    shortest: float = 0.0,
    hints: Floats | None = None,
    exactly: bool = False,
) -> list[int]:
    """The indices that open a topic, 0 included: at most `most`, or that many if `exactly` and they fit.

    `times` holds each sentence's start, then the end; no topic is shorter than `shortest` by that measure.
    `hints` is the gain, beyond that in coherence, of a cut before each sentence.
    """
    count = len(vectors)
    most = max(1, min(most, count))
    reach = min(count, max(LONGEST_SENTENCES, 2 * count // most))
    centred = vectors - vectors.mean(axis=0)
    centred /= max(1e-6, float(np.sqrt((centred**2).sum(axis=1).mean())))
    sums = np.concatenate([np.zeros((1, centred.shape[1])), centred.cumsum(axis=0, dtype=np.float64)])
    squares = (sums**2).sum(axis=1)

    # best[k, end] is the greatest coherence of the first `end` sentences in k stretches, as in k-means.
    best = np.full((most + 1, count + 1), -np.inf)
    best[0, 0] = 0
    last_start = np.zeros(best.shape, np.int32)
    for end in range(1, count + 1):
        starts = slice(max(0, end - reach), end)
        coherence = (squares[end] + squares[starts] - 2 * sums[starts] @ sums[end]) / np.arange(
            end - starts.start, 0, -1
        )
        if hints is not None:
            coherence += hints[starts]
        coherence[times[end] - times[starts] < shortest] = -np.inf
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
