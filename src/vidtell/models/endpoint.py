"""A captioner and writer on an OpenAI-compatible server that the user names."""

import base64
import io
import os
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import openai
from PIL import Image
from pydantic import BaseModel, Field, ValidationError

from vidtell.errors import ModelError, UsageError
from vidtell.models.protocols import Picture, Request
from vidtell.progress import log
from vidtell.text.sentences import ends_sentence, join, split_sentences

KEY_VARIABLE = "VIDTELL_API_KEY"
TIMEOUT = 300.0  # seconds; a server may first have to load its model, on a CPU
RETRIES = 4  # the client waits as Retry-After asks, or else backs off
THINKING_TOKENS = 8192  # a reasoning model's hidden tokens count against the limit on its reply
LONGEST_SIDE = 768
CAPTION = Request(
    "These are frames of one video clip, in order. In one short sentence, say what is happening. "
    "Use the present tense, state only what is visible, and do not mention the frames or the video.",
    max_tokens=64,
)

_THOUGHTS = re.compile(r"(?s)^.*</think>|<think>.*")  # some servers leave them in the reply


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None

    @property
    def text(self) -> str:
        return _THOUGHTS.sub("", self.message.content or "").strip()

    @property
    def is_refusal(self) -> bool:
        return bool(self.message.refusal) or self.finish_reason == "content_filter"

    @property
    def is_cut_off(self) -> bool:
        return self.finish_reason == "length"


class _Completion(BaseModel):
    """The little that we need of a reply. The client itself accepts a reply of any shape."""

    choices: list[_Choice] = Field(min_length=1)


class Endpoint:
    def __init__(self, url: str, model: str, *, timeout: float = TIMEOUT, retries: int = RETRIES) -> None:
        self._model, self._timeout = model, timeout
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch("[!-~]*", self._key):
            raise UsageError(f"{KEY_VARIABLE} holds a space or a character that a key cannot have")
        self._url, host = url, _host_of(url)
        # Frames go to the named server alone: no redirects, and no proxy on the way to this machine.
        transport = openai.DefaultHttpxClient(
            follow_redirects=False, trust_env=not re.fullmatch(r"localhost|127\.[\d.]+|::1", host)
        )
        self._client = openai.OpenAI(
            base_url=url,
            api_key="unused",
            timeout=openai.Timeout(timeout, connect=10),
            max_retries=retries,
            http_client=transport,
        )
        # The client fills in headers from OPENAI_* variables, which were not meant for this server.
        self._headers: dict[str, str | openai.Omit] = dict.fromkeys(self._client.default_headers, openai.omit)
        self._headers |= {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "vidtell"}
        self._headers["Authorization"] = f"Bearer {self._key}" if self._key else openai.omit
        # What most servers take. Each is changed, for good, when this one turns out to need otherwise.
        self._limit_name = "max_tokens"
        self._sampling: dict[str, Any] = {"temperature": 0}
        self._thinking_tokens = 0

    def caption(self, clips: Sequence[Sequence[Picture]], *, closely: bool = False) -> list[str]:
        return [self._line(CAPTION, frames) for frames in clips]

    def write(self, requests: Sequence[Request]) -> list[str]:
        return [self._line(request, ()) for request in requests]

    def _line(self, request: Request, frames: Sequence[Picture]) -> str:
        prompt = request.instruction
        if lead := request.lead.strip():
            prompt += f"\n\nReply with one line and nothing else. Begin it with: {lead}"
        pictures = [{"type": "image_url", "image_url": {"url": _data_url(frame)}} for frame in frames]
        content = [*pictures, {"type": "text", "text": prompt}] if pictures else prompt
        limit = request.max_tokens + len(lead)  # here the model must write the lead too
        choice = self._ask(content, limit)
        if not choice.text and not choice.is_refusal:
            if choice.is_cut_off:
                self._thinking_tokens = THINKING_TOKENS
            choice = self._ask(content, limit)
        if choice.is_refusal:
            log.warning("%s declined a request, so its line is left out", self._model)
            return ""
        if not choice.text:
            fault = f"spent {THINKING_TOKENS} tokens without answering" if choice.is_cut_off else "gave an empty reply"
            raise self._error(f"{self._model} {fault}; try again, or name another model")
        return _first_sentence(choice.text, lead, is_cut_off=choice.is_cut_off)

    def _ask(self, content: Any, max_tokens: int) -> _Choice:
        options: dict[str, Any] = {self._limit_name: max_tokens + self._thinking_tokens, **self._sampling}
        try:
            reply = self._client.chat.completions.with_raw_response.create(
                model=self._model,
                messages=[{"role": "user", "content": content}],
                extra_headers=self._headers,
                **options,
            )
            return _Completion.model_validate_json(reply.content).choices[0]
        except ValidationError:
            fault = "the reply is not a chat completion; the address usually ends in /v1"
        except openai.APITimeoutError:
            fault = f"timed out (a reply may take {self._timeout:g} s); is the server overloaded?"
        except openai.APIConnectionError as error:
            fault = f"cannot connect ({error.__cause__}); is the server running?"
        except openai.APIStatusError as error:
            if error.status_code in (400, 422) and self._adapt_to(error.message):
                return self._ask(content, max_tokens)
            fault = self._explain(error)
        raise self._error(fault)  # outside the handlers: their exceptions hold the key

    def _adapt_to(self, complaint: str) -> bool:
        """Reasoning models reject `max_tokens`, and any temperature but their own."""
        if self._limit_name == "max_tokens" and "max_completion_tokens" in complaint:
            self._limit_name = "max_completion_tokens"
        elif self._sampling and "temperature" in complaint:
            self._sampling = {}
        else:
            return False
        return True

    def _explain(self, error: openai.APIStatusError) -> str:
        status = error.status_code
        if status in (401, 403):  # without the server's words, which may quote part of the key
            return f"access refused (HTTP {status}); check the key in {KEY_VARIABLE}"
        said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        advice = {
            404: "; check the model's name, and that the address ends in /v1",
            429: "; the rate limit or quota is used up, so run again later",
        }.get(status, "; redirects are not followed, so give the final address" if status < 400 else "")
        return f"HTTP {status} ({self._without_key(str(said or 'no message'))[:200]}){advice}"

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text

    def _error(self, fault: str) -> ModelError:
        printable = "".join(letter if letter.isprintable() else " " for letter in self._without_key(fault))
        return ModelError(f"{self._url}: {' '.join(printable.split())}")


def _host_of(url: str) -> str:
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname, parts.port  # reading the port checks it
    except ValueError:
        host = None
    if not host or not url.isprintable():
        raise UsageError("endpoint: not an address such as http://localhost:8080/v1")
    if "@" in parts.netloc or parts.query:
        raise UsageError(f"endpoint: the address cannot hold a password or a query; put the key in {KEY_VARIABLE}")
    return host


def _data_url(frame: Picture) -> str:
    image, file = Image.fromarray(frame), io.BytesIO()
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    image.save(file, "JPEG", quality=90)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()


def _first_sentence(reply: str, lead: str, *, is_cut_off: bool) -> str:
    """Chat models add preambles, emphasis and quotation marks, and some go on from the lead instead of writing it."""
    lines = [line for text in reply.replace("**", "").splitlines() if (line := text.strip().lstrip("#").strip())]
    while len(lines) > 1 and lines[0].endswith(":"):
        del lines[0]
    if not lines:
        return ""
    line = re.sub(r'^["“]([^"“”]*)["”]$', r"\1", lines[0]) or lines[0]
    words = lead.rstrip(' "')
    if lead.endswith('"'):  # the lead opens a quotation, which the reply fills
        line = lead + re.sub(rf'(?i)^({re.escape(words)})?[\s"“]*', "", line)
    elif line.lower().startswith(words.lower()):
        line = words + line[len(words) :]
    elif line[0].islower() or not words[-1].isalnum():
        line = join([words, line])
    first, *others = split_sentences(line)
    return "" if is_cut_off and not others and len(lines) == 1 and not ends_sentence(first) else first
