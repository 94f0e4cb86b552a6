"""Times as people read them."""


def clock(seconds: float) -> str:
    """4:05, or 1:04:05 past the hour."""
    minutes, second = divmod(int(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"
