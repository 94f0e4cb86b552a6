import random
import time

import pytest

from vidtell.errors import InputError
from vidtell.media.subtitles import beside, read_subtitles

SAMPLES = {
    "a.srt": "1\n00:00:01,000 --> 00:00:02,500\n<i>Salt</i> &amp;\npepper\n\n2\n01:00:03,000 --> 01:00:04,000\n42\n",
    "a.vtt": "WEBVTT\nKind: captions\n\nNOTE a remark\n\nfirst\n00:01.000 --> 00:02.500 line:80%\n"
    "<v Cook>Salt &amp; <00:02.000><c.red>pepper</c>\n\n01:00:03.000 --> 01:00:04.000\n42\n",
    "a.sbv": "0:00:01.000,0:00:02.500\nSalt &[br]pepper\n\n1:00:03.000,1:00:04.000\n42\n",
    "a.ass": "[Script Info]\nTitle: x\n\n[Events]\nFormat: Layer, Start, End, Style, Text\n"
    "Dialogue: 0,1:00:03.00,1:00:04.00,Main,42\n"
    "Comment: 0,0:00:00.00,0:00:01.00,Main,unseen\n"
    "Dialogue: 0,0:00:00.00,0:00:01.00,Main,{\\p1}m 0 0 l 9 9{\\p0}\n"
    "Dialogue: 0,0:00:01.00,0:00:02.50,Main,{\\i1}Salt{\\i0} &\\Npepper\n"
    "Dialogue: 1,0:00:01.00,0:00:02.50,Main,{\\bord0}Salt &\\Npepper\n",
    "a.ssa": "[Script Info]\n\n[Events]\nDialogue: Marked=0,0:00:01.00,0:00:02.50,Main,,0,0,0,,Salt & pepper\n"
    "Dialogue: Marked=0,1:00:03.00,1:00:04.00,Main,,0,0,0,,42\n",
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.srt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [(cue.start, cue.end, cue.text) for cue in read_subtitles(tmp_path / name)]

    return read


def srt(*texts):
    return "".join(f"{n}\n00:00:{n:02},000 --> 00:00:{n + 1:02},000\n{text}\n\n" for n, text in enumerate(texts, 1))


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("renamed", [False, True])
def test_each_format_gives_the_same_cues(read, name, renamed):
    assert read(SAMPLES[name], "a.txt" if renamed else name) == [(1, 2.5, "Salt & pepper"), (3603, 3604, "42")]


@pytest.mark.parametrize(
    "text",
    ["a < b and c > d", "a<b and c>d", "<script>alert(1)</script>", "R&D &copy=1", "A --> B", "{x}", "10:30 -> 11:00"],
)
def test_literal_text_survives(read, text):
    assert read(srt(text)) == [(1, 2, text)]


def test_slips_that_leave_no_doubt_are_read(read):
    slips = "1\n0:0:1.5 -> 0:0:2\n\none\n\ntwo\n2\n00:00:05,000-->00:00:04,000\n你好\n世界\n\x1a"
    assert read(slips) == [(1.5, 2, "one two"), (5, 5, "你好世界")]


FRENCH = [
    "Où est passé l'été ? Il était là hier.",
    "Ça dépend : la forêt est très fraîche à Noël.",
    "Voilà, c'est déjà fini.",
]
RUSSIAN = ["Привет, как ваши дела сегодня?", "Река начинается в горах и течёт к морю.", "Спасибо за внимание."]


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [("utf-8-sig", FRENCH), ("utf-16", FRENCH), ("cp1252", FRENCH), ("utf-16", RUSSIAN), ("cp1251", RUSSIAN)],
)
def test_encodings(read, encoding, texts):
    assert [text for *_, text in read(srt(*texts).replace("\n", "\r\n").encode(encoding))] == texts


ROLLING = [
    ("00.000", "01.990", " \nshall<00:00:00.500><c> we</c>"),
    ("01.990", "02.000", "shall we\n "),
    ("02.000", "02.990", "shall we\nno"),
    ("02.990", "03.000", "no\n "),
    ("03.000", "03.990", "no\nno"),
    ("03.990", "04.000", "no\n "),
    ("04.000", "06.000", "no\nnot<00:00:05.000><c> yet</c>"),
]


@pytest.mark.parametrize("header", ["WEBVTT\n\n", ""], ids=["webvtt", "converted to srt"])
def test_rolling_captions_give_each_line_once_at_its_first_time(read, header):
    cues = "".join(f"{n}\n00:00:{a} --> 00:00:{b}\n{text}\n\n" for n, (a, b, text) in enumerate(ROLLING, 1))
    assert read(header + cues) == [(0, 1.99, "shall we"), (2, 2.99, "no"), (3, 3.99, "no"), (4, 6, "not yet")]


def test_a_speaker_may_repeat_a_line(read):
    assert [text for *_, text in read(srt("No.", "No.", "No.\nStop."))] == ["No.", "No.", "No. Stop."]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (srt("a") + "2\nb\n", "line 5: '2' has no times"),
        (srt("a") + "2\n00:00:0x,000 --> 00:00:04,000\nb\n", "line 6: '00:00:0x,000' is not a time"),
        (srt("a") + "2\n00:00:03,000 00:00:04,000\nb\n", "line 6: .* is not a pair of times"),
        (srt("a") + "2\n00:00:03,0", "line 6"),
        ("WEBVTT\n\n00:01.000 --> 00:02.000\na\n\nb\n", "line 6: 'b' has no times"),
        ("[Script Info]\n[Events]\nDialogue: 0,0:00:01.00\n", "line 3: the dialogue has 2 fields"),
        ("WEBVTT\n", "holds no subtitles"),
        ("", "holds no subtitles"),
    ],
)
def test_a_malformed_file_is_refused_by_line_and_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_public_parser_samples_are_read_whole_or_refused_by_cause(data):
    files = [path for path in (data / "subtitle-formats").rglob("*") if path.suffix in (".srt", ".vtt", ".sbv")]
    counts = {}
    for path in files:
        try:
            counts[path.name] = len(read_subtitles(path))
        except InputError as error:
            assert error.cause.startswith(("line ", "holds no subtitles"))
    whole = {"utf-8.srt": 1332, "windows-1252.srt": 1332, "bom-utf-32-be.srt": 7, "no-indexes.srt": 7}
    whole |= {"capability_tester.srt": 37, "sample.vtt": 16, "sample.sbv": 5, "youtube_dl.vtt": 3}
    assert whole.items() <= counts.items()
    assert not [name for name in counts if name.startswith(("missing_timeframe", "invalid_format"))]


def test_damaged_files_give_cues_or_a_clear_error(read):
    chance, refused = random.Random(0), 0
    for _ in range(250):
        name = chance.choice(sorted(SAMPLES))
        content = bytearray(SAMPLES[name].encode())
        if chance.random() < 0.4:
            del content[chance.randrange(len(content)) :]
        else:
            for _ in range(chance.randint(1, 6)):
                content[chance.randrange(len(content))] = chance.randrange(256)
        try:
            assert all(0 <= start <= end and text for start, end, text in read(bytes(content), name))
        except InputError as error:
            assert error.cause.isprintable()
            refused += 1
    assert 0 < refused < 250


@pytest.mark.parametrize("piece", ["<b", "<v ", "{\\", "&a", "<rt>", "a\n", "\n", "1 ", "1"])
def test_a_long_odd_cue_takes_linear_time(read, piece):
    started = time.process_time()
    assert len(read(srt(piece * 50_000 + "x"))) == 1
    assert time.process_time() - started < 3


def test_beside_finds_this_videos_subtitles_only(tmp_path):
    ours = ["TALK.SRT", "talk.en.srt", "talk.mp4.ass", "talk.en-US.vtt", "talk.English.srt"]
    others = ["talk.mp4", "talk2.srt", "talk.part2.srt", "talk.en.forced.srt", "talk.de.mp4", "talk.de.srt", "talk.txt"]
    for name in ours + others:
        (tmp_path / name).touch()
    assert [path.name for path in beside(tmp_path / "talk.mp4")] == ours
