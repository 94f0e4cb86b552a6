"""BERT with mean pooling, or RoBERTa with a classifier: one text in, one vector out."""

import json
import shutil
from pathlib import Path

import numpy as np

from vidtell.models.convert.encoder import dense, feed_forward, self_attention
from vidtell.models.convert.graph import Port, Weights, writing_graph


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    classifies = config["model_type"] == "roberta"
    everything = Weights(source)
    weights = everything.under("roberta") if classifies else everything
    epsilon, heads = config["layer_norm_eps"], config["num_attention_heads"]

    embeddings = weights.under("embeddings")
    first_position = config["pad_token_id"] + 1 if classifies else 0
    places = embeddings["position_embeddings.weight"][first_position:] + embeddings["token_type_embeddings.weight"][0]
    inputs: dict[str, Port] = dict.fromkeys(["tokens", "positions"], (np.int64, [1, "length"]))
    with writing_graph(target / "encoder.onnx", inputs, {"vector": (np.float32, [1, "width"])}) as graph:
        words = graph.lookup(embeddings["word_embeddings.weight"], "tokens")
        hidden = graph.op("Add", words, graph.lookup(places, "positions"))
        hidden = graph.layer_norm(hidden, embeddings.under("LayerNorm"), epsilon)
        for index in range(config["num_hidden_layers"]):
            layer = weights.under(f"encoder.layer.{index}")
            names = ["self.query", "self.key", "self.value", "output.dense"]
            change = self_attention(graph, hidden, layer.under("attention"), names, heads, "tensor")
            hidden = graph.op("Add", hidden, change)
            hidden = graph.layer_norm(hidden, layer.under("attention.output.LayerNorm"), epsilon)
            widen, narrow = layer.under("intermediate.dense"), layer.under("output.dense")
            change = feed_forward(graph, hidden, widen, narrow, "Gelu", "tensor")
            hidden = graph.layer_norm(graph.op("Add", hidden, change), layer.under("output.LayerNorm"), epsilon)
        if classifies:
            first = graph.op("Gather", hidden, np.array(0), axis=1)
            pooled = graph.op("Tanh", dense(graph, first, everything.under("classifier.dense"), "float"))
            graph.op(
                "Softmax", dense(graph, pooled, everything.under("classifier.out_proj"), "float"), to_name="vector"
            )
        else:
            mean = graph.op("ReduceMean", hidden, np.array([1]), keepdims=0)
            graph.op("LpNormalization", mean, to_name="vector")
    for name in ("config.json", "tokenizer.json"):
        shutil.copyfile(source / name, target / name)
