"""A small made-up class that is graded once, and a browser."""

import shutil

import pytest
from helpers import BROWSER_FLAGS, tool, write
from in_process import grade_here
from made_up_class import make_rainfall, work


@pytest.fixture(scope="session")
def graded(tmp_path_factory, own_environment):
    folder = tmp_path_factory.mktemp("marking")
    for student, why in (("ann", "Same."), ("bob", "Same."), ("cy", "Other.")):
        write(folder / "in" / f"{student}.ipynb", work(why))
    grade_here(make_rainfall(folder / "course"), folder / "in", out=folder / "out")
    return folder


@pytest.fixture
def out(graded, tmp_path):
    return shutil.copytree(graded / "out", tmp_path / "out")


@pytest.fixture
def browser():
    """Its tabs share their storage. An error in a script, or a breach of a page's policy, fails the test.

    While it is open, this thread can start no kernel.
    """
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=tool("chromium"), args=BROWSER_FLAGS)
        context, errors = chromium.new_context(), []
        context.set_default_timeout(20_000)
        context.on("weberror", lambda error: errors.append(error.error.message))
        context.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        yield context
    assert errors == []
