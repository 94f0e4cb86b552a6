"""Corpus BLEU (Papineni et al. 2002), unsmoothed, from sacreBLEU's counts for each item."""

from collections.abc import Sequence
from functools import partial

from sacrebleu.metrics.bleu import BLEU

from vidtell.evaluation.scores import Score, Totals, library, pooled


def bleu_scores(
    hypotheses: Sequence[str], references: Sequence[Sequence[str]], orders: Sequence[int], *, split: str, tokens: str
) -> list[Score]:
    """BLEU-N for each of `orders`. `split` is sacreBLEU's tokeniser, and `tokens` its name in the signature."""
    counter = BLEU(lowercase=True, tokenize=split, smooth_method="none")
    statistics = []
    for hypothesis, accepted in zip(hypotheses, references, strict=True):
        item = counter.corpus_score([hypothesis], [[reference] for reference in accepted])
        statistics.append([item.sys_len, item.ref_len, *item.counts, *item.totals])
    variant = {"tokens": tokens, "case": "lower", "smoothing": "none", "library": library("sacrebleu")}
    return [pooled(f"BLEU-{order}", statistics, partial(_bleu, order), variant) for order in orders]


def _bleu(order: int, totals: Totals) -> float:
    length, reference_length, *ngrams = map(int, totals)
    matched, proposed = ngrams[:order], ngrams[4 : 4 + order]
    return BLEU.compute_bleu(matched, proposed, length, reference_length, max_ngram_order=order).score / 100
