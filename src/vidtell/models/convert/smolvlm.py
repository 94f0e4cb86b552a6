"""SmolVLM2: a SigLIP vision tower whose output a Llama decoder reads as words."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from vidtell.models.convert.encoder import feed_forward, self_attention
from vidtell.models.convert.graph import Port, Weights, writing_graph
from vidtell.models.convert.llama import write_decoder

TOWER_LAYERS = 12  # the published config leaves these two at their defaults
EPSILON = 1e-6


def convert(source: Path, target: Path) -> None:
    config, weights = json.loads((source / "config.json").read_bytes()), Weights(source)
    write_tower(config["vision_config"], weights.under("model"), target)
    write_decoder(config["text_config"], weights.under("model.text_model"), weights["lm_head.weight"], source, target)


def write_tower(config: dict[str, Any], weights: Weights, target: Path) -> None:
    """Patches arrive as bytes, in groups of 4x4, so that the connector's pixel shuffle is a plain reshape."""
    tower = weights.under("vision_model")
    connector = weights["connector.modality_projection.proj.weight"]
    kernel = tower["embeddings.patch_embedding.weight"].transpose(0, 2, 3, 1).reshape(config["hidden_size"], -1)
    inputs: dict[str, Port] = {
        "patches": (np.uint8, [1, "patches", kernel.shape[1]]),
        "positions": (np.int64, ["patches"]),
    }
    with writing_graph(target / "tower.onnx", inputs, {"tokens": (np.float32, ["tokens", len(connector)])}) as graph:
        pixels = graph.op("DequantizeLinear", "patches", np.array(1 / 127.5, np.float32))  # 0..2; the bias takes off 1
        hidden = graph.linear(pixels, kernel, tower["embeddings.patch_embedding.bias"] - kernel.sum(axis=1), "float")
        hidden = graph.op("Add", hidden, graph.op("Gather", tower["embeddings.position_embedding.weight"], "positions"))
        for index in range(TOWER_LAYERS):
            layer = tower.under(f"encoder.layers.{index}")
            normal = graph.layer_norm(hidden, layer.under("layer_norm1"), EPSILON)
            names = ["q_proj", "k_proj", "v_proj", "out_proj"]
            change = self_attention(
                graph, normal, layer.under("self_attn"), names, config["num_attention_heads"], "tensor"
            )
            hidden = graph.op("Add", hidden, change)
            normal = graph.layer_norm(hidden, layer.under("layer_norm2"), EPSILON)
            change = feed_forward(graph, normal, layer.under("mlp.fc1"), layer.under("mlp.fc2"), "FastGelu", "tensor")
            hidden = graph.op("Add", hidden, change)
        hidden = graph.layer_norm(hidden, tower.under("post_layernorm"), EPSILON)
        groups = graph.op("Reshape", hidden, np.array([-1, connector.shape[1]]))
        graph.op("Identity", graph.linear(groups, connector, None, "float"), to_name="tokens")
