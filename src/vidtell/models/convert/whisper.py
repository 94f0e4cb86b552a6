"""Whisper's safetensors weights to a CTranslate2 model in int8, with NumPy alone."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from faster_whisper.feature_extractor import FeatureExtractor
from safetensors import safe_open
from tokenizers import Tokenizer

Spec = Any  # CTranslate2's layer specifications are untyped


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    generation = json.loads((source / "generation_config.json").read_bytes())
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    with safe_open(source / "model.safetensors", "numpy") as file:
        weights = _Weights(file)
        weights.fill_encoder(spec.encoder)
        weights.fill_decoder(spec.decoder)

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


class _Weights:
    """Copies tensors, by their names in transformers, into CTranslate2's layers."""

    def __init__(self, file: Any) -> None:
        self._file = file

    def fill_encoder(self, encoder: Spec) -> None:
        self._plain(encoder.conv1, "encoder.conv1")
        self._plain(encoder.conv2, "encoder.conv2")
        self._stack(encoder, "encoder")

    def fill_decoder(self, decoder: Spec) -> None:
        decoder.embeddings.weight = decoder.projection.weight = self._get("decoder.embed_tokens.weight")
        self._stack(decoder, "decoder")
        for index, layer in enumerate(decoder.layer):
            self._attention(layer.attention, f"decoder.layers.{index}.encoder_attn", packs=("q", "kv"))

    def _stack(self, stack: Spec, name: str) -> None:
        stack.position_encodings.encodings = self._get(f"{name}.embed_positions.weight")
        self._norm(stack.layer_norm, f"{name}.layer_norm")
        for index, layer in enumerate(stack.layer):
            self._attention(layer.self_attention, f"{name}.layers.{index}.self_attn", packs=("qkv",))
            self._norm(layer.ffn.layer_norm, f"{name}.layers.{index}.final_layer_norm")
            self._plain(layer.ffn.linear_0, f"{name}.layers.{index}.fc1")
            self._plain(layer.ffn.linear_1, f"{name}.layers.{index}.fc2")

    def _attention(self, attention: Spec, name: str, *, packs: tuple[str, ...]) -> None:
        """Each of `packs` names the projections that CTranslate2 computes in one product."""
        biases = {part: self._get(f"{name}.{part}_proj.bias") for part in "qv"}
        biases["k"] = np.zeros_like(biases["v"])  # Whisper's keys have none
        for linear, pack in zip(attention.linear[:-1], packs, strict=True):
            linear.weight = np.concatenate([self._get(f"{name}.{part}_proj.weight") for part in pack])
            linear.bias = np.concatenate([biases[part] for part in pack])
        self._plain(attention.linear[-1], f"{name}.out_proj")
        self._norm(attention.layer_norm, f"{name}_layer_norm")

    def _plain(self, layer: Spec, name: str) -> None:
        layer.weight, layer.bias = self._get(f"{name}.weight"), self._get(f"{name}.bias")

    def _norm(self, layer: Spec, name: str) -> None:
        layer.gamma, layer.beta = self._get(f"{name}.weight"), self._get(f"{name}.bias")

    def _get(self, name: str) -> Any:
        return self._file.get_tensor(f"model.{name}")
