"""The Timeline: all that vidtell knows about one file.

Times are seconds on the player's clock. A stage that was not run is None; one that found nothing is empty.
"""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, model_validator

Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False), AfterValidator(lambda seconds: round(seconds, 3))]


class Part(BaseModel):
    # Forbidding extras turns a misspelt field in an edited file into an error rather than a lost edit.
    model_config = ConfigDict(extra="forbid", defer_build=True)


class Span(Part):
    """A stretch of time, [start, end)."""

    start: Seconds
    end: Seconds

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end < self.start:
            raise ValueError(f"ends at {self.end} s, before it starts at {self.start} s")
        return self

    @property
    def duration(self) -> float:
        return self.end - self.start

    def overlap(self, other: "Span") -> float:
        """The seconds that two spans share."""
        return max(0.0, min(self.end, other.end) - max(self.start, other.start))


class TimedText(Span):
    """Words and when they are said or shown."""

    text: str


class Speech(TimedText):
    """A spoken sentence, or a subtitle cue, which has no word times."""

    words: list[TimedText] = []


class Description(TimedText):
    """What one view shows, and the times of the frames that were looked at."""

    frames: list[Seconds] = []


class Chapter(Span):
    """A stretch on one topic."""

    title: str


class SummarySentence(Part):
    """A claim and the spans that support it."""

    text: str
    evidence: list[Span]


class Summary(Part):
    """What the whole comes to. `text` is the sentences joined."""

    text: str
    sentences: list[SummarySentence]


class Source(Part):
    """The file that was analysed."""

    path: str
    duration: Seconds
    hash: str


class Method(Part):
    """How a stage was made."""

    model: str
    settings: dict[str, JsonValue] = {}


class Timeline(Part):
    """What is said and shown in one file, and when. A stage that was not run is null."""

    version: Literal[1] = 1
    source: Source
    language: str | None = Field(default=None, description="Of `speech`, as an ISO 639 code.")
    made_with: dict[str, Method] = {}
    voice: list[Span] | None = Field(default=None, description="Where anyone speaks, found by ear.")
    speech: list[Speech] | None = None
    shots: list[Span] | None = None
    descriptions: list[Description] | None = None
    screen_text: list[TimedText] | None = None
    chapters: list[Chapter] | None = None
    summary: Summary | None = None
    warnings: list[str] = []
