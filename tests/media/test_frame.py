import av
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps
from pytest import approx

from samples import awkward
from samples.awkward import Picture, colour, write
from vidtell.media.stills import pictures_at

BARS = [(190, 30, 30), (30, 190, 30), (30, 30, 190), (128, 128, 128), (0, 0, 0)]


def corners():
    """64 wide and 96 high; no turn or mirror leaves it the same."""
    picture = colour("black", (64, 96))
    picture[:48, :32], picture[:48, 32:], picture[48:, :32] = (255, 0, 0), (0, 255, 0), (0, 0, 255)
    return picture


def bars():
    return np.hstack([colour(bar, (32, 64)) for bar in BARS])


def difference(one, other):
    assert np.shape(one) == np.shape(other)
    return np.abs(np.asarray(one, float) - np.asarray(other, float)).mean()


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_rotation_and_mirroring(tmp_path, play, degrees, mirrored):
    played = play(awkward.rotated(tmp_path / "a.mp4", corners(), degrees, mirrored=mirrored))
    assert (played.media.video.width, played.media.video.height) == (64, 96)
    assert difference(played.frames[-1].picture(500), corners()) < 5
    assert difference(played.frames[-1].grey(48), Image.fromarray(corners()).convert("L").reduce(2)) < 2


@pytest.mark.parametrize("ending", ["jpg", "png", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(tmp_path, play, orientation, ending):
    path, exif = tmp_path / f"a.{ending}", Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(corners()).save(path, exif=exif, quality=95)
    with Image.open(path) as image:
        assert difference(play(path).frames[0].picture(500), ImageOps.exif_transpose(image)) < 5


@pytest.mark.parametrize(
    ("ending", "mode"),
    [("png", mode) for mode in ("RGB", "RGBA", "P", "L", "LA", "1")]
    + [("jpg", "RGB"), ("jpg", "L"), ("jpg", "CMYK"), ("bmp", "RGB"), ("tiff", "RGB"), ("gif", "P"), ("avif", "RGB")],
)
def test_pictures(tmp_path, play, ending, mode):
    image = Image.fromarray(bars()[:63, :159]).convert(mode, dither=Image.Dither.NONE)
    image.save(tmp_path / f"a.{ending}", quality=95)
    played = play(tmp_path / f"a.{ending}")
    assert (played.media.is_picture, played.media.duration, played.times, played.warnings) == (True, 0, [0], [])
    [(_, still)] = pictures_at(played.media, [0], max_side=999)
    assert difference(still, image.convert("RGB")) < 4
    grey = np.asarray(image.convert("RGB").convert("L"))
    assert difference(played.frames[0].grey(999), grey) < 3
    assert played.frames[0].thumbnail(5, 1)[0, 0].astype(int) == approx(16 + grey[0, 16::32] / 255 * 219, abs=8)


@pytest.mark.parametrize(("ink", "paper"), [(0, 255), (255, 0)])
def test_transparent_pictures_get_a_contrasting_ground(tmp_path, play, ink, paper):
    image = Image.new("RGBA", (64, 64), (ink, ink, ink, 0))
    ImageDraw.Draw(image).rectangle((20, 20, 44, 44), (ink, ink, ink, 255))
    image.save(tmp_path / "a.png")
    picture = play(tmp_path / "a.png").frames[0].picture(32)
    assert (picture[16, 16].tolist(), picture[0, 0].tolist()) == ([ink] * 3, [paper] * 3)


@pytest.mark.parametrize("curve", ["sdr", "pq", "hlg"])
def test_ten_bit_and_hdr_keep_their_colours(tmp_path, play, curve):
    frame = play(awkward.ten_bit(tmp_path / "a.mp4", bars(), curve)).frames[0]
    assert frame.picture(999)[32, 16::32].astype(int) == approx(np.array(BARS), abs=3 if curve == "sdr" else 14)
    assert frame.picture(75)[15, 7::15].astype(int) == approx(np.array(BARS), abs=14)
    assert frame.grey(999)[32, 112::32].astype(int) == approx([128, 0], abs=4)
    assert frame.thumbnail(5, 1)[:, 0, 4].astype(int) == approx([16, 128, 128], abs=2)


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(("matrix", "tag"), [("ITU709", 1), ("ITU601", 6)])
def test_the_stated_matrix_and_range_are_used(tmp_path, play, matrix, tag, full_range):
    levels = 2 if full_range else 1
    stored = av.VideoFrame.from_ndarray(bars(), "rgb24").reformat(
        format="yuv420p", dst_colorspace=matrix, dst_color_range=levels
    )

    def state(stream):
        stream.cctx.colorspace, stream.cctx.color_range = tag, levels

    frame = play(write(tmp_path / "a.mkv", Picture([stored] * 2, codec="ffv1", adjust=state))).frames[0]
    assert frame.picture(80)[16, 8::16].astype(int) == approx(np.array(BARS), abs=3)
    assert frame.grey(80)[16, 56::16].astype(int) == approx([128, 0], abs=2)
    assert frame.thumbnail(5, 1)[0, 0, 3:].astype(int) == approx([126, 16], abs=1)


def test_untagged_high_definition_is_bt709(tmp_path, play):
    stored = av.VideoFrame.from_ndarray(colour(BARS[1], (1280, 720)), "rgb24")
    stored = stored.reformat(format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG")
    frame = play(write(tmp_path / "a.y4m", Picture([stored], codec="wrapped_avframe"))).frames[0]
    assert frame.picture(64)[0, 0].astype(int) == approx(BARS[1], abs=3)


@pytest.mark.parametrize("ending", ["mp4", "mkv", "ts"])
def test_anamorphic_pixels_are_made_square(tmp_path, play, ending):
    image = Image.new("RGB", (854, 480))
    ImageDraw.Draw(image).circle((427, 240), 150, "white")
    played = play(awkward.anamorphic(tmp_path / f"a.{ending}", np.asarray(image)))
    assert (played.media.video.width, played.media.video.height) == (853, 480)
    for picture in (played.frames[0].picture(2000)[..., 0], played.frames[0].grey(2000)):
        assert [(picture[240] > 128).sum(), (picture[:, 427] > 128).sum()] == approx([301, 301], abs=2)


def test_interlaced_fields_are_not_combed(tmp_path, play):
    frame = play(awkward.interlaced(tmp_path / "a.ts", colour("white"), colour("black"))).frames[3]
    assert (frame.picture(999).shape, frame.grey(999).shape) == ((64, 96, 3), (64, 96))
    assert min(frame.picture(999).min(), frame.picture(40).min(), frame.grey(999).min()) > 240


def test_grey_averages_fine_detail(tmp_path, play):
    stripes = colour("black", (700, 350))
    stripes[:, ::2] = 255
    grey = play(write(tmp_path / "a.mkv", Picture([stripes] * 2, codec="ffv1"))).frames[0].grey(70)
    assert grey.astype(int) == approx(np.full((35, 70), 128), abs=2)


def test_a_photograph_with_a_second_image_inside_is_one_picture(tmp_path, play):
    extra = [Image.fromarray(colour("blue", (48, 32)))]
    Image.fromarray(colour("red")).save(tmp_path / "a.jpg", "MPO", save_all=True, append_images=extra)
    played = play(tmp_path / "a.jpg")
    assert (played.media.is_picture, played.scenes) == (True, [("red", 0)])
