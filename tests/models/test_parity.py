"""Each converted model against its original in transformers."""

import numpy as np
import pytest

from samples.synth import slide
from vidtell.models.catalogue import EMBEDDER, MULTILINGUAL_EMBEDDER, SMOLLM, SMOLVLM, VERIFIER
from vidtell.models.decoder import Decoder, Rows
from vidtell.models.text_encoders import EntailmentVerifier, SentenceEmbedder
from vidtell.models.tower import Tower

SENTENCES = ["Bees turn nectar into honey.", "The train to the coast leaves at half past nine every morning."]


def original(kind, model):
    import torch
    import transformers

    torch.set_grad_enabled(False)
    network = getattr(transformers, kind).from_pretrained(model.repository, dtype=torch.float32).eval()
    return network, transformers.AutoTokenizer.from_pretrained(model.repository)


def cosines(ours, theirs):
    theirs = np.asarray(theirs)
    return (ours * theirs).sum(-1) / np.linalg.norm(ours, axis=-1) / np.linalg.norm(theirs, axis=-1)


@pytest.mark.parity
@pytest.mark.parametrize("model", [EMBEDDER, MULTILINGUAL_EMBEDDER], ids=lambda model: model.name)
def test_embedder(model):
    network, tokenizer = original("AutoModel", model)
    theirs = [
        network(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0).numpy() for text in SENTENCES
    ]
    assert cosines(SentenceEmbedder(model.ready(), threads=2).embed(SENTENCES), theirs).min() > 0.98


@pytest.mark.parity
def test_verifier():
    network, tokenizer = original("AutoModelForSequenceClassification", VERIFIER)
    pairs = [(SENTENCES[0], claim) for claim in ("Bees make honey.", "Bees never make honey.", SENTENCES[1])]
    theirs = [network(**tokenizer(*pair, return_tensors="pt")).logits.softmax(-1)[0, 1].item() for pair in pairs]
    assert EntailmentVerifier(VERIFIER.ready(), threads=2).support(pairs) == pytest.approx(theirs, abs=0.05)


@pytest.mark.parity
def test_vision_tower():
    import torch

    network, _ = original("AutoModelForImageTextToText", SMOLVLM)
    picture = slide("Honey", SENTENCES, size=(512, 512), paper="gold")
    patches = network.model.vision_model(torch.tensor(picture).permute(2, 0, 1)[None] / 127.5 - 1).last_hidden_state
    assert cosines(Tower(SMOLVLM.ready()).encode(picture, 8, 8), network.model.connector(patches)[0]).mean() > 0.98


@pytest.mark.parametrize(
    ("kind", "model"),
    [
        pytest.param("AutoModelForImageTextToText", SMOLVLM, marks=pytest.mark.parity, id=SMOLVLM.name),
        pytest.param("AutoModelForCausalLM", SMOLLM, marks=pytest.mark.acceptance, id=SMOLLM.name),
    ],
)
def test_decoder_reading_and_stepping(kind, model):
    network, tokenizer = original(kind, model)
    tokens = tokenizer("<|im_start|>" + " ".join(SENTENCES), return_tensors="pt").input_ids
    theirs = network(input_ids=tokens).logits[0, -8:].log_softmax(-1).numpy()
    decoder = Decoder(model.ready(), threads=2)
    rows, ids = Rows(decoder, 1, 64), tokens[0].tolist()
    ours = np.array([rows.read(0, decoder.embed(ids[:-7])), *(rows.step([token])[0] for token in ids[-7:])])
    ours -= np.logaddexp.reduce(ours, axis=-1, keepdims=True)
    assert (np.exp(theirs) * (theirs - ours)).sum(-1).mean() < 0.03  # Kullback-Leibler divergence, in nats
