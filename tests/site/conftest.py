"""Fixtures that build the site once and serve it under `SUBPATH`."""

import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

REPOSITORY_ROOT = Path(__file__).parents[2]
SUBPATH = "courses/stats"
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
# These start spare renderers, and renderers for a toolbar that a headless window never shows.
DISABLED_FEATURES = (
    "RenderDocument",
    "SpareRendererForSitePerProcess",
    "InitialWebUI",
    "PreloadTopChromeWebUI",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxPopup",
    "WebUIReloadButton",
)
# Chromium would restyle a chapter's formulas after each chunk that it parses.
DEFER_LAYOUT_SCRIPT = """{
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("article { display: none !important }");
    document.adoptedStyleSheets = [sheet];
    addEventListener("DOMContentLoaded", () => { document.adoptedStyleSheets = []; });
}"""


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    site_directory = tmp_path_factory.mktemp("host") / SUBPATH
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", str(site_directory)]
    process = subprocess.run(command, cwd=REPOSITORY_ROOT, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return site_directory


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def base_url(site):
    document_root = site.parents[SUBPATH.count("/")]
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=document_root)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{SUBPATH}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    executable = next(filter(None, map(shutil.which, BROWSERS)), None)
    if executable is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            f"none of {', '.join(BROWSERS)} is on the PATH"
        )
    with sync_playwright() as playwright:
        arguments = ["--disable-gpu", f"--disable-features={','.join(DISABLED_FEATURES)}"]
        yield playwright.chromium.launch(executable_path=executable, args=arguments)


@pytest.fixture(scope="module")
def open_page(browser):
    """A function that returns a page with the given options, in a context that closes with the page."""

    def open_page(**options):
        page = browser.new_page(**options)
        page.add_init_script(DEFER_LAYOUT_SCRIPT)
        return page

    return open_page
