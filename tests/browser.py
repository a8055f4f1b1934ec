"""Opens pages in headless Chromium, and records what went wrong in them."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    """Yields `visit(path or URL)`, which gives the `page`, its `errors` and its `requests`.

    Those two lists keep growing while the page is open. A file is taken to be a report: its own
    address is not among the requests, and its figures are drawn when `visit` returns.
    The test is skipped where there is no browser, except in CI.
    """
    program = shutil.which("chromium")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        try:
            yield lambda address: _visit(browser, address)
        finally:
            browser.close()


@contextmanager
def firefox():
    """Yields Selenium's driver, since Playwright drives only its own build of Firefox."""
    program, driver = (
        shutil.which("firefox-esr") or shutil.which("firefox"),
        shutil.which("geckodriver"),
    )
    if not (program and driver):
        pytest.skip("Firefox and geckodriver are not both on PATH")
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = os.path.realpath(program)
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        yield browser


def _visit(browser, address):
    page = browser.new_page(viewport={"width": 1100, "height": 900})
    seen = SimpleNamespace(page=page, errors=[], requests=[])
    file = address.resolve().as_uri() if isinstance(address, Path) else None

    def requested(request):
        if request.url != file and not request.url.startswith(("data:", "blob:")):
            seen.requests.append(request.url)

    page.on("request", requested)
    page.on("pageerror", lambda error: seen.errors.append(str(error)))
    page.on("console", lambda line: line.type == "error" and seen.errors.append(line.text))
    page.goto(file or address)
    if file:
        try:
            page.wait_for_selector("body[data-drawn]")
        except Exception as error:
            raise AssertionError(f"The figures were not drawn: {seen.errors}") from error
    return seen
