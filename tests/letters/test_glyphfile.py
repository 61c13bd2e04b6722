"""Reading glyph files as people type and save them."""

import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import backprop as bp
from backprop.letters import Glyphs, glyphfile, read

CLEAN = "Ł\n#..\n##.\n###\n\nT\n###\n.#.\n.#.\n"
PIXELS = [[[1, 0, 0], [1, 1, 0], [1, 1, 1]], [[1, 1, 1], [0, 1, 0], [0, 1, 0]]]
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def same(glyphs, names, pixels):
    assert (list(glyphs.names), glyphs.pixels.tolist()) == (
        list(names),
        np.asarray(pixels).tolist(),
    )


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t\n\n"),
        CLEAN.replace("\n\n", "\n"),
        CLEAN.replace("\n", "\n    "),
        CLEAN.replace("#", "1").replace(".", "0"),
        CLEAN.replace("#", "1 ").replace(".", "0\xa0"),
        CLEAN.replace("Ł", "Ł:").replace("T", "T :"),
        "Ł\n100\n110\n111\nT\n###\n.#.\n.#.\n",
        "Ł;;\n1;0;0\n1;1;0\n1;1;1\n;;\nT;;\n1;1;1\n0;1;0\n0;1;0\n",
    ],
)
def test_ways_of_typing(text):
    same(glyphfile.parse(text, "typed"), "ŁT", PIXELS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1250"])
@pytest.mark.parametrize("chars", ["ĄĆĘŁŃÓŚŹŻ", "Ń", "AĄ"])
def test_ways_of_saving(tmp_path, chars, encoding):
    glyphs = read("polish", chars)
    (tmp_path / "g.txt").write_bytes(glyphs.text().encode(encoding))
    same(read(tmp_path / "g.txt"), chars, glyphs.pixels)


@pytest.mark.parametrize(
    "label", ["0", "1", "10", "#", ".", ",", "A10", "1.0v", "0101", "C#", "a b"]
)
@pytest.mark.parametrize("ink", ["#.", "10"])
def test_labels_that_look_like_pixels(label, ink):
    text = CLEAN.translate(str.maketrans("#.", ink))
    same(glyphfile.parse(text.replace("T", label), "g"), ["Ł", label], PIXELS)
    same(glyphfile.parse(text.replace("Ł", label), "g"), [label, "T"], PIXELS)


def test_an_accent_typed_apart_joins_its_letter():
    assert glyphfile.parse(CLEAN.replace("T", "Z\u0307"), "g").names == ("Ł", "Ż")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("##.", "##"), "line 3: this row of 'Ł' has 2 pixels, and the others have 3"),
        (CLEAN.replace("##.", "#x."), "line 3: this row of 'Ł' has 'x'"),
        (CLEAN.replace("T\n###", "T\n\n####"), "line 8: this row of 'T' has 4 pixels"),
        (CLEAN + "\nI\n.#.\n.#.\n", "line 11: 'I' has 2 rows of pixels, and the others have 3"),
        (CLEAN + "\nI\n", "line 11: 'I' has 0 rows"),
        (CLEAN.replace("Ł\n", ""), "line 1: pixels with no label"),
        ("", "has no glyphs"),
        ("just some words\n", "has no glyphs"),
    ],
)
def test_a_fault_is_named_with_its_line(text, cause):
    with pytest.raises(bp.DataError, match=f"^mine.txt,? {cause}"):
        glyphfile.parse(text, "mine.txt")


@st.composite
def alphabets(draw):
    letters = st.characters(categories=["L", "N", "S"], exclude_characters="01")
    label = st.text(letters, min_size=1, max_size=4).map(lambda s: unicodedata.normalize("NFC", s))
    names = draw(st.lists(label | st.integers(0, 9).map(str), min_size=1, max_size=5))
    shape = (len(names), draw(st.integers(1, 6)), draw(st.integers(2, 9)))
    return Glyphs(tuple(names), draw(arrays(np.uint8, shape, elements=st.integers(0, 1))))


@seeded
@given(alphabets(), st.sampled_from([".#", "01", (". ", "# "), ("0,", "1,")]), st.booleans())
def test_what_is_written_is_read_back(tmp_path_factory, glyphs, ink, windows):
    text = glyphs.text().translate({ord("."): ink[0], ord("#"): ink[1]})
    path = tmp_path_factory.getbasetemp() / "written.txt"
    path.write_text(text, "utf-8", newline="\r\n" if windows else "\n")
    same(read(path), glyphs.names, glyphs.pixels)


@seeded
@given(st.text("#.01 \n\r,;:A…²\0", max_size=40))
def test_any_text_gives_glyphs_or_a_plain_error(text):
    try:
        glyphs = glyphfile.parse(text, "g")
    except bp.DataError:
        return
    assert len(glyphs.pixels) == len(glyphs.names) > 0
    assert glyphs.pixels.size
