"""A Llama decoder that takes embeddings, keeps its keys and values in place, and scores the last position only."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from vidtell.models.convert.graph import MICROSOFT, Port, Weights, writing_graph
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

    # Turning the whole residual stream changes no result, but leaves it without outliers (Ashkboos et al., QuaRot).
    turn = np.linalg.qr(np.random.default_rng(0).standard_normal((width, width))).Q.astype(np.float32)

    with writing_graph(target / "decoder.onnx", inputs, outputs) as graph:
        ones = graph.constant(np.ones(width, np.float32))

        def read(stream: str, norm: Floats, weight: Floats) -> str:
            unit = graph.op("SimplifiedLayerNormalization", stream, ones, epsilon=config["rms_norm_eps"], axis=-1)
            return graph.linear(unit, (weight * norm) @ turn, None, "normal")

        def write(stream: str, value: str, weight: Floats) -> str:
            return graph.op("Add", stream, graph.linear(value, turn.T @ weight, None, "spiky"))

        waves = [graph.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]
        hidden = graph.linear("embeddings", turn.T, None, "float")
        for index in range(layers):
            layer, slots = weights.under(f"layers.{index}"), (2 * index, 2 * index + 1)
            projections = layer.under("self_attn").stacked(["q_proj", "k_proj", "v_proj"])
            packed = read(hidden, layer["input_layernorm.weight"], projections)
            graph.multiple(
                "GroupQueryAttention",
                [packed, "", "", *(f"past_{slot}" for slot in slots), "last_positions", "total_length", *waves],
                [f"attended_{index}", *(f"present_{slot}" for slot in slots)],
                **{"num_heads": heads, "kv_num_heads": shared_heads, "do_rotary": 1, "domain": MICROSOFT},
            )
            hidden = write(hidden, f"attended_{index}", layer["self_attn.o_proj.weight"])
            if index == layers - 1:  # nothing reads the other positions from here on
                hidden = graph.op("Gather", hidden, np.array([-1]), axis=1)
            widen = layer.under("mlp").stacked(["gate_proj", "up_proj"])
            gate, up = graph.split(read(hidden, layer["post_attention_layernorm.weight"], widen), 2)
            gated = graph.op("Mul", graph.op("QuickGelu", gate, alpha=1.0, domain=MICROSOFT), up)
            hidden = write(hidden, gated, layer["mlp.down_proj.weight"])
        # Taking one vector from every row of the head changes no probability, and leaves less to quantise.
        graph.op("Flatten", read(hidden, weights["norm.weight"], head - head.mean(axis=0)), to_name="logits")

    np.save(target / "embeddings.npy", weights["embed_tokens.weight"].astype(np.float16))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
