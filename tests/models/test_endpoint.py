import base64
import io
import json
import logging
import socket
import threading
import time
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from vidtell.errors import ModelError, UsageError
from vidtell.models.endpoint import THINKING_TOKENS, Endpoint, _first_sentence
from vidtell.models.protocols import Request

KEY = "key-that-must-stay-secret"
ASK = [Request("Summarise.")]


def says(content, finish="stop", **message):
    return 200, {"choices": [{"message": {"content": content, **message}, "finish_reason": finish}]}, {}


def fails(status, message, **headers):
    return status, {"error": {"message": message}}, {name.replace("_", "-"): value for name, value in headers.items()}


class Scripted(BaseHTTPRequestHandler):
    """Records each request and plays the next reply. None stands for a reply that never comes."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append({"path": self.path, "headers": self.headers, "time": time.monotonic(), **body})
        if (reply := self.server.replies.pop(0)) is None:
            self.server.over.wait()
            return
        status, content, headers = reply
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.seen, server.over, server.url = [], threading.Event(), f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.over.set()
        server.shutdown()


def playing(server, *replies, retries=0, **options):
    server.replies = list(replies)
    return Endpoint(server.url, "big", retries=retries, **options)


def test_frames_are_sent_in_order_as_jpeg(server):
    frames = [np.full((720, 1280, 3), colour, np.uint8) for colour in ((255, 0, 0), (0, 0, 255))]
    assert playing(server, says("Red turns blue. It is calm.")).caption([frames]) == ["Red turns blue."]
    (seen,) = server.seen
    assert (seen["path"], seen["model"], seen["temperature"]) == ("/v1/chat/completions", "big", 0)
    urls = [part["image_url"]["url"] for part in seen["messages"][0]["content"][:2]]
    images = [Image.open(io.BytesIO(base64.b64decode(url.removeprefix("data:image/jpeg;base64,")))) for url in urls]
    assert [(image.size, np.argmax(image.getpixel((9, 9)))) for image in images] == [((768, 432), 0), ((768, 432), 2)]


@pytest.mark.parametrize(
    ("lead", "reply", "line"),
    [
        ("The speaker", says("The speaker bakes bread."), "The speaker bakes bread."),
        ("The speaker", says("bakes bread."), "The speaker bakes bread."),
        ("The speaker", says('Here it is:\n\n"**The speaker** bakes bread."'), "The speaker bakes bread."),
        ('Title: "', says('Title: "Baking bread"'), 'Title: "Baking bread"'),
        ('Title: "', says("Title: Baking bread"), 'Title: "Baking bread'),
        ('Title: "', says('"Baking bread"'), 'Title: "Baking bread'),
        ("", says("<think>Hm. Bread?</think>\nBread rises."), "Bread rises."),
        ("", says("Bread rises. Then it is", "length"), "Bread rises."),
        ("", says("Bread rises and then", "length"), ""),
        ("", says(None, refusal="I cannot help."), ""),
        ("", says("Bread is", "content_filter"), ""),
    ],
)
def test_a_reply_becomes_one_whole_line(server, lead, reply, line):
    assert playing(server, reply).write([Request("Summarise.", lead)]) == [line]
    assert server.seen[0]["messages"][0]["content"].endswith(lead or "Summarise.")


@given(st.text('aB .:"*#\n“”?'), st.sampled_from(["", "A", 'Title: "', "Answer:"]), st.booleans())
def test_any_reply_gives_at_most_one_line(reply, lead, is_cut_off):
    assert "\n" not in _first_sentence(reply, lead, is_cut_off=is_cut_off)


@pytest.mark.parametrize("key", [KEY, None])
def test_only_our_own_key_is_sent(server, monkeypatch, caplog, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "for-openai")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: for-openai\nauthorization: for-openai\naccept: for-openai")
    if key:
        monkeypatch.setenv("VIDTELL_API_KEY", key + "\n")
    with caplog.at_level(logging.DEBUG):
        playing(server, says("Yes.")).write(ASK)
    headers = server.seen[0]["headers"]
    assert headers.get_all("Authorization") == (key and [f"Bearer {key}"])
    assert "for-openai" not in str(headers)
    assert KEY not in caplog.text


def test_a_rate_limit_is_waited_out(server):
    endpoint = playing(server, fails(429, "Slow down", Retry_After="1"), says("Yes."), retries=1)
    assert endpoint.write(ASK) == ["Yes."]
    assert server.seen[1]["time"] - server.seen[0]["time"] >= 1


def test_an_empty_reply_is_asked_for_again(server):
    assert playing(server, says(""), says("Yes.")).write(ASK) == ["Yes."]


def test_a_reasoning_model_is_accommodated_once(server):
    endpoint = playing(
        server,
        fails(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        fails(400, "Unsupported value: 'temperature' does not support 0 with this model."),
        says("", "length"),
        says("One."),
        says("Two."),
    )
    assert endpoint.write(ASK * 2) == ["One.", "Two."]
    assert server.seen[-1]["max_completion_tokens"] == ASK[0].max_tokens + THINKING_TOKENS
    assert not {"max_tokens", "temperature"} & server.seen[-1].keys()


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ([fails(401, f"Wrong key {KEY[:8]}...")], "check the key in VIDTELL_API_KEY"),
        ([fails(404, "No model big")], r"No model big\); check the model's name"),
        ([fails(429, "Quota")], "run again later"),
        ([fails(500, f"Crashed\n\x1b[2Jon Bearer {KEY}")], r"HTTP 500 \(Crashed \[2Jon Bearer \[key\]\)"),
        ([fails(400, "Bad temperature")] * 2, "Bad temperature"),
        ([fails(307, "Moved", Location="/elsewhere")], "redirects are not followed"),
        ([(200, b"<html>Welcome</html>", {})], "not a chat completion"),
        ([(200, {"choices": []}, {})], "not a chat completion"),
        ([says(None)] * 2, "empty reply"),
        ([says("<think>Hm", "length")] * 2, "without answering"),
    ],
)
def test_a_failure_is_one_line_without_the_key(server, monkeypatch, replies, cause):
    monkeypatch.setenv("VIDTELL_API_KEY", KEY)
    with pytest.raises(ModelError, match=cause) as caught:
        playing(server, *replies).write(ASK)
    assert str(caught.value).isprintable()
    assert KEY[:8] not in "".join(traceback.format_exception(caught.value))
    assert len(server.seen) == len(replies)


def test_a_silent_server_times_out(server):
    with pytest.raises(ModelError, match="timed out"):
        playing(server, None, timeout=0.2).write(ASK)


def test_a_server_that_is_not_running_is_named():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"
        with pytest.raises(ModelError, match=f"{url}: cannot connect"):
            Endpoint(url, "big", retries=0).write(ASK)


@pytest.mark.parametrize("url", ["http://", "http://localhost:port", f"http://me:{KEY}@localhost", "http://[::1"])
def test_a_bad_address_is_refused_without_being_shown(url):
    with pytest.raises(UsageError, match="endpoint: ") as caught:
        Endpoint(url, "big")
    assert KEY not in str(caught.value)


def test_a_key_that_cannot_be_a_header_is_refused(server, monkeypatch):
    monkeypatch.setenv("VIDTELL_API_KEY", "two\nlines")
    with pytest.raises(UsageError, match="VIDTELL_API_KEY holds"):
        Endpoint(server.url, "big")
