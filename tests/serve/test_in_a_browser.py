"""Two made-up students and two assistants, from sign-in to their grades in an LMS, with the server killed on the way."""

import pytest
from at_the_keyboard import findings, press, type_text, wait_until_idle
from helpers import write
from lti_platform import running_platform
from made_up_class import HOSTILE
from playwright.sync_api import expect
from serving import serving, until, work

pytestmark = pytest.mark.slow
PATIENCE = 40_000


def test_from_sign_in_to_the_grades_in_the_lms(folder, browser):
    def window(address):
        """Each person has cookies of their own."""
        page = browser.browser.new_page()
        page.set_default_timeout(PATIENCE)
        page.goto(address)
        return page

    def hand_in(page, content):
        page.set_input_files("[type=file]", write(folder / "lab.ipynb", content))
        page.get_by_role("button", name="Hand in").click()
        expect(page.locator("#receipt")).to_contain_text("Your work is handed in.")

    def look_at(*pages):
        assert [found for page in pages if (found := findings(page))] == []

    with running_platform() as lms:
        with serving(folder) as (server, links):
            url = links["una"].partition("/link/")[0]
            lms.register(url, links["una"])
            course_page = window(lms.launch_url("ann", "rain", framed=True))
            with course_page.expect_popup() as opened:
                course_page.frame_locator("iframe").get_by_text("Open in a new window").click()
            ann, bob = opened.value, window(lms.launch_url("bob", "rain"))
            hand_in(ann, work(why="One storm did it."))
            expect(ann.locator("#feedback")).to_contain_text("4 of 6 points, so far", timeout=PATIENCE)
            look_at(ann, bob)
            hand_in(bob, work(total="import time\ntime.sleep(2)\ntotal = 5", why=HOSTILE))
            server.kill()

        with serving(folder, "--port", url.rpartition(":")[2]):
            expect(bob.locator("#feedback")).to_contain_text("total is 5", timeout=PATIENCE)
            una = window(links["una"])
            una.get_by_role("link", name="Hand-ins").click()
            expect(una.locator(".everyone td:nth-child(3)")).to_have_text(["4", "2"], timeout=PATIENCE)

            tia, tom = window(links["tia"]), window(links["tom"])
            for assistant in (tia, tom):
                press(assistant, "n")
            for_ann, for_bob = sorted((tia, tom), key=lambda page: "One storm" not in page.inner_text("#answer"))
            assert "window.ran" in for_bob.text_content("#answer") and for_bob.evaluate("window.ran") is None
            type_text(for_ann, "2cWhich storm?")
            press(for_bob, "3", "n")
            press(for_ann, "Escape", "n")
            expect(for_ann.locator("h1")).to_have_text("Nothing needs you now")
            assert "Which storm?" not in window(links["ann"]).content() and lms.grades("rain") == {}

            lms.is_failing = True
            una.get_by_role("button", name="Release the marks").click()
            expect(una.locator("#lms-grades")).to_contain_text("2 failing", timeout=PATIENCE)
            lms.is_failing = False
            until(lambda: lms.grades("rain") == {"ann": 5, "bob": 2})

            ann.get_by_role("link", name="Rainfall").click()
            expect(ann.locator("main")).to_contain_text("Which storm?")
            ann.get_by_label("The answer").select_option("Exercise 3, why")
            ann.get_by_label("Why it should").fill("There was only one.")
            ann.get_by_role("button", name="Ask for a second look").click()
            press(for_bob, "o", "n")
            expect(for_bob.locator(".second-look")).to_contain_text("There was only one.")
            press(for_bob, "1")
            for_bob.get_by_label("Your reply").fill("So there was.")
            for_bob.get_by_role("button", name="Send the reply").click()
            wait_until_idle(for_bob)
            names = [page.inner_text("nav a.soft") for page in (for_bob, for_ann)]
            assert all(f"by {name}" in for_bob.inner_text("#history") for name in names)
            until(lambda: lms.grades("rain") == {"ann": 6, "bob": 2})
            ann.reload()
            expect(ann.locator("main")).to_contain_text("So there was.")

            look_at(ann, una, for_bob)
            una.get_by_role("link", name="People").click()
            wait_until_idle(una)
            look_at(una)
