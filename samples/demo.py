"""A narrated slide show on how honey is made: python -m samples.demo OUT.mp4"""

import math
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from samples.synth import RATE, hold, silence, speak, write_video

SIZE, FPS = (1280, 720), 10
CREAM, BROWN, AMBER, GOLD, WAX, GREEN = "#fff8e7", "#3b2a14", "#e8960c", "#fbc638", "#fde9b0", "#4f8f3f"


class Canvas:
    """Draws at twice the size, so that curves come out smooth."""

    def __init__(self) -> None:
        self._image = Image.new("RGB", (2 * SIZE[0], 2 * SIZE[1]), CREAM)
        self._draw = ImageDraw.Draw(self._image)

    def oval(self, x, y, width, height, fill, outline=None) -> None:
        self._draw.ellipse([2 * x - width, 2 * y - height, 2 * x + width, 2 * y + height], fill, outline, 6)

    def box(self, x, y, width, height, fill, radius=0, outline=None) -> None:
        corners = [2 * x - width, 2 * y - height, 2 * x + width, 2 * y + height]
        self._draw.rounded_rectangle(corners, 2 * radius, fill, outline, 8)

    def line(self, points, fill, width) -> None:
        self._draw.line([(2 * x, 2 * y) for x, y in points], fill, round(2 * width), "curve")

    def hexagon(self, x, y, radius, fill) -> None:
        self._draw.regular_polygon((2 * x, 2 * y, 2 * radius), 6, 30, fill)

    def text(self, x, y, text, size, anchor="lm") -> None:
        self._draw.text((2 * x, 2 * y), text, BROWN, ImageFont.load_default(2 * size), anchor)

    def picture(self) -> np.ndarray:
        return np.asarray(self._image.reduce(2))


def bee(canvas: Canvas, x, y, size, facing=1) -> None:
    """`size` is the length of its body."""

    def at(along, down):
        return x + facing * along * size, y + down * size

    for along in (-0.15, 0.05, 0.25):
        canvas.line([at(along, 0.2), at(along + 0.03, 0.38), at(along - 0.05, 0.47)], BROWN, size / 40)
    for along in (-0.12, 0.12):
        canvas.oval(*at(along, -0.45), 0.34 * size, 0.56 * size, "#e4f3fb", "#8fb8cf")
    canvas.oval(x, y, size, 0.62 * size, GOLD, BROWN)
    for along, height in [(-0.28, 0.51), (-0.04, 0.61), (0.2, 0.56)]:
        canvas.box(*at(along, 0), 0.11 * size, height * size, BROWN, 0.03 * size)
    for along in (0.62, 0.78):
        canvas.line([at(0.56, -0.1), at(along, -0.42)], BROWN, size / 45)
    canvas.oval(*at(0.55, -0.02), 0.38 * size, 0.38 * size, BROWN)
    canvas.oval(*at(0.62, -0.06), 0.08 * size, 0.08 * size, "white")


def flower(canvas: Canvas, x, y, size, colour) -> None:
    canvas.line([(x, y), (x, SIZE[1])], GREEN, size / 14)
    canvas.oval(x + 0.2 * size, y + 0.85 * size, 0.42 * size, 0.16 * size, GREEN)
    for petal in range(6):
        across, down = math.cos(petal * math.tau / 6), math.sin(petal * math.tau / 6)
        canvas.oval(x + 0.32 * size * across, y + 0.32 * size * down, 0.38 * size, 0.38 * size, colour)
    canvas.oval(x, y, 0.36 * size, 0.36 * size, GOLD)


def comb(canvas: Canvas, colours) -> None:
    for row in range(-2, 3):
        for cell in range(5 - abs(row)):
            x = 1000 + 94 * (cell - (4 - abs(row)) / 2)
            canvas.hexagon(x, 400 + 81.5 * row, 59, "#b8700a")
            canvas.hexagon(x, 400 + 81.5 * row, 49, colours[(row + 2 * cell) % len(colours)])


def draw_title(canvas: Canvas) -> None:
    comb(canvas, [GOLD, AMBER, WAX])
    bee(canvas, 1000, 410, 220, -1)


def draw_flowers(canvas: Canvas) -> None:
    for x, y, size, colour in [(850, 530, 150, "#e96a8d"), (1010, 470, 190, "#9b7ede"), (1165, 555, 130, "#f08a5d")]:
        flower(canvas, x, y, size, colour)
    bee(canvas, 880, 270, 150)


def draw_sharing(canvas: Canvas) -> None:
    canvas.oval(1000, 400, 470, 470, WAX)
    bee(canvas, 875, 420, 145)
    bee(canvas, 1125, 420, 145, -1)
    canvas.oval(1000, 430, 30, 36, AMBER)


def draw_drying(canvas: Canvas) -> None:
    comb(canvas, [AMBER, GOLD, AMBER])
    for x in (910, 1000, 1090):
        canvas.line([(x + 9 * math.sin(y / 11), y) for y in range(70, 170)], "#8fb8cf", 5)
    bee(canvas, 1140, 620, 120, -1)


def draw_jar(canvas: Canvas) -> None:
    canvas.box(1000, 440, 310, 360, AMBER, 64, BROWN)
    canvas.box(1000, 238, 250, 58, BROWN, 14)
    canvas.box(1000, 450, 220, 130, CREAM, 16)
    canvas.text(1000, 450, "Honey", 56, "mm")


SLIDES = [
    (
        "How honey is made",
        ["From flower to jar in four steps"],
        draw_title,
        "How do bees turn flowers into honey? It takes thousands of workers, several weeks, and four steps.",
    ),
    (
        "Gathering nectar",
        ["Nectar is mostly water", "Bees carry it in a honey stomach", "Up to 100 flowers on one trip"],
        draw_flowers,
        "Flowers make a thin, sweet liquid called nectar. A worker bee drinks the nectar with her long tongue, "
        "and stores it in a special stomach. She may visit a hundred flowers before she flies home. "
        "On the way, she carries pollen from one flower to the next.",
    ),
    (
        "Changing the sugar",
        ["Passed from bee to bee", "Enzymes split the sucrose", "Glucose and fructose remain"],
        draw_sharing,
        "Inside the hive, the load is passed from mouth to mouth. Each bee adds enzymes that change the sugar. "
        "These enzymes split it into two simpler sugars, called glucose and fructose.",
    ),
    (
        "Drying in the comb",
        ["Spread thinly in wax cells", "Wings fan the water away", "Ready at about 18% water"],
        draw_drying,
        "The syrup is still far too wet, so the bees spread it across the comb. They fan their wings to make the "
        "water evaporate. When less than a fifth of it is water, they seal each cell with wax.",
    ),
    (
        "The harvest",
        ["Wax caps are cut away", "A drum spins the honey out", "Sealed jars keep for years"],
        draw_jar,
        "In late summer, the beekeeper cuts off the wax caps and spins the frames in a drum. The honey flies out, "
        "and is strained into jars. Some is left behind, to feed the bees through the winter. "
        "Honey keeps for years, because microbes cannot grow with so little water.",
    ),
]


def _slide(title, points, illustrate) -> np.ndarray:
    canvas = Canvas()
    illustrate(canvas)
    top = 330 - 60 * (len(points) - 1)
    canvas.text(80, top, title, 68)
    canvas.box(150, top + 66, 140, 8, AMBER, 4)
    for row, point in enumerate(points):
        canvas.hexagon(92, top + 150 + 78 * row, 12, AMBER)
        canvas.text(122, top + 150 + 78 * row, point, 36)
    return canvas.picture()


def make_demo(path: Path) -> Path:
    frames, sounds = [], []
    for title, points, illustrate, narration in SLIDES:
        spoken = np.concatenate([silence(0.5), speak(narration)])
        seconds = math.ceil(len(spoken) / RATE + 0.3)
        sounds.append(np.pad(spoken, (0, seconds * RATE - len(spoken))))
        frames += hold(_slide(title, points, illustrate), seconds, FPS)
    return write_video(path, frames, np.concatenate(sounds), fps=FPS)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: python -m samples.demo OUT.mp4")
    print(make_demo(Path(sys.argv[1])))
