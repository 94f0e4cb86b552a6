"""The results folder, `talk.vidtell`: which one an input gets, and what goes into it."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePath

from vidtell.errors import InputError
from vidtell.export.chapters import to_youtube_chapters
from vidtell.export.cue_layout import readable_cues
from vidtell.export.cues import format_srt, format_webvtt
from vidtell.export.ledger import Ledger, Origin
from vidtell.export.markdown import to_markdown
from vidtell.export.report import to_report
from vidtell.export.source import display_name, is_timed, local_path
from vidtell.media.subtitles import read_subtitles
from vidtell.storage import digest, locked
from vidtell.text.reading import read_text
from vidtell.timeline import Source, Timeline
from vidtell.version import __version__

FOLDER_SUFFIX = ".vidtell"

_LONGEST_STEM_BYTES = 200  # file systems allow 255 for a whole name
_UNFIT_FOR_A_NAME = re.compile(r'[\x00-\x1f\x7f\ufffd<>:"/\\|?*]')  # by Windows's rules, which a USB stick has too
_DRAFTS = "." + "[0-9a-f]" * 12 + ".part"


@dataclass(frozen=True)
class Written:
    """`kept` lists the files that were left alone because they hold the user's changes."""

    folder: Path
    kept: list[Path]


def write_results(
    timeline: Timeline, parent: Path, thumbnails: Mapping[float, bytes], origin: Origin = "run"
) -> Written:
    """Writes every output into the input's own folder under `parent`."""
    for folder in _candidates(timeline.source, parent):
        with _held(folder):
            ledger = Ledger.load(folder) or Ledger(source=_described_source(folder) or timeline.source)
            if _is_same_input(ledger.source, timeline.source):
                # Laying out two hours of cues takes most of a second, which a repeated run should not.
                stamp = digest(
                    json.dumps([__version__, timeline.model_dump(), sorted(thumbnails), str(folder.resolve())]).encode()
                )
                if ledger.is_current(folder, stamp):
                    return Written(folder, [])
                ledger.source = timeline.source
                return Written(
                    folder, ledger.publish(folder, _outputs(timeline, folder, thumbnails), origin, stamp=stamp)
                )
    raise InputError(folder, "holds the results of another file; move it, or choose another folder with -o")


def rewrite_results(
    timeline: Timeline, folder: Path, thumbnails: Mapping[float, bytes], *, absorb: bool = False
) -> Written:
    """Rebuilds the outputs in `folder` from a corrected Timeline. No later plain run replaces what changes.

    `absorb` says that the Timeline grew out of the folder's timeline.json, which so loses no edit by being replaced.
    """
    with _held(folder):
        ledger = Ledger.load(folder) or Ledger(source=timeline.source)
        if absorb:
            ledger.adopt(folder / "timeline.json")
        outputs = _outputs(timeline, folder, thumbnails)
        return Written(folder, ledger.publish(folder, outputs, "correction", untouched=_inputs(timeline, folder)))


def _outputs(timeline: Timeline, folder: Path, thumbnails: Mapping[float, bytes]) -> dict[str, bytes | None]:
    has_transcript = timeline.speech is not None and is_timed(timeline)
    cues = readable_cues(timeline) if has_transcript else []
    texts = {
        "timeline.json": json.dumps(timeline.model_dump(), indent=2, ensure_ascii=False) + "\n",
        "summary.md": to_markdown(timeline),
        "transcript.vtt": format_webvtt(cues) if has_transcript else None,
        "transcript.srt": format_srt(cues) if has_transcript else None,
        "chapters.txt": to_youtube_chapters(timeline),
        "report.html": to_report(timeline, cues, folder, thumbnails),
    }
    # The bytes of an undecodable file name become escapes, which JSON reads back as they were.
    return {name: None if text is None else text.encode(errors="backslashreplace") for name, text in texts.items()}


def _candidates(source: Source, parent: Path) -> list[Path]:
    """The plain name, and one marked by the input's path for when another input has taken that."""
    stem = _UNFIT_FOR_A_NAME.sub("_", PurePath(display_name(source).replace("/", "_")).stem).lstrip(".") or "video"
    stem = stem.encode()[:_LONGEST_STEM_BYTES].decode(errors="ignore")
    marked = parent / f"{stem}-{digest(os.fsencode(source.path))[:8]}{FOLDER_SUFFIX}"
    return [marked] if os.path.lexists(marked) else [parent / f"{stem}{FOLDER_SUFFIX}", marked]


@contextmanager
def _held(folder: Path) -> Iterator[None]:
    try:
        with locked(folder / FOLDER_SUFFIX, str(folder)):
            for draft in folder.glob(_DRAFTS):  # left by a run that was killed
                draft.unlink()
            yield
    except OSError as error:
        raise InputError(folder, f"cannot be written ({error.strerror}); choose another folder with -o") from None


def _is_same_input(owner: Source, source: Source) -> bool:
    if owner.path == source.path:
        return True
    before, now = local_path(owner), local_path(source)
    if owner.hash != source.hash or before is None or now is None or not now.exists():
        return False
    has_moved = not os.path.lexists(before)
    return has_moved or before.resolve() == now.resolve()


def _described_source(folder: Path) -> Source | None:
    """Whose results these are, for a folder that was copied without its hidden record."""
    timeline = _stored_timeline(folder)
    return timeline.source if timeline else None


def _stored_timeline(folder: Path) -> Timeline | None:
    try:
        return Timeline.model_validate(json.loads(read_text(folder / "timeline.json", encoding="utf-8")))
    except (InputError, ValueError):
        return None


def _inputs(timeline: Timeline, folder: Path) -> list[str]:
    """The files that already say just what the Timeline does, as the one that it was read from must."""
    names = ["timeline.json"] if _stored_timeline(folder) == timeline else []
    for name in ("transcript.vtt", "transcript.srt"):
        with suppress(InputError):
            if read_subtitles(folder / name) == [cue.model_copy(update={"words": []}) for cue in timeline.speech or []]:
                names.append(name)
    return names
