import json
import random

import pytest
from helpers import LOAD, RIGHT, document, notebook, snapshot, write
from stand_in_server import RECEIPT, TOKEN, as_json
from typer.testing import CliRunner
from werkzeug import Response

from checker.cli import app
from checker.errors import Unusable
from checker.student.client import Client
from checker.student.submit import NOT_HANDED_IN

PAGE = "<html><h1>nginx</h1></html>"


def submit(stand_in, *options):
    arguments = ["submit", "--course", stand_in.release, "--link", stand_in.link, *options]
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_every_notebook_goes_as_it_is_saved_with_the_files_that_it_uses(stand_in):
    folder = stand_in.lab.parent
    notebook(stand_in.lab, LOAD, "import tools", {"source": "total = 1", "outputs": [{"text": "1"}]})
    notebook(folder / "exam.ipynb", "secret = 2")
    for name in ("tools.py", "diary.txt", "data/numbers.txt"):
        write(folder / name, "x = 1")
    done = submit(stand_in)
    assert stand_in.uploads == [{n: (folder / n).read_bytes() for n in ("lab.ipynb", "exam.ipynb", "tools.py")}]
    assert done.stdout.startswith("Handed in: Rain, attempt 1, as ann.\nReceipt ab-12, at 2026-03-01 12:00:00+01:00.")
    assert "Not yet" in done.stdout and done.exit_code == 0


def test_json_is_one_document_and_a_missing_notebook_is_named(stand_in):
    done = submit(stand_in, "--json")
    assert json.loads(done.stdout)["receipt"]["code"] == "ab-12" and json.loads(done.stdout)["result"]["score"] == 0
    assert "Receipt ab-12" in done.stderr and "exam.ipynb is not in this hand-in" in done.stderr


def test_the_link_never_goes_with_the_work(stand_in):
    notebook(stand_in.lab, *RIGHT, f"check.submit({stand_in.link!r})")
    assert "Take it out" in submit(stand_in).stdout
    assert "check.submit(" in stand_in.cells_sent()[-1] and TOKEN not in str(stand_in.uploads)


def test_outputs_are_left_out_if_they_are_too_large_and_the_file_stays(stand_in, monkeypatch):
    monkeypatch.setattr("checker.student.upload.MAX_UPLOAD_BYTES", 60_000)
    notebook(stand_in.lab, *RIGHT, {"source": "plot()", "outputs": [{"text": "x" * 20_000}]})
    before = snapshot(stand_in.release)
    assert "without its outputs" in submit(stand_in).stdout
    assert stand_in.cells_sent() == [*RIGHT, "plot()"] and snapshot(stand_in.release) == before

    notebook(stand_in.lab, "open('big.bin')")
    write(stand_in.lab.with_name("big.bin"), random.Random(1).randbytes(20_000))
    with pytest.raises(Unusable, match=r"(?s)NOT handed in.*past the server's limit.*big\.bin"):
        submit(stand_in)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Response("Wait until 12:00.\x1b[2J", 429), r"Wait until 12:00.\x1b[2J"),
        (Response("It was replaced.", 401), "It was replaced. Paste it"),
        (Response(PAGE, 413, mimetype="text/html"), "too large"),
        (Response(PAGE, 502, mimetype="text/html"), "down or busy (error 502)"),
        (Response(PAGE, 200, mimetype="text/html"), "not the course's server"),
        (Response("", 307, {"Location": "/api/week 1/hand-ins"}), "not the course's server"),
        (as_json({"id": "1", "state": "done"}), "gave no reason"),
    ],
)
def test_without_a_receipt_the_work_is_not_in(stand_in, reply, words):
    stand_in.replies = [None, reply]
    with pytest.raises(Unusable) as refusal:
        submit(stand_in)
    assert refusal.value.args[0] == NOT_HANDED_IN and words in refusal.value.args[1]
    assert "nginx" not in str(refusal.value) and not stand_in.uploads


def interrupt(*_):
    raise KeyboardInterrupt


def test_neither_is_it_if_it_cannot_be_read_or_sent(stand_in, tmp_path, monkeypatch):
    write(tmp_path / "work" / "lab.ipynb", document(*RIGHT))
    write(tmp_path / "work" / "exam.ipynb", "{")
    with pytest.raises(Unusable, match=r"(?s)NOT handed in.*exam.ipynb.*cut off"):
        submit(stand_in, "--notebook", tmp_path / "work")
    monkeypatch.setattr(Client, "hand_in", interrupt)
    with pytest.raises(Unusable, match=r"(?s)NOT handed in.*You stopped it"):
        submit(stand_in)
    stand_in.stop()
    with pytest.raises(Unusable, match=r"(?s)NOT handed in.*cannot be reached"):
        submit(stand_in)


def test_after_the_receipt_it_is_in_whatever_happens(stand_in, monkeypatch):
    receipt = RECEIPT | {"is_late": True, "files": [], "student": "ann\x1b[2J"}
    stand_in.replies = [None, as_json({"id": "1", "receipt": receipt, "state": "withheld", "message": "At noon."})]
    withheld = submit(stand_in)
    assert "after the deadline" in withheld.stdout and "At noon." in withheld.stdout and "\x1b" not in withheld.stdout
    stand_in.replies = [None, None, Response(PAGE, 502, mimetype="text/html")]
    lost = submit(stand_in)
    monkeypatch.setattr(Client, "wait_for", interrupt)
    for done in (withheld, lost, submit(stand_in)):
        assert "Your work is handed in." in done.stdout and done.exit_code == 0


def test_a_course_without_a_server_takes_no_hand_in(course):
    with pytest.raises(Unusable, match=r"(?s)NOT handed in.*names no server"):
        CliRunner().invoke(app, ["submit", "--course", str(course)], catch_exceptions=False)
