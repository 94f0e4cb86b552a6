import tracemalloc
from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vidtell.analysis.shots import ShotDetector

BLACK, WHITE = (np.full((3, 36, 64), [[[luma]], [[128]], [[128]]], np.uint8) for luma in (16, 235))


def pan(seed, seconds, fps, *, speed=6.0, contrast=45):
    """Thumbnails of a camera crossing a random landscape at `speed` pixels a second."""
    noise = np.random.default_rng(seed).normal(size=(3, 36, 80 + round(seconds * speed)))
    land = np.stack([cv2.GaussianBlur(plane, (0, 0), 1.5) for plane in noise])
    land = land / land.std() * [[[contrast]], [[contrast / 8]], [[contrast / 8]]]
    land = (land + np.array([[[16 + 2.2 * contrast]], [[128]], [[128]]])).clip(16, 235).astype(np.uint8)
    lefts = (round(index / fps * speed) for index in range(round(seconds * fps)))
    return [land[:, :, left : left + 64].copy() for left in lefts]


def mix(first, second, share):
    return (first * (1 - share) + second * share).astype(np.uint8)


def dissolve(first, second, length):
    blends = [mix(first[step - length], second[step], (step + 1) / (length + 1)) for step in range(length)]
    return first[:-length] + blends + second[length:]


def shots_of(frames, times, end):
    detector = ShotDetector()
    for time, frame in zip(times, frames, strict=True):
        detector.add(time, frame)
    return detector.finish(0, end)


def boundaries(frames, fps):
    return [shot.start for shot in shots_of(frames, [index / fps for index in range(len(frames))], len(frames) / fps)][
        1:
    ]


@pytest.mark.parametrize("fps", [3, 10, 25, 60])
@pytest.mark.parametrize("contrast", [45, 6], ids=["day", "night"])
def test_cuts_are_found_on_their_frame(fps, contrast):
    frames = [frame for seed in range(3) for frame in pan(seed, 2, fps, contrast=contrast)]
    assert boundaries(frames, fps) == [2, 4]


@pytest.mark.parametrize("fps", [6, 25, 60])
@pytest.mark.parametrize("seconds", [1, 2])
def test_a_dissolve_has_one_boundary_inside_it(fps, seconds):
    (found,) = boundaries(dissolve(pan(1, 5, fps, speed=2), pan(2, 5, fps, speed=2), seconds * fps), fps)
    assert 5 - seconds <= found <= 5


@pytest.mark.parametrize("fps", [4, 10, 30])
@pytest.mark.parametrize("blank", [BLACK, WHITE], ids=["black", "white"])
@pytest.mark.parametrize("seconds", [0.5, 2])
def test_a_fade_has_one_boundary_inside_it(fps, blank, seconds):
    length = round(seconds * fps)
    frames = dissolve(dissolve(pan(1, 5, fps), [blank] * (2 * length + 1), length), pan(2, 5, fps), length)
    (found,) = boundaries(frames, fps)
    assert 5 - seconds <= found <= 5 + seconds


def test_fading_in_and_out_adds_no_shot():
    assert boundaries(dissolve(dissolve([BLACK] * 30, pan(1, 6, 25), 25), [BLACK] * 30, 25), 25) == []


def test_a_long_blank_is_a_shot_of_its_own():
    assert boundaries([BLACK] * 30 + pan(1, 3, 10) + [WHITE] * 30, 10) == [3, 6]


@pytest.mark.parametrize("fps", [10, 25, 60])
@pytest.mark.parametrize("strength", [0.4, 1.0])
def test_flashes_are_no_cuts(fps, strength):
    frames = pan(1, 10, fps)
    for index in (3 * fps, 3 * fps + 1, 6 * fps, 6 * fps + 1):
        frames[index] = mix(frames[index], WHITE, strength)
    assert boundaries(frames, fps) == []


def test_a_flash_does_not_hide_a_cut():
    assert boundaries([*pan(1, 2, 25), WHITE, WHITE, *pan(2, 2, 25)], 25) == [pytest.approx(2.04, abs=0.05)]


def test_a_light_switched_on_is_no_cut():
    frames = pan(1, 4, 25)
    assert boundaries([mix(frame, BLACK, 0.6) for frame in frames[:50]] + frames[50:], 25) == []


def test_a_whip_pan_is_no_cut():
    assert boundaries(pan(1, 4, 25, speed=150), 25) == []


def test_repeated_frames_are_no_cuts():
    frames = [frame for frame in pan(1, 3, 5, speed=5) + pan(2, 3, 5, speed=5) for _ in range(6)]
    assert boundaries(frames, 30) == [3]


def test_times_come_from_the_frames():
    times = [index / 30 for index in range(150)] + [5 + index / 5 for index in range(25)]
    red, blue = (np.full((3, 36, 64), np.reshape(yuv, (3, 1, 1)), np.uint8) for yuv in ([81, 90, 240], [41, 240, 110]))
    shots = shots_of([red] * 150 + [blue] * 25, times, 10)
    assert [(shot.start, shot.end) for shot in shots] == [(0, 5), (5, 10)]


def test_memory_does_not_grow_with_length():
    detector, frame = ShotDetector(), pan(1, 1, 1)[0]
    tracemalloc.start()
    for index in range(3000):
        detector.add(index / 25, frame.copy())
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 200 * frame.nbytes


PICTURES = [BLACK, WHITE, *pan(1, 2, 2), *pan(2, 1, 2)]


@settings(max_examples=60)
@given(st.lists(st.tuples(st.sampled_from(range(len(PICTURES))), st.sampled_from([0.02, 0.1, 0.4, 3])), min_size=1))
def test_shots_tile_any_video(steps):
    *times, end = np.cumsum([0, *(seconds for _, seconds in steps)]).tolist()
    shots = shots_of([PICTURES[index] for index, _ in steps], times, end)
    assert (shots[0].start, shots[-1].end) == (0, round(end, 3))
    assert all(one.end == other.start for one, other in pairwise(shots))
    assert all(shot.duration > 0 for shot in shots)
