"""Open a report in Chromium, and fail if it logs an error or asks for anything but itself."""

import shutil
from contextlib import contextmanager

from helpers import need
from playwright.sync_api import sync_playwright


@contextmanager
def opened(report, width=1280, height=900):
    """Yield the Playwright page of a report's file."""
    need("chromium")
    errors, requests = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-quic"]
        )
        page = browser.new_page(viewport={"width": width, "height": height})
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", errors.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        yield page
        browser.close()
    assert errors == []
    assert {url.partition("#")[0] for url in requests if not url.startswith("data:")} == {
        report.as_uri()
    }


def is_too_wide(page):
    """Return whether the page must be scrolled sideways."""
    return page.evaluate("() => document.documentElement.scrollWidth > innerWidth")


def first_screen_text(page):
    """Return the text that can be read without scrolling or unfolding anything."""
    return page.evaluate(
        """() => [...document.querySelectorAll("main :is(h1, p, li, summary, td)")]
            .filter(e => e.checkVisibility() && e.getBoundingClientRect().bottom <= innerHeight)
            .map(e => e.textContent.replace(/\\s+/g, " ").trim()).join(" ")"""
    )
