"""A page in headless Chromium. In a conftest.py: `from browser import page  # noqa: F401`.

Without Chromium its tests are skipped, which conftest.py makes a failure in CI.
"""

import shutil

import pytest

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture
def page():
    """A Playwright page, 1280 by 800. `page.set_viewport_size` makes a phone of it."""
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("no Chromium on PATH: install the chromium package")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=QUIET)
        opened = browser.new_page(viewport={"width": 1280, "height": 800})
        opened.set_default_timeout(120_000)
        yield opened
        browser.close()
