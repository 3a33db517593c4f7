"""The HTML pages in a real browser, and what CI reads."""

import json
import os
import re
from xml.etree import ElementTree

import pytest
from helpers import BROWSER_FLAGS, LOAD, RIGHT, cli, grade, make_course, notebook, tool, write

HOSTILE = "<img src=x onerror=alert(1)>&#1 ::error::x ##[error]y|[a](b)"


ERROR = "total = int(" + repr("</pre><script>alert(1)</script>") + ")"


SHOUT = "raise ValueError('\\r::set-env name=A::b ##[add-mask]c \\x1b\\x00 <b>|%0A')\nshare = 1"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    work = folder / "class"
    notebook(work / "ann.ipynb", *RIGHT)
    notebook(work / "bob.ipynb", *RIGHT)
    for name in ("cy", "dee"):
        notebook(work / f"{name}.ipynb", LOAD, f"total = 25  # {name}", "share = 0.77")
    notebook(work / f"{HOSTILE if os.name == 'posix' else '&#1'}.ipynb", ERROR, SHOUT + " # " + "x" * 300)
    write(work / "eve.ipynb", "")
    environment = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(folder / "summary.md")}
    done = grade(make_course(folder / "course"), work, out=folder / "out", env=environment)
    write(folder / "log", done.stdout + done.stderr)
    return folder


@pytest.mark.slow
def test_the_pages_in_a_browser(graded):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=tool("chromium"), args=BROWSER_FLAGS)
        page, requests = browser.new_page(viewport={"width": 360, "height": 700}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((graded / "out" / "report.html").as_uri())
        text = page.inner_text("body")
        for words in ("You left out the last row.", "They gave 0.77, and the answer is 0.3125", "is empty"):
            assert words in text
        assert "eve.ipynb is empty" in page.inner_text(".todo")
        assert max(bar.bounding_box()["height"] for bar in page.locator(".columns i").all()) > 50
        links = page.eval_on_selector_all(".everyone th a", "links => links.map(link => link.href)")
        assert len(links) == 6
        for address in (page.url, *links):
            page.goto(address)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
            assert page.locator("script, img").count() == address.endswith("report.html")  # its own script
            assert page.pdf().startswith(b"%PDF")
        page.goto((graded / "out" / "feedback" / "cy.html").as_uri())
        assert "total = 25  # cy" in page.locator(".their-cell", has_text="left out the last row").inner_text()
        assert not re.search(r"32|0\.3125", page.inner_text("body"))
        assert all(address.startswith("file:") and address.endswith(".html") for address in requests)


def test_junit_is_well_formed_whatever_students_write(graded):
    cases = list(ElementTree.parse(graded / "out" / "junit.xml").iter("testcase"))
    assert len(cases) == 6 and any("<script>" in failure.text for case in cases for failure in case)


def commands(log):
    """What GitHub's runner would obey."""
    assert "##[" not in log
    return [line.strip() for line in log.splitlines() if line.strip().startswith("::")]


def test_a_class_under_github_actions(graded):
    assert {command.split()[0] for command in commands((graded / "log").read_text())} == {"::warning"}
    summary = (graded / "summary.md").read_text()
    assert "| ann | graded | 2 / 2 |" in summary and "<" not in summary and "[a]" not in summary


@pytest.mark.parametrize("options", [pytest.param([], marks=pytest.mark.slow), ["--json"]])
def test_a_student_under_github_actions(course, tmp_path, options):
    reach = "import os\nassert 'GITHUB_STEP_SUMMARY' not in os.environ\nos.write(1, b'::error::raw\\n')\ntotal = 32"
    summary = tmp_path / "summary.md"
    environment = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary), "GITHUB_WORKSPACE": str(tmp_path)}
    write(tmp_path / "student" / ".git" / "HEAD", "")  # as the example checks it out
    notebook(tmp_path / "student" / "work" / "a,b.ipynb", reach, SHOUT)
    done = cli("all", "--notebook", tmp_path / "student", *options, cwd=course, env=environment)
    [command] = commands(done.stdout + done.stderr)
    assert (
        command.startswith("::error file=work/a%2Cb.ipynb,title=Exercise 1%3A Sums::Not yet: share")
        and "%250A" in command
    )
    assert "1 of 2 points" in summary.read_text() and "<b>" not in summary.read_text()
    assert not options or json.loads(done.stdout)["score"] == 1
