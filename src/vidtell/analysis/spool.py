"""What one decode leaves on disk for the stages to read. It outlives a killed run and goes when a run ends well."""

import shutil
from functools import cached_property, partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from vidtell.analysis.scan import Scan, scan, spooled_picture
from vidtell.media.probe import Media
from vidtell.media.recording import Recording
from vidtell.settings import Settings
from vidtell.storage import Cache, building, content_hash

if TYPE_CHECKING:
    from vidtell.models.protocols import Picture


class Spool:
    """Decodes only if a stage asks for something that is not stored."""

    def __init__(
        self, media: Media, settings: Settings, cache: Cache, *, audio: bool, shots: bool, key_frames: bool
    ) -> None:
        self._start = settings.start
        self._decode = partial(scan, media, settings, audio=audio, shots=shots, key_frames=key_frames)
        self._cache = cache.under("scan", settings.start, settings.end, media.audio, audio, shots, key_frames)
        self._folder = cache.folder / "spool"
        self._whole, self._lock = False, Lock()

    @cached_property
    def scan(self) -> Scan:
        return self._cache.recall(Scan) or self._fill()

    def recording(self) -> Recording:
        return Recording(self._checked() / "audio.pcm", self._start)

    def picture(self, time: float) -> "Picture":
        return spooled_picture(self._checked(), time)

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _checked(self) -> Path:
        with self._lock:
            if not self._whole and (
                not self._folder.is_dir() or self._cache.under("files").recall(dict[str, str]) != self._hashes()
            ):
                self._fill()
            self._whole = True
        return self._folder

    def _fill(self) -> Scan:
        with building(self._folder) as draft:
            found = self._decode(draft)
        self._cache.under("files").store(dict[str, str], self._hashes())
        self._cache.store(Scan, found)
        self._whole = True
        return found

    def _hashes(self) -> dict[str, str]:
        return {path.name: content_hash(path) for path in self._folder.iterdir()}
