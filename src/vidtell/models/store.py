"""Fetches a model by name on first use, converts it once, and from then on opens no connection."""

import json
import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from vidtell import progress
from vidtell.errors import ModelError
from vidtell.storage import building, locked, models_root, write_atomically

MANIFEST = "vidtell.json"


@dataclass(frozen=True)
class Model:
    name: str
    job: str
    repository: str
    licence: str
    megabytes: int  # of the download
    converter: str  # "module:function" within vidtell.models, imported only when needed; takes (source, target)
    files: tuple[str, ...] = ("config.json", "tokenizer.json", "model.safetensors")
    format: int = 1  # raise it when the converter's output changes

    @property
    def folder(self) -> Path:
        return models_root() / self.name

    def is_ready(self) -> bool:
        with suppress(FileNotFoundError, ValueError, KeyError):
            stored = json.loads((self.folder / MANIFEST).read_bytes())
            return bool(stored == self._manifest(self.folder / name for name in stored["sizes"]))
        return False

    def ready(self) -> Path:
        """The folder of the converted model, which is fetched first if need be."""
        if not self.is_ready():
            with locked(self.folder, f"the model {self.name}"):
                if not self.is_ready():
                    self._fetch_and_convert()
        return self.folder

    def remove(self) -> None:
        with locked(self.folder, f"the model {self.name}"):
            for folder in (self.folder, self._originals):
                shutil.rmtree(folder, ignore_errors=True)

    @property
    def _originals(self) -> Path:
        return self.folder.with_name(self.name + ".download")

    def _manifest(self, files: Iterable[Path]) -> dict[str, object]:
        sizes = {path.name: path.stat().st_size for path in files}
        return {"repository": self.repository, "format": self.format, "sizes": sizes}

    def _fetch_and_convert(self) -> None:
        progress.log.warning("Downloading %s (%d MB, %s), once only", self.repository, self.megabytes, self.licence)
        self._download()
        module, function = self.converter.split(":")
        convert: Callable[[Path, Path], None] = getattr(import_module(f"vidtell.models.{module}"), function)
        with progress.task(f"Converting {self.name}", None), building(self.folder) as draft:
            convert(self._originals, draft)
            write_atomically(draft / MANIFEST, json.dumps(self._manifest(draft.iterdir())).encode())
        shutil.rmtree(self._originals)

    def _download(self) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

        try:
            # Offline, a download would go on retrying for minutes. This fails at once.
            get_hf_file_metadata(hf_hub_url(self.repository, self.files[0]), timeout=60)
            for file in self.files:
                hf_hub_download(self.repository, file, local_dir=self._originals)
        except Exception as error:
            cause = str(error).partition("\n")[0]
            raise ModelError(
                f"{self.repository} is not on this machine and could not be downloaded ({cause}). "
                f"With a connection, run: vidtell models download {self.name}"
            ) from error
