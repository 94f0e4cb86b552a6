"""Whole processes, side by side with their peers. Each function yields rows of figures."""

import json
import shlex
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from statistics import geometric_mean
from urllib.request import urlopen

import vidtell
from benchmarks.bench import PEERS, Bench, measure
from benchmarks.edits import fast_cut_edit
from benchmarks.long_video import long_video
from vidtell import progress
from vidtell.evaluation.datasets import caption_set
from vidtell.evaluation.joining import join_clips
from vidtell.text.words import content_stems
from vidtell.timeline import Span, Timeline

REAL = [
    "open-films/tears-of-steel-battle-clip-medium.webm",
    "talks/polar-mammal-adaptations.webm",
    "talks/lecture-stream-ciphers.mp4",
]


def videos(bench: Bench):
    return [
        *map(bench.alone, REAL),
        bench.made("fast-cut-720p.mp4", lambda path: fast_cut_edit(bench.data, path)),
        bench.made("ten-minutes-1080p.mp4", lambda path: long_video(bench.data, path, 10, size=(1920, 1080), fps=25)),
    ][: bench.limit]


def compared(path, ours, peer) -> dict:
    return (
        {"input": path.name}
        | ours.figures("ours")
        | peer.figures("peer")
        | {"ratio": round(peer.seconds / ours.seconds, 2)}
    )


def describe(bench: Bench):
    if not bench.keep_peers:
        bench.peer("glue.py", bench.alone("speech-video/friday.mp4"), bench.work / "glue.json")  # fetches its models
    ratios = []
    for path in videos(bench):
        theirs = bench.work / f"glue-{path.stem}.json"
        peer, ours = bench.peer("glue.py", path, theirs), bench.ours("describe", path, "-o", bench.work / bench.preset)
        described = Timeline.model_validate_json(ours.printed).descriptions
        views = [Span(start=view["start"], end=view["end"]) for view in json.loads(theirs.read_text())["shots"]]
        left_out = [view for view in views if sum(seen.overlap(view) for seen in described) < view.duration / 2]
        ratios.append(peer.seconds / ours.seconds)
        counts = {"our views": len(described), "peer views": len(views), "left out": [round(v.start) for v in left_out]}
        yield compared(path, ours, peer) | counts
    yield {"mean of the real three": round(geometric_mean(ratios[:3]), 2), "mean": round(geometric_mean(ratios), 2)}


def stages(bench: Bench):
    """Where `describe` spends its time, by the tasks that it reports."""
    for path in videos(bench):
        spent = {}

        @contextmanager
        def stopwatch(name, total, spent=spent):
            began = time.perf_counter()
            yield lambda amount: None
            spent[name] = round(spent.get(name, 0) + time.perf_counter() - began, 1)

        with progress.watched_by(stopwatch), progress.task("All", None):
            vidtell.describe(path, preset=bench.preset, cache=False)
        yield {"input": path.name} | spent


def transcribe(bench: Bench):
    model = {"fast": "tiny", "default": "base", "best": "small"}[bench.preset]
    bench.peer("whisper_defaults.py", model, bench.alone("speech-video/friday.mp4"))  # converts its model
    joined = bench.made("ljspeech.wav", lambda path: join_clips(sorted(bench.data.glob("ljspeech/wavs/*.wav")), path))
    for path in [bench.alone("talks/what-is-ai.webm"), *map(bench.alone, REAL[1:]), joined][: bench.limit]:
        yield compared(path, bench.ours("transcribe", path), bench.peer("whisper_defaults.py", model, path))


def shots(bench: Bench):
    for path in videos(bench):
        ours, bare = bench.ours("shots", path), measure(sys.executable, PEERS / "bare_decode.py", path)
        yield compared(path, ours, bench.peer("scene_detect.py", "Adaptive", path)) | bare.figures("bare decode")


def caption(bench: Bench):
    """llama.cpp gets the very frames that vidtell picks, through --endpoint. Its start-up counts, as ours does."""
    if not bench.llama:
        yield {"skipped": "no --llama command was given"}
        return
    clips = [item.path for item in caption_set(bench.data / "msrvtt", "test").items[: bench.limit or 8]]
    ours = bench.ours("caption", *clips)
    began = time.perf_counter()
    with _llama_server(bench.llama) as address:
        bench.ours("caption", *clips, "--endpoint", f"{address}/v1", "--model", "smolvlm2")
        seconds = time.perf_counter() - began
    yield {"clips": len(clips), "peer s": round(seconds, 2), "ratio": round(seconds / ours.seconds, 2)} | ours.figures(
        "ours"
    )


@contextmanager
def _llama_server(command: str):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    arguments = [*shlex.split(command), "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            for _ in range(600):
                with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def two_hours(bench: Bench):
    path = bench.made("two-hours.mp4", lambda path: long_video(bench.data, path, 120))
    start = bench.ours("describe", path, "--end", "12:00", "-o", bench.work / "first-twelve")
    whole = bench.ours("describe", path, "-o", bench.work / bench.preset)
    timeline, talks = Timeline.model_validate_json(whole.printed), json.loads(path.with_suffix(".json").read_text())

    def named(talk, texts) -> bool:
        return bool(set(content_stems(" ".join(talk["keywords"]))) & set(content_stems(" ".join(texts))))

    spans = [Span(start=talk["start"], end=talk["end"]) for talk in talks]
    titles = [[part.title for part in timeline.chapters if part.overlap(span) > 60] for span in spans]
    told = [[s.text for s in timeline.summary.sentences if any(map(span.overlap, s.evidence))] for span in spans]
    yield (
        start.figures("12 min")
        | whole.figures("2 h")
        | {
            "time ratio": round(whole.seconds / start.seconds, 2),
            "memory ratio": round(whole.megabytes / start.megabytes, 2),
            "talks": len(talks),
            "with a key word in a chapter title": [n for n, talk in enumerate(talks, 1) if named(talk, titles[n - 1])],
            "with a key word in the summary": [n for n, talk in enumerate(talks, 1) if named(talk, told[n - 1])],
        }
    )
