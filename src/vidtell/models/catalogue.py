"""Every model that vidtell can download."""

from vidtell.models.store import Model

_WHISPER_FILES = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")

WHISPER_TINY = Model(
    "whisper-tiny", "speech", "openai/whisper-tiny", "Apache-2.0", 154, "convert.whisper:convert", _WHISPER_FILES
)
WHISPER_BASE = Model(
    "whisper-base", "speech", "openai/whisper-base", "Apache-2.0", 293, "convert.whisper:convert", _WHISPER_FILES
)
WHISPER_SMALL = Model(
    "whisper-small", "speech", "openai/whisper-small", "Apache-2.0", 970, "convert.whisper:convert", _WHISPER_FILES
)
SMOLVLM = Model(
    "smolvlm2-500m",
    "descriptions, writing",
    "HuggingFaceTB/SmolVLM2-500M-Video-Instruct",
    "Apache-2.0",
    2034,
    "convert.smolvlm:convert",
)
SMOLLM = Model(
    "smollm2-1.7b", "writing", "HuggingFaceTB/SmolLM2-1.7B-Instruct", "Apache-2.0", 3425, "convert.llama:convert"
)
VERIFIER = Model(
    "nli-minilm", "checking claims", "cross-encoder/nli-MiniLM2-L6-H768", "Apache-2.0", 332, "convert.bert:convert"
)
EMBEDDER = Model("minilm", "topics", "sentence-transformers/all-MiniLM-L6-v2", "Apache-2.0", 91, "convert.bert:convert")
MULTILINGUAL_EMBEDDER = Model(
    "minilm-multilingual",
    "topics, other languages",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "Apache-2.0",
    480,
    "convert.bert:convert",
)

MODELS = {
    model.name: model
    for model in (WHISPER_TINY, WHISPER_BASE, WHISPER_SMALL, SMOLVLM, SMOLLM, VERIFIER, EMBEDDER, MULTILINGUAL_EMBEDDER)
}
