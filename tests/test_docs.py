import re
from pathlib import Path

from docs.generate import pages

ROOT = Path(__file__).parents[1]


def test_generated_pages_are_current():
    assert {path: path.read_text("utf-8") for path in pages()} == pages(), "run: make docs"


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
