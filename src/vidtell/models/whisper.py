"""Whisper, a window of at most 30 s at a time. One encoding serves language, words and their times."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import ctranslate2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

from vidtell.models.memory import return_freed_memory
from vidtell.models.protocols import Floats
from vidtell.models.runtime import open_session

_RATE = 16000
_FFT, _HOP, _FRAMES = 400, 160, 3000
_STEP_SECONDS = 0.02  # of the encoder's output
_CONTEXT = 448  # tokens, the prompt included
_MOST_HINT_TOKENS = 200


@dataclass(frozen=True)
class Encoding:
    states: Floats  # (1500, width)
    seconds: float


@dataclass(frozen=True)
class Task:
    """What to write, and how."""

    language: str
    translate: bool = False
    hint: str = ""  # read as the text before the window, so its spellings are preferred
    beam: int = 1


@dataclass(frozen=True)
class Draft:
    tokens: list[int]
    finished: bool  # rather than stopped at the limit
    log_probability: float  # the mean of the tokens'
    no_speech: float  # probability


@dataclass(frozen=True)
class Fragment:
    """One token, or the few that spell one character, with any space before it. Seconds from the window's start."""

    text: str
    start: float
    end: float


def log_mel(samples: Floats, filters: Floats) -> Floats:
    """(bands, 3000) features of samples padded with silence to 30 s. The silence costs no arithmetic."""
    padded = np.pad(np.pad(samples, (0, _FFT))[: _FRAMES * _HOP], _FFT // 2, "reflect")
    frames = sliding_window_view(padded, _FFT)[::_HOP][:_FRAMES]
    spectra = np.fft.rfft(frames * np.hanning(_FFT + 1)[:-1].astype(np.float32))
    power = np.zeros((len(filters), _FRAMES), np.float32)
    # Not `@`: BLAS would wake threads that go on spinning while the encoder needs the cores.
    power[:, : len(frames)] = np.einsum("bf,tf->bt", filters, spectra.real**2 + spectra.imag**2)
    levels = np.log10(power.clip(min=1e-10))
    features: Floats = (levels.clip(min=levels.max() - 8) + 4) / 4
    return features


class Whisper:
    """As many as `workers` threads may call it at once; they share the weights."""

    def __init__(self, folder: Path, *, threads: int, workers: int = 1) -> None:
        self._network = ctranslate2.models.Whisper(
            str(folder), compute_type="int8", inter_threads=workers, intra_threads=threads // workers
        )
        self._encoder = open_session(folder / "encoder.onnx", threads=1 if threads == workers else threads)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._specials = {token.content: index for index, token in self._tokenizer.get_added_tokens_decoder().items()}
        self._filters = np.load(folder / "mel_filters.npy")

    def close(self) -> None:
        """Gives the memory back to the system."""
        self._network.unload_model()
        del self._network, self._encoder
        ctranslate2.clear_cpu_allocator_cache()
        return_freed_memory()

    def encode(self, samples: Floats) -> Encoding:
        states = self._encoder.run(None, {"features": log_mel(samples, self._filters)[None]})[0]
        return Encoding(np.array(states[0]), len(samples) / _RATE)

    def languages(self, encoding: Encoding) -> dict[str, float]:
        """The probability of each language code."""
        (ranking,) = self._network.detect_language(_stacked([encoding.states]))
        return {token.strip("<|>"): probability for token, probability in ranking}

    def decode(self, encodings: Sequence[Encoding], task: Task) -> list[Draft]:
        prompt = [*self._hint(task), *self._opening(task), self._special("notimestamps")]
        # Far above any talker's pace; it is what stops a loop. Some scripts take a token for each byte.
        per_second = 8 if task.translate or task.language == "en" else 20
        longest = max(encoding.seconds for encoding in encodings)
        limit = min(16 + round(per_second * longest), _CONTEXT - len(prompt) - 1)
        results = self._network.generate(
            _stacked([encoding.states for encoding in encodings]),
            [prompt] * len(encodings),
            beam_size=task.beam,
            max_length=max(2 * limit, len(prompt) + limit),  # it writes at most half of this
            return_scores=True,
            return_no_speech_prob=True,
        )
        end_of_text = self._special("endoftext")
        return [
            Draft(
                tokens=[token for token in result.sequences_ids[0][:limit] if token < end_of_text],
                finished=len(result.sequences_ids[0]) < limit,
                log_probability=result.scores[0],
                no_speech=result.no_speech_prob,
            )
            for result in results
        ]

    def align(self, encoding: Encoding, tokens: list[int], task: Task) -> list[Fragment]:
        """The text of `tokens`, timed by where the decoder attends as it reads them."""
        if not tokens:
            return []
        frames = round(encoding.seconds * _RATE / _HOP)
        (result,) = self._network.align(_stacked([encoding.states]), self._opening(task), [tokens], frames)
        places, steps = np.array(result.alignments).T
        # Place i predicts token i, and the last one predicts the end of the text.
        times = (steps[np.searchsorted(places, np.arange(len(tokens) + 1))] * _STEP_SECONDS).tolist()
        fragments, stream, first = [], DecodeStream(), 0
        for stop, token in enumerate(tokens, 1):
            if text := stream.step(self._tokenizer, token):
                fragments.append(Fragment(text.replace("\ufffd", ""), times[first], times[stop]))
                first = stop
        return fragments

    def _hint(self, task: Task) -> list[int]:
        if not task.hint:
            return []
        tokens = self._tokenizer.encode(" " + task.hint, add_special_tokens=False).ids
        text_tokens = [token for token in tokens if token < self._special("endoftext")]
        return [self._special("startofprev"), *text_tokens[:_MOST_HINT_TOKENS]]

    def _opening(self, task: Task) -> list[int]:
        names = "startoftranscript", task.language, "translate" if task.translate else "transcribe"
        return [self._special(name) for name in names]

    def _special(self, name: str) -> int:
        return self._specials[f"<|{name}|>"]


def _stacked(arrays: Sequence[Floats]) -> ctranslate2.StorageView:
    return ctranslate2.StorageView.from_array(np.stack(arrays))
