"""How large and how long an input may be."""

from pathlib import Path

from vidtell.errors import InputError

MAX_PIXELS = 128_000_000  # above 8K video (33 million) and the largest phone photographs in common use (108 million)
MAX_HOURS = 48

# Makes FFmpeg refuse an oversized frame before it allocates one, whatever the header said.
DECODER_OPTIONS = {"max_pixels": str(MAX_PIXELS)}


def check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(
            path, f"is {width}x{height}, over the limit of {MAX_PIXELS // 10**6} megapixels; scale it down"
        )


def check_duration(path: str | Path, seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise InputError(path, f"lasts over the limit of {MAX_HOURS} hours; split it into parts")
