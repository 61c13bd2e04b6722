import struct
import zlib

import numpy as np
import pytest
from pages import encoded
from PIL import Image

from backprop.errors import DataError, TooBigError
from backprop.images import pictures

GREY = np.array([[0, 51, 102], [153, 204, 255]], np.uint8)


def seen(source):
    return np.asarray(pictures.load(source, 100)[0].convert("L"))


@pytest.mark.parametrize(
    "source",
    [
        GREY,
        GREY.tolist(),
        GREY / 255,
        GREY.astype(float),
        GREY[..., None],
        np.dstack([GREY] * 3),
        GREY.astype(np.uint16) * 257,
        Image.fromarray(GREY),
        encoded(Image.fromarray(GREY.astype(np.uint16) * 257)),
        encoded(Image.fromarray(GREY / np.float32(255)), "TIFF"),
        encoded(Image.fromarray(GREY).convert("CMYK"), "TIFF"),
        encoded(Image.fromarray(GREY).convert("RGBA")),
        encoded(Image.fromarray(GREY), "GIF"),
        encoded(Image.fromarray(GREY), "BMP"),
    ],
    ids=lambda source: type(source).__name__,
)
def test_every_form_of_a_picture_gives_the_same_pixels(source):
    np.testing.assert_array_equal(seen(source), GREY)


def test_a_photo_taken_sideways_is_turned_upright():
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned a quarter clockwise
    file = encoded(Image.fromarray(np.rot90(GREY)), exif=exif)
    np.testing.assert_array_equal(seen(file), GREY)
    assert pictures.load(file, 100)[1] == (3, 2)


@pytest.mark.parametrize(("ink", "paper"), [(0, 255), (255, 0)])
def test_ink_on_nothing_gets_paper_that_shows_it(ink, paper):
    layer = np.dstack([np.full((4, 4), ink), 255 * np.eye(4)]).astype(np.uint8)
    np.testing.assert_array_equal(seen(Image.fromarray(layer)), np.where(np.eye(4), ink, paper))


def test_a_page_with_clear_corners_gets_more_paper():
    page = np.full((9, 9, 4), [220, 220, 220, 255], np.uint8)
    page[4, 4, :3], page[0, 0] = 10, 0
    assert seen(page)[[0, 4], [0, 4]].tolist() == [220, 10]


def test_a_large_photo_is_loaded_small():
    image, size = pictures.load(encoded(Image.new("L", (3200, 1600), 90), "JPEG"), 100)
    assert (image.size, size) == ((100, 50), (3200, 1600))


def test_fitting_keeps_the_proportions_on_the_pictures_own_paper():
    tall = np.full((8, 4), 200, np.uint8)
    tall[2:6, 1:3] = 0
    expected = np.pad(tall, [(0, 0), (2, 2)], constant_values=200)
    np.testing.assert_array_equal(pictures.fitted(Image.fromarray(tall), (8, 8), 1)[0], expected)


@pytest.mark.parametrize("side", [9000, 60_000])
def test_an_absurd_size_is_refused_from_the_header(side):
    file = bytearray(encoded(Image.new("L", (1, 1))))
    file[16:24] = struct.pack(">II", side, side)
    file[29:33] = struct.pack(">I", zlib.crc32(file[12:29]))
    with pytest.raises(TooBigError, match="too many pixels"):
        pictures.load(file, 100)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"", "not a picture"),
        (encoded(Image.effect_noise((50, 50), 40))[:900], "cut short"),
        (np.array([[np.nan, 1]]), "0..1 or 0..255"),
        (-np.ones((2, 2)), "0..1 or 0..255"),
        (np.ones((2, 2, 7)), "3 or 4 channels"),
        (np.ones((0, 2)), "empty"),
        ([[1, 2], [3]], "differ in length"),
        (None, "not NoneType"),
    ],
    ids=range(8),
)
def test_what_is_no_picture_is_refused(source, message):
    with pytest.raises(DataError, match=message):
        pictures.load(source, 100)
