"""The live notebook as a student meets it: in a real JupyterLab, in Chromium."""

import json
import os
import secrets
import socket
import subprocess
import sys
import urllib.request

import pytest
from helpers import BROWSER_FLAGS, cli, make_course, tool, wait_for, write

from checker.student.progress import Progress

pytestmark = pytest.mark.slow
CATALOGUE = """
exercises:
  - {id: 1, notebook: lab.ipynb, answers: [total], hints: ["Use `sum`.", Take all of them.]}
  - {id: 2, notebook: other.ipynb, solution: far = 1, answers: [far]}
"""
LOAD = "numbers = [int(line) for line in open('data/numbers.txt')]"


def is_up(address):
    try:
        return urllib.request.urlopen(address, timeout=5).status == 200
    except OSError:
        return False


@pytest.fixture
def jupyterlab(tmp_path):
    """JupyterLab has an environment of its own, since one of its dependencies slows every import of nbformat."""
    course = make_course(tmp_path / "course", CATALOGUE, [LOAD, "total = sum(numbers)"])
    cli("build", cwd=course)
    uv = [sys.executable, "-m", "uv"]
    subprocess.run([*uv, "venv", "-q", "--python", sys.executable, tmp_path / "env"], check=True)
    subprocess.run([*uv, "pip", "install", "-q", "--python", tmp_path / "env", "jupyterlab"], check=True)
    kernel = {"argv": [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"], "display_name": "Python", "language": "python"}  # fmt: skip
    write(tmp_path / "jupyter" / "kernels" / "python3" / "kernel.json", json.dumps(kernel))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port, token = probe.getsockname()[1], secrets.token_hex(8)
    options = [f"--port={port}", "--ip=127.0.0.1", f"--IdentityProvider.token={token}", "--no-browser", "--allow-root"]
    options += ["--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate", "--LabApp.extension_manager=readonly", "--LabApp.expose_app_in_browser=True"]  # fmt: skip
    folders = {"JUPYTER_PATH": str(tmp_path / "jupyter"), "HOME": str(tmp_path)}
    server = subprocess.Popen(
        [tmp_path / "env" / "bin" / "jupyter-lab", *options], cwd=course, env=os.environ | folders
    )
    try:
        wait_for(lambda: is_up(f"http://127.0.0.1:{port}/api"), 120)
        yield course, f"http://127.0.0.1:{port}/lab/tree/exercises/lab.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait(60)


def test_editing_checking_and_restarting(jupyterlab, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    course, address = jupyterlab
    Progress(statuses={"2": "passed"}).save(course)
    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=tool("chromium"), args=BROWSER_FLAGS)
        page = browser.new_page(viewport={"width": 1200, "height": 1500})
        page.goto(address)
        cells = page.locator(".jp-CodeCell")
        setup, load, answer, checking = (cells.nth(number) for number in range(4))
        expect(page.locator("#jp-main-statusbar")).to_contain_text("Idle")

        def run(cell, code=None):
            cell.locator(".cm-content").click()
            if code:
                page.keyboard.press("Control+a")
                page.keyboard.insert_text(code)
            page.keyboard.press("Control+Enter")
            return expect(cell.locator(".jp-OutputArea"))

        for cell, code in ((setup, None), (load, None), (answer, "total = sum(numbers)")):
            run(cell, code)
        run(checking).to_contain_text("Check passed: total is right.")
        run(answer, "1 / 0")
        run(checking).to_contain_text("the last run of its cell failed: cell 5, line 1")
        run(answer, "total = sum(numbers[:2])\nextra = 1")
        run(checking).to_contain_text("total is 25, which is not right.")
        run(checking, "check.why(1)").to_contain_text("Look at numbers[:2] in cell 7, line 1")
        page.screenshot(path=tmp_path / "why.png")
        run(checking, "check.hint(1)").to_contain_text("Hint 1 of 2: Use sum.")
        expect(checking.locator(".jp-OutputArea code")).to_have_text("sum")
        run(answer, "total = sum(numbers)")
        run(checking, "from checker import check\ncheck()").to_contain_text("Check passed")

        def save():
            page.evaluate("jupyterapp.shell.currentWidget.context.save()")

        run(checking, "from checker import check\ncheck(1)").to_contain_text("was last saved before you changed cell")
        save()
        run(checking).to_have_text("Check passed: total is right.")
        load.locator(".cm-content").click()
        page.keyboard.press("Control+End")
        page.keyboard.insert_text("[1:]")
        save()
        run(checking).to_contain_text("cell 2 was changed and not run. Run it again.")
        page.screenshot(path=tmp_path / "changed.png")
        run(load)
        run(checking).to_contain_text("ran before you changed numbers")
        run(load, LOAD)
        save()
        run(checking).to_have_text("Check passed: total is right.")

        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        run(checking).to_contain_text("has not run yet. Run the cells from there on.")
        browser.close()
    assert Progress.load(course).statuses == {"1": "passed", "2": "passed"}
