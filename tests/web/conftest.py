"""The workbench, as a client without a socket and as pages in a real browser."""

import json
import os
import shlex
from pathlib import Path

import numpy as np
import pytest
from web.driving import PATIENCE, browser_path, serving

import backprop as bp
from backprop.web.app import create_app


@pytest.fixture
def client():
    return create_app().test_client()


@pytest.fixture
def ask(client):
    def post(path, status=200, **message):
        response = client.post(f"/api/{path}", data=json.dumps(message))
        assert response.status_code == status, response.text
        return response.json

    return post


@pytest.fixture
def penguins():
    return Path(__file__).parents[2] / "examples" / "penguins.csv"


@pytest.fixture
def reproduces(run):
    """Asserts that a command, typed as it is shown, makes the very weights of a model file."""

    def check(command, file):
        program, *words = shlex.split(command)
        assert program == "backprop"
        assert run(shlex.join(words), code=None).code in {0, 3}  # 3: stopped short of the target
        pairs = zip(bp.load(words[-1]).networks, bp.load(file).networks, strict=True)
        for made, given in pairs:
            np.testing.assert_array_equal(made.parameters, given.parameters)

    return check


@pytest.fixture(scope="session")
def server():
    with serving() as started:
        yield started


# Not for the session: Playwright keeps an event loop running, which other tests must not meet.
@pytest.fixture(scope="module")
def browser():
    if not (path := browser_path()):
        end = pytest.fail if os.environ.get("CI") else pytest.skip
        end("The workbench's browser tests need Chromium on PATH (Debian: apt install chromium).")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        yield (chromium := playwright.chromium.launch(executable_path=path))
        chromium.close()


@pytest.fixture
def visit(browser, server):
    """`visit("curve")` opens a tab. A console error, or a request to elsewhere, fails the test."""
    address, contexts, faults = server[0], [], []

    def note_request(request):
        if not request.url.removeprefix("blob:").startswith(address):
            faults.append(request.url)

    def open_tab(panel, beside=None, **options):
        if not beside:
            contexts.append(browser.new_context(**options))
        page = (beside.context if beside else contexts[-1]).new_page()
        page.set_default_timeout(1000 * PATIENCE)
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", faults.append)
        page.on("request", note_request)
        page.goto(f"{address}#/{panel}")
        page.wait_for_selector(f"#{panel}")
        return page

    yield open_tab
    for context in contexts:
        context.close()
    assert not faults
