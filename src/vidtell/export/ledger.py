"""Writing into a folder that the user also edits. A hidden record tells our files from theirs."""

import json
from collections.abc import Collection, Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from vidtell.storage import digest, write_atomically
from vidtell.timeline import Source

RECORD_NAME = ".vidtell.json"

# A file is made by a plain run, or rebuilt from the user's correction, which no plain run may undo.
Origin = Literal["run", "correction"]


class Ledger(BaseModel):
    """What was written into one folder."""

    model_config = ConfigDict(defer_build=True)

    source: Source
    written: dict[str, dict[str, Origin]] = {}  # by file name, then by digest
    latest: dict[str, dict[Origin, str]] = {}  # the digest of each output's last version, wherever it went
    stamp: str = ""  # of what the outputs were last made from, if all of them were written

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """None if the record is absent or damaged. Every file then counts as the user's."""
        try:
            return cls.model_validate(json.loads((folder / RECORD_NAME).read_bytes()))
        except (FileNotFoundError, ValueError):
            return None

    def save(self, folder: Path) -> None:
        write_atomically(folder / RECORD_NAME, json.dumps(self.model_dump()).encode())

    def is_current(self, folder: Path, stamp: str) -> bool:
        files = [folder / name for name in self.written]
        return stamp == self.stamp and all(file.is_file() and self._may_replace(file, "run") for file in files)

    def adopt(self, path: Path) -> None:
        self.written.setdefault(path.name, {}).setdefault(digest(path.read_bytes()), "correction")

    def publish(
        self,
        folder: Path,
        outputs: Mapping[str, bytes | None],
        origin: Origin,
        *,
        untouched: Collection[str] = (),
        stamp: str = "",
    ) -> list[Path]:
        """Brings the folder up to date, where None withdraws an output. Returns the user's files, left as they were."""
        outputs = {name: data for name, data in outputs.items() if name not in untouched}
        changes: dict[Path, bytes | None] = {}
        kept = [folder / name for name in untouched if not self._may_replace(folder / name, origin)]
        for name, data in outputs.items():
            path = folder / name
            if self._may_replace(path, origin) or (origin == "run" and _holds(path, data)):
                changes |= {spare: None for spare in _spares(path) if self._may_replace(spare, origin)}
                changes[path] = data
            else:
                kept.append(path)
                if data is not None and not _holds(path, data) and digest(data) not in self._latest(name).values():
                    changes[next(spare for spare in _spares(path) if self._may_replace(spare, origin))] = data
        self.stamp = ""
        self._apply(folder, changes, origin)
        self.stamp = "" if kept else stamp
        for name, data in outputs.items():
            self._latest(name)[origin] = "" if data is None else digest(data)
        self.save(folder)
        return kept

    def _apply(self, folder: Path, changes: Mapping[Path, bytes | None], origin: Origin) -> None:
        # Both versions are on record while the files change, so a kill cannot make either look like an edit.
        for path, data in changes.items():
            if data is not None:
                self.written.setdefault(path.name, {}).setdefault(digest(data), origin)
        self.save(folder)
        for path, data in changes.items():
            if data is None:
                path.unlink(missing_ok=True)
                self.written.pop(path.name, None)
            else:
                if not _holds(path, data):
                    write_atomically(path, data)
                self.written[path.name] = {digest(data): self.written[path.name][digest(data)]}

    def _latest(self, name: str) -> dict[Origin, str]:
        return self.latest.setdefault(name, {})

    def _may_replace(self, path: Path, origin: Origin) -> bool:
        if not path.is_file():
            return not path.exists()
        return self.written.get(path.name, {}).get(digest(path.read_bytes())) in ("run", origin)


def _holds(path: Path, data: bytes | None) -> bool:
    return path.is_file() and path.read_bytes() == data


def _spares(path: Path) -> Iterator[Path]:
    """summary.new.md, summary.new2.md and so on, up to the first that does not exist."""
    for number in count(1):
        spare = path.with_suffix(f".new{number if number > 1 else ''}{path.suffix}")
        yield spare
        if not spare.exists():
            return
