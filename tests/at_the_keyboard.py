"""A person at the marking page in a real browser, and a network that is slow or fails."""

import contextlib

KEY_MILLISECONDS = 70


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


def disturb(page, fate):
    """`fate` gives each request's delay in milliseconds, and "request" or "reply" if that is to be lost."""
    from playwright.sync_api import Error

    def handle(route):
        delay, lost = fate(route.request)
        with contextlib.suppress(Error):  # the tab may be closed meanwhile
            reply = None if lost == "request" else route.fetch()
            page.wait_for_timeout(delay)
            if lost:
                route.abort()
            else:
                route.fulfill(response=reply)

    page.route("**/assignment/**", handle)
