"""Opens one local file for FFmpeg, and lets it reach nothing else."""

import io
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer

from vidtell.errors import InputError
from vidtell.media.limits import DECODER_OPTIONS

NOT_MEDIA = "is not a video, a sound or a picture, or is too damaged to open"
_PLAYLIST_ENDINGS = {".m3u", ".m3u8", ".mpd", ".ffconcat", ".sdp"}
# FFmpeg would draw these as a terminal does, and call the result video.
_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}


class _Source:
    """An open file whose name tells FFmpeg its ending only, so that it is never read as a protocol or pattern."""

    def __init__(self, file: io.FileIO, ending: str) -> None:
        self.name = "input" + (ending if ending.isascii() and ending[1:].isalnum() else "")
        self.read, self.tell, self._file = file.read, file.tell, file

    def seek(self, offset: int, whence: int) -> int:
        try:
            return self._file.seek(offset, whence)
        except OSError:  # a damaged index can point anywhere; FFmpeg recovers from an error code
            return -1


@contextmanager
def open_container(path: Path) -> Iterator[InputContainer]:
    with _open_file(path) as file:
        try:
            # No protocol is called "none", so every further file or address that the input names is refused.
            container = av.open(
                _Source(file, path.suffix),
                "r",
                options=DECODER_OPTIONS,
                container_options={"protocol_whitelist": "none"},
            )
        except (av.FFmpegError, OSError):
            is_playlist = path.suffix.lower() in _PLAYLIST_ENDINGS
            cause = "is a playlist, and those are not followed; name the media file itself"
            raise InputError(path, cause if is_playlist else NOT_MEDIA) from None
        with container:
            if container.format.name in _TEXT_FORMATS:
                raise InputError(path, NOT_MEDIA)
            yield container


def _open_file(path: Path) -> io.FileIO:
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise InputError(path, "is a folder in which no video, sound or picture file can be read")
        if not stat.S_ISREG(status.st_mode):
            raise InputError(path, "is a pipe or a device; save its contents to a file first")
        if not status.st_size:
            raise InputError(path, "is empty")
        return io.FileIO(path)
    except FileNotFoundError:
        raise InputError(path, "no such file") from None
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}") from None
