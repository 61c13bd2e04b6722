"""The reader, with the model in the package, on pictures made in `pages`."""

from importlib.resources import files

import numpy as np
import pytest
from pages import digits, drawn, encoded, photographed, scanned, written
from PIL import Image, ImageDraw, ImageOps
from scipy import ndimage

import backprop as bp


@pytest.fixture
def random():
    return np.random.default_rng(0)


def row(text, random, pen=8, **style):
    return written([drawn(digit, pen=pen) for digit in text], random, **style)


@pytest.mark.parametrize("pen", [2, 12, 34])
def test_every_digit_with_any_pen(pen):
    readings = [bp.read(255 - drawn(digit, 200, pen)) for digit in range(10)]
    assert "".join(reading.text for reading in readings) == "0123456789"


def test_a_digit_comes_with_its_place_and_its_odds():
    page = np.zeros((300, 500), np.uint8)
    page[100:240, 300:440] = drawn(7)
    reading = bp.read(255 - page)
    (digit,) = reading.digits
    assert (digit.label, digit.doubtful, reading.size) == ("7", False, (500, 300))
    assert digit.box == pytest.approx(Image.fromarray(page).getbbox(), abs=1)
    first, second = np.argsort(-digit.probabilities)[:2]
    assert (first, str(second)) == (7, digit.runner_up)
    assert digit.confidence == digit.probabilities[7] > 0.9 > digit.runner_up_confidence
    assert digit.probabilities.sum() == pytest.approx(1)
    assert ndimage.center_of_mass(digit.picture) == pytest.approx((14, 14), abs=0.51)
    assert digit.picture.any(axis=1).sum() == 20


def sideways(image):
    exif = Image.Exif()
    exif[0x0112] = 8
    large = image.resize((image.width * 8, image.height * 8), Image.Resampling.BICUBIC)
    return encoded(large.transpose(Image.Transpose.ROTATE_270), "JPEG", exif=exif)


def on_nothing(image):
    return encoded(Image.merge("LA", [Image.new("L", image.size, 255), ImageOps.invert(image)]))


def on_a_table(image):
    table = Image.new("L", (image.width + 200, image.height + 250), 70)
    table.paste(image, (80, 110))
    return table.rotate(5, Image.Resampling.BILINEAR, fillcolor=70)


def in_shadow(image):
    y, x = np.indices((image.height, image.width))
    return np.asarray(image) * (1 - 0.5 * ndimage.gaussian_filter(1.0 * (x + y > 260), 12))


def specked(image):
    return np.asarray(image) * (np.random.default_rng(0).random(image.size[::-1]) > 0.02)


def broken(image):
    y, x = np.indices((image.height, image.width))
    return np.where((x + 2 * y) % 47 < 5, 255, image)


def in_pencil(image):
    return 160 + np.asarray(image) / 6 + np.random.default_rng(0).normal(0, 2, image.size[::-1])


def cut_close(image):
    return image.crop(ImageOps.invert(image).getbbox())


@pytest.mark.parametrize(
    "change",
    [
        ImageOps.invert,
        sideways,
        on_nothing,
        on_a_table,
        in_shadow,
        specked,
        broken,
        in_pencil,
        cut_close,
    ],
)
def test_what_people_have(change, random):
    assert bp.read(change(scanned(row("2715", random)))).text == "2715"


@pytest.mark.parametrize("ruling", [None, "boxes", "comb", "lines", "squares"])
def test_a_code_on_any_ruling(ruling, random):
    for text in ("00950", "41786"):
        dash = 2 if ruling in {None, "boxes"} else None
        ink = row(text, random, ruling=ruling, dash_after=dash, pitch=1.35)
        assert bp.read(photographed(ink, random)).text == text[:2] + "-" * bool(dash) + text[2:]


def test_places_are_in_the_picture_as_it_came_though_it_was_turned_straight():
    def tilted(ruling):
        ink = row("358", np.random.default_rng(1), ruling=ruling)
        return scanned(ink).rotate(14, Image.Resampling.BICUBIC, expand=True, fillcolor=255)

    labels, _ = ndimage.label(np.asarray(tilted(None)) < 128)
    boxes = sorted((x.start, y.start, x.stop, y.stop) for y, x in ndimage.find_objects(labels))
    np.testing.assert_allclose([d.box for d in bp.read(tilted("comb")).digits], boxes, atol=2)


def test_digits_that_touch_are_cut_apart():
    ink = np.zeros((140, 220), np.uint8)
    ink[:, :140] = drawn(2)
    ink[:, 62:202] |= drawn(3)
    assert ndimage.label(ink)[1] == 1
    reading = bp.read(ink)
    assert (reading.text, reading.doubtful) == ("23", True)


@pytest.mark.parametrize("side", [16, 64, 256])
def test_bold_digits_with_no_margin(side):
    for digit in range(10):
        ink = Image.fromarray(drawn(digit, pen=26))
        ink = ImageOps.pad(ink.crop(ink.getbbox()), (16, 16)).resize((side, side))
        assert bp.read(ImageOps.invert(ink)).text == str(digit)


def test_a_notebooks_margin_is_no_one(random):
    ink = np.pad(row("406", random), 150)
    ink[30::95], ink[:, 70:73] = 0.5, 0.7
    assert bp.read(scanned(ink)).text == "406"


def test_a_one_that_nearly_fills_its_box_is_no_wall():
    page = Image.new("L", (120, 60), 255)
    draw = ImageDraw.Draw(page)
    for left in (15, 43, 71):
        draw.rectangle([left, 15, left + 28, 43], outline=0)
        draw.line([left + 14, 19, left + 14, 39], 0, 3)
    assert bp.read(page).text == "111"


def test_rows_are_read_from_the_top(random):
    reading = bp.read(scanned(np.vstack([row(text, random)[50:-50] for text in ("120", "463")])))
    assert reading.text == "120\n463"
    assert [digit.row for digit in reading.digits] == [0, 0, 0, 1, 1, 1]


def test_a_ring_around_a_digit_is_no_zero():
    page = Image.fromarray(np.pad(drawn(4), 40))
    ImageDraw.Draw(page).ellipse([15, 15, 205, 205], outline=255, width=4)
    assert bp.read(page).text == "4"


def test_blank_pages_have_no_digits(random):
    nothing = [np.ones((20, 20), np.uint8)] * 5
    blanks = [np.zeros((1, 1)), np.ones((50, 900)), random.random((99, 99)), np.zeros((9, 9, 4))]
    blanks += [
        photographed(np.zeros((300, 400)), random),
        in_shadow(Image.new("L", (400, 300), 220)),
    ]
    blanks += [photographed(written(nothing, random, ruling=r), random) for r in ("boxes", "lines")]
    for blank in blanks:
        reading = bp.read(blank)
        assert (reading.text, reading.digits, reading.doubtful) == ("", (), True)


def test_scribbles_get_no_sure_digit(random):
    for _ in range(10):
        page = Image.new("L", (240, 200), 255)
        ImageDraw.Draw(page).line(random.uniform(20, 180, 40).tolist(), 0, 4)
        assert [digit.doubtful for digit in bp.read(page).digits] in ([True], [True, True])
    zigzag = Image.new("L", (500, 200), 255)
    ImageDraw.Draw(zigzag).line([(50 + 40 * n, 160 - 120 * (n % 2)) for n in range(11)], 0, 5)
    assert {digit.doubtful for digit in bp.read(zigzag).digits} == {True}


def test_a_model_of_ones_own(random):
    x, y = digits(90, "017")
    model = bp.fit(
        (x, np.array(["O", "I", "", "", "", "", "", "Z"])[y]), format="images", epochs=12
    )
    assert bp.read(scanned(row("701", random)), model).text == "ZOI"
    with pytest.raises(bp.DataError, match="28x28"):
        bp.read(x[0], bp.Model([bp.Network([2, 2])]))


def test_the_model_in_the_package_is_small():
    assert len((files("backprop_data") / "digits.npz").read_bytes()) <= 2_000_000
