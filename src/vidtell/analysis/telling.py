"""Adds the summary and chapters to a Timeline, and renews them after a correction unless a person wrote them."""

from collections.abc import Sequence
from difflib import get_close_matches

from pydantic_core import to_json

from vidtell import progress
from vidtell.analysis.passages import language_told_in
from vidtell.models.toolbox import Toolbox
from vidtell.settings import Settings
from vidtell.storage import Cache, digest
from vidtell.text.sentences import join, split_sentences
from vidtell.timeline import Chapter, Method, Span, Summary, SummarySentence, TimedText, Timeline


class Teller:
    """Keeps its models loaded from one Timeline to the next."""

    def __init__(self, settings: Settings) -> None:
        self.toolbox = Toolbox(settings)

    def tell(self, timeline: Timeline, within: Span, cache: Cache) -> None:
        with progress.task("Summarising", 2) as advance:
            self._add_chapters(timeline, within, cache)
            advance(1)
            self._add_summary(timeline, cache)
            advance(1)

    def retell(self, timeline: Timeline, cache: Cache) -> None:
        """Renews what a correction has outdated."""
        if timeline.chapters and _is_outdated(timeline, "chapters", timeline.chapters):
            self._add_chapters(timeline, Span(start=timeline.chapters[0].start, end=timeline.chapters[-1].end), cache)
        if timeline.summary:
            _reconcile(timeline.summary, timeline.made_with.get("summary"))
            if _is_outdated(timeline, "summary", timeline.summary.sentences):
                self._add_summary(timeline, cache)

    def summary(self, timeline: Timeline, cache: Cache) -> Summary:
        from vidtell.analysis.summary import summarise

        stored = self._stored(cache, timeline).under("summary", self.toolbox.settings.summary_length)
        return stored.remember(Summary, lambda: summarise(timeline, self.toolbox))

    def chapter_starts(
        self, sentences: Sequence[TimedText], language: str | None, *, count: int | None = None
    ) -> list[int]:
        from vidtell.analysis.chapters import chapter_starts

        vectors = self.toolbox.embedder(language).embed([sentence.text for sentence in sentences])
        return chapter_starts(sentences, vectors, count=count)

    def _add_chapters(self, timeline: Timeline, within: Span, cache: Cache) -> None:
        from vidtell.analysis.chapters import find_chapters

        stored = self._stored(cache, timeline).under("chapters", within, timeline.shots)
        timeline.chapters = stored.remember(list[Chapter], lambda: find_chapters(timeline, within, self.toolbox))
        self._record(timeline, "chapters", timeline.chapters)

    def _add_summary(self, timeline: Timeline, cache: Cache) -> None:
        timeline.summary = self.summary(timeline, cache)
        self._record(timeline, "summary", timeline.summary.sentences)

    def _stored(self, cache: Cache, timeline: Timeline) -> Cache:
        return cache.under(self.toolbox.writer_name, self.toolbox.settings.endpoint, _grounds(timeline))

    def _record(self, timeline: Timeline, stage: str, result: object) -> None:
        model = self.toolbox.writer_name if language_told_in(timeline) in ("en", None) else "quotation"
        timeline.made_with[stage] = Method(model=model, settings={"from": _grounds(timeline), "wrote": _mark(result)})


def _mark(value: object) -> str:
    return digest(to_json(value))[:16]


def _grounds(timeline: Timeline) -> str:
    return _mark([timeline.language, timeline.speech, timeline.screen_text, timeline.descriptions])


def _is_outdated(timeline: Timeline, stage: str, result: object) -> bool:
    method = timeline.made_with.get(stage)
    marks = method.settings if method else {}
    return marks.get("wrote") == _mark(result) and marks.get("from") != _grounds(timeline)


def _reconcile(summary: Summary, method: Method | None) -> None:
    """The summary stands twice, whole and by sentence: whichever a person changed wins."""
    untouched = method is not None and method.settings.get("wrote") == _mark(summary.sentences)
    if untouched and summary.text != join(sentence.text for sentence in summary.sentences):
        evidence = {sentence.text: sentence.evidence for sentence in summary.sentences}
        summary.sentences = [
            SummarySentence(
                text=text, evidence=[s for old in get_close_matches(text, evidence, 1) for s in evidence[old]]
            )
            for text in split_sentences(summary.text)
        ]
    summary.text = join(sentence.text for sentence in summary.sentences)
