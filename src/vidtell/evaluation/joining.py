"""Making one recording of consecutive clips of speech, which tests a transcriber as real use does."""

import wave
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from vidtell.evaluation.items import SpeechItem
from vidtell.media.decode import Decode
from vidtell.media.probe import probe
from vidtell.media.recording import RATE, SAMPLE
from vidtell.text.sentences import join

_PAUSE = bytes(round(0.3 * RATE) * SAMPLE.itemsize)  # clips are cut close to their words


class JoinedItem(SpeechItem):
    clips: list[SpeechItem]


def joined(items: Sequence[SpeechItem]) -> list[JoinedItem]:
    recordings: dict[str, list[SpeechItem]] = {}
    for item in items:
        recordings.setdefault(item.recording, []).append(item)
    return [
        JoinedItem(id=name, text=join(clip.text for clip in clips), language=clips[0].language, clips=clips)
        for name, clips in recordings.items()
    ]


def join_clips(paths: Sequence[Path], target: Path) -> Path:
    """Writes the clips' sound, with a short pause after each, as one WAV file."""
    with TemporaryDirectory() as folder, wave.open(str(target), "wb") as recording:
        recording.setparams((1, SAMPLE.itemsize, RATE, 0, "NONE", ""))
        spool = Path(folder, "clip")
        for path in paths:
            deque(Decode(probe(path), frames=False, audio_to=spool), maxlen=0)
            recording.writeframes(spool.read_bytes() + _PAUSE)
    return target
