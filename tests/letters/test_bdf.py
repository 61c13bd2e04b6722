"""Reading BDF fonts."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import backprop as bp
from backprop.letters import alphabet, bdf, read

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)


def font(box, entries, charset=("ISO10646", "1")):
    head = f'STARTFONT 2.1\nFONTBOUNDINGBOX {box}\nCHARSET_REGISTRY "{charset[0]}"\n'
    head += f'CHARSET_ENCODING "{charset[1]}"\n'
    body = "".join(
        f"STARTCHAR c\nENCODING {code}\nBBX {bbx}\nBITMAP\n" + "\n".join(rows) + "\nENDCHAR\n"
        for code, bbx, rows in entries
    )
    return f"{head}{body}ENDFONT\n"


def entry(char, picture):
    rows = [np.packbits(row).tobytes().hex().upper() for row in picture]
    return ord(char), f"{picture.shape[1]} {len(picture)} 0 0", rows


SMALL = font("3 4 0 -1", [(65, "2 2 1 0", ["C0", "40"]), (106, "1 3 0 -1", ["80", "00", "80"])])


def test_glyphs_sit_on_the_baseline():
    assert bdf.parse(SMALL, "f", "Aj").text() == "A\n...\n.##\n..#\n...\n\nj\n...\n#..\n...\n#..\n"


@pytest.mark.parametrize(
    ("charset", "code", "char"),
    [
        (("ISO10646", "1"), 0x141, "Ł"),
        (("ISO10646", "1"), 0xFF21, "A"),
        (("ISO8859", "2"), 0xA3, "Ł"),
        (("KOI8", "R"), 0xF1, "Я"),
        (("Microsoft", "CP1250"), 0xA3, "Ł"),
        (("FontSpecific", "0"), 65, "A"),
    ],
)
def test_codes_follow_the_charset(charset, code, char):
    text = font("2 1 0 0", [(-1, "2 1 0 0", ["80"]), (code, "2 1 0 0", ["40"])], charset)
    assert bdf.parse(text, "f", char).pixels.tolist() == [[[0, 1]]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SMALL.replace("ENCODING 65", "ENCODING 66"), "no glyph for: A"),
        (SMALL.replace("C0\n", ""), "'A' is damaged"),
        (SMALL.replace("C0", "ZZ"), "'A' is damaged"),
        (SMALL.replace("BBX 2", "BBX -2"), "'A' is damaged"),
        (SMALL[:-20], "'j' is damaged or cut short"),
        (SMALL.replace("3 4 0", "3 99999 0"), "1 to 256 pixels"),
        ("hello", "not a BDF font"),
    ],
)
def test_faults(text, cause):
    with pytest.raises(bp.DataError, match=cause):
        bdf.parse(text, "f", "Aj")


@seeded
@given(
    arrays(np.uint8, st.tuples(st.integers(1, 18), st.integers(1, 18)), elements=st.integers(0, 1))
)
def test_any_picture_is_read_back(picture):
    text = font(f"{picture.shape[1]} {len(picture)} 0 0", [entry("Ż", picture)])
    assert bdf.parse(text.replace("\n", "\r\n"), "f", "Ż").pixels[0].tolist() == picture.tolist()


@seeded
@given(st.integers(0, len(SMALL)), st.integers(0, 6), st.text("-09F \nx", max_size=4))
def test_a_damaged_font_gives_glyphs_or_a_plain_error(start, cut, insert):
    try:
        glyphs = bdf.parse(SMALL[:start] + insert + SMALL[start + cut :], "f", "Aj")
    except bp.DataError:
        return
    assert (glyphs.names, glyphs.pixels.ndim) == (("A", "j"), 3)


@pytest.fixture
def polish_font(folder):
    glyphs = alphabet("polish")
    (folder / "pl.bdf").write_text(font("9 14 0 0", map(entry, glyphs.names, glyphs.pixels)))


@pytest.mark.usefixtures("polish_font")
def test_every_command_takes_a_font(run):
    trained = run("train pl.bdf --chars A-H,Ł,0-3 --rule adam -o m.npz --json").json
    assert (trained["layers"], trained["recognised"]) == ([126, 10, 13], 13)
    assert run("evaluate m.npz pl.bdf --json").json["right"] == 13
    assert run("morph e ł --model m.npz --json").json["frames"][-1]["recognised"] == "Ł"
    assert run("morph L T pl.bdf --rule adam --json").json["frames"][-1]["recognised"] == "T"
    assert run("sweep pl.bdf --hidden 9 --rule adam --seeds 2 --json").json["best"]["hidden"] == [9]


@pytest.mark.usefixtures("polish_font")
@pytest.mark.parametrize("source", ["pl.bdf", "polish"])
def test_a_glyph_is_fitted_as_in_training_whatever_comes_with_it(source):
    model = bp.fit(source, chars="A-Z", size="5x7", epochs=1)
    learned = model.examples().x[8]
    assert (model.examples(source, chars="I", size="5x7").x[0] == learned).all()
    assert (model.examples(source, chars="IĘŻ", size="5x7").x[0] == learned).all()


def test_format_overrules_the_name_and_the_first_line(folder):
    (folder / "font.txt").write_text("COMMENT mine\n" + SMALL)
    (folder / "glyphs.bdf").write_text(alphabet().text())
    assert bp.fit("font.txt", format="font", chars="Aj", epochs=1).labels == ("A", "j")
    assert read("glyphs.bdf", format="glyphs").size == "5x7"
