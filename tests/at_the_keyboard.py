"""A person at the marking page in a real browser, and a network that is slow or fails."""

import contextlib
import os

import pytest
from helpers import ROOT

KEY_MILLISECONDS = 70
AXE = ROOT / ".tools" / "node_modules" / "axe-core" / "axe.min.js"
LOOKS = (("light", 1280), ("dark", 375))
SERIOUS = """async () => (await axe.run()).violations
    .filter((each) => ["serious", "critical"].includes(each.impact)).map((each) => [each.id, each.nodes[0].html])"""


def findings(page):
    """What axe finds serious in the page, in light on a desktop and in dark on a phone, and whether it is too wide."""
    assert AXE.exists() or not os.environ.get("CI")
    page.evaluate(AXE.read_text(encoding="utf-8") if AXE.exists() else pytest.skip("needs .ci/npm"))
    found = []
    for scheme, width in LOOKS:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        found += page.evaluate(SERIOUS)
        if page.evaluate("document.documentElement.scrollWidth") > width:
            found.append(f"wider than {width}")
    return found


def wait_until_idle(page):
    """Until all is saved and the next page has come. That can take several tries on a bad network."""
    page.wait_for_timeout(KEY_MILLISECONDS)
    page.wait_for_selector("body:not([aria-busy]):has(#saving:empty):has(#problems:empty)")


def press(page, *keys):
    """Press each key, and look at what it did before the next."""
    for key in keys:
        wait_until_idle(page)
        page.keyboard.press(key)
    wait_until_idle(page)


def type_text(page, text):
    """Type without looking, and stop to think at each |, for long enough that the page saves."""
    for number, part in enumerate(text.split("|")):
        page.wait_for_timeout(700 if number else 0)
        page.keyboard.type(part, delay=KEY_MILLISECONDS)


def disturb(page, fate, until="body"):
    """`fate` gives each request's delay in milliseconds, and "request" or "reply" if that is to be lost.

    The first reply also waits `until` the page has that element, since keys come late on a busy machine.
    """
    from playwright.sync_api import Error

    waits = [until]

    def handle(route):
        delay, lost = fate(route.request)
        with contextlib.suppress(Error):  # the tab may be closed meanwhile
            reply = None if lost == "request" else route.fetch()
            if waits:
                page.wait_for_selector(waits.pop())
            page.wait_for_timeout(delay)
            if lost:
                route.abort()
            else:
                route.fulfill(response=reply)

    page.route("**/assignment/**", handle)
