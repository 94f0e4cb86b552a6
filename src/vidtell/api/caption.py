"""caption: one sentence for a short clip or a picture."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache as once
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Unpack

from vidtell import progress
from vidtell.api.inputs import CAPTIONS_FOLDER, Name, each, identity, local_file
from vidtell.api.options import Options
from vidtell.errors import InputError
from vidtell.models.toolbox import Toolbox
from vidtell.settings import Settings, load_settings
from vidtell.storage import Cache, results_root
from vidtell.text.names import printable

if TYPE_CHECKING:
    from vidtell.models.protocols import Picture

FRAMES = {"fast": 2, "default": 4, "best": 8}
BEAMS = {"fast": 3, "default": 4, "best": 6}
BATCH = 4


@dataclass(frozen=True)
class Caption:
    path: str
    caption: str


@dataclass
class _Clip:
    name: str
    cache: Cache
    caption: str | None
    frames: list["Picture"]


def caption(file: Name, **options: Unpack[Options]) -> str:
    """One sentence on what a short clip or a picture shows."""
    (result, *others) = islice(caption_each([file], load_settings(**options)), 2)
    if others:
        raise InputError(file, "is a folder; caption its files one by one")
    if isinstance(result, InputError):
        raise result
    return result.caption


def caption_each(files: Iterable[Name], settings: Settings) -> Iterator[Caption | InputError]:
    """Captions in the order given. The model loads once, and decodes several clips together."""
    toolbox = Toolbox(settings)
    captioner = once(partial(toolbox.captioner, beams=BEAMS[settings.preset]))
    clips = each(files, partial(_clip, toolbox=toolbox))
    with progress.task("Captioning", None) as advance:
        while batch := list(islice(clips, BATCH)):
            new = [clip for clip in batch if isinstance(clip, _Clip) and clip.caption is None]
            for clip, text in zip(new, captioner().caption([clip.frames for clip in new]) if new else [], strict=True):
                clip.caption = text
                clip.cache.store(str, text)
            advance(len(batch))
            yield from map(_result, batch)


def _clip(name: str, toolbox: Toolbox) -> _Clip:
    settings = toolbox.settings
    path = local_file(name, settings)
    choices = settings.model_dump(include={"preset", "start", "end", "endpoint"})
    cache = Cache(results_root() / CAPTIONS_FOLDER, settings.cache)
    cache = cache.under(identity(path, settings), toolbox.captioner_name, choices)
    if (known := cache.recall(str)) is not None:
        return _Clip(name, cache, known, [])
    from vidtell.analysis.clip_frames import clip_frames

    return _Clip(name, cache, None, clip_frames(path, FRAMES[settings.preset], settings))


def _result(clip: _Clip | InputError) -> Caption | InputError:
    if isinstance(clip, InputError):
        return clip
    if not clip.caption:
        return InputError(clip.name, "the model found no whole sentence for it")
    return Caption(printable(clip.name), clip.caption)
