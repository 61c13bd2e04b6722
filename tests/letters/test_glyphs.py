"""The alphabets, choosing characters, resizing, morphing and noise."""

import string

import numpy as np
import pytest

import backprop as bp
from backprop.letters import Glyphs, alphabet, morph, noise, read
from backprop.letters.sources import expand

X, T = bp.letters.patterns()
A, B, H = X[[0, 1, 7]]
PRINTED = {
    "A": "01110 10001 10001 11111 10001 10001 10001",
    "B": "11110 10001 10001 11110 10001 10001 11110",
    "F": "11111 10000 10000 11110 10000 10000 10000",
    "M": "10001 11011 10101 10001 10001 10001 10001",
    "P": "11110 10001 10001 11110 10000 10000 10000",
    "Q": "01110 10001 10001 10001 10101 10011 01111",
}


def test_the_six_printed_letters_are_the_articles():
    for letter, bits in PRINTED.items():
        assert X[ord(letter) - ord("A")].tolist() == [int(bit) for bit in bits.replace(" ", "")]
    assert (np.eye(26) == T).all()


def test_the_larger_alphabet_has_digits_and_polish_letters_all_different():
    glyphs = alphabet("polish")
    assert set(glyphs.names) == set(string.ascii_uppercase + string.digits + "ĄĆĘŁŃÓŚŹŻ")
    assert (glyphs.size, len(np.unique(glyphs.x, axis=0))) == ("9x14", 45)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("A-C1", "ABC1"), ("A, B,0-2", "AB012"), ("-AA-", "-A"), (".,;", ".,;"), ("Z\u0307", "Ż")],
)
def test_choosing_characters(typed, meant):
    assert expand(typed) == tuple(meant)


@pytest.mark.parametrize("typed", ["", "Z-A", "!-\uffff"])
def test_a_bad_choice_of_characters(typed):
    with pytest.raises(bp.SettingError):
        expand(typed)


@pytest.mark.parametrize(
    ("size", "rows"),
    [
        ((2, 2), "#. ##"),
        ((6, 3), "...... ..#... ..##.."),
        ((8, 6), "........ ........ ..##.... ..##.... ..####.. ..####.."),
        ((2, 1), "##"),
    ],
)
def test_resizing_trims_pads_enlarges_or_merges(size, rows):
    corner = Glyphs(("L",), np.array([[[0, 0, 0, 0], [0, 1, 0, 0], [0, 1, 1, 0]]]))
    assert corner.resized(*size).text().split() == ["L", *rows.split()]


def test_b_turns_into_h_through_a_one_pixel_a_step():
    frames = morph("B", "H")
    assert frames.shape == (12, 35)
    assert (frames[[0, 6, 11]] == [B, A, H]).all()
    assert (np.abs(np.diff(frames, axis=0)).sum(axis=1) == 1).all()
    assert (morph("b", "h") == frames).all()


def test_every_pair_goes_direct():
    glyphs = alphabet()
    for a, b in np.ndindex(26, 26):
        frames = morph(glyphs.names[a], glyphs.names[b], None, glyphs=glyphs)
        assert (frames[[0, -1]] == X[[a, b]]).all()
        assert len(frames) == 1 + (X[a] != X[b]).sum()
    assert (morph("O", "Q") == morph("O", "Q", "none")).all()


@pytest.mark.parametrize("steps", [2, 3, 11, 12, 50])
def test_any_number_of_steps_passes_the_middle_letter_and_never_turns_back(steps):
    frames = morph("B", "H", steps=steps)
    assert len(frames) == steps + 1
    assert (frames[-1] == H).all()
    assert (frames == A).all(axis=1).any()
    assert np.abs(np.diff(frames, axis=0)).sum() == pytest.approx(11)


def test_an_unknown_letter_lists_the_known_ones():
    with pytest.raises(bp.SettingError, match=r"Unknown letter '7'.*A B C"):
        morph("B", "7")


def test_flipping_changes_exactly_that_many_pixels_anywhere():
    x = np.tile(A, (3500, 1))
    changed = noise.flip(x, 3, np.random.default_rng(0)) != x
    assert (changed.sum(axis=1) == 3).all()
    assert changed.sum(axis=0) == pytest.approx(np.full(35, 300), rel=0.25)


def test_the_nearest_template_is_the_one_at_the_least_distance():
    x = noise.blur(np.repeat(X, 10, axis=0), 0.8, np.random.default_rng(0))
    assert (x - np.repeat(X, 10, axis=0)).std() == pytest.approx(0.8, rel=0.05)
    assert noise.nearest(x, X).tolist() == [np.linalg.norm(X - row, axis=1).argmin() for row in x]


def test_twins_are_reported_by_name(run, folder):
    (folder / "g.txt").write_text("O\n##\n##\n0\n##\n##\nI\n#.\n#.\nI\n#.\n#.\n")
    assert read("g.txt").twins() == [("O", "0")]
    assert "'O' and '0' have the same picture" in run("train g.txt --epochs 5", code=3).err
