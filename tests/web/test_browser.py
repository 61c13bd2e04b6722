"""All four panels, driven in Chromium. Each wait is for a condition, never for a time."""

import re
import shutil
import time

import numpy as np
import psutil
import pytest
from playwright.sync_api import expect
from web.driving import SEVEN, begin_long_training, drag, on_pad, until

import backprop as bp

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}
SEVEN_BY_KEYS = [
    "Space",
    *["ArrowRight"] * 8,
    *["ArrowDown", "ArrowDown", "ArrowLeft"] * 6,
    "Space",
]

# Done inside the page, so that the run cannot end while a slow test is looking elsewhere.
TRAIN_THEN_PAUSE = """() => new Promise((done) => {
    const [button, epoch] = ["train", "epoch"].map((id) => document.getElementById(`letters-${id}`));
    new MutationObserver((_, observer) => {
        if (epoch.max < 10) return;
        observer.disconnect();
        done(button.textContent);
        button.click();
    }).observe(epoch, { attributes: true });
    button.click();
})"""


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("button", name=f"Download {name}").click()
    started.value.save_as(path := f"given-{name}")
    return path


def command(page):
    return page.locator("section:visible code").text_content()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def swipe(page, points):
    session = page.context.new_cdp_session(page)
    for n, (x, y) in enumerate(points):
        touch = {"type": "touchMove" if n else "touchStart", "touchPoints": [{"x": x, "y": y}]}
        session.send("Input.dispatchTouchEvent", touch)
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def double_click(page, x, y):
    """The events carry one time, so they make a double click however slowly they are sent."""
    session = page.context.new_cdp_session(page)
    mouse = {"x": x, "y": y, "button": "left", "clickCount": 1, "timestamp": time.time()}
    for kind in ("mousePressed", "mouseReleased") * 2:
        session.send("Input.dispatchMouseEvent", mouse | {"type": kind})


def finish(page):
    page.click("#letters-finish")
    expect(page.locator("#letters-train")).to_have_text("Replay")


def shows(page, pixels):
    """Waits for the answer to these pixels."""
    flat = "".join(str(int(pixel)) for pixel in pixels)
    expect(page.locator("#letters-verdict")).to_have_attribute("data-pixels", flat)


def on_board(page, x, y):
    """Where the board's own axis labels put that point."""
    labels = page.locator("#board text")
    ends = [labels.get_by_text(text, exact=True).all() for text in ("0", "10")]
    (bottom, left), (top, right) = ([each.bounding_box() for each in pair] for pair in ends)
    left, right = (box["x"] + box["width"] / 2 for box in (left, right))
    bottom, top = (box["y"] + box["height"] / 2 for box in (bottom, top))
    return left + (right - left) * x / 10, bottom + (top - bottom) * y / 10


def passes_through(page, places):
    """Waits until the line on the screen is within two pixels of each place."""
    script = """(places) => {
        const line = document.querySelector("#board polyline");
        const points = [...line.points].map((p) => p.matrixTransform(line.getScreenCTM()));
        return points.length && places.every(([x, y]) => points.some((p, n) => {
            const q = points[n + 1];
            if (!q || x < p.x || x > q.x) return false;
            const slope = (q.y - p.y) / (q.x - p.x);
            return Math.abs(p.y + slope * (x - p.x) - y) / Math.hypot(1, slope) < 2;
        }));
    }"""
    until(lambda: page.evaluate(script, [list(place) for place in places]))


def read_text(page):
    strokes = page.locator("#pad").get_attribute("data-strokes")
    expect(page.locator("#digits-verdict")).to_have_attribute("data-strokes", strokes)
    return page.locator("#digits-verdict").get_attribute("data-text")


def test_letters_are_stepped_paused_and_taken_away(visit, reproduces):
    page = visit("letters")
    status = page.locator("#letters-status")
    expect(status).to_contain_text("Untrained")
    page.fill("#letters [name=hidden]", "3")
    page.click("#letters-step")
    expect(status).to_contain_text("At epoch 1:")
    expect(page.locator("#hidden-neurons button")).to_have_count(3)
    assert page.evaluate(TRAIN_THEN_PAUSE) == "Pause"
    expect(page.locator("#letters-train")).to_have_text("Train")
    page.fill("#letters-epoch", "7")
    expect(status).to_contain_text("At epoch 7:")
    assert "--epochs 7 " in command(page)
    reproduces(command(page), download(page, "letters.npz"))


def test_letters_answer_pixels_morphs_and_clicks(visit):
    page, model, (x, _) = visit("letters"), bp.fit(), bp.letters.patterns()
    finish(page)
    expect(page.locator("#letters-status")).to_contain_text(f"epoch {model.history.epochs:,}")
    page.locator("#alphabet").get_by_text("F", exact=True).click()
    shows(page, x[5])
    expect(page.locator("#letters-verdict b")).to_have_text("F")
    for place in np.flatnonzero(x[4] != x[5]):
        page.locator("#pixels button").nth(place).click()
    shows(page, x[4])
    expect(page.locator("#letters-verdict b")).to_have_text("E")

    page.get_by_label("Hidden neuron 2", exact=True).click()
    shown = page.locator("#neuron-values dd").first.text_content().replace("−", "-")
    total = model.network.weights[0][1] @ x[4] + model.network.biases[0][1]
    assert float(shown) == pytest.approx(total, rel=1e-3)

    page.fill("#morph-step", "6")
    shows(page, x[0])
    expect(page.locator("#letters-verdict b")).to_have_text("A")
    page.select_option("#morph-from", "Z")
    shows(page, x[25])


def test_earlier_runs_are_kept_and_tabs_are_apart(visit):
    page = visit("letters")
    finish(page)
    first, other = page.locator("#letters-status").text_content(), visit("letters", beside=page)
    other.fill("#letters [name=hidden]", "2")
    finish(other)
    expect(other.locator("#letters-status")).to_contain_text("Short of the target")
    expect(other.locator("#runs button")).to_have_count(0)

    page.fill("[name=eta]", "0.9")
    finish(page)
    expect(page.locator("#letters-chart .thin")).to_have_count(1)
    page.get_by_role("button", name="10 hidden, η 0.2").click()
    expect(page.locator("#letters-status")).to_have_text(first)
    expect(page.locator("#runs button")).to_contain_text("η 0.9")


def test_the_curve_follows_its_points(visit, reproduces):
    page = visit("curve")
    status, points = page.locator("#curve-status"), page.locator(".point")
    expect(status).to_contain_text("RMSE")
    page.click("#curve-clear")
    expect(status).to_contain_text("two points")
    places = [on_board(page, *point) for point in [(1, 2), (3, 8), (5, 5), (7, 7), (9, 1)]]
    for place in places:
        page.mouse.click(*place)
    passes_through(page, places)
    drag(page, [places[2], moved := on_board(page, 5, 2)])
    passes_through(page, [*places[:2], moved, *places[3:]])
    double_click(page, *places[3])
    expect(points).to_have_count(4)
    drag(page, [moved, (5, 300)])
    expect(points).to_have_count(3)

    page.select_option("[name=rule]", "adam")
    page.fill("#curve [name=hidden]", "4")
    expect(page.locator("#bends figure")).to_have_count(4)
    passes_through(page, [*places[:2], places[4]])
    assert "--hidden 4 --rule adam" in command(page)
    shutil.copy(download(page, "points.csv"), "points.csv")
    reproduces(command(page), download(page, "curve.npz"))
    page.evaluate("() => { window.setTimeout = () => 0; }")  # holds the replay at its first frame
    page.click("#curve-replay")
    expect(status).to_contain_text("at epoch 0")


def test_drawn_digits_are_read(visit):
    page = visit("digits")
    drag(page, on_pad(page, SEVEN))
    assert read_text(page) == "7"
    expect(page.locator("#digits-verdict b")).to_have_text("7")
    shares = [int(text[:-1]) for text in page.locator("#digit-bars small").all_text_contents()]
    assert (len(shares), np.argmax(shares)) == (10, 7)
    brightest = "(c) => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some("
    brightest += "(value, n) => n % 4 == 0 && value > 250)"
    assert [c.evaluate(brightest) for c in page.locator("#seen, #maps canvas").all()][:2] == [
        True
    ] * 2
    drag(page, on_pad(page, [(0.17, 0.2), (0.15, 0.82)]))
    assert read_text(page) == "17"
    page.click("#pad-clear")
    assert read_text(page) == ""


def test_a_dropped_table_is_learned_and_its_text_stays_text(visit, penguins, reproduces, folder):
    name, target = "<img src=x>.csv", "<i>kind</i> 'of' $bird"
    text = penguins.read_text().replace("species", target).replace("Gentoo", "<u>Gentoo</u>")
    (folder / name).write_text(text)
    page = visit("table")
    script = """(panel, [name, text]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], name));
        panel.dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    page.locator("#table").evaluate(script, [name, text])
    page.select_option("[name=target]", target)
    page.get_by_role("checkbox", name="year").uncheck()
    page.click("#table-train")
    expect(page.locator("#table-status")).to_contain_text("Trained")
    expect(page.locator("#table-name")).to_have_text(name)
    expect(page.locator("#notes")).to_contain_text(f"Target {target}: 3 classes")
    expect(page.locator("#answers")).to_contain_text("<u>Gentoo</u>")
    expect(page.locator("#table :is(img, u, i:not(.swatch))")).to_have_count(0)
    assert page.locator("#table-chart .line.plus").count() > 0
    assert page.locator("#table-chart .line.minus").count() > 0
    assert "--ignore year" in command(page)
    reproduces(command(page), download(page, "table.npz"))
    accuracy = bp.load("table.npz").facts["test"]["accuracy"]
    assert accuracy > 0.9
    expect(page.locator("#score .verdict b")).to_have_text(f"{accuracy:.1%}")


def test_a_file_is_read_as_it_is_told(visit, reproduces, folder):
    rows = (f"0{n % 9 + 1}/02/2024|{n % 7},5|{n % 3}|{n % 2}\n" for n in range(12))
    (folder / "odd.txt").write_text("".join(rows))
    page = visit("table")
    page.set_input_files("#table-file", "odd.txt")
    expect(page.locator("#problem")).to_contain_text("--dates")
    for name, value in {"header": "no", "decimal": "comma", "dates": "month-first"}.items():
        page.select_option(f"[name={name}]", value)
    typed = {"separator": "|", "encoding": "cp1250", "missing": "x", "categorical": "3"}
    for name, value in typed.items():
        page.fill(f"[name={name}]", value)
        page.keyboard.press("Tab")
    expect(page.locator("#preview small")).to_have_text(
        ["date", "number", "text", "number, to predict"]
    )
    expect(page.locator("#preview tr").last.locator("td")).to_have_text(
        ["2024-03-02", "2.5", "2", "0"]
    )
    page.click("#table-train")
    expect(page.locator("#score")).to_contain_text("12 rows that it was trained on")
    assert "--no-header" in command(page)
    reproduces(command(page), download(page, "table.npz"))


def test_stopping_or_closing_ends_only_that_tabs_training(visit, server, penguins):
    workers = psutil.Process(server[1].pid).children
    page = visit("table")
    begin_long_training(page, penguins)
    other = visit("table", beside=page)
    other.set_input_files(
        "#table-file", {"name": "bad.csv", "mimeType": "text/csv", "buffer": b"\n"}
    )
    expect(other.locator("#problem")).to_contain_text("bad.csv")
    expect(other.locator("#notes li")).to_have_count(0)
    expect(page.locator("#problem")).to_be_hidden()
    begin_long_training(other, penguins)
    until(lambda: len(workers()) == 2)
    other.get_by_role("button", name="Stop").click()
    until(lambda: len(workers()) == 1)
    expect(page.locator("#table-train")).to_have_text("Stop")
    page.close()
    until(lambda: not workers())


def test_the_keyboard_is_enough(visit):
    page, pixels = visit("letters"), bp.letters.patterns()[0][0].copy()
    shows(page, pixels)
    press(page, *["Tab"] * 3, "Enter")
    expect(page.locator("#letters-status")).to_contain_text("At epoch 1:")
    press(page, *["Tab"] * 8, "ArrowDown", "ArrowRight", "Space")
    pixels[6] = 1 - pixels[6]
    shows(page, pixels)
    press(page, "Tab", "Tab", "ArrowRight")
    expect(page.locator("#neuron-name")).to_have_text("Hidden neuron 2")

    page.locator("#tab-letters").press("ArrowRight")
    expect(page.locator("#curve-status")).to_contain_text("RMSE")
    page.locator("#board").focus()
    press(page, "Shift+ArrowLeft", "Enter", "Tab", "ArrowUp", "Tab", "Delete")
    moved = re.compile(r"^0.8,3.2 3.8,6.2 .* 4,5$")
    expect(page.locator("#curve-status")).to_have_attribute("data-points", moved)

    page.locator("#tab-curve").press("ArrowRight")
    expect(page.locator("#pad")).to_be_visible()
    press(page, "Tab", "Tab", *SEVEN_BY_KEYS)
    assert read_text(page) == "7"


def test_a_phone_has_room_and_a_finger_draws(visit):
    page, pixels = (
        visit("letters", **PHONE, color_scheme="dark"),
        bp.letters.patterns()[0][0].copy(),
    )
    page.locator("#pixels button").nth(7).tap()
    pixels[7] = 1 - pixels[7]
    shows(page, pixels)
    for panel in ("letters", "table", "curve", "digits"):
        page.tap(f"#tab-{panel}")
        expect(page.locator(f"#{panel}")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    swipe(page, on_pad(page, SEVEN))
    page.wait_for_selector("#digits-verdict[data-text='7']")
