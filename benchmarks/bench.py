"""What every benchmark needs: its folders, its inputs, and a way to time a whole process."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

PEERS = Path(__file__).parent / "peers"


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    printed: str

    def figures(self, who: str) -> dict:
        return {f"{who} s": round(self.seconds, 2), f"{who} MB": round(self.megabytes)}


def measure(*command) -> Run:
    """Wall time and peak resident memory of one process, from start to exit."""
    with TemporaryFile() as out, TemporaryFile() as errors:
        began = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=out, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0), errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{errors.read().decode()}")
        return Run(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024), out.read().decode())


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path
    preset: str
    peers_python: Path | None
    llama: str | None
    keep_peers: bool
    limit: int | None

    def ours(self, command: str, *arguments) -> Run:
        preset = [] if command == "shots" else ["--preset", self.preset]
        return measure(sys.executable, "-m", "vidtell", command, *arguments, *preset, "--no-cache", "--json")

    def peer(self, script: str, *arguments) -> Run:
        """Runs a script of peers/ in the peers' own environment."""
        note = self.work / "peer-runs" / f"{script}-{'-'.join(Path(each).name for each in arguments)}.json"
        if not (self.keep_peers and note.exists()):
            run = measure(self.peers_python or self._environment(), PEERS / script, *arguments)
            note.parent.mkdir(exist_ok=True)
            note.write_text(json.dumps(vars(run)))
        return Run(**json.loads(note.read_text()))

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """A generated input, which is kept for later runs."""
        if not (self.work / name).exists():
            make(self.work / name)
        return self.work / name

    def alone(self, name: str) -> Path:
        """A file of the data, copied away from its subtitles."""
        return self.made(Path(name).name, lambda path: shutil.copyfile(self.data / name, path))

    def _environment(self) -> Path:
        def install(folder: Path) -> None:
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            subprocess.run([folder / "bin" / "pip", "install", "-r", PEERS / "requirements.txt"], check=True)

        return self.made("peers-environment", install) / "bin" / "python"
