"""What a person's edit of `timeline.json`, or of a transcript beside it, makes of the Timeline."""

from bisect import bisect_left
from pathlib import Path

from vidtell.analysis.telling import Teller
from vidtell.api.inputs import cache_for
from vidtell.api.timelines import cache_name, is_timeline, load_timeline
from vidtell.media.subtitles import SUBTITLE_SUFFIXES, read_subtitles
from vidtell.settings import Settings
from vidtell.timeline import Method, Speech, Timeline


def is_among_results(path: Path) -> bool:
    return path.resolve().parent.suffix == ".vidtell"


def corrected(path: Path, settings: Settings) -> Timeline | None:
    """None if `path` is not one of our outputs. Options that select or decode an input do not apply to those."""
    if is_timeline(path):
        timeline = load_timeline(path)
    elif is_among_results(path) and path.name.startswith("transcript.") and path.suffix in SUBTITLE_SUFFIXES:
        timeline = load_timeline(path.with_name("timeline.json"))
        timeline.speech = _with_word_times(read_subtitles(path), timeline.speech or [])
        timeline.made_with["speech"] = Method(model="subtitles", settings={"from": path.name})
    else:
        return None
    with cache_for(cache_name(timeline), timeline.source.path, settings) as cache:
        Teller(settings).retell(timeline, cache)
    return timeline


def _with_word_times(cues: list[Speech], before: list[Speech]) -> list[Speech]:
    words = [word for sentence in before for word in sentence.words]
    middles = [(word.start + word.end) / 2 for word in words]
    for cue in cues:
        cue.words = words[bisect_left(middles, cue.start) : bisect_left(middles, cue.end)]
    return cues
