"""A video of any length that never repeats: TED transcripts, spoken over MSR-VTT clips and slides."""

import json
import math
import random
import textwrap
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryFile

import cv2
import numpy as np

from benchmarks.footage import clip_frames
from samples.synth import RATE, slide, speak, write_video
from vidtell.evaluation.datasets import caption_set
from vidtell.evaluation.ted import Talk, bare_sentences, read_talks
from vidtell.evaluation.words import STOP_WORDS, ascii_words
from vidtell.storage import digest, write_atomically

TALK_SECONDS = 360
PICTURE_SECONDS = 12
ENOUGH_WORDS = 1500  # more than the voice says in TALK_SECONDS
PAPERS = ["#ffffff", "#fdf3dc", "#e3f0fb", "#e8f5e3", "#f8e6ec"]


@dataclass(frozen=True)
class Reading:
    """As many of a talk's sentences as fit in `seconds`, when each starts, and the file of their samples."""

    title: str
    seconds: int
    sentences: list[str]
    starts: list[float]
    sound: Path


def long_video(data: Path, path: Path, minutes: float, *, size=(640, 360), fps=10) -> Path:
    """Also writes a .json beside `path` that lists the talks. A shorter video is the start of a longer one."""
    seconds = round(60 * minutes)
    train = [talk for talk in read_talks(data / "ted") if talk.split == "train"]
    talks = [talk for talk in train if len(talk.transcript.split()) >= ENOUGH_WORDS]
    clips = [item.path for item in caption_set(data / "msrvtt", "train").items]
    for material in (talks, clips):
        random.Random(0).shuffle(material)
    longest = min(len(talks) * TALK_SECONDS, 2 * len(clips) * PICTURE_SECONDS)
    if not 0 < seconds <= longest:
        raise ValueError(f"the data is enough for up to {longest // 60} minutes, not {minutes}")

    starts = range(0, seconds, TALK_SECONDS)
    readings = [
        _read_aloud(talk, min(TALK_SECONDS, seconds - start), path.parent / "speech")
        for talk, start in zip(talks, starts, strict=False)
    ]
    draft = path.with_stem(path.stem + ".part")
    with TemporaryFile(dir=path.parent) as spool:
        for reading in readings:
            spool.write(np.load(reading.sound).tobytes())
        spool.flush()
        write_video(draft, _frames(readings, iter(clips), size, fps), np.memmap(spool, np.float16, "r"), fps=fps)

    talks_with = Counter(word for talk in train for word in set(ascii_words(talk.transcript)))
    rarity = {word: math.log(len(train) / count) for word, count in talks_with.items()}
    listing = [
        {"start": start, "end": start + reading.seconds, "title": reading.title, "keywords": _keywords(reading, rarity)}
        for reading, start in zip(readings, starts, strict=True)
    ]
    write_atomically(path.with_suffix(".json"), json.dumps(listing, indent=1).encode())
    return draft.replace(path)


def _read_aloud(talk: Talk, seconds: int, folder: Path) -> Reading:
    sentences = bare_sentences(talk)
    sound = folder / f"{digest(json.dumps([seconds, sentences]).encode())}.npy"
    timing = sound.with_suffix(".json")
    if not timing.exists():
        # Half precision halves the store, and is finer than the AAC that it becomes.
        samples, starts, position = np.zeros(seconds * RATE, np.float16), [], 0
        for sentence in sentences:
            spoken = speak(sentence) if ascii_words(sentence) else samples[:0]
            if starts and position + len(spoken) > len(samples):
                break
            samples[position : position + len(spoken)] = spoken[: len(samples)]
            starts.append(position / RATE)
            position += len(spoken)
        np.save(stored := BytesIO(), samples)
        write_atomically(sound, stored.getvalue())
        write_atomically(timing, json.dumps(starts).encode())
    starts = json.loads(timing.read_bytes())
    return Reading(talk.title, seconds, sentences[: len(starts)], starts, sound)


def _keywords(reading: Reading, rarity: dict[str, float]) -> list[str]:
    """The ten words with the highest TF-IDF among those that are spoken."""
    counts = Counter(ascii_words(" ".join(reading.sentences)))
    words = [word for word in counts if word.isalpha() and len(word) > 3 and word not in STOP_WORDS]
    return sorted(words, key=lambda word: -counts[word] * rarity.get(word, 0))[:10]


def _frames(readings: list[Reading], clips: Iterator[Path], size, fps) -> Iterator[np.ndarray]:
    """Slides and footage take turns."""
    for number, reading in enumerate(readings):
        for turn, start in enumerate(range(0, reading.seconds, PICTURE_SECONDS)):
            count = fps * min(PICTURE_SECONDS, reading.seconds - start)
            if turn % 2:
                yield from _panned(next(clips), count, size)
            else:
                sentence = reading.sentences[bisect_right(reading.starts, start + PICTURE_SECONDS / 2) - 1]
                title = textwrap.shorten(_plain(reading.title), 30, placeholder="").rstrip(" -:,")
                lines = textwrap.wrap(_plain(sentence), 46)[:4]
                yield from [slide(title, lines, size=size, paper=PAPERS[number % len(PAPERS)])] * count


def _plain(text: str) -> str:
    """The slides' font has little beyond ASCII."""
    return text.replace("—", "-").replace("’", "'").encode("ascii", "ignore").decode()


def _panned(clip: Path, count: int, size) -> Iterator[np.ndarray]:
    """A moment from the middle of the clip in slow motion, under a pan of one pixel a frame.

    The clips have three frames a second. Shown as they are, each would look like a cut.
    """
    frames, _ = clip_frames(clip)
    width, height = size
    moment = [
        cv2.resize(frame, (width + count, height), interpolation=cv2.INTER_CUBIC)
        for frame in frames[len(frames) // 2 :][:3]
    ]
    for step in range(count):
        index, share = divmod(step / count * (len(moment) - 1), 1)
        before, after = (
            moment[place][:, step : step + width] for place in (int(index), min(int(index) + 1, len(moment) - 1))
        )
        yield cv2.addWeighted(before, 1 - share, after, share, 0)
