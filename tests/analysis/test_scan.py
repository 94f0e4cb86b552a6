import subprocess
import sys
from fractions import Fraction
from itertools import pairwise

import av
import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from samples.synth import hold, silence, slide, write_video
from vidtell.analysis.scan import scan, spooled_picture
from vidtell.media.probe import probe
from vidtell.settings import Settings

BLACK, WHITE = (np.full((360, 640, 3), level, np.uint8) for level in (0, 255))
near = lambda times, by=0.3: pytest.approx(times, abs=by)  # noqa: E731


@pytest.fixture
def scanned(tmp_path):
    """Scans a file, or frames at 10 a second, and checks what must hold of every Scan."""

    def run(source, *, shots=True, key_frames=True, **options):
        path = write_video(tmp_path / "video.mp4", source) if isinstance(source, list) else source
        spool = tmp_path / "spool"
        found = scan(probe(path), Settings(threads=1, **options), spool, audio=True, shots=shots, key_frames=key_frames)
        assert len(list(spool.glob("*.jpg"))) == len(found.stills)
        assert all(spooled_picture(spool, still.start).shape[2] == 3 for still in found.stills)
        assert all(one.end <= other.start for spans in (found.stills, found.views) for one, other in pairwise(spans))
        for view in found.views:
            assert set(view.frames) <= set(starts(found.stills))
            assert all(view.start <= time <= view.end for time in view.frames)
        return found

    return run


def starts(spans):
    return [span.start for span in spans]


def landscape(seed, width=640):
    noise = np.random.default_rng(seed).integers(0, 256, (18, width // 20, 3), np.uint8)
    return cv2.resize(noise, (width, 360), interpolation=cv2.INTER_CUBIC)


def captioned(picture, text, size=20):
    image = Image.fromarray(picture)
    font = ImageFont.load_default(size)
    ImageDraw.Draw(image).text((40, 300), text, fill="white", font=font, stroke_width=1, stroke_fill="black")
    return np.asarray(image)


def footage(path, first, last):
    """Ten frames a second."""
    with av.open(str(path)) as container:
        frames = {int(frame.time * 10): frame for frame in container.decode(video=0) if first <= frame.time < last}
    return [frame.to_ndarray(width=640, height=360, format="rgb24") for frame in frames.values()]


def test_an_unchanging_picture_is_one_of_everything(scanned):
    found = scanned(hold(landscape(1), 30))
    for spans in (found.shots, found.views, found.stills):
        assert [(span.start, span.end) for span in spans] == [(0, 30)]


@pytest.mark.parametrize(
    "lines",
    [["Owls hunt by night", "Bees dance", "Whales sing", "Ants farm"], ["Step 1", "Step 2", "Step 3", "Step 8"]],
    ids=["line", "digit"],
)
@pytest.mark.parametrize("size", [(640, 360), (1280, 720)])
def test_each_changed_slide_is_a_still_and_a_view(scanned, lines, size):
    slides = [slide("Animals", ["What they do all day", line], size=size) for line in lines]
    found = scanned([frame for each in slides for frame in hold(each, 3)])
    assert starts(found.stills) == starts(found.views) == near([0, 3, 6, 9])
    assert [view.like for view in found.views] == [None] * 4


def test_slides_that_dissolve_are_kept_once_settled(scanned, tmp_path):
    first, second = slide("Animals", ["Owls hunt by night"]), slide("Animals", ["Whales sing to each other"])
    blends = [cv2.addWeighted(first, 1 - step / 10, second, step / 10, 0) for step in range(10)]
    found = scanned(hold(first, 3) + blends + hold(second, 3))
    assert starts(found.stills) == starts(found.views) == near([0, 4], by=0.5)
    assert cv2.absdiff(spooled_picture(tmp_path / "spool", found.stills[1].start), second).max() < 80


def test_a_slide_changes_beside_a_moving_speaker(scanned):
    frames = [slide("Plan", [line]).copy() for line in ("Dig the beds", "Sow the beans") for _ in range(40)]
    speaker = landscape(1, 1280)
    for index, frame in enumerate(frames):
        frame[-90:, -120:] = speaker[:90, 3 * index : 3 * index + 120]
    found = scanned(frames)
    assert starts(found.stills) == starts(found.views) == near([0, 4])


def test_handwriting_is_read_but_is_no_new_view(scanned):
    page, frames = slide("Proof", ["Suppose that it is false"]).copy(), []
    for step in range(80):
        if 10 < step < 50:
            x, y = 60 + 4 * step, [255 + round(8 * np.sin(angle)) for angle in (step, step + 1)]
            cv2.line(page, (x, y[0]), (x + 4, y[1]), (200, 0, 0), 2)
        frames.append(page.copy())
    found = scanned(frames)
    assert len(found.views) == 1
    assert 2 <= len(found.stills) <= 4
    assert found.stills[-1].start >= 4


def test_blank_frames_are_never_kept(scanned):
    found = scanned(hold(BLACK, 3) + hold(landscape(1), 3) + hold(WHITE, 3))
    assert starts(found.shots) == [0, 3, 6]
    assert [(view.start, view.end) for view in found.views] == [(3, 6)]
    assert [(still.start, still.end) for still in found.stills] == [near((3, 6))]


def test_grain_and_bars_are_blank(scanned):
    grain = np.random.default_rng(0).integers(125, 131, (30, 360, 640, 1), np.uint8).repeat(3, axis=3)
    grain[:, :45] = grain[:, -45:] = 0
    assert scanned(list(grain)).views == []


@pytest.mark.parametrize("picture", [captioned(BLACK, "Fin", 14), landscape(1) // 10], ids=["title", "night"])
def test_dark_pictures_are_not_blank(scanned, picture):
    found = scanned(hold(BLACK, 2) + hold(picture, 2) + hold(BLACK, 2))
    assert [(still.start, still.end) for still in found.stills] == [near((2, 4))]
    assert len(found.views) == 1


def test_flashes_are_never_kept(scanned):
    frames = hold(landscape(1), 10)
    frames[30:32] = frames[60:62] = [WHITE] * 2
    found = scanned(frames)
    assert len(found.shots) == len(found.views) == len(found.stills) == 1


def test_a_return_is_like_the_first_visit(scanned):
    pictures = [landscape(1), slide("Costs", ["Up 3%"]), landscape(1), slide("Costs", ["Up 8%"]), landscape(2)]
    found = scanned([frame for picture in pictures for frame in hold(picture, 2)])
    assert [view.like for view in found.views] == [None, None, 0, None, None]


def test_a_pan_onto_other_things_is_a_new_view(scanned):
    land = np.hstack([landscape(1) * [0.3, 1, 0.3], landscape(2) * [1, 0.4, 0.3]]).astype(np.uint8)
    found = scanned([land[:, left : left + 640] for left in [0] * 40 + list(range(0, 640, 16)) + [640] * 40])
    assert (len(found.shots), len(found.views)) == (1, 2)
    assert found.views[1].frames[0] > 6


def test_every_short_shot_has_a_view(scanned):
    found = scanned([frame for seed in range(12) for frame in hold(landscape(seed), 0.5)])
    assert starts(found.shots) == starts(found.views) == [seed / 2 for seed in range(12)]


def test_frames_held_by_a_screen_recorder_are_seen(scanned, tmp_path):
    shown = {0: "Loading", 40: "Loading.", 80: "Inbox: three messages", 9000: "Inbox: no messages", 20000: "Signed out"}
    shown[23000] = shown[20000]
    with av.open(str(tmp_path / "screen.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 25, width=640, height=360, time_base=Fraction(1, 1000))
        for milliseconds, line in shown.items():
            frame = av.VideoFrame.from_ndarray(slide("Mail", [line]), "rgb24")
            frame.pts, frame.time_base = milliseconds, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    assert starts(scanned(tmp_path / "screen.mkv").stills)[-3:] == [0.08, 9, 20]


def test_a_range_stays_on_the_players_clock(scanned):
    found = scanned([frame for seed in range(4) for frame in hold(landscape(seed), 2)], start=3, end=7)
    assert [(view.start, view.end) for view in found.views] == [(3, 4), (4, 6), (6, 7)]


def test_a_picture_is_one_view(scanned, tmp_path):
    Image.fromarray(slide("Hello", size=(2560, 1440))).save(tmp_path / "picture.png")
    found = scanned(tmp_path / "picture.png")
    assert (found.end, len(found.shots), [view.frames for view in found.views]) == (0, 1, [[0]])
    assert spooled_picture(tmp_path / "spool", 0).shape == (720, 1280, 3)


def test_sound_alone_is_spooled_and_shows_nothing(scanned, tmp_path):
    found = scanned(write_video(tmp_path / "sound.m4a", sound=silence(2)))
    assert (found.end, found.shots, found.views, found.stills) == (near(2), [], [], [])
    assert (tmp_path / "spool" / "audio.pcm").stat().st_size > 0


@pytest.mark.parametrize(("shots", "expected"), [(True, [0, 2]), (False, [])])
def test_only_what_is_asked_for_is_found(scanned, shots, expected):
    found = scanned(hold(landscape(1), 2) + hold(landscape(2), 2), shots=shots, key_frames=False)
    assert (found.end, starts(found.shots), found.views, found.stills) == (4, expected, [], [])


def test_a_stored_scan_is_read_without_heavy_imports():
    code = "import sys, vidtell.analysis.scan; sys.exit(bool({'av', 'cv2', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("name", "first"),
    [("open-films/tears-of-steel-battle-clip-medium.webm", 14), ("speech-video/friday.mp4", 0)],
    ids=["handheld", "tripod"],
)
def test_a_caption_over_real_footage_is_timed(scanned, data, name, first):
    frames = footage(data / name, first, first + 6)
    frames[15:38] = [captioned(frame, "Ada Moreno, engineer") for frame in frames[15:38]]
    found = scanned(frames)
    assert near(1.75) in starts(found.stills)
    assert near(4.15, by=0.36) in starts(found.stills)
    assert len(found.stills) <= 5


@pytest.mark.parametrize("wall", [False, True], ids=["office", "plain wall"])
def test_a_talking_head_is_one_view(scanned, data, wall):
    frames = footage(data / "speech-video/perspective-video.mp4", 10.4, 14.8)
    if wall:
        frames = [np.pad(frame[:260, 280:520], ((100, 0), (200, 200), (0, 0)), constant_values=230) for frame in frames]
    assert len(scanned((frames + frames[::-1]) * 3).views) == 1


def test_a_real_slide_show_has_a_view_for_each_slide(scanned, data):
    found = scanned(data / "talks/mammals.mp4")
    assert len(found.views) == len(found.stills) == 17
    assert [view.like for view in found.views] == [None] * 16 + [0]
