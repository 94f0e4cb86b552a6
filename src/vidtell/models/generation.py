"""Beam search over several prompts at once. With one beam it is greedy decoding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from vidtell.models.decoder import Decoder, Rows
from vidtell.models.protocols import Floats


@dataclass(frozen=True)
class Reply:
    prompt: int
    tokens: tuple[int, ...] = ()
    log_probability: float = 0.0


def generate(
    decoder: Decoder,
    prompts: Sequence[Floats],
    *,
    max_tokens: Sequence[int],
    is_whole: Callable[[Reply], bool],
    beams: int = 1,
    biases: Sequence[Floats | float],
) -> list[list[Reply]]:
    """For each prompt, up to `beams` replies, which are whole or have run out of tokens.

    A prompt's bias is added to the logits of each of its steps.
    """
    rows = Rows(decoder, len(prompts) * beams, max(map(len, prompts)) + max(max_tokens))
    logits = _read_prompts(rows, prompts)
    live = [Reply(index) for index in range(len(prompts))]
    done: list[list[Reply]] = [[] for _ in prompts]
    while True:
        children = []
        for prompt in sorted({reply.prompt for reply in live}):
            for row, child in _best_children(live, logits, biases[prompt], prompt, beams - len(done[prompt])):
                if is_whole(child) or len(child.tokens) == max_tokens[prompt]:
                    done[prompt].append(child)
                else:
                    children.append((row, child))
        if not children:
            return done
        live = _seat(children, live, rows, prompts)
        logits = rows.step([reply.tokens[-1] for reply in live])


def _read_prompts(rows: Rows, prompts: Sequence[Floats]) -> Floats:
    """Whatever a prompt shares with the one before it is copied, not computed again."""
    logits = [rows.read(0, prompts[0])]
    for row in range(1, len(prompts)):
        most = min(len(prompts[row - 1]), len(prompts[row]) - 1)
        shared = int(np.cumprod((prompts[row - 1][:most] == prompts[row][:most]).all(axis=1)).sum())
        rows.copy(row - 1, row, length=shared)
        logits.append(rows.read(row, prompts[row][shared:]))
    return np.stack(logits)


def _best_children(
    live: Sequence[Reply], logits: Floats, bias: Floats | float, prompt: int, count: int
) -> list[tuple[int, Reply]]:
    children = []
    for row, parent in enumerate(live):
        if parent.prompt == prompt:
            scores = logits[row] + bias
            scores -= scores.max()
            so_far = parent.log_probability - float(np.log(np.exp(scores).sum()))
            for token in np.argpartition(scores, -count)[-count:].tolist():
                children.append((row, Reply(prompt, (*parent.tokens, token), so_far + float(scores[token]))))
    return sorted(children, key=lambda child: -child[1].log_probability)[:count]


def _seat(
    children: Sequence[tuple[int, Reply]], parents: Sequence[Reply], rows: Rows, prompts: Sequence[Floats]
) -> list[Reply]:
    """Packs the children into the first rows, copying as little as possible: one child keeps its parent's row."""
    seated: dict[int, Reply] = {}
    moving = []
    for row, child in children:
        if row < len(children) and row not in seated:
            seated[row] = child
        else:
            moving.append((row, child))
    vacant = [row for row in range(len(children)) if row not in seated]
    for target, (source, child) in zip(vacant, moving, strict=True):
        same_prompt = target < len(parents) and parents[target].prompt == child.prompt
        rows.copy(source, target, alike=len(prompts[child.prompt]) if same_prompt else 0)
        seated[target] = child
    return [seated[row] for row in range(len(children))]
