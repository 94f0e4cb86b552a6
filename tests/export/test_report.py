import io
import shutil
from pathlib import Path

import pytest
from PIL import Image

from samples.synth import hold, silence, slide, write_video
from vidtell.export.folder import write_results
from vidtell.timeline import Description, Source, Timeline

pytestmark = pytest.mark.browser
playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

MARKUP = "<img src=x onerror=alert(1)>\"'&amp;<!--<script>"


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-background-networking"])


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    frames = hold(slide("Rivers", size=(160, 90)), 60, fps=1)
    return write_video(tmp_path_factory.mktemp("clip") / "clip.webm", frames, fps=1, codec="libvpx-vp9")


def jpeg(colour):
    buffer = io.BytesIO()
    Image.new("RGB", (32, 18), colour).save(buffer, "JPEG")
    return buffer.getvalue()


@pytest.fixture
def report(tmp_path):
    return lambda timeline: write_results(timeline, tmp_path, {1.0: jpeg("green"), 31.0: jpeg("blue")}).folder


@pytest.fixture
def visit(browser):
    """Opens a report, and fails the test on a script error, a breach of the page's policy or a network request."""
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda sent: sent.url.startswith(("file:", "data:", "blob:")) or faults.append(sent.url))

    def visit(folder, fragment=""):
        page.goto((folder / "report.html").as_uri() + fragment)
        return page

    yield visit
    page.close()
    assert faults == []


@pytest.fixture
def page(timeline, clip, report, visit):
    shutil.copy(clip, timeline.source.path)
    return visit(report(timeline))


def expect_player_at(page, seconds):
    expect(page.locator("video")).to_have_js_property("readyState", 4)
    expect(page.locator("video")).to_have_js_property("currentTime", seconds)


def current(page, section):
    return page.locator(f"#{section} [aria-current]")


def test_a_summary_sentence_puts_the_player_at_its_evidence(page):
    page.get_by_role("link", name="A river floods.").click()
    expect_player_at(page, 42)
    expect(current(page, "transcript")).to_contain_text("The café")
    expect(current(page, "transcript")).to_be_in_viewport()
    expect(current(page, "chapters")).to_contain_text("Sea")
    page.get_by_role("link", name="Evidence from 0:06").click()
    expect_player_at(page, 6)


def test_markup_shows_as_text(timeline, clip, tmp_path, report, visit):
    timeline.source.path = str(shutil.copy(clip, tmp_path / f"{MARKUP} #1?%.webm"))
    text = f"</script>{MARKUP}"
    for part in (timeline.speech[0], timeline.screen_text[0], timeline.descriptions[0], timeline.summary.sentences[0]):
        part.text = text
    timeline.chapters[0].title = timeline.warnings[0] = timeline.made_with["speech"].model = timeline.language = text
    page = visit(report(timeline))
    expect(page.locator("h1")).to_contain_text(MARKUP)
    for section in ("transcript", "screen-text", "storyboard", "summary", "chapters", "warnings", "made-with"):
        expect(page.locator(f"#{section}")).to_contain_text(text)
    page.get_by_role("searchbox").fill("<img")
    expect(page.locator("mark")).to_have_text("<img")
    expect(page.locator("[onerror]")).to_have_count(0)
    expect_player_at(page, 0)
    caption = page.locator("video").evaluate("video => video.textTracks[0].cues[0].getCueAsHTML().textContent")
    assert caption.split() == text.split()


def test_search_ignores_case_and_accents(page):
    page.keyboard.press("/")
    page.keyboard.type("CAFE")
    expect(page.locator("#transcript li:visible")).to_have_count(1)
    expect(page.locator("mark")).to_have_text("café")
    expect(page.locator("#matches")).to_have_text("1 line")
    page.keyboard.press("Enter")
    expect_player_at(page, 42)
    page.keyboard.press("Escape")
    expect(page.locator("#transcript li:visible")).to_have_count(30)


def test_a_list_is_one_tab_stop_with_arrow_keys_inside(page):
    page.get_by_role("searchbox").focus()
    for key in ("Tab", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect_player_at(page, 4)
    page.keyboard.press("Tab")
    expect(page.locator(".claim")).to_be_focused()
    page.keyboard.press("Enter")
    expect_player_at(page, 42)


def test_the_transcript_follows_playback_until_the_reader_scrolls(page):
    def play_to(seconds):
        page.locator("video").evaluate("(video, seconds) => video.currentTime = seconds", seconds)
        expect(current(page, "transcript")).to_contain_text(f"line {seconds // 2}.")

    expect_player_at(page, 0)
    play_to(50)
    expect(current(page, "transcript")).to_be_in_viewport()
    page.locator("#transcript ol").evaluate("list => list.scrollTop = 0")
    play_to(56)
    expect(current(page, "transcript")).not_to_be_in_viewport()
    page.get_by_role("button", name="Follow playback").click()
    expect(current(page, "transcript")).to_be_in_viewport()


@pytest.mark.parametrize("trouble", ["moved", "unplayable", "url"])
def test_without_the_video_jumps_still_lead_somewhere(timeline, clip, report, visit, trouble):
    if trouble == "unplayable":
        Path(timeline.source.path).write_bytes(b"no browser plays this")
    elif trouble == "url":
        timeline.source.path = "https://example.invalid/talk.webm"
    page = visit(report(timeline))
    expect(page.locator("#trouble")).to_contain_text("Times still lead")
    page.locator(".claim").click()
    expect(current(page, "transcript")).to_be_focused()
    expect(current(page, "storyboard")).to_contain_text("A flood.")
    expect(page.locator("#still")).to_have_attribute(
        "src", current(page, "storyboard").locator("img").get_attribute("src")
    )
    page.get_by_label("Choose the file").set_input_files(clip)
    expect_player_at(page, 42)
    expect(page.locator("#trouble")).to_be_hidden()


@pytest.mark.parametrize("with_video", [False, True])
def test_the_report_can_move_with_or_without_the_video(timeline, clip, tmp_path, report, visit, with_video):
    moved = shutil.copytree(report(timeline), tmp_path / "elsewhere" / "talk.vidtell")
    shutil.copy(clip, moved.parent / "talk.webm" if with_video else timeline.source.path)
    expect_player_at(visit(moved, "#t=20"), 20)


def test_sound_alone_plays(timeline, tmp_path, report, visit):
    timeline.source.path = str(write_video(tmp_path / "talk.wav", sound=silence(10), audio_codec="pcm_s16le"))
    timeline.descriptions = None
    page = visit(report(timeline), "#t=4")
    expect_player_at(page, 4)
    expect(page.locator("#trouble")).to_be_hidden()


def test_a_picture_is_shown_in_place_of_the_player(tmp_path, report, visit):
    Image.new("RGB", (64, 48)).save(tmp_path / "hill.png")
    source = Source(path=str(tmp_path / "hill.png"), duration=0, hash="")
    page = visit(report(Timeline(source=source, descriptions=[Description(start=0, end=0, text="A hill.")])))
    expect(page.get_by_role("img", name="A hill.")).to_have_js_property("naturalWidth", 64)
    expect(page.locator("video")).to_have_count(0)


def test_a_phone_needs_no_sideways_scrolling_and_keeps_the_player_in_view(page):
    page.set_viewport_size({"width": 320, "height": 640})
    page.get_by_role("link", name="A flood.").click()
    expect(page.locator("video")).to_be_in_viewport()
    expect(page.locator("html")).to_have_js_property("scrollWidth", 320)
