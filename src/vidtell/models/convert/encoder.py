"""The two halves of a transformer encoder layer, shared by the vision tower and the text encoders."""

from collections.abc import Sequence

from vidtell.models.convert.graph import MICROSOFT, Graph, Precision, Weights


def dense(graph: Graph, value: str, weights: Weights, precision: Precision) -> str:
    return graph.linear(value, weights["weight"], weights["bias"], precision)


def self_attention(graph: Graph, value: str, weights: Weights, names: Sequence[str], heads: int) -> str:
    """`names` are those of the query, key, value and output layers. There is no mask: inputs are never padded."""
    *inputs, output = names
    packed = graph.linear(value, weights.stacked(inputs, "weight"), weights.stacked(inputs, "bias"), "tensor")
    attended = graph.op("MultiHeadAttention", *graph.split(packed, 3), num_heads=heads, domain=MICROSOFT)
    return dense(graph, attended, weights.under(output), "tensor")


def feed_forward(graph: Graph, value: str, widen: Weights, narrow: Weights, activation: str) -> str:
    wide = graph.op(activation, dense(graph, value, widen, "tensor"), domain=MICROSOFT)
    return dense(graph, wide, narrow, "block")
