"""ONNX Runtime sessions, and spreading work over cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read when the library loads

import onnxruntime

Item = TypeVar("Item")
Result = TypeVar("Result")

onnxruntime.disable_telemetry_events()


def open_session(path: Path, *, threads: int, optimise: bool = False) -> onnxruntime.InferenceSession:
    """Our own graphs are built as they should run, so optimising them would only double the time to load."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # input shapes seldom repeat
    # Threads that spin on after a call would take a core from the next model.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.prepack.enable_parallel", "1")
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def side_by_side(function: Callable[[Item], Result], items: Iterable[Item], *, threads: int) -> list[Result]:
    """Maps in order. One single-threaded call per core beats one call over all cores: nothing waits."""
    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(cancel_futures=True)
