"""The speech stage, end to end, with the real models."""

import re
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise

import av
import jiwer
import numpy as np
import pytest

from samples import synth
from vidtell.analysis.listener import Listener
from vidtell.analysis.voice import find_voice
from vidtell.media.recording import RATE, Recording
from vidtell.models.whisper import Whisper
from vidtell.settings import Settings
from vidtell.storage import Cache
from vidtell.text.sentences import join

TRAIN = "The train leaves the station every morning after breakfast."
STORY = [
    TRAIN,
    "A small dog waits on the stone steps and watches the water.",
    "The captain keeps a yellow notebook in the pocket of his coat.",
    "In winter the islands are covered with snow for many weeks.",
    "Children bring apples and bread to sell to the passengers.",
    "Nobody remembers who built the old tower on the hill.",
    "When the wind turns north the boats stay close to the shore.",
    "A teacher from the village is writing a book about the birds.",
    "The engine was replaced last summer after a terrible storm.",
    "Every evening the market closes and the streets become quiet.",
]


def resampled(frames):
    resampler = av.AudioResampler("flt", "mono", RATE)
    return np.concatenate([part.to_ndarray()[0] for frame in [*frames, None] for part in resampler.resample(frame)])


def spoken(text):
    frame = av.AudioFrame.from_ndarray(synth.speak(text)[None].astype(np.float32), "flt", "mono")
    frame.sample_rate = synth.RATE
    return resampled([frame])


def clips(paths):
    parts = []
    for path in paths:
        with av.open(path) as container:
            parts += [resampled(container.decode(audio=0)), silence(0.3)]
    return np.concatenate(parts)


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def chords(seconds):
    time = np.arange(RATE) / RATE
    bars = [
        sum(np.sin(2 * np.pi * root * note * partial * time) / partial for note in (1, 1.26, 1.5) for partial in (1, 2))
        for root in (220, 294, 330, 247)
    ]
    return np.resize(np.concatenate([0.08 * bar * np.exp(-2 * time) for bar in bars]), seconds * RATE)


def whispered(samples):
    """Keeps the shape of the spectrum and replaces the voice's buzz with noise."""
    random, taper, breath = np.random.default_rng(0), np.hanning(400), np.zeros(len(samples))
    for start in range(0, len(samples) - 400, 80):
        shape = np.convolve(np.abs(np.fft.rfft(samples[start : start + 400] * taper)), np.hanning(9), "same")
        shape[:10] *= 0.2  # a whisper has little below 400 Hz
        breath[start : start + 400] += np.fft.irfft(shape * np.exp(2j * np.pi * random.random(201))) * taper
    return breath / np.abs(breath).max()


def record(folder, *parts, start=0.0):
    (np.concatenate(parts) * 32767).astype("<i2").tofile(folder / "sound.pcm")
    return Recording(folder / "sound.pcm", start)


def listen(recording, **options):
    with Listener(recording, find_voice(recording), Settings(**options)) as listener:
        language = listener.language()
        return language, listener.transcribe(language, Cache(recording.path.parent / "results"))


def plain(*texts):
    return re.findall(r"\w+", " ".join(texts).lower())


def said(speech):
    return plain(*(sentence.text for sentence in speech))


@pytest.fixture(scope="module")
def story():
    """Samples for two windows, and when each sentence starts."""
    parts = [np.concatenate([spoken(line), silence(index % 3)]) for index, line in enumerate(STORY)]
    return np.concatenate(parts), np.cumsum([0, *map(len, parts[:-1])]) / RATE


@pytest.fixture
def encodings(monkeypatch):
    """The length of each window that is encoded."""
    lengths, encode = [], Whisper.encode
    monkeypatch.setattr(Whisper, "encode", lambda self, samples: lengths.append(len(samples)) or encode(self, samples))
    return lengths


@pytest.mark.parametrize(
    "sound",
    [silence(0), silence(60), chords(60), np.random.default_rng(0).normal(0, 0.002, 60 * RATE)],
    ids=["empty", "silence", "chords", "room noise"],
)
def test_no_words_without_speech(tmp_path, sound):
    assert listen(record(tmp_path, sound), vocabulary=("Kubernetes",)) == (None, [])


def test_no_words_for_a_sound_that_passes_for_a_voice(tmp_path, data):
    recording = record(tmp_path, clips([data / "open-films" / "bigbuckbunny.mp4"]))
    assert find_voice(recording)
    assert listen(recording, vocabulary=("Kubernetes", "Grafana"))[1] == []


def test_a_whisper_over_room_noise_is_kept(tmp_path):
    sound = np.concatenate([silence(5), 0.01 * whispered(spoken(STORY[3])), silence(5)])
    _, speech = listen(record(tmp_path, sound + np.random.default_rng(1).normal(0, 0.0002, len(sound))))
    assert jiwer.wer(" ".join(plain(STORY[3])), " ".join(said(speech))) < 0.2
    assert speech[0].start == pytest.approx(5, abs=0.5)


def test_first_speech_after_music_is_on_the_players_clock(tmp_path):
    language, (sentence,) = listen(record(tmp_path, chords(15), spoken(TRAIN), chords(5), start=100))
    assert (language, said([sentence])) == ("en", plain(TRAIN))
    assert sentence.start == pytest.approx(115, abs=0.3)
    assert sentence.end == pytest.approx(115 + len(spoken(TRAIN)) / RATE - 0.25, abs=0.4)


def test_a_single_word_is_kept(tmp_path):
    assert said(listen(record(tmp_path, silence(2), spoken("Tomorrow."), silence(2)))[1]) == ["tomorrow"]


def test_sentences_cross_windows_whole_and_each_window_is_encoded_once(tmp_path, story, encodings):
    sound, starts = story
    _, speech = listen(record(tmp_path, sound))
    errors = jiwer.process_words([" ".join(plain(line)) for line in STORY], [" ".join(said([one])) for one in speech])
    assert (errors.deletions, errors.insertions) == (0, 0)
    assert errors.substitutions <= 3  # the synthetic voice slurs a word or two
    assert [sentence.start for sentence in speech] == pytest.approx(starts, abs=0.3)
    assert all(sentence.text == join(word.text for word in sentence.words) for sentence in speech)
    assert all(a.end <= b.start for a, b in pairwise(word for sentence in speech for word in sentence.words))
    assert len(encodings) == 2


def test_a_run_resumes_from_its_stored_batches(tmp_path, story, encodings):
    recording = record(tmp_path, story[0])
    unbroken = listen(recording, language="EN-gb", preset="fast")
    min((tmp_path / "results").iterdir()).unlink()
    encodings.clear()
    assert listen(recording, language="en", preset="fast", threads=1) == unbroken
    assert len(encodings) == 1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda draft: replace(draft, tokens=draft.tokens[: len(draft.tokens) // 3]),
        lambda draft: replace(draft, tokens=draft.tokens[:11] + draft.tokens[24:]),
        lambda draft: replace(draft, tokens=draft.tokens[:6] * 12, finished=False),
    ],
    ids=["stops early", "skips a sentence", "loops"],
)
def test_a_window_that_goes_wrong_is_heard_again(tmp_path, monkeypatch, spoil):
    decode = Whisper.decode

    def once_wrong(self, encodings, task):
        monkeypatch.setattr(Whisper, "decode", decode)
        return [spoil(draft) for draft in decode(self, encodings, task)]

    monkeypatch.setattr(Whisper, "decode", once_wrong)
    assert said(listen(record(tmp_path, *map(spoken, STORY[:3])), language="en")[1]) == plain(*STORY[:3])


def test_vocabulary_sets_the_spelling_and_loses_nothing(tmp_path):
    line = "Yesterday Katherine showed us the new garden."
    recording = record(tmp_path, spoken(line), silence(8), spoken(STORY[4]))
    _, speech = listen(recording, vocabulary=("Kathryn", "Kubernetes"))
    assert said(speech) == plain(line.replace("Katherine", "Kathryn"), STORY[4])


def korean_talk(data, name):
    lines = next((data / "korean" / name).glob("*.trans.txt")).read_text("utf-8").splitlines()
    names, texts = zip(*(line.split(" ", 1) for line in lines), strict=True)
    return clips(data / "korean" / name / f"{clip}.flac" for clip in names), "".join(texts)


def test_language_is_that_of_most_of_the_speech(tmp_path, data, story):
    recording = record(tmp_path, story[0], silence(35), korean_talk(data, "grgRnDg-o94")[0])
    with Listener(recording, find_voice(recording), Settings(preset="fast")) as listener:
        assert listener.language() == "ko"
    with Listener(recording, [], Settings(language="DE")) as listener:
        assert listener.language() == "de"


def test_chinese_comes_in_the_script_asked_for(tmp_path, data):
    rows = [line.split("\t") for line in (data / "chinese" / "metadata.tsv").read_text("utf-8").splitlines()]
    recording = record(tmp_path, clips(data / "chinese" / path for path, text, _ in rows if "保险" in text))
    for script, phrase in [("simplified", "发展现代"), ("traditional", "發展現代")]:
        language, speech = listen(recording, preset="fast", chinese_script=script)
        assert language == "zh"
        assert phrase in speech[0].text
        assert list(phrase) == [word.text for word in speech[0].words if word.text in phrase]


def test_translation_is_english(tmp_path, data):
    recording = record(tmp_path, korean_talk(data, "grgRnDg-o94")[0][: 11 * RATE])
    language, speech = listen(recording, preset="fast", translate=True)
    assert language == "ko"
    assert {"live", "living"} & set(said(speech))


@pytest.mark.acceptance
def test_korean_is_transcribed_in_korean(tmp_path, data):
    sounds, texts = zip(*(korean_talk(data, name) for name in ("grgRnDg-o94", "jUe7EdiQP1c")), strict=True)
    language, speech = listen(record(tmp_path, *sounds))
    assert language == "ko"
    assert jiwer.cer("".join(plain(*texts)), "".join(said(speech))) <= 0.05


_MEASURE = """
import resource, sys
from pathlib import Path
from tests.analysis.test_speech import Recording, listen
_, speech = listen(Recording(Path(sys.argv[1])), preset="fast")
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, *(sentence.start for sentence in speech))
"""


@pytest.mark.acceptance
def test_ten_hours_take_the_memory_of_ten_minutes(tmp_path, pytestconfig):
    peaks = []
    for gap in (60, 3600):
        path = tmp_path / str(gap) / "sound.pcm"
        path.parent.mkdir()
        with path.open("wb") as file:
            for index, line in enumerate(STORY):
                file.seek(index * gap * RATE * 2)
                file.write((spoken(line) * 32767).astype("<i2").tobytes())
            file.truncate(len(STORY) * gap * RATE * 2)
        output = subprocess.check_output([sys.executable, "-c", _MEASURE, path], cwd=pytestconfig.rootpath)
        peak, *starts = map(float, output.split())
        assert starts == pytest.approx([index * gap for index in range(len(STORY))], abs=0.3)
        peaks.append(peak)
    assert peaks[1] < 1.25 * peaks[0]
