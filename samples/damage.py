"""Spoils a file's bytes in the ways that disks, transfers and crashes do."""

import random

_HEADER_BYTES = 1024


def damaged(data: bytes, seed: int) -> bytes:
    """`data` truncated or corrupted. The same seed always does the same."""
    chance = random.Random(seed)
    spoiled = bytearray(data)
    at = chance.randrange(len(data))
    length = min(chance.choice([4, 64, 1024, len(data) // 4 + 1]), len(data) - at)
    match chance.choice(["truncate", "bits", "header", "junk", "zeros", "drop", "repeat"]):
        case "truncate":
            del spoiled[at:]
        case "bits":
            for _ in range(chance.choice([1, 10, 100])):
                spoiled[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
        case "header":  # sizes, counts and rates are kept at one end or the other
            for _ in range(chance.choice([1, 4, 16])):
                spoiled[chance.choice([1, -1]) * (chance.randrange(len(data)) % _HEADER_BYTES)] = chance.choice(
                    b"\0\x7f\xff"
                )
        case "junk":
            spoiled[at : at + length] = chance.randbytes(length)
        case "zeros":
            spoiled[at : at + length] = bytes(length)
        case "drop":
            del spoiled[at : at + length]
        case "repeat":
            spoiled[at:at] = data[at : at + length]
    return bytes(spoiled)
