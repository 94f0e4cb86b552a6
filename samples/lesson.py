"""A short lesson with three plain sections, whose words and times are known."""

from pathlib import Path

from samples.synth import hold, slide, soundtrack, write_video

SECTION_SECONDS = 16
SECTIONS = {
    "Volcanoes": "A volcano erupts when hot magma rises through the crust. The lava cools and hardens into rock. "
    "Ash from a large eruption can darken the sky for weeks.",
    "Baking bread": "Bread dough rises because yeast turns sugar into gas. The baker kneads the dough "
    "to make it strong. A hot oven gives the loaf its brown crust.",
    "Chess openings": "A good chess opening fights for the centre of the board. Develop your knights and bishops "
    "early. Then castle, so that your king is safe from attack.",
}


def make_lesson(path: Path) -> Path:
    papers = ["mistyrose", "cornsilk", "lightblue"]
    slides = [
        slide(title, ["Notes for the week", "Questions at the end"], paper=paper)
        for title, paper in zip(SECTIONS, papers, strict=True)
    ]
    lines = {place * SECTION_SECONDS + 1: text for place, text in enumerate(SECTIONS.values())}
    frames = [frame for picture in slides for frame in hold(picture, SECTION_SECONDS)]
    return write_video(path, frames, soundtrack(len(SECTIONS) * SECTION_SECONDS, lines))
