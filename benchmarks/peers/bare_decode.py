"""Decodes every frame on all cores and does nothing with it: python bare_decode.py FILE"""

import sys

import av

with av.open(sys.argv[1]) as container:
    container.streams.video[0].cctx.thread_type = "AUTO"
    print(sum(1 for _ in container.decode(video=0)))
