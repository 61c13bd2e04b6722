"""Times the workbench's answers in Chromium: from a toggled pixel or a stroke to the updated page.

    python benchmarks/page.py [--count N]

Each time is taken in the page, from the input event until the answer to that very input has been
put into the document. The target is 50 ms at the 95th percentile; the exit status is 1 if it is missed.
"""

import argparse
import math
import sys
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))
from web.driving import begin_long_training, browser_path, on_pad, serving  # noqa: E402

TARGET = 50  # milliseconds
STROKES = 20  # to a drawing, after which the pad is cleared

# Sets `answered` to the time from the next such event until the answer is about the input as it is.
STOPWATCH = """([event, id]) => {
    const answer = document.getElementById(id);
    const pixels = () => [...document.querySelectorAll("#pixels button")]
        .map((pixel) => Number(pixel.ariaPressed === "true")).join("");
    const isFresh = () => id === "letters-verdict"
        ? answer.dataset.pixels === pixels()
        : answer.dataset.strokes === document.getElementById("pad").dataset.strokes;
    window.answered = new Promise((done) => addEventListener(event, ({ timeStamp }) => {
        new MutationObserver((_, observer) => {
            if (!isFresh()) return;
            observer.disconnect();
            done(performance.now() - timeStamp);
        }).observe(answer, { attributes: true });
    }, { once: true }));
}"""

# A run ends within seconds, so it is begun again whenever it does.
KEEP_TRAINING = """() => {
    const button = document.getElementById("letters-train");
    setInterval(() => button.textContent === "Pause" || button.click(), 20);
}"""


def timed(page, event, answer, act, *place):
    page.evaluate(STOPWATCH, [event, answer])
    act(*place)
    return page.evaluate("answered")


def toggles(page, count):
    page.click("#tab-letters")
    page.wait_for_selector("#letters-verdict[data-pixels]")
    boxes = [pixel.bounding_box() for pixel in page.locator("#pixels button").all()]
    for n in range(count):
        place = boxes[n * 11 % 35]["x"] + 9, boxes[n * 11 % 35]["y"] + 9
        yield timed(page, "pointerdown", "letters-verdict", page.mouse.click, *place)


def strokes(page, count):
    page.click("#tab-digits")
    page.wait_for_selector("#pad")
    turns = np.linspace(0, 2 * math.pi, STROKES + 1)
    start, *eight = on_pad(
        page, zip(0.5 + np.sin(2 * turns) / 8, 0.5 - np.cos(turns) / 3, strict=True)
    )
    for _ in range(math.ceil(count / STROKES)):
        page.click("#pad-clear")
        page.mouse.move(*start)
        timed(page, "pointerdown", "digits-verdict", page.mouse.down)
        for place in eight:
            yield timed(page, "pointermove", "digits-verdict", page.mouse.move, *place)
        page.mouse.up()


def train_letters(page):
    page.click("#tab-letters")
    page.wait_for_selector("#letters-verdict[data-pixels]")
    page.evaluate(KEEP_TRAINING)


def train_table(page):
    page.click("#tab-table")
    begin_long_training(page, ROOT / "examples" / "penguins.csv")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--count", type=int, default=200, help="answers for each figure")
    count, worst = parser.parse_args().count, 0
    loads = {"idle": None, "letters training": train_letters, "table training": train_table}
    print(f"{'':<18}{'answer to':<11}{'median':>8}{'95th':>8}{'worst':>8}  (ms)")
    with serving() as (address, _), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path())
        for name, load in loads.items():
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.goto(address)
            page.wait_for_selector("#letters")
            if load:
                load(page)
            for what, measure in {"a pixel": toggles, "a stroke": strokes}.items():
                median, high, most = np.percentile(list(measure(page, count)), [50, 95, 100])
                print(f"{name:<18}{what:<11}{median:>8.1f}{high:>8.1f}{most:>8.1f}", flush=True)
                worst = max(worst, high)
            if load is train_table and page.text_content("#table-train") != "Stop":
                sys.exit("The table's training ended before the timing did. Use a smaller --count.")
            page.close()
        browser.close()
    print(f"The highest 95th percentile is {worst:.1f} ms; the target is {TARGET}.")
    sys.exit(int(worst > TARGET))


if __name__ == "__main__":
    main()
