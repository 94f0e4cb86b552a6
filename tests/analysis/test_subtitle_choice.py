from fractions import Fraction

import av
import numpy as np
import pytest
from av.stream import Disposition

from vidtell.analysis.subtitle_choice import choose_subtitles
from vidtell.timeline import Span

ENGLISH = [
    "The river rises high in the northern hills.",
    "It runs through three valleys, and then a lake.",
    "Farmers along the bank depend on its water.",
    "In spring it finally reaches the open sea.",
]
FRENCH = [
    "La rivière prend sa source dans les collines.",
    "Elle traverse trois vallées, puis un grand lac.",
    "Les paysans de la rive dépendent de son eau.",
    "Au printemps, elle arrive enfin à la mer.",
]
STARTS = [2, 12, 22, 32]
VOICE = [Span(start=start, end=start + 4) for start in STARTS]
WHOLE = Span(start=0, end=40)


def write_srt(path, texts, starts=STARTS, seconds=4):
    cues = zip(starts, texts, strict=False)
    blocks = [f"00:00:{start:02},000 --> 00:00:{start + seconds:02},000\n{text}\n\n" for start, text in cues]
    path.write_text("".join(blocks), encoding="utf-8")


def write_video(path, tracks=(), offset=0):
    """`tracks` holds (texts, disposition). All are tagged as English."""
    with av.open(str(path), "w") as container:
        video = container.add_stream("mpeg4", 1, width=32, height=32)
        packets = []
        for texts, disposition in tracks:
            write_srt(path.with_name("track.srt"), texts)
            with av.open(str(path.with_name("track.srt")), format="srt") as source:
                stream = container.add_stream_from_template(source.streams[0])
                stream.metadata["language"], stream.disposition = "eng", disposition
                for packet in source.demux():
                    if packet.size:
                        packet.pts = packet.dts = packet.pts + int(offset / packet.time_base)
                        packet.stream = stream
                        packets.append(packet)
        for second in range(40):
            frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "rgb24")
            frame.pts, frame.time_base = second + offset, Fraction(1)
            packets += video.encode(frame)
        container.mux(sorted(packets + video.encode(), key=lambda packet: packet.pts * packet.time_base))
    return path


@pytest.fixture
def video(tmp_path):
    return write_video(tmp_path / "talk.mkv")


def test_the_text_decides_the_language_and_not_the_name(video):
    write_srt(video.with_name("talk.en.srt"), FRENCH)
    write_srt(video.with_name("talk.fr.srt"), ENGLISH)
    choice = choose_subtitles(video, VOICE, "en", within=WHOLE)
    assert choice.origin == "talk.fr.srt"
    assert [(cue.start, cue.text) for cue in choice.cues] == list(zip(STARTS, ENGLISH, strict=True))


@pytest.mark.parametrize(
    ("texts", "starts", "seconds"),
    [
        pytest.param(FRENCH, STARTS, 4, id="translated"),
        pytest.param([f"{a}\n{b}" for a, b in zip(ENGLISH, FRENCH, strict=True)], STARTS, 4, id="in two languages"),
        pytest.param(ENGLISH[:3], STARTS, 4, id="incomplete"),
        pytest.param(ENGLISH, [7, 17, 27, 37], 4, id="descriptions in the pauses"),
        pytest.param(["Where the river rises", "How it reaches the sea"], [0, 20], 20, id="chapters"),
        pytest.param([f"[{text}]" for text in ENGLISH], STARTS, 4, id="sounds only"),
    ],
)
def test_what_is_not_the_speech_is_not_used(video, texts, starts, seconds):
    write_srt(video.with_suffix(".srt"), texts, starts, seconds)
    assert choose_subtitles(video, VOICE, "en", within=WHOLE).cues is None


def test_only_the_wanted_range_must_be_covered(video):
    write_srt(video.with_suffix(".srt"), ENGLISH[:3])
    choice = choose_subtitles(video, VOICE, "en", within=Span(start=10, end=30))
    assert [cue.text for cue in choice.cues] == ENGLISH[1:3]


def test_nothing_is_used_when_nobody_speaks(video):
    write_srt(video.with_suffix(".srt"), ENGLISH)
    assert choose_subtitles(video, [], "en", within=WHOLE).cues is None


def test_an_unreadable_neighbour_is_a_warning(video):
    video.with_suffix(".srt").write_text("nonsense")
    write_srt(video.with_name("talk.en.srt"), ENGLISH)
    choice = choose_subtitles(video, VOICE, "en", within=WHOLE)
    assert choice.origin == "talk.en.srt"
    assert [warning[:31] for warning in choice.warnings] == ["talk.srt was not used: line 1: "]


@pytest.mark.parametrize("offset", [0, 100])
def test_the_right_track_is_read_on_the_players_clock(tmp_path, offset):
    styled = [f"<i>{text}</i>" for text in ENGLISH]
    tracks = [(FRENCH, Disposition.default), (ENGLISH[::-1], Disposition.forced), (styled, Disposition(0))]
    choice = choose_subtitles(write_video(tmp_path / "talk.mkv", tracks, offset), VOICE, "en", within=WHOLE)
    assert choice.origin == "subtitle track 3"
    assert [(cue.start, cue.end, cue.text) for cue in choice.cues] == [
        (start, start + 4, text) for start, text in zip(STARTS, ENGLISH, strict=True)
    ]
