"""A score with its interval and signature, and the report that gathers them."""

from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from vidtell.evaluation.words import written_words

Totals = NDArray[np.float64]
RESAMPLES = 1000


class Score(BaseModel):
    """A corpus score and its 95% bootstrap interval. With `percent`, all three are fractions, shown times 100."""

    name: str
    value: float
    low: float
    high: float
    signature: str
    percent: bool = True


Scores = dict[str, Score]


class Report(BaseModel):
    """How one system, and each trivial baseline, did on one data set."""

    task: str
    data: str
    split: str
    items: int
    system: str
    scores: Scores
    baselines: dict[str, Scores]
    notes: list[str]
    version: str


def library(name: str) -> str:
    return f"{name}-{version(name)}"


def by_name(*scores: Score) -> Scores:
    return {score.name: score for score in scores}


def pooled(
    name: str,
    statistics: Sequence[Sequence[float]],
    combine: Callable[[Totals], float],
    variant: Mapping[str, object],
    *,
    percent: bool = True,
) -> Score:
    """The score that `combine` makes of the column totals of `statistics`, (items, columns)."""
    if not statistics:
        raise ValueError(f"{name} needs at least one item")
    # Sorted, so that not even the interval depends on the order of the items.
    rows = np.array(sorted(map(tuple, statistics)), np.float64)
    random = np.random.default_rng(0)
    resampled = [combine(rows[random.integers(len(rows), size=len(rows))].sum(axis=0)) for _ in range(RESAMPLES)]
    low, high = np.percentile(resampled, [2.5, 97.5])
    signature = " ".join(f"{key}={value}" for key, value in {**variant, "items": len(rows)}.items())
    return Score(name=name, value=combine(rows.sum(axis=0)), low=low, high=high, signature=signature, percent=percent)


def ratio(
    name: str, parts: Sequence[tuple[float, float]], variant: Mapping[str, object], *, percent: bool = True
) -> Score:
    """The sum of the items' numerators over the sum of their denominators; 0 if that is 0."""
    return pooled(name, parts, lambda totals: totals[0] / totals[1] if totals[1] else 0.0, variant, percent=percent)


def mean(name: str, values: Sequence[float], variant: Mapping[str, object], *, percent: bool = True) -> Score:
    return ratio(name, [(value, 1) for value in values], variant, percent=percent)


def mean_words(hypotheses: Sequence[str]) -> Score:
    return mean("Words", [len(written_words(text)) for text in hypotheses], {"tokens": "written"}, percent=False)


def check_paired(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> None:
    if not hypotheses or len(hypotheses) != len(references) or not all(references):
        raise ValueError("scoring needs at least one hypothesis, and at least one reference for each")
