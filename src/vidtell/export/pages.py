"""Self-contained HTML pages, built from the templates, styles and scripts in `web`."""

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from vidtell.text.clock import clock

_LOCAL_FILES = "'self' file: blob:"


def render_page(template: str, *, styles: Sequence[str], scripts: Sequence[str], **context: object) -> str:
    """The page's policy lets only its own style and script run, and lets nothing come from another host."""
    style, script = ("\n".join(map(_asset, names)) for names in (styles, scripts))
    policy = (
        f"default-src 'none'; base-uri 'none'; form-action 'none'; img-src data: {_LOCAL_FILES}; "
        f"media-src {_LOCAL_FILES}; style-src {_fingerprint(style)}; script-src {_fingerprint(script)}"
    )
    page = _environment().get_template(template)
    return page.render(style=Markup(style), script=Markup(script), policy=Markup(policy), **context)


def _asset(name: str) -> str:
    return (files("vidtell.export") / "web" / name).read_text(encoding="utf-8")


def _fingerprint(code: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(_asset), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["clock"] = clock
    return environment
