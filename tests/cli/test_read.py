from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

CODE = Path(__file__).parents[2] / "examples" / "postcode.jpg"


def test_each_digit_has_its_confidence_and_runner_up(run):
    first, *lines = run("read", CODE).out.splitlines()
    assert first == f"{CODE}: 00-950"
    (result,) = run("read --json", CODE).json
    assert (result["file"], result["text"], result["doubtful"]) == (str(CODE), "00-950", False)
    for line, digit in zip(lines, result["digits"], strict=True):
        shown = [digit["label"], f"{digit['confidence']:.1%}", "runner-up", digit["runner_up"]]
        assert line.split()[:4] == shown


def test_a_bad_file_does_not_stop_the_others(run, folder):
    (folder / "cut.jpg").write_bytes(CODE.read_bytes()[:3000])
    outcome = run("read --json cut.jpg missing.png .", CODE, code=1)
    assert [result["text"] for result in outcome.json] == [None, None, None, "00-950"]
    assert "cut.jpg is damaged or cut short" in outcome.err
    assert "no file missing.png" in outcome.err


def test_doubt_is_shown_in_the_text_and_the_plot(run, folder):
    page = Image.new("L", (200, 200), 255)
    page.save("$blank$.png")
    ImageDraw.Draw(page).line(np.random.default_rng(0).uniform(20, 180, 40).tolist(), 0, 4)
    page.save("scribble.png")
    out = run("read $blank$.png scribble.png --plot found.svg", CODE).out
    assert "$blank$.png: no digits found\nscribble.png: ? (doubtful)" in out
    drawing = (folder / "found.svg").read_text("utf-8")
    assert (drawing.count("stroke: #2e8b67"), drawing.count("stroke: #d9722b")) == (5, 1)


def test_the_plot_never_replaces_a_picture_that_is_read(run, folder):
    (folder / "code.jpg").write_bytes(CODE.read_bytes())
    run("read code.jpg --plot code.jpg --force", code=2)
    assert (folder / "code.jpg").read_bytes() == CODE.read_bytes()
