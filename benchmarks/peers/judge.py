"""Whether each saved summary sentence is entailed by its evidence, by a model that vidtell does not use."""

import json
import sys
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

JUDGE = "facebook/bart-large-mnli"

tokenizer, model = AutoTokenizer.from_pretrained(JUDGE), AutoModelForSequenceClassification.from_pretrained(JUDGE)
verdicts = []
for row in Path(sys.argv[1]).read_text("utf-8").splitlines():
    for claim in json.loads(row)["sentences"]:
        with torch.inference_mode():
            logits = model(**tokenizer(claim["evidence"], claim["text"], truncation=True, return_tensors="pt")).logits
        verdicts.append(logits.argmax().item() == model.config.label2id["entailment"])
print(json.dumps(verdicts))
