"""The sentence embedder and the verifier."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Encoding, Tokenizer

from vidtell.models.protocols import Floats
from vidtell.models.runtime import open_session, side_by_side


class _Encoder:
    """Runs each text alone: there is no padding to pay for, and no text can change another's result."""

    def __init__(self, folder: Path, *, threads: int, max_tokens: int) -> None:
        self._session, self._threads = open_session(folder / "encoder.onnx", threads=1), threads
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(max_tokens)

    def _vectors(self, texts: Sequence[str] | Sequence[tuple[str, str]]) -> Floats:
        return np.array(side_by_side(self._vector, map(self._encode, texts), threads=self._threads), np.float32)

    def _encode(self, text: str | tuple[str, str]) -> Encoding:
        return self._tokenizer.encode(text) if isinstance(text, str) else self._tokenizer.encode(*text)

    def _vector(self, encoding: Encoding) -> Floats:
        inputs = {"tokens": np.array([encoding.ids], np.int64), "positions": np.arange(len(encoding.ids))[None]}
        return np.asarray(self._session.run(None, inputs)[0][0])


class SentenceEmbedder(_Encoder):
    def __init__(self, folder: Path, *, threads: int) -> None:
        super().__init__(folder, threads=threads, max_tokens=128)

    def embed(self, texts: Sequence[str]) -> Floats:
        return self._vectors(texts)


class EntailmentVerifier(_Encoder):
    def __init__(self, folder: Path, *, threads: int) -> None:
        super().__init__(folder, threads=threads, max_tokens=512)
        self._label = json.loads((folder / "config.json").read_bytes())["label2id"]["entailment"]

    def support(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        return self._vectors(pairs)[:, self._label] if pairs else np.zeros(0, np.float32)
