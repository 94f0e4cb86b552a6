"""Single pictures from anywhere in a file."""

from collections.abc import Iterable, Iterator
from contextlib import closing

from vidtell.media.decode import Decode
from vidtell.media.frame import Pixels
from vidtell.media.probe import Media


def pictures_at(
    media: Media, times: Iterable[float], *, max_side: int, threads: int = 2
) -> Iterator[tuple[float, Pixels]]:
    """Each time, in rising order, with the picture on display then: the first or last for a time beyond the video."""
    decode = Decode(media, threads=threads)
    shown = following = None
    with closing(iter(decode)) as frames:
        for time in sorted(times) if media.video else ():
            decode.skip_to(time)
            following = following or next(frames, None)
            while following and (shown is None or following.time <= time):
                shown, following = following, next(frames, None)
            if shown:
                yield time, shown.picture(max_side)
