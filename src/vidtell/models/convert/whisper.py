"""Whisper: its encoder for ONNX Runtime, which runs it faster, and its decoder for CTranslate2."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from faster_whisper.feature_extractor import FeatureExtractor
from tokenizers import Tokenizer

from vidtell.models.convert.encoder import attention_biases, feed_forward, self_attention
from vidtell.models.convert.graph import MICROSOFT, Port, Precision, Weights, writing_graph

Spec = Any  # CTranslate2's layer specifications are untyped

PROJECTIONS = ["q_proj", "k_proj", "v_proj", "out_proj"]
EPSILON = 1e-5


def convert(source: Path, target: Path) -> None:
    config, weights = json.loads((source / "config.json").read_bytes()), Weights(source, "model.")
    generation = json.loads((source / "generation_config.json").read_bytes())
    _write_encoder(config, weights.under("encoder"), target)

    # CTranslate2 never runs its own encoder, but it needs one: a single layer will do.
    spec = WhisperSpec(
        1, config["encoder_attention_heads"], config["decoder_layers"], config["decoder_attention_heads"]
    )
    _fill_stack(spec.encoder, weights.under("encoder"))
    _fill(spec.encoder.conv1, weights.under("encoder.conv1"))
    _fill(spec.encoder.conv2, weights.under("encoder.conv2"))
    _fill_stack(spec.decoder, weights.under("decoder"))
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["decoder.embed_tokens.weight"]
    for index, layer in enumerate(spec.decoder.layer):
        _fill_attention(layer.attention, weights.under(f"decoder.layers.{index}"), "encoder_attn")

    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    spec.register_vocabulary([tokenizer.id_to_token(token) for token in range(config["vocab_size"])])
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    spec.validate()
    spec.optimize("int8")
    spec.save(str(target))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    # Stored so that a run need not import faster-whisper, which brings in far more than it would use.
    np.save(target / "mel_filters.npy", FeatureExtractor(config["num_mel_bins"]).mel_filters)


def _write_encoder(config: dict[str, Any], weights: Weights, target: Path) -> None:
    inputs: dict[str, Port] = {"features": (np.float32, [1, config["num_mel_bins"], 3000])}
    outputs: dict[str, Port] = {"states": (np.float32, [1, 1500, config["d_model"]])}
    with writing_graph(target / "encoder.onnx", inputs, outputs) as graph:
        hidden = "features"
        for stride in (1, 2):
            kernel, bias = weights[f"conv{stride}.weight"], weights[f"conv{stride}.bias"]
            hidden = graph.op("Conv", hidden, kernel, bias, pads=[1, 1], strides=[stride])
            hidden = graph.op("Gelu", hidden, domain=MICROSOFT)
        hidden = graph.op("Add", graph.op("Transpose", hidden, perm=[0, 2, 1]), weights["embed_positions.weight"])
        heads = config["encoder_attention_heads"]
        # Rounding builds up with depth: in whisper-small it cost a point of character error rate in Chinese.
        precision: Precision = "float" if config["encoder_layers"] > 6 else "spiky"
        for index in range(config["encoder_layers"]):
            layer = weights.under(f"layers.{index}")
            normal = graph.layer_norm(hidden, layer.under("self_attn_layer_norm"), EPSILON)
            change = self_attention(graph, normal, layer.under("self_attn"), PROJECTIONS, heads, precision)
            hidden = graph.op("Add", hidden, change)
            normal = graph.layer_norm(hidden, layer.under("final_layer_norm"), EPSILON)
            change = feed_forward(graph, normal, layer.under("fc1"), layer.under("fc2"), "Gelu", precision)
            hidden = graph.op("Add", hidden, change)
        graph.op("Identity", graph.layer_norm(hidden, weights.under("layer_norm"), EPSILON), to_name="states")


def _fill_stack(stack: Spec, weights: Weights) -> None:
    stack.position_encodings.encodings = weights["embed_positions.weight"]
    _fill_norm(stack.layer_norm, weights.under("layer_norm"))
    for index, layer in enumerate(stack.layer):
        own = weights.under(f"layers.{index}")
        _fill_attention(layer.self_attention, own, "self_attn")
        _fill_norm(layer.ffn.layer_norm, own.under("final_layer_norm"))
        _fill(layer.ffn.linear_0, own.under("fc1"))
        _fill(layer.ffn.linear_1, own.under("fc2"))


def _fill_attention(attention: Spec, layer: Weights, name: str) -> None:
    """CTranslate2 packs queries, keys and values into one product; or, across the encoder, queries apart."""
    *packs, output = attention.linear
    weight, bias = layer.under(name).stacked(PROJECTIONS[:3]), attention_biases(layer.under(name), PROJECTIONS)
    cuts = [len(bias) // 3] * (len(packs) - 1)
    for pack, pack_weight, pack_bias in zip(packs, np.split(weight, cuts), np.split(bias, cuts), strict=True):
        pack.weight, pack.bias = pack_weight, pack_bias
    _fill(output, layer.under(f"{name}.out_proj"))
    _fill_norm(attention.layer_norm, layer.under(f"{name}_layer_norm"))


def _fill(layer: Spec, weights: Weights) -> None:
    layer.weight, layer.bias = weights["weight"], weights["bias"]


def _fill_norm(layer: Spec, weights: Weights) -> None:
    layer.gamma, layer.beta = weights["weight"], weights["bias"]
