"""`check(4)` and `check.submit()` in a release for a server."""

import pytest
from helpers import LOAD, document, markdown, notebook
from stand_in_server import TOKEN

from checker.inline import Check

AS_ON_COLAB = """
import json, sys, types
reply = {{"ipynb": json.loads({!r})}}
sys.modules["google.colab._message"] = types.SimpleNamespace(blocking_request=lambda *_, reply=reply, **__: reply)
"""


@pytest.fixture
def page(stand_in, jupyter, editor, tmp_path):
    """The release's notebook, of a student who has given their link."""
    stand_in.client()
    jupyter.run_all(
        "import platformdirs, pathlib; platformdirs.real = platformdirs.user_config_path\n"
        f"platformdirs.user_config_path = lambda name, appauthor, at=pathlib.Path: at({str(tmp_path)!r}, 'config', name)"
    )
    yield editor(stand_in.lab, {"load": LOAD, "total": "total = 1", "share": "share = 2"})
    jupyter.run_all(
        "import platformdirs, sys; platformdirs.user_config_path = platformdirs.real\n"
        "sys.modules.pop('google.colab._message', None)"
    )


def test_a_check_sends_each_cell_as_it_was_last_run_or_saved(stand_in, page):
    page.run("load", "share", total="total = 5")
    shown = page.ask("check(1)")
    assert "total = 5" in stand_in.cells_sent() and "total = 1" not in stand_in.cells_sent()
    assert "in cell 4, line 1." in shown and "lacks your change to cell 4" in shown  # as Jupyter numbers it
    page.cells["total"] = "total = 6"
    page.save()
    assert "lacks your change" not in page.ask("check.why(1)") and "total = 6" in stand_in.cells_sent()
    assert "If you have written your answer, save it" in page.ask("check(3)")


def test_the_link_is_asked_for_once(stand_in, page, jupyter, tmp_path):
    [kept] = (tmp_path / "config" / "check" / "links").iterdir()
    kept.unlink()
    assert "needs the personal link" in page.ask("check(1)")
    jupyter.typing = [stand_in.link]
    assert TOKEN not in page.ask("check(1)") and page.ask("check(2)").startswith("Not yet")


def test_only_a_yes_hands_in_and_only_what_is_saved(stand_in, page, jupyter):
    notebook(stand_in.lab.with_name("exam.ipynb"), "secret = 2")
    assert page.ask("check.submit()").startswith("NOT handed in")  # nobody can be asked, as under nbconvert
    jupyter.typing = [""]
    assert page.ask("check.submit()").startswith("NOT handed in")
    page.run(total="total = 5")
    jupyter.typing = ["yes"]
    assert "NOT handed in: you have no receipt.\nlab.ipynb was last saved before" in page.ask("check.submit()")
    assert stand_in.uploads == []

    page.save()
    jupyter.typing = ["Yes "]
    shown = page.ask("check.submit()")
    assert shown.startswith("Handed in: Rain") and "Not yet" in shown
    assert stand_in.uploads == [{file.name: file.read_bytes() for file in stand_in.lab.parent.glob("*.ipynb")}]


def test_a_scratch_notebook_does_not_take_the_place_of_the_work(stand_in, page, jupyter, editor):
    scratch = editor(stand_in.lab.with_name("Untitled.ipynb"), {"a": "x = 1"})
    jupyter.typing = ["yes"]
    assert "does not look like lab.ipynb" in scratch.ask("check.submit()") and stand_in.uploads == []


def test_on_colab_the_page_gives_the_notebook(stand_in, page, jupyter):
    notebook(stand_in.lab.with_name("exam.ipynb"), "secret = ...")
    jupyter.open(stand_in.release, "no file.ipynb").setup()
    jupyter.typing = ["yes"]
    assert "cannot find this notebook's file" in page.ask("check.submit()")

    jupyter.run_all(AS_ON_COLAB.format(document(markdown("Because."), "total = 9")))
    assert "in cell 2 from the top, line 1" in page.ask("check(1)")
    jupyter.typing = ["yes"]
    assert "exam.ipynb is not in this hand-in" in page.ask("check.submit()")
    assert stand_in.cells_sent() == ["Because.", "total = 9"]


def test_a_headless_run_neither_asks_nor_sends(stand_in, monkeypatch):
    monkeypatch.setenv("CHECK_HEADLESS", "1")
    monkeypatch.chdir(stand_in.release)
    Check().submit(stand_in.link)
    assert stand_in.requests == []
