import os
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driver import FLAGS, App
from tests.serving import serving

expect.set_options(timeout=60_000)  # the server's slow jobs give way to every other process


@pytest.fixture(scope="session")
def server(chromium):
    with serving() as address:
        yield address


@pytest.fixture(scope="session")
def chromium():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        (pytest.fail if os.environ.get("RANGELAB_REQUIRE_BROWSER") else pytest.skip)("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def visit(chromium, server):
    """Open the explorer as a new visitor. A console error or a request to another host fails the test."""
    apps = []

    def open_page(scene=None, address=server, context=None, **view):
        page = chromium.new_context(**{"viewport": {"width": 1440, "height": 900}, **(context or {})}).new_page()
        apps.append(App(page, address, scene, **view))
        return apps[-1]

    yield open_page
    problems = [error for app in apps for error in app.errors]
    problems += [
        url for app in apps for url in app.requests if urlsplit(url).hostname not in (None, "127.0.0.1", "localhost")
    ]
    for app in apps:
        app.page.context.close()
    assert problems == []
