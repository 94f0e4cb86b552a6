"""The captioner and the writer that run on this machine."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from vidtell.models.decoder import Decoder
from vidtell.models.generation import Reply, generate
from vidtell.models.protocols import Floats, Picture, Request
from vidtell.models.runtime import side_by_side
from vidtell.models.tower import Tower
from vidtell.text.sentences import ends_sentence, with_full_stop
from vidtell.text.words import FUNCTION_WORDS

# Each token of context holds 80 KB for each row, so these bound the memory that generation needs.
MAX_CONTEXT_TOKENS = 3000
NEW_WORD_PENALTY = 3.0


@dataclass(frozen=True)
class Chat:
    """The markers that a model expects around an instruction."""

    user: str
    assistant: str
    end: str


SMOLVLM_CHAT = Chat("<|im_start|>User:", "<end_of_utterance>\nAssistant:", "<end_of_utterance>")
SMOLLM_CHAT = Chat("<|im_start|>user\n", "<|im_end|>\n<|im_start|>assistant\n", "<|im_end|>")


class LocalWriter:
    def __init__(self, decoder: Decoder, chat: Chat) -> None:
        self.decoder, self._chat = decoder, chat
        (self._end,) = decoder.tokens(chat.end, trusted=True)

    def write(self, requests: Sequence[Request]) -> list[str]:
        prompts = [self.prompt(request) for request in requests]
        return [next(iter(lines), "") for lines in self.complete(requests, prompts, beams=1)]

    def prompt(self, request: Request, pictures: Sequence[Floats] = ()) -> Floats:
        def marker(text: str) -> Floats:
            return self.decoder.embed(self.decoder.tokens(text, trusted=True))

        def words(text: str, after: str) -> Floats:
            spaced = f" {text}" if text and after.endswith(":") else text
            return self.decoder.embed(self.decoder.tokens(spaced, trusted=False))

        parts = [marker(self._chat.user)]
        for picture in pictures:
            parts += [marker("<fake_token_around_image><global-img>"), picture, marker("<fake_token_around_image>")]
        parts += [words(request.instruction, "" if pictures else self._chat.user), marker(self._chat.assistant)]
        return np.concatenate([*parts, words(request.lead, self._chat.assistant)])

    def complete(self, requests: Sequence[Request], prompts: Sequence[Floats], *, beams: int) -> list[dict[str, float]]:
        """For each request, the whole lines that were found, with their log probabilities."""
        return [
            lines
            for batch in _batches(prompts, beams)
            for lines in self._complete(requests[batch], prompts[batch], beams)
        ]

    def _complete(self, requests: Sequence[Request], prompts: Sequence[Floats], beams: int) -> list[dict[str, float]]:
        def text(reply: Reply) -> str:
            request = requests[reply.prompt]
            line = (request.lead + self.decoder.tokenizer.decode(reply.tokens)).lstrip()
            early = request.stop and request.stop.search(line)
            return f"{line[: early.end()]}\n" if early else line

        def is_whole(reply: Reply) -> bool:
            line = text(reply)
            # A point after a lone digit is more often a decimal point than a full stop.
            return reply.tokens[-1] == self._end or "\n" in line or (ends_sentence(line) and not _DECIMAL.search(line))

        limits = [request.max_tokens for request in requests]
        biases = [self._bias(request.source) if request.source else 0.0 for request in requests]
        return [
            {text(reply).strip(): reply.log_probability for reply in replies if is_whole(reply)}
            for replies in generate(
                self.decoder, prompts, max_tokens=limits, is_whole=is_whole, beams=beams, biases=biases
            )
        ]

    def _bias(self, source: str) -> Floats:
        """A small model invents less when each word that the source lacks has to be worth a penalty."""
        forms = f'{source} {source.lower()} {source.title()} {" ".join(sorted(FUNCTION_WORDS))}, . "'
        bias = np.full(self.decoder.tokenizer.get_vocab_size(), -NEW_WORD_PENALTY, np.float32)
        bias[[*self.decoder.tokens(forms, trusted=False), self._end]] = 0
        return bias


_DECIMAL = re.compile(r"(?<!\d)\d{1,3}\.$")


def _batches(prompts: Sequence[Floats], beams: int) -> list[slice]:
    starts, held = [0], 0
    for index, prompt in enumerate(prompts):
        held += beams * len(prompt)
        if held > MAX_CONTEXT_TOKENS and index > starts[-1]:
            starts.append(index)
            held = beams * len(prompt)
    return [slice(*edges) for edges in pairwise([*starts, len(prompts)])] if prompts else []


class LocalCaptioner:
    # The open question gives the better captions, but only beam search keeps its answers short.
    OPEN = Request("What is this video about? Answer in under ten words.", "A", 32)
    TERSE = Request(
        "What is happening? Answer in under eight words.", "A", 32, stop=re.compile(r"^(?:\S+ ){5,}?\S+(?=, )")
    )

    def __init__(self, writer: LocalWriter, tower: Tower, *, beams: int, threads: int) -> None:
        self._writer, self._tower, self._beams, self._threads = writer, tower, beams, threads
        self._request = self.OPEN if beams > 1 else self.TERSE

    def caption(self, clips: Sequence[Sequence[Picture]]) -> list[str]:
        frames = [frame for clip in clips for frame in clip]
        encoded = side_by_side(lambda frame: self._tower.encode(frame, *_grid(frame)), frames, threads=self._threads)
        edges = pairwise(accumulate(map(len, clips), initial=0))
        prompts = [self._writer.prompt(self._request, encoded[first:end]) for first, end in edges]
        found = self._writer.complete([self._request] * len(clips), prompts, beams=self._beams)
        return [with_full_stop(max(lines, key=lines.__getitem__)) if lines else "" for lines in found]


def _grid(picture: Picture) -> tuple[int, int]:
    """Rows and columns of tokens. Forty describe as well as the model's own 64; far fewer, and it invents."""
    height, width, _ = picture.shape
    return (4, 8) if width >= 2.1 * height else (8, 5) if height >= 1.5 * width else (5, 8)
