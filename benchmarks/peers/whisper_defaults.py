"""faster-whisper as it comes, on the same int8 model: python whisper_defaults.py SIZE FILE"""

import sys
from pathlib import Path

from faster_whisper import WhisperModel

size, file = sys.argv[1:]
folder = Path.home() / ".cache" / f"glue-whisper-{size}"
if not folder.exists():
    from ctranslate2.converters import TransformersConverter

    files = ["tokenizer.json", "preprocessor_config.json"]
    TransformersConverter(f"openai/whisper-{size}", copy_files=files).convert(str(folder), quantization="int8")
segments, _ = WhisperModel(str(folder), device="cpu", compute_type="int8").transcribe(file)
print("".join(segment.text for segment in segments))
