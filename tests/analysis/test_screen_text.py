import os
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from samples.synth import hold, slide, write_video
from vidtell.analysis import screen_text
from vidtell.analysis.scan import scan, spooled_picture
from vidtell.analysis.screen_text import ScreenReading, read_screen
from vidtell.analysis.text_lines import Line, believed, judge, same_words
from vidtell.errors import ModelError
from vidtell.media.probe import probe
from vidtell.models import ocr
from vidtell.settings import Settings
from vidtell.storage import Cache
from vidtell.timeline import Span

CJK, DEJAVU = "NotoSansCJK-Regular.ttc", "DejaVuSans.ttf"


@pytest.fixture
def read(tmp_path):
    """Reads pictures that each stand for two seconds."""

    def read(*pictures, reuse=False, interrupt_at=None, **options):
        def load(time):
            if time == interrupt_at:
                raise KeyboardInterrupt
            return pictures[int(time) // 2]

        stills = [Span(start=2 * index, end=2 * index + 2) for index in range(len(pictures))]
        return read_screen(stills, load, Settings(**options), Cache(tmp_path, reuse))

    return read


@pytest.fixture
def recognised(monkeypatch):
    """The text of each line that the recogniser is given."""
    texts, real = [], ocr.LineReader.read

    def spy(*arguments):
        reading = real(*arguments)
        texts.append(reading.text)
        return reading

    monkeypatch.setattr(ocr.LineReader, "read", spy)
    return texts


@pytest.fixture(scope="module")
def footage(data):
    with av.open(str(data / "open-films" / "bigbuckbunny.mp4")) as film:
        frames = (frame for index, frame in enumerate(film.decode(video=0)) if index % 30 == 0)
        return [frame.to_ndarray(width=640, height=360, format="rgb24") for frame in frames]


def timed(items):
    return [(item.start, item.end, item.text) for item in items]


def texts(items):
    return [item.text for item in items]


def written(picture, lines, *, at=(40, 40), size=28, font=None, **style):
    try:
        face = ImageFont.truetype(font, size) if font else ImageFont.load_default(size)
    except OSError:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"the font {font} is not installed")
    image = Image.fromarray(picture)
    for row, line in enumerate(lines):
        ImageDraw.Draw(image).text((at[0], at[1] + 1.8 * size * row), line, font=face, **{"fill": "black", **style})
    return np.asarray(image)


def paper(width=640, height=360, level=255):
    return np.full((height, width, 3), level, np.uint8)


def test_slides_that_differ_by_a_line_are_all_read_once(tmp_path):
    facts = ["Otters hold hands", "Owls turn their heads", "Bees dance", "Crows use tools", "Whales sing"]
    frames = [frame for fact in facts for frame in hold(slide("Animal facts", ["Did you know?", fact]), 8, fps=5)]
    video, spool = write_video(tmp_path / "slides.mp4", frames, fps=5), tmp_path / "spool"
    spool.mkdir()
    stills = scan(probe(video), Settings(), spool, audio=False, shots=True, key_frames=True).stills
    reading = read_screen(stills, lambda time: spooled_picture(spool, time), Settings(), Cache(tmp_path))
    assert texts(reading.text) == ["Animal facts", "Did you know?", *facts]
    expected = [(0, 40), (0, 40), *((start, start + 8) for start in range(0, 40, 8))]
    assert np.allclose([(line.start, line.end) for line in reading.text], expected, atol=0.5)
    assert set(texts(reading.slides)) == {'A slide titled "Animal facts".'}
    assert reading.warnings == []


def test_one_changed_character_is_a_new_line_and_the_only_one_read_again(read, recognised):
    steps = ["Take option 3", "Take option 8", "Take option 8", "Take option 81", "Take option 3"]
    reading = read(*(slide("Choices", [step]) for step in steps))
    assert timed(reading.text) == [
        (0, 10, "Choices"),
        (0, 2, "Take option 3"),
        (2, 6, "Take option 8"),
        (6, 8, "Take option 81"),
        (8, 10, "Take option 3"),
    ]
    assert len(recognised) == 5


def test_a_pointer_or_an_underline_does_not_repeat_a_line(read):
    plain = slide("Ciphers", ["A key is used only once"])
    underlined = cv2.line(plain.copy(), (50, 143), (290, 143), (220, 0, 0), 2)
    pointed = cv2.circle(plain.copy(), (120, 130), 4, (220, 0, 0), -1)
    reading = read(plain, underlined, pointed, plain)
    assert timed(reading.text) == [(0, 8, "Ciphers"), (0, 8, "A key is used only once")]


def test_a_line_caught_while_it_is_typed_is_given_whole(read):
    reading = read(*(written(paper(), [line]) for line in ("Keyboard compa", "Keyboard compatibility")))
    assert timed(reading.text) == [(0, 4, "Keyboard compatibility")]


@pytest.mark.parametrize(
    ("ground", "ink", "size"), [(0, "white", 90), (0, "white", 260), (255, "yellow", 60), (255, "#bbbbbb", 22)]
)
def test_a_title_card_is_quoted(read, ground, ink, size):
    reading = read(written(paper(1280, 720, ground), ["The End"], at=(150, 240), size=size, fill=ink))
    assert timed(reading.slides) == [(0, 2, 'Text reads "The End".')]


def test_a_dense_slide_is_read_column_by_column(read):
    columns = [[f"{side} point {number} is about river floods" for number in range(1, 9)] for side in ("Left", "Right")]
    page = written(paper(1920, 1080), ["Flood report"], size=56)
    for left, lines in zip((60, 1000), columns, strict=True):
        page = written(page, lines, at=(left, 200), size=20)
    reading = read(cv2.resize(page, (1280, 720), interpolation=cv2.INTER_AREA))
    assert texts(reading.text) == ["Flood report", *columns[0], *columns[1]]


def test_a_caption_over_moving_footage_is_read_once_and_is_no_slide(read, footage):
    style = {"at": (120, 300), "size": 24, "fill": "white", "stroke_width": 2, "stroke_fill": "black"}
    reading = read(
        footage[0], *(written(frame, ["The rabbit wakes up"], **style) for frame in footage[1:4]), footage[4]
    )
    assert (timed(reading.text), reading.slides, reading.warnings) == ([(2, 8, "The rabbit wakes up")], [], [])


def test_a_photograph_under_a_heading_is_no_slide(read, footage):
    page = slide("Rabbit").copy()
    page[110:330, 120:520] = cv2.resize(footage[2], (400, 220))
    reading = read(page)
    assert (texts(reading.text), reading.slides) == (["Rabbit"], [])


def test_textures_hold_no_text(read, footage):
    rows, columns = np.indices((360, 640))
    noise = np.random.default_rng(0).integers(0, 2, (60, 106)).repeat(6, 0).repeat(6, 1)
    patterns = (
        noise,
        columns // 5 % 2,
        (rows // 16 + columns // 16) % 2,
        np.hypot(rows % 30 - 15, columns % 24 - 12) < 9,
    )
    assert read(*footage, *(np.dstack([255 * pattern] * 3).astype(np.uint8) for pattern in patterns)) == ScreenReading()


@pytest.mark.parametrize("shape", [(1, 1), (2, 1280), (1280, 3), (17, 33)])
def test_tiny_and_thin_pictures_hold_no_text(read, shape):
    assert read(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8), paper()) == ScreenReading()


def test_chinese_japanese_and_accents_are_read(read):
    lines = ["今天的天气很好", "機器學習導論", "こんにちは世界", "Größe für Café"]
    reading = read(written(paper(), lines, font=CJK))
    assert (texts(reading.text), reading.warnings) == (lines, [])


@pytest.mark.parametrize(
    ("font", "lines"),
    [
        pytest.param(CJK, ["안녕하세요 여러분", "2024년 사업 계획", "제 3 장 Python 프로그래밍 기초"], id="Hangul"),
        pytest.param(DEJAVU, ["Москва столица России", "НОВОСТИ", "Теорема о среднем"], id="Cyrillic"),
        pytest.param(DEJAVU, ["مرحبا بكم في الدرس"], id="Arabic"),
        pytest.param(DEJAVU, ["שלום עולם ומלואו"], id="Hebrew"),
        pytest.param(DEJAVU, ["Καλημέρα κόσμε"], id="Greek"),
        pytest.param(DEJAVU, ["ສະບາຍດີ ທຸກຄົນ"], id="Lao"),
        pytest.param(DEJAVU, ["Tiếng Việt rất đẹp", "Chương trình học"], id="Vietnamese"),
    ],
)
def test_an_unknown_script_is_left_out_with_a_warning(read, font, lines):
    reading = read(paper(), written(paper(), ["Lesson one", *lines], font=font))
    assert (texts(reading.text), reading.slides) == (["Lesson one"], [])
    assert "first at 0:02" in reading.warnings[0]


def test_another_recogniser_can_be_named(read, tmp_path):
    import onnx

    model = onnx.load(ocr.BUNDLED / f"{ocr.RECOGNISER}.onnx")
    model.metadata_props[0].value = model.metadata_props[0].value.replace("\nE\n", "\nЕ\n").replace("\nd\n", "\nд\n")
    onnx.save(model, tmp_path / "other.onnx")
    assert texts(read(slide("End"), reuse=True).text) == ["End"]
    assert texts(read(slide("End"), reuse=True, text_recogniser=tmp_path / "other.onnx").text) == ["Еnд"]


@pytest.mark.parametrize("path", [ocr.BUNDLED / f"{ocr.DETECTOR}.onnx", Path(__file__), Path("missing.onnx")])
def test_a_file_that_is_no_recogniser_is_refused(read, path):
    with pytest.raises(ModelError, match="name a PP-OCR text recognition model"):
        read(paper(), text_recogniser=path)


def test_an_interrupted_run_resumes_to_the_same_result(read, recognised, monkeypatch):
    monkeypatch.setattr(screen_text, "GROUP", 2)
    pictures = [slide("Days", [day]) for day in ("Monday", "Tuesday", "Friday", "Sunday")]
    with pytest.raises(KeyboardInterrupt):
        read(*pictures, reuse=True, interrupt_at=6)
    recognised.clear()
    resumed = read(*pictures, reuse=True, threads=1)
    assert recognised == ["Friday", "Sunday"]
    assert resumed == read(*pictures, threads=3)


def test_no_model_is_loaded_before_it_is_needed(read, monkeypatch):
    opened, real = [], ocr.open_session
    monkeypatch.setattr(ocr, "open_session", lambda path, **how: opened.append(path.stem) or real(path, **how))
    assert (read(), opened) == (ScreenReading(), [])
    assert (read(paper()), opened) == (ScreenReading(), [ocr.DETECTOR])


def line(text, doubted=""):
    return Line(box=ocr.Box(99, 9, 180, 20), text=text, confidences=[0.6 if mark in doubted else 1 for mark in text])


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (line("Jane Smith, Biologist"), line("Jane Smith.Biologist"), True),
        (line("Jane Smith"), line("Jane Smlth", doubted="l"), True),
        (line("Take option A"), line("Take option B"), False),
        (line("Take option A", doubted="k"), line("Take option B"), False),
        (line("Costs 1.5 euros"), line("Costs 15 euros"), False),
    ],
)
def test_jitter_is_told_from_change(one, other, same):
    assert same_words(one, other) == same_words(other, one) == same


@given(st.text(" •-_a1é天."), st.floats(0, 1))
def test_any_reading_is_tidied_or_dropped(text, chance):
    judged = judge(ocr.Box(99, 9, 180, 20), ocr.Reading(text, [chance] * len(text), 0), "")
    assert judged.text == " ".join(judged.text.split())
    assert len(judged.confidences) == len(judged.text)
    assert all(same_words(kept, kept) for kept in believed([judged]))
