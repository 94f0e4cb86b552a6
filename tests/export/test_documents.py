from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from vidtell.export.chapters import to_youtube_chapters, why_no_youtube_chapters
from vidtell.export.markdown import to_markdown
from vidtell.timeline import Chapter, Source, Summary, SummarySentence, Timeline


def chaptered(starts, duration):
    chapters = [Chapter(start=start, end=start, title=f"Part\n{n}") for n, start in enumerate(starts, 1)]
    return Timeline(source=Source(path="/talk.mp4", duration=duration, hash=""), chapters=chapters)


def test_short_chapters_are_merged_and_the_first_starts_at_zero():
    timeline = chaptered([3, 60.9, 245, 250, 3845, 3991], 4000)
    assert to_youtube_chapters(timeline) == "0:00 Part 1\n1:00 Part 2\n4:10 Part 4\n1:04:05 Part 5\n"


@given(st.lists(st.floats(0, 100), max_size=12), st.floats(0, 100))
def test_a_list_obeys_youtubes_rules_or_there_is_a_reason(starts, duration):
    timeline = chaptered(starts, duration)
    text = to_youtube_chapters(timeline)
    assert (text is None) == (why_no_youtube_chapters(timeline) is not None)
    if text:
        seconds = [60 * int(line[0]) + int(line[2:4]) for line in text.splitlines()]
        assert seconds[0] == 0 and len(seconds) >= 3
        assert all(after - before >= 10 for before, after in pairwise([*seconds, timeline.source.duration]))


@pytest.mark.parametrize(("duration", "reason"), [(25, "lasts only 25 seconds"), (90, "has 2")])
def test_the_summary_says_why_there_is_no_list(duration, reason):
    assert reason in to_markdown(chaptered([0, 12], duration))


def test_markdown_has_every_stage_with_its_times(timeline):
    lines = to_markdown(timeline).splitlines()
    expected = ["# talk.webm", "A river floods. (0:42–0:44, 0:06–0:08)", "- **0:20** Valley", "- **0:30** A flood."]
    assert set(lines) >= {*expected, "- **0:00** Rivers", "- A packet was damaged."}


PIECES = [*"\\`*_[]()<>#|~!-+=&.\n a1", "&amp;", "<b>", "1. ", "![a](b)", "---", "snake_case"]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip))
def test_text_stays_text_in_markdown(text):
    timeline = Timeline(
        source=Source(path="/a.txt", duration=0, hash=""),
        summary=Summary(text=text, sentences=[SummarySentence(text=text, evidence=[])]),
        warnings=[text],
    )
    blocks = [token.children for token in MarkdownIt().parse(to_markdown(timeline)) if token.children]
    shown = " ".join(text.split())
    assert [[(part.type, part.content) for part in block] for block in blocks] == [
        [("text", content)] for content in ("a.txt", "Summary", shown, "Warnings", shown)
    ]
