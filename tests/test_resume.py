"""Stopped runs, damaged caches and runs at once all end with the same Timeline."""

import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import vidtell
from samples.synth import hold, slide, soundtrack, write_video
from vidtell.analysis import descriptions
from vidtell.analysis.views import View
from vidtell.models.toolbox import Toolbox
from vidtell.settings import load_settings
from vidtell.storage import Cache


def start(*arguments):
    def heed_ctrl_c():  # a background job inherits deafness to it
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [sys.executable, "-m", "vidtell", *map(str, arguments)]
    return subprocess.Popen(command, stdout=-1, stderr=-1, preexec_fn=heed_ctrl_c)


def stored(pattern):
    return list(Path(os.environ["VIDTELL_CACHE_DIR"]).rglob(pattern))


def test_only_the_views_that_were_not_finished_are_described_again(tmp_path):
    views = [View(start=n, end=n + 1, frames=[n]) for n in range(2 * descriptions.BATCH)]
    looked = []

    class Numbers(Toolbox):
        fails = True

        def captioner(self, *, beams):
            return self

        def caption(self, clips, closely):
            if self.fails and looked:
                raise KeyboardInterrupt
            looked.extend(clips)
            return [f"View {clip[0]:g}." for clip in clips]

    toolbox = Numbers(load_settings())
    with pytest.raises(KeyboardInterrupt):
        descriptions.describe_views(views, [], lambda time: time, toolbox, Cache(tmp_path))
    toolbox.fails = False
    found = descriptions.describe_views(views, [], lambda time: time, toolbox, Cache(tmp_path))
    assert [seen.text for seen in found] == [f"View {n}." for n in range(len(views))]
    assert len(looked) == len(views)


def test_ctrl_c_then_a_damaged_spool_then_two_runs_at_once(lesson):
    stopped = start("transcribe", lesson)
    while len(stored("*.result")) < 3 and stopped.poll() is None:
        time.sleep(0.02)
    stopped.send_signal(signal.SIGINT)
    assert b"Traceback" not in stopped.communicate(timeout=60)[1]
    assert stopped.returncode == 130 and not stored("*.part")

    (audio,) = stored("audio.pcm")
    audio.write_bytes(bytes(audio.stat().st_size))
    outputs = [run.communicate(timeout=120)[0] for run in [start("transcribe", lesson, "--json") for _ in range(2)]]
    unbroken = vidtell.transcribe(lesson, cache=False)
    assert [vidtell.Timeline.model_validate_json(output) for output in outputs] == [unbroken, unbroken]
    assert not stored("audio.pcm")


def test_changed_content_is_not_answered_from_the_cache(tmp_path):
    for word in ("apple", "river"):
        path = write_video(tmp_path / "same.mp4", hold(slide("Talk"), 3), soundtrack(3, {0: f"I can see the {word}."}))
        assert word in vidtell.transcribe(path).speech[0].text


@pytest.mark.acceptance
def test_five_kills_at_random_moments(data, tmp_path, monkeypatch):
    arguments = ("describe", data / "talks" / "mammals.mp4", "--no-find-subtitles", "--json", "-o", tmp_path)
    began = time.monotonic()
    unbroken = start(*arguments).communicate()[0]
    seconds, chance = time.monotonic() - began, random.Random(1)

    monkeypatch.setenv("VIDTELL_CACHE_DIR", str(tmp_path / "broken"))
    for _ in range(5):
        run = start(*arguments)
        time.sleep(chance.uniform(0.05, 0.3) * seconds)
        run.kill()
        run.communicate()
        assert run.returncode == -signal.SIGKILL
    assert start(*arguments).communicate()[0] == unbroken
    assert vidtell.Timeline.model_validate_json(unbroken).summary.sentences
