"""Edits of real moving footage whose boundaries are known.

The takes are model-labelled as free of cuts: they lie between the cuts that PySceneDetect's content detector reports
at a low threshold, and were then checked on contact sheets. Tune on `val`; `test` is made of MSVD clips.
"""

import json
import random
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

import av
import numpy as np

from samples.synth import soundtrack, write_video

FPS = 25
SIZE = (320, 180)
VIDEOS, SHOTS_EACH = 12, 12
JOINS = {"cut": 5, "dissolve": 3, "black": 1, "white": 1}  # relative frequencies

Take = tuple[str, float, float]  # file, first second, last second

TEARS = "open-films/tears-of-steel-battle-clip-medium.webm"
VAL: list[Take] = [
    (TEARS, 2.3, 5.0),
    (TEARS, 6.7, 9.1),
    (TEARS, 9.3, 12.8),
    (TEARS, 13.0, 21.0),
    (TEARS, 22.0, 29.7),
    (TEARS, 29.9, 32.7),
    (TEARS, 37.7, 41.0),
    (TEARS, 41.3, 46.8),
    (TEARS, 53.7, 55.9),
    ("open-films/bigbuckbunny.mp4", 0.0, 5.2),
    ("open-films/carphone_pristine.mp4", 0.0, 3.9),
    ("speech-video/friday.mp4", 0.0, 6.0),
    ("speech-video/perspective-video.mp4", 6.8, 10.1),
    ("speech-video/perspective-video.mp4", 10.4, 14.8),
    ("speech-video/rabbit-video-with-voiceover.mp4", 8.6, 12.8),
]
TEST: list[Take] = [
    (f"msvd/clips/{name}.avi", first, last)
    for name, first, last in [
        ("0lh_UWF9ZP4_27_31", 0.0, 3.6),
        ("30GeJHYoerk_121_126", 0.0, 4.9),
        ("5YJaS2Eswg0_22_26", 0.0, 3.7),
        ("6q1dX6thX3E_286_295", 0.0, 8.9),
        ("8MVo7fje_oE_125_130", 0.0, 4.9),
        ("Cjf21Y19aUQ_82_86", 0.0, 3.9),
        ("DhwrBs96Kgk_120_124", 0.0, 3.7),
        ("HV12kTtdTT4_5_14", 0.0, 5.0),
        ("J---aiyznGQ_0_6", 1.4, 5.9),
        ("MTjrZthHwJQ_2_11", 0.1, 7.9),
        ("RZL9irxnhZ0_34_40", 0.0, 5.9),
        ("TZ860P4iTaM_15_28", 0.1, 8.0),
        ("WTf5EgVY5uU_124_128", 0.0, 3.9),
        ("ZbtpcGi2DWY_161_170", 0.0, 6.5),
        ("dfOuTx66bJU_34_39", 0.0, 4.7),
        ("j2Dhf-xFUxU_13_20", 0.1, 6.0),
        ("k06Ge9ANKM8_5_16", 0.1, 8.0),
        ("klteYv1Uv9A_27_33", 0.1, 6.0),
        ("mmSQTI6gMNQ_120_128", 0.0, 7.9),
        ("q7pOFn8s4zc_263_273", 0.8, 8.0),
        ("qeKX-N1nKiM_0_5", 0.0, 4.9),
        ("qvg9eM4Hmzk_4_10", 0.1, 6.0),
        ("sJSmRik2c-c_1_7", 0.0, 5.9),
        ("tcxhOGyrCtI_15_21", 0.0, 5.9),
        ("uJPupV4oLZ0_4_12", 0.0, 7.9),
        ("wkgGxsuNVSg_34_41", 0.0, 5.9),
    ]
]
COMMENTARY = [
    "This reel gathers short clips that people filmed at home and outdoors.",
    "Some of the cooks chop and fry, while others prefer to watch.",
    "The animals steal the show, whether they swim, walk or play the piano.",
    "A motorcycle speeds along the road, and a train crosses the plain.",
    "Children run in the open air for as long as the light lasts.",
    "An editor keeps each clip to two seconds, so that the pace never drops.",
    "None of these people were actors, and few of the cameras had a tripod.",
    "Together the clips show what an ordinary day can hold.",
]


def make_edits(data: Path, out: Path, split: Literal["val", "test"]) -> None:
    """Writes videos and `shots.jsonl`, whose boundaries are [first second, last second]: equal for a cut."""
    out.mkdir(parents=True, exist_ok=True)
    takes = [np.stack(list(_frames(data, take, SIZE))) for take in {"val": VAL, "test": TEST}[split]]
    chance = random.Random(split)
    rows = []
    for number in range(VIDEOS):
        frames, boundaries = _edit([_shot(take, chance) for take in chance.sample(takes, SHOTS_EACH)], chance)
        path = write_video(out / f"edit-{number:02d}.mp4", frames, fps=FPS)
        rows.append({"path": path.name, "boundaries": [[first / FPS, last / FPS] for first, last in boundaries]})
    (out / "shots.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def fast_cut_edit(data: Path, path: Path) -> Path:
    """A minute of 720p: thirty different shots of two seconds, under a spoken commentary."""
    takes = [*TEST, *VAL[9:13]]
    frames = (frame for take in takes for frame in islice(_frames(data, take, (1280, 720)), 2 * FPS))
    sound = soundtrack(60, {1 + 7.3 * place: line for place, line in enumerate(COMMENTARY)})
    return write_video(path, frames, sound, fps=FPS)


def _frames(data: Path, take: Take, size: tuple[int, int]) -> Iterator[np.ndarray]:
    """RGB at FPS, by dropping or repeating frames as an editing program would."""
    name, first, last = take
    made = 0
    with av.open(str(data / name)) as container:
        rate = container.streams.video[0].average_rate
        # The AVI files give their frames' timestamps out of order, and every source has a constant rate.
        for index, frame in enumerate(container.decode(video=0)):
            while first + made / FPS < min(last, (index + 1) / rate):
                yield frame.to_ndarray(width=size[0], height=size[1], format="rgb24")
                made += 1
            if index / rate >= last:
                return


def _shot(take: np.ndarray, chance: random.Random) -> list[np.ndarray]:
    """Up to five seconds of the take. One shot in three has a flash, of one to three frames."""
    length = min(len(take), chance.randint(3 * FPS, 5 * FPS))
    first = chance.randint(0, len(take) - length)
    frames = list(take[first : first + length])
    if chance.random() < 1 / 3:
        strength = chance.choice([0.4, 0.7, 1.0])
        for index in range(length // 2, length // 2 + chance.randint(1, 3)):
            frames[index] = _mix(frames[index], 255, strength)
    return frames


def _edit(shots: list[list[np.ndarray]], chance: random.Random) -> tuple[list[np.ndarray], list[tuple[int, int]]]:
    frames, boundaries = shots[0], []
    previous_length = len(frames)
    for shot in shots[1:]:
        (join,) = chance.choices(list(JOINS), list(JOINS.values()))
        # 0.3 to 1.5 s, but each shot keeps a third of itself clear.
        length = 0 if join == "cut" else min(chance.randint(8, 38), previous_length // 3, len(shot) // 3)
        first = len(frames) - length
        for step in range(length):
            frames[first + step] = _between(frames[first + step], shot[step], (step + 1) / (length + 1), join)
        boundaries.append((first, len(frames)))
        frames += shot[length:]
        previous_length = len(shot)
    return frames, boundaries


def _between(leaving: np.ndarray, entering: np.ndarray, progress: float, join: str) -> np.ndarray:
    if join == "dissolve":
        return _mix(leaving, entering, progress)
    return _mix(leaving if progress < 0.5 else entering, 0 if join == "black" else 255, 1 - abs(2 * progress - 1))


def _mix(picture: np.ndarray, other: np.ndarray | int, share: float) -> np.ndarray:
    return np.rint(picture * np.float32(1 - share) + other * np.float32(share)).astype(np.uint8)
