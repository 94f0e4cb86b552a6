"""The converted Whisper against its original in transformers."""

import re

import av
import jiwer
import numpy as np
import pytest

from samples import synth
from vidtell.analysis.language import LANGUAGES
from vidtell.models.catalogue import WHISPER_BASE, WHISPER_SMALL, WHISPER_TINY
from vidtell.models.whisper import Task, Whisper, log_mel

pytestmark = pytest.mark.parity


@pytest.fixture(scope="module")
def samples():
    sound = synth.speak("The bus leaves every morning after breakfast. A small dog waits on the steps.")
    frame = av.AudioFrame.from_ndarray(sound[None], "flt", "mono")
    frame.sample_rate = synth.RATE
    return av.AudioResampler("flt", "mono", 16000).resample(frame)[0].to_ndarray()[0]


@pytest.mark.parametrize("model", [WHISPER_TINY, WHISPER_BASE, WHISPER_SMALL], ids=lambda model: model.name)
def test_features_states_and_words_match(model, samples):
    import torch
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    processor = WhisperProcessor.from_pretrained(model.repository)
    original = WhisperForConditionalGeneration.from_pretrained(model.repository)
    features = processor(samples, sampling_rate=16000, return_tensors="pt").input_features
    with torch.inference_mode():
        states = original.model.encoder(features).last_hidden_state[0].numpy()
        tokens = original.generate(features, language="en", task="transcribe")[0]

    whisper, task = Whisper(model.ready(), threads=1), Task("en")
    assert log_mel(samples, np.load(model.folder / "mel_filters.npy")) == pytest.approx(features[0].numpy(), abs=1e-3)
    encoding = whisper.encode(samples)
    cosines = (
        (encoding.states * states).sum(1) / np.linalg.norm(encoding.states, axis=1) / np.linalg.norm(states, axis=1)
    )
    # Integer products that overflow, as some kernels' do on plain AVX2, would show here.
    assert cosines[: len(samples) // 320].mean() > 0.99
    (draft,) = whisper.decode([encoding], task)
    text = "".join(fragment.text for fragment in whisper.align(encoding, draft.tokens, task))
    expected = processor.decode(tokens, skip_special_tokens=True)
    # One word may differ: where two sound alike, the least rounding chooses between them.
    assert jiwer.wer(*(" ".join(re.findall(r"\w+", words.lower())) for words in (expected, text))) < 0.1
    assert whisper.languages(encoding).keys() == LANGUAGES
