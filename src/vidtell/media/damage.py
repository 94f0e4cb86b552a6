"""Turns the places where decoding failed into a few warnings."""

from vidtell.text.clock import clock

_MERGE_SECONDS = 5.0
_MAX_PLACES = 5


class Damage:
    def __init__(self, what: str) -> None:
        self._what = what
        self._spans: list[tuple[float, float]] = []

    def note(self, time: float) -> None:
        time = max(time, 0.0)
        if self._spans and time <= self._spans[-1][1] + _MERGE_SECONDS:
            first, last = self._spans[-1]
            self._spans[-1] = (min(first, time), max(last, time))
        else:
            self._spans.append((time, time))

    def warnings(self) -> list[str]:
        if not self._spans:
            return []
        stamps = [(clock(first), clock(last)) for first, last in self._spans[:_MAX_PLACES]]
        places = ", ".join(f"at {first}" if first == last else f"from {first} to {last}" for first, last in stamps)
        if len(self._spans) > _MAX_PLACES:
            places += f" and in more places up to {clock(self._spans[-1][1])}"
        return [f"The {self._what} is damaged {places}; something may be missing there."]
