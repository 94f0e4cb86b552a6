"""describe, transcribe, shots and summarize."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from vidtell.analysis.storyboard import thumbnails
from vidtell.analysis.telling import Teller
from vidtell.api.inputs import Name, cache_for, failing_as, identity, local_file
from vidtell.api.options import Options
from vidtell.api.timelines import TEXT_SUFFIXES, cache_name, load_timeline, of_media, of_text
from vidtell.settings import Settings, load_settings
from vidtell.timeline import Span, Timeline

if TYPE_CHECKING:
    from vidtell.export.folder import Written
    from vidtell.models.protocols import Picture


def describe(file: Name, output: Name | None = None, **options: Unpack[Options]) -> Timeline:
    """What is said, what is shown and what it comes to.

    `file` is a video, a recording, a picture or a URL; or a corrected `timeline.json` or transcript from a folder of
    results. With `output`, the results are written too, to `output/NAME.vidtell`.
    """
    settings = load_settings(**options)
    with failing_as(file):
        return describe_file(file, settings, write=output is not None, output=output)[0]


def transcribe(file: Name, **options: Unpack[Options]) -> Timeline:
    """A Timeline with `language`, `voice` and `speech`."""
    settings = load_settings(**options)
    with failing_as(file):
        path = local_file(file, settings)
        return _without_media(path, settings) or of_media(path, "transcribe", settings)


def shots(file: Name, **options: Unpack[Options]) -> Timeline:
    """A Timeline with `shots`."""
    settings = load_settings(**options)
    with failing_as(file):
        path = local_file(file, settings)
        return load_timeline(path) if _is_timeline(path) else of_media(path, "shots", settings)


def summarize(file: Name, **options: Unpack[Options]) -> Timeline:
    """A Timeline with a new `summary` and `chapters`, for a video, subtitles, plain text or a `timeline.json`."""
    settings = load_settings(**options)
    with failing_as(file):
        path = local_file(file, settings)
        timeline = _without_media(path, settings)
        return _told(timeline, settings) if timeline else of_media(path, "describe", settings)


def describe_file(
    file: Name, settings: Settings, *, write: bool, output: Name | None
) -> tuple[Timeline, "Written | None"]:
    """Without `output`, a correction is rebuilt where it lies, and anything else goes to the current folder."""
    from vidtell.export.folder import rewrite_results, write_results

    path = local_file(file, settings)
    timeline = corrected = _corrected(path, settings)
    if timeline is None:
        timeline = summarize(path, **settings.model_dump())
    if not write:
        return timeline, None
    with cache_for(cache_name(timeline), timeline.source.path, settings) as cache:
        pictures = thumbnails(timeline, cache, lambda times: _look_again(timeline, times, settings))
    if corrected and _is_among_results(path) and (output is None or path.parent.parent == Path(output).absolute()):
        return timeline, rewrite_results(timeline, path.parent, pictures)
    return timeline, write_results(timeline, Path(output or "."), pictures)


def _is_timeline(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _is_among_results(path: Path) -> bool:
    return path.parent.suffix == ".vidtell"


def _without_media(path: Path, settings: Settings) -> Timeline | None:
    if _is_timeline(path):
        return load_timeline(path)
    return of_text(path, settings) if path.suffix.lower() in TEXT_SUFFIXES else None


def _told(timeline: Timeline, settings: Settings) -> Timeline:
    end = min(settings.end or timeline.source.duration, timeline.source.duration)
    with cache_for(cache_name(timeline), timeline.source.path, settings) as cache:
        Teller(settings).tell(timeline, Span(start=min(settings.start, end), end=end), cache)
    return timeline


def _corrected(path: Path, settings: Settings) -> Timeline | None:
    """The Timeline that a saved Timeline, or a transcript beside one, now stands for."""
    if _is_timeline(path):
        timeline = load_timeline(path)
    elif _is_among_results(path) and path.name.startswith("transcript."):
        timeline, transcript = load_timeline(path.with_name("timeline.json")), of_text(path, settings)
        timeline.speech = transcript.speech
        timeline.made_with |= transcript.made_with
    else:
        return None
    with cache_for(cache_name(timeline), timeline.source.path, settings) as cache:
        Teller(settings).retell(timeline, cache)
    return timeline


def _look_again(timeline: Timeline, times: list[float], settings: Settings) -> Iterator[tuple[float, "Picture"]]:
    from vidtell.analysis.storyboard import SIDE
    from vidtell.media.probe import probe
    from vidtell.media.stills import pictures_at

    path = Path(timeline.source.path)
    if path.is_file() and identity(path, settings) == timeline.source.hash:
        yield from pictures_at(probe(path), times, max_side=SIDE, threads=settings.threads)
    else:
        timeline.warnings.append(f"The storyboard lacks {len(times)} pictures: the video has moved or changed.")
