"""Small copies of the described frames, kept so that a report can be rebuilt after the video has moved."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable
from dataclasses import replace
from io import BytesIO
from typing import TYPE_CHECKING

from vidtell.storage import Cache
from vidtell.timeline import Timeline

if TYPE_CHECKING:
    from vidtell.models.protocols import Picture

SIDE = 400


def thumbnails(
    timeline: Timeline, cache: Cache, look: Callable[[list[float]], Iterable[tuple[float, "Picture"]]]
) -> dict[float, bytes]:
    """A JPEG of each description's first frame. `look` is asked for those that are not stored."""
    cache = replace(cache, reuse=True).under("thumbnails")
    stored = cache.recall(dict[float, str]) or {}
    times = {time for description in timeline.descriptions or [] for time in description.frames[:1]}
    if missing := sorted(times - stored.keys()):
        stored |= {time: b64encode(_jpeg(picture)).decode() for time, picture in look(missing)}
        cache.store(dict[float, str], stored)
    return {time: b64decode(stored[time]) for time in times & stored.keys()}


def _jpeg(picture: "Picture") -> bytes:
    from PIL import Image

    image, file = Image.fromarray(picture), BytesIO()
    image.thumbnail((SIDE, SIDE))
    image.save(file, "JPEG", quality=72)
    return file.getvalue()
