"""A Llama decoder that takes embeddings, keeps its keys and values in place, and scores the last position only."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from vidtell.models.convert.graph import MICROSOFT, Graph, Port, Weights, writing_graph
from vidtell.models.protocols import Floats


def convert(source: Path, target: Path) -> None:
    weights = Weights(source, "model.")
    config = json.loads((source / "config.json").read_bytes())
    write_decoder(config, weights, weights["embed_tokens.weight"], source, target)


def write_decoder(config: dict[str, Any], weights: Weights, head: Floats, source: Path, target: Path) -> None:
    layers, width = config["num_hidden_layers"], config["hidden_size"]
    heads, shared_heads = config["num_attention_heads"], config["num_key_value_heads"]
    memory: Port = (np.float32, ["rows", shared_heads, "capacity", width // heads])
    inputs: dict[str, Port] = {
        "embeddings": (np.float32, ["rows", "length", width]),
        "last_positions": (np.int32, ["rows"]),
        "total_length": (np.int32, []),
    } | {f"past_{slot}": memory for slot in range(2 * layers)}
    outputs: dict[str, Port] = {"logits": (np.float32, ["rows", len(head)])}
    outputs |= {f"present_{slot}": memory for slot in range(2 * layers)}

    frequencies = config["rope_theta"] ** -(np.arange(0, width // heads, 2) / (width // heads))
    angles = np.outer(np.arange(config["max_position_embeddings"]), frequencies)

    with writing_graph(target / "decoder.onnx", inputs, outputs) as graph:

        def normalised(value: str, scale: Floats) -> str:
            return graph.op("SimplifiedLayerNormalization", value, scale, epsilon=config["rms_norm_eps"], axis=-1)

        rotation = [graph.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]
        hidden = "embeddings"
        for index in range(layers):
            layer, slots = weights.under(f"layers.{index}"), (2 * index, 2 * index + 1)
            projections = layer.under("self_attn").stacked(["q_proj", "k_proj", "v_proj"], "weight")
            packed = graph.linear(normalised(hidden, layer["input_layernorm.weight"]), projections, None, "block")
            graph.multiple(
                "GroupQueryAttention",
                [packed, "", "", *(f"past_{slot}" for slot in slots), "last_positions", "total_length", *rotation],
                [f"attended_{index}", *(f"present_{slot}" for slot in slots)],
                **{"num_heads": heads, "kv_num_heads": shared_heads, "do_rotary": 1, "domain": MICROSOFT},
            )
            change = graph.linear(f"attended_{index}", layer["self_attn.o_proj.weight"], None, "block")
            hidden = graph.op("Add", hidden, change)
            if index == layers - 1:  # nothing reads the other positions from here on
                hidden = graph.op("Gather", hidden, np.array(-1), axis=1)
            change = _gated(graph, normalised(hidden, layer["post_attention_layernorm.weight"]), layer.under("mlp"))
            hidden = graph.op("Add", hidden, change)
        logits = graph.linear(normalised(hidden, weights["norm.weight"]), head, None, "block")
        graph.op("Identity", logits, to_name="logits")

    np.save(target / "embeddings.npy", weights["embed_tokens.weight"].astype(np.float16))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


def _gated(graph: Graph, value: str, weights: Weights) -> str:
    gate, up = graph.split(graph.linear(value, weights.stacked(["gate_proj", "up_proj"], "weight"), None, "block"), 2)
    silu = graph.op("QuickGelu", gate, alpha=1.0, domain=MICROSOFT)
    return graph.linear(graph.op("Mul", silu, up), weights["down_proj.weight"], None, "block")
