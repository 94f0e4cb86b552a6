"""The speech stage: the language of one recording, then its sentences.

    with Listener(recording, voice, settings) as listener:
        language = listener.language()
        speech = listener.transcribe(language, cache)

Either method works alone. A model is loaded only when there is something to hear, and freed on leaving the block.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, pairwise
from math import ceil
from typing import Self, TypeVar

from opencc import OpenCC

from vidtell import progress
from vidtell.analysis.hearing import Hearing
from vidtell.analysis.language import language_code, likeliest_language
from vidtell.analysis.speech import speech_model
from vidtell.analysis.windows import pack
from vidtell.analysis.words import sentences_of
from vidtell.media.recording import Recording
from vidtell.models.catalogue import WHISPER_SMALL
from vidtell.models.store import Model
from vidtell.models.whisper import Encoding, Task, Whisper
from vidtell.settings import Settings
from vidtell.storage import Cache
from vidtell.timeline import Span, Speech, TimedText

Job = TypeVar("Job")
Result = TypeVar("Result")

_BEST_BEAM = 5


class Listener:
    def __init__(self, recording: Recording, voice: Sequence[Span], settings: Settings) -> None:
        self._recording, self._settings = recording, settings
        self._windows = pack(recording, voice)
        self._loaded: tuple[Model, Whisper] | None = None
        self._encodings: dict[int, Encoding] = {}  # left from judging the language, by window

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._unload()

    def language(self) -> str | None:
        """The code of the language spoken: the user's choice, or None if nobody speaks."""
        if self._settings.language:
            return language_code(self._settings.language)
        if not self._windows:
            return None
        model = speech_model("en", self._settings)
        whisper = self._load(model)

        def judge(index: int) -> dict[str, float]:
            self._encodings[index] = self._encode(whisper, index)
            return whisper.languages(self._encodings[index])

        durations = [window.duration for window in self._windows]
        with progress.task("Detecting the language", None):
            return likeliest_language(durations, lambda indices: list(self._map(model, judge, indices)))

    def transcribe(self, language: str | None, cache: Cache) -> list[Speech]:
        """One Speech for each sentence. Each batch of windows is stored in `cache` as soon as it is heard."""
        if language is None or not self._windows:
            return []
        settings = self._settings
        model = speech_model(language, settings)
        task = Task(
            language,
            translate=settings.translate and language != "en",
            hint=", ".join(settings.vocabulary) + "." if settings.vocabulary else "",
            beam=_BEST_BEAM if settings.preset == "best" else 1,
        )
        hearing = Hearing(self._load(model), self._recording, task)

        def hear(batch: range) -> list[TimedText]:
            windows = [self._windows[index] for index in batch]
            return cache.under("words", model.name, model.format, task, windows).remember(
                list[TimedText], lambda: hearing.words(windows, [self._encode(hearing.whisper, i) for i in batch])
            )

        batches = even_batches(len(self._windows), *_workload(model))
        words: list[TimedText] = []
        with progress.task("Transcribing", len(self._windows)) as advance:
            for batch, heard in zip(batches, self._map(model, hear, batches), strict=True):
                words += heard
                advance(len(batch))
        if language == "zh" and not task.translate:
            words = in_script(words, settings.chinese_script)
        return sentences_of(words)

    def _encode(self, whisper: Whisper, index: int) -> Encoding:
        return self._encodings.pop(index, None) or whisper.encode(self._windows[index].samples(self._recording))

    def _workers(self, model: Model) -> int:
        _, workers = _workload(model)
        return workers if len(self._windows) >= workers and self._settings.threads % workers == 0 else 1

    def _map(self, model: Model, work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        with ThreadPoolExecutor(self._workers(model)) as pool:
            yield from pool.map(work, jobs)

    def _load(self, model: Model) -> Whisper:
        if self._loaded is None or self._loaded[0] != model:
            self._unload()
            self._loaded = model, Whisper(model.ready(), threads=self._settings.threads, workers=self._workers(model))
        return self._loaded[1]

    def _unload(self) -> None:
        self._encodings.clear()
        if self._loaded:
            self._loaded[1].close()
            self._loaded = None


def _workload(model: Model) -> tuple[int, int]:
    """The most windows in a batch, and the most batches at work at once.

    Decoding is many small steps, which threads share badly, so two batches side by side beat one after the other.
    whisper-small has no room for that: it takes 300 MB to encode a window and 110 MB for each that it decodes.
    """
    return (2, 1) if model == WHISPER_SMALL else (4, 2)


def even_batches(count: int, most: int, workers: int) -> list[range]:
    """Batches of like size, as many for each worker as can be, so that they finish together."""
    batches = min(count, workers * ceil(count / (workers * most)))
    return [range(first, stop) for first, stop in pairwise(ceil(count * n / batches) for n in range(batches + 1))]


def in_script(words: Sequence[TimedText], script: str) -> list[TimedText]:
    """Whisper drifts between the Chinese scripts. Converted whole, since a character's form depends on its word."""
    text = OpenCC("s2tw").convert("".join(word.text for word in words))
    # By way of Traditional even so: the way back expects one script, and would misread a Simplified 么 or 著.
    characters = iter(OpenCC("tw2s").convert(text) if script == "simplified" else text)
    return [word.model_copy(update={"text": "".join(islice(characters, len(word.text)))}) for word in words]
