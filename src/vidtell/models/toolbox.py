"""The models that a preset stands for. Each is imported and loaded when first used."""

from functools import cached_property
from typing import TYPE_CHECKING

from vidtell.models.catalogue import EMBEDDER, MULTILINGUAL_EMBEDDER, SMOLLM, SMOLVLM, VERIFIER
from vidtell.models.store import Model
from vidtell.settings import Settings

if TYPE_CHECKING:
    from vidtell.models.local import LocalWriter
    from vidtell.models.protocols import Captioner, Embedder, Verifier, Writer


def embedding_model(language: str | None) -> Model:
    return EMBEDDER if language in ("en", None) else MULTILINGUAL_EMBEDDER


def writing_model(settings: Settings) -> Model:
    return SMOLLM if settings.preset == "best" else SMOLVLM


class Toolbox:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.captioner_name = settings.model or SMOLVLM.repository
        self.writer_name = settings.model or writing_model(settings).repository
        self._embedders: dict[Model, Embedder] = {}

    def captioner(self, *, beams: int) -> "Captioner":
        """A new captioner, whose vision tower is freed with it."""
        if self.settings.endpoint and self.settings.model:
            from vidtell.models.endpoint import Endpoint

            return Endpoint(self.settings.endpoint, self.settings.model)
        from vidtell.models.local import LocalCaptioner
        from vidtell.models.tower import Tower

        writer = self._local_writer if writing_model(self.settings) == SMOLVLM else self._load_writer(SMOLVLM)
        return LocalCaptioner(writer, Tower(SMOLVLM.ready()), beams=beams, threads=self.settings.threads)

    @cached_property
    def writer(self) -> "Writer":
        if self.settings.endpoint and self.settings.model:
            from vidtell.models.endpoint import Endpoint

            return Endpoint(self.settings.endpoint, self.settings.model)
        return self._local_writer

    @cached_property
    def verifier(self) -> "Verifier":
        from vidtell.models.text_encoders import EntailmentVerifier

        return EntailmentVerifier(VERIFIER.ready(), threads=self.settings.threads)

    def embedder(self, language: str | None) -> "Embedder":
        from vidtell.models.text_encoders import SentenceEmbedder

        model = embedding_model(language)
        if model not in self._embedders:
            self._embedders[model] = SentenceEmbedder(model.ready(), threads=self.settings.threads)
        return self._embedders[model]

    @cached_property
    def _local_writer(self) -> "LocalWriter":
        return self._load_writer(writing_model(self.settings))

    def _load_writer(self, model: Model) -> "LocalWriter":
        from vidtell.models.decoder import Decoder
        from vidtell.models.local import SMOLLM_CHAT, SMOLVLM_CHAT, LocalWriter

        chat = SMOLLM_CHAT if model == SMOLLM else SMOLVLM_CHAT
        return LocalWriter(Decoder(model.ready(), threads=self.settings.threads), chat)
