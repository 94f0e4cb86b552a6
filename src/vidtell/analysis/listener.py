"""The speech stage: the language of one recording, then its sentences.

    with Listener(recording, voice, settings) as listener:
        language = listener.language()
        speech = listener.transcribe(language, cache)

Either method works alone. A model is loaded only when there is something to hear, and freed on leaving the block.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, pairwise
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
        # Decoding is many small steps, which threads share badly. Two workers keep twice as many cores busy.
        self._workers = 2 if len(self._windows) > 1 and settings.threads % 2 == 0 else 1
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
        whisper = self._load(speech_model("en", self._settings))

        def judge(index: int) -> dict[str, float]:
            self._encodings[index] = self._encode(whisper, index)
            return whisper.languages(self._encodings[index])

        durations = [window.duration for window in self._windows]
        with progress.task("Detecting the language", None):
            return likeliest_language(durations, lambda indices: list(self._map(judge, indices)))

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

        # While it is decoded, a window holds 110 MB of keys and values in whisper-small, and 37 MB in whisper-base.
        batches = even_batches(len(self._windows), 1 if model == WHISPER_SMALL else 4)
        words: list[TimedText] = []
        with progress.task("Transcribing", len(self._windows)) as advance:
            for batch, heard in zip(batches, self._map(hear, batches), strict=True):
                words += heard
                advance(len(batch))
        if language == "zh" and not task.translate:
            words = in_script(words, settings.chinese_script)
        return sentences_of(words)

    def _encode(self, whisper: Whisper, index: int) -> Encoding:
        return self._encodings.pop(index, None) or whisper.encode(self._windows[index].samples(self._recording))

    def _map(self, work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        with ThreadPoolExecutor(self._workers) as pool:
            yield from pool.map(work, jobs)

    def _load(self, model: Model) -> Whisper:
        if self._loaded is None or self._loaded[0] != model:
            self._unload()
            self._loaded = model, Whisper(model.ready(), threads=self._settings.threads, workers=self._workers)
        return self._loaded[1]

    def _unload(self) -> None:
        self._encodings.clear()
        if self._loaded:
            self._loaded[1].close()
            self._loaded = None


def even_batches(count: int, most: int) -> list[range]:
    """Batches of like size, an even number of them where possible, so that two workers finish together."""
    batches = min(count, 2 * -(-count // (2 * most)))
    return [range(first, stop) for first, stop in pairwise(-(-count * n // batches) for n in range(batches + 1))]


def in_script(words: Sequence[TimedText], script: str) -> list[TimedText]:
    """Whisper drifts between the Chinese scripts. Converted whole, since a character's form depends on its word."""
    converter = OpenCC("t2s" if script == "simplified" else "s2tw")
    characters = iter(converter.convert("".join(word.text for word in words)))
    return [word.model_copy(update={"text": "".join(islice(characters, len(word.text)))}) for word in words]
