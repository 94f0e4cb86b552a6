"""The parts of a transformer encoder layer, shared by the vision tower, Whisper and the text encoders."""

from collections.abc import Sequence

import numpy as np

from vidtell.models.convert.graph import MICROSOFT, Graph, Precision, Weights
from vidtell.models.protocols import Floats


def dense(graph: Graph, value: str, weights: Weights, precision: Precision) -> str:
    return graph.linear(value, weights["weight"], weights["bias"], precision)


def self_attention(
    graph: Graph, value: str, weights: Weights, names: Sequence[str], heads: int, precision: Precision
) -> str:
    """`names` are those of the query, key, value and output layers. There is no mask: inputs are never padded."""
    packed = graph.linear(value, weights.stacked(names[:3]), attention_biases(weights, names), precision)
    attended = graph.op("MultiHeadAttention", *graph.split(packed, 3), num_heads=heads, domain=MICROSOFT)
    return dense(graph, attended, weights.under(names[3]), precision)


def attention_biases(weights: Weights, names: Sequence[str]) -> Floats:
    """Of queries, keys and values. That of keys cannot change what is attended to, and some models have none."""
    query, value = weights[f"{names[0]}.bias"], weights[f"{names[2]}.bias"]
    return np.concatenate([query, np.zeros_like(value), value])


def feed_forward(
    graph: Graph, value: str, widen: Weights, narrow: Weights, activation: str, precision: Precision
) -> str:
    wide = graph.op(activation, dense(graph, value, widen, precision), domain=MICROSOFT)
    return dense(graph, wide, narrow, "float" if precision == "float" else "spiky")
