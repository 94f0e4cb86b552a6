"""Which model hears which language. Light to import, so that a cached run can name its model.

The work is done by `analysis.listener.Listener`, whose `language()` and `transcribe(language, cache)` share one model.
"""

from vidtell.models.catalogue import WHISPER_BASE, WHISPER_SMALL, WHISPER_TINY
from vidtell.models.store import Model
from vidtell.settings import Settings

_ENGLISH = {"fast": WHISPER_TINY, "default": WHISPER_BASE, "best": WHISPER_SMALL}
_OTHER_LANGUAGES = {"fast": WHISPER_BASE, "default": WHISPER_SMALL, "best": WHISPER_SMALL}


def speech_model(language: str | None, settings: Settings) -> Model:
    return (_ENGLISH if language in ("en", None) else _OTHER_LANGUAGES)[settings.preset]
