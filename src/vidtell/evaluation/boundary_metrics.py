"""How well shot and chapter boundaries are placed."""

from collections.abc import Sequence

from nltk.metrics.segmentation import windowdiff

from vidtell.evaluation.items import ChapterItem, ShotItem
from vidtell.evaluation.scores import Score, Scores, by_name, library, mean, pooled, ratio

TOLERANCE_SENTENCES = 2
TOLERANCE_FRAMES = 2
_ROUNDING_SECONDS = 0.001  # a Timeline's times are whole milliseconds


def count_matches(predicted: Sequence[float], true: Sequence[tuple[float, float]], tolerance: float) -> int:
    """The size of the largest one-to-one matching of points to the [first, last] spans that they lie in or near."""
    waiting = sorted(true, key=lambda span: span[1], reverse=True)
    matches = 0
    for point in sorted(predicted):
        while waiting and waiting[-1][1] + tolerance < point:
            waiting.pop()
        # Of the spans in reach, the one that ends first is of least use to later points.
        for place in reversed(range(len(waiting))):
            if waiting[place][0] - tolerance <= point:
                del waiting[place]
                matches += 1
                break
    return matches


def shot_scores(predicted: Sequence[Sequence[float]], items: Sequence[ShotItem]) -> Scores:
    counts = []
    for times, item in zip(predicted, items, strict=True):
        tolerance = TOLERANCE_FRAMES / item.fps + _ROUNDING_SECONDS
        counts.append((count_matches(times, item.boundaries, tolerance), len(times), len(item.boundaries)))
    return by_name(*_boundary_scores(counts, f"{TOLERANCE_FRAMES}-frames"))


def chapter_scores(starts: Sequence[Sequence[int]], items: Sequence[ChapterItem]) -> Scores:
    """For a system that chose how many chapters to make. Recall is the share of true joins that it found."""
    counts = []
    for opened, item in zip(starts, items, strict=True):
        found, true = sorted(set(opened) - {0}), [(start, start) for start in item.starts[1:]]
        counts.append((count_matches(found, true, TOLERANCE_SENTENCES), len(found), len(true)))
    chapters = [(found + 1, item.seconds / 3600) for (_, found, _), item in zip(counts, items, strict=True)]
    timed = all(item.duration for item in items)
    return by_name(
        *_boundary_scores(counts, f"{TOLERANCE_SENTENCES}-sentences"),
        ratio("Chapters an hour", chapters, {"times": "given" if timed else "nominal"}, percent=False),
        window_diff("WindowDiff", starts, items),
    )


def chapter_scores_at_true_count(starts: Sequence[Sequence[int]], items: Sequence[ChapterItem]) -> Scores:
    """The count stands beside WindowDiff, which rewards a system for making fewer chapters than it was asked to."""
    counts = [len({0, *opened}) for opened in starts]
    true_mean = f"{sum(len(item.starts) for item in items) / len(items):.1f}"
    return by_name(
        window_diff("WindowDiff at true count", starts, items),
        mean("Chapters at true count", counts, {"true": true_mean}, percent=False),
    )


def window_diff(name: str, starts: Sequence[Sequence[int]], items: Sequence[ChapterItem]) -> Score:
    """Pevzner and Hearst 2002, over the gaps between sentences. Lower is better."""
    values = []
    for opened, item in zip(starts, items, strict=True):
        gaps = range(1, len(item.sentences))
        true, found = (["01"[gap in marks] for gap in gaps] for marks in (set(item.starts), set(opened)))
        width = max(1, round(len(item.sentences) / len(item.starts) / 2))
        values.append(windowdiff(true, found, width) if gaps else 0.0)
    return mean(name, values, {"window": "half-mean-true-segment", "library": library("nltk")})


def _boundary_scores(counts: Sequence[tuple[int, int, int]], tolerance: str) -> list[Score]:
    """From each item's numbers of matched, predicted and true boundaries."""
    variant = {"tolerance": tolerance}
    return [
        pooled("F1", counts, lambda sums: 2 * sums[0] / sums[1:].sum() if sums[1:].any() else 1.0, variant),
        ratio("Precision", [(matched, predicted) for matched, predicted, _ in counts], variant),
        ratio("Recall", [(matched, true) for matched, _, true in counts], variant),
    ]
