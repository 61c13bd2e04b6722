"""Starting the workbench and a browser, for the tests and for benchmarks/page.py."""

import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

PATIENCE = 120  # seconds; only a failure waits this long
BROWSERS = ("chromium", "chromium-browser", "google-chrome")
SEVEN = [(0.35, 0.2), (0.64, 0.22), (0.45, 0.82)]  # as shares of the pad


def browser_path():
    return next(filter(None, map(shutil.which, BROWSERS)), None)


@contextmanager
def serving(**options):
    """`backprop serve` on a free port: its address and its process."""
    command = [sys.executable, "-m", "backprop", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0], process
        finally:
            process.terminate()


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def on_pad(page, points):
    box = page.locator("#pad").bounding_box()
    return [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points]


def drag(page, points, steps=3):
    page.mouse.move(*points[0])
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*point, steps=steps)
    page.mouse.up()


def begin_long_training(page, table):
    """Minutes of work on that table, in an open Table panel. Returns once it is under way."""
    page.set_input_files("#table-file", table)
    page.fill("#table [name=hidden]", "512x512x512")
    page.fill("#table [name=epochs]", "10000")
    page.click("#table-train")
    page.wait_for_selector("#table-chart .line", state="attached")
