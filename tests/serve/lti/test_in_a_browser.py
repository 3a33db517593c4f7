import pytest
from helpers import BROWSER_FLAGS, tool, write
from lti_platform import member
from playwright.sync_api import expect, sync_playwright
from serving import make_term, serving, until, work


@pytest.mark.slow
def test_from_the_registration_to_a_grade_that_outlasts_a_kill(tmp_path, lms):
    make_term(tmp_path)
    lms.members["cy"] = member("cy", "Cy Fox")
    with serving(tmp_path) as (server, links), sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=tool("chromium"), args=BROWSER_FLAGS)
        url = links["una"].partition("/link/")[0]
        lms.add_tool(url)
        teacher = chromium.new_page()
        teacher.goto(links["una"])
        teacher.goto(f"{url}/people")
        teacher.get_by_text("Connect an LMS").click()
        for name, value in lms.details.items():
            teacher.fill(f"[name={name}]", value)
        teacher.get_by_text("Save the registration").click()
        teacher.get_by_text("No course of the LMS is connected yet").wait_for()
        teacher.goto(lms.launch_url("una", "rain"))
        teacher.get_by_text("Connect this course").click()

        course_page = chromium.new_page()
        course_page.goto(lms.launch_url("cy", "rain", framed=True))
        with course_page.expect_popup() as opened:
            course_page.frame_locator("iframe").get_by_text("Open in a new window").click()
        student = opened.value
        student.set_input_files("[type=file]", write(tmp_path / "lab.ipynb", work(why="")))
        student.get_by_role("button", name="Hand in").click()
        student.get_by_text("Receipt").first.wait_for()

        lms.is_failing = True
        teacher.get_by_text("Release the marks").click()
        expect(teacher.locator("main")).to_contain_text("Cy Fox (cy): localhost", timeout=60_000)
        server.kill()

    lms.is_failing = False
    with serving(tmp_path, "--port", url.rpartition(":")[2]):
        assert until(lambda: lms.grades("rain")) == {"cy": 4}
