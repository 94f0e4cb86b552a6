"""Notices FFmpeg patching up a damaged picture.

Threaded decoders often lose the flag that marks such a frame, so their log is the only sure sign.
"""

import logging
from functools import cache

import av.logging


class Concealments(logging.Handler):
    """Counts them across the whole process."""

    count = 0

    def emit(self, record: logging.LogRecord) -> None:
        self.count += record.getMessage().startswith(("concealing", "error while decoding MB"))


@cache
def concealments() -> Concealments:
    """From the first call on, a decoder's threads may need the GIL: drain it before flushing or freeing it."""
    handler, logger = Concealments(), logging.getLogger("libav")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    av.logging.set_skip_repeated(False)
    av.logging.set_level(av.logging.INFO)
    return handler
