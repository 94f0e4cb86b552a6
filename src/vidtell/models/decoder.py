"""Runs a Llama decoder over several prompts at once."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from vidtell.models.protocols import Floats
from vidtell.models.runtime import open_session


class Decoder:
    def __init__(self, folder: Path, *, threads: int) -> None:
        self.session = open_session(folder / "decoder.onnx", threads=threads)
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._table = np.load(folder / "embeddings.npy", mmap_mode="r")

    def tokens(self, text: str, *, trusted: bool) -> list[int]:
        """Only in trusted text can a marker such as <|im_start|> act as one."""
        self.tokenizer.encode_special_tokens = not trusted
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def embed(self, tokens: Sequence[int]) -> Floats:
        return np.asarray(self._table[list(tokens)], np.float32)


class Rows:
    """The keys and values of several sequences that grow in step. The model writes into them in place."""

    def __init__(self, decoder: Decoder, count: int, capacity: int) -> None:
        self._decoder = decoder
        pasts = [port for port in decoder.session.get_inputs() if port.name.startswith("past_")]
        _, heads, _, head_width = pasts[0].shape
        self._memory = np.zeros((len(pasts), count, heads, capacity, head_width), np.float32)
        self._lengths = np.zeros(count, np.int32)

    def read(self, row: int, embeddings: Floats) -> Floats:
        """Appends (length, width) embeddings to one row; returns the logits of its next token."""
        return np.asarray(self._run(slice(row, row + 1), embeddings[None])[0])

    def step(self, tokens: Sequence[int]) -> Floats:
        """Appends one token to each of the first rows; returns (len(tokens), vocabulary) logits."""
        return self._run(slice(len(tokens)), self._decoder.embed(tokens)[:, None])

    def copy(self, source: int, target: int, *, length: int | None = None, alike: int = 0) -> None:
        """Makes one row the first `length` positions of another; the first `alike` are already the same."""
        end = self._lengths[target] = self._lengths[source] if length is None else length
        self._memory[:, target, :, alike:end] = self._memory[:, source, :, alike:end]

    def _run(self, rows: slice, embeddings: Floats) -> Floats:
        self._lengths[rows] += embeddings.shape[1]
        last_positions = self._lengths[rows] - 1
        total_length = np.array(last_positions.max() + 1, np.int32)
        binding = self._decoder.session.io_binding()
        binding.bind_cpu_input("embeddings", embeddings)
        binding.bind_cpu_input("last_positions", last_positions)
        binding.bind_input("total_length", "cpu", 0, np.int32, [], total_length.ctypes.data)
        binding.bind_output("logits")
        for slot, memory in enumerate(self._memory[:, rows]):
            place = ("cpu", 0, np.float32, memory.shape, memory.ctypes.data)
            binding.bind_input(f"past_{slot}", *place)
            binding.bind_output(f"present_{slot}", *place)
        self._decoder.session.run_with_iobinding(binding)
        return np.array(binding.get_outputs()[0].numpy())
