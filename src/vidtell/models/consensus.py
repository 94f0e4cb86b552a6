from collections.abc import Mapping


def most_agreed(lines: Mapping[str, float]) -> str:
    return max(lines, key=lines.__getitem__, default="")
