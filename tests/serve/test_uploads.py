"""Receipts, and the limits on what a student sends."""

import hashlib
import io
import zipfile
from datetime import timedelta

import pytest
from serving import work

from checker.serve import tables
from checker.student.protocol import MAX_UPLOAD_BYTES


@pytest.fixture
def idle(site):
    """A site that grades nothing."""
    site.term.grading.queue.close()
    return site


def test_a_receipt_names_files_that_are_on_disk_as_they_were_sent(idle, folder):
    ann = idle.visitor("ann")
    reply = ann.api("rain/hand-ins", work(), name="../../My <lab>.ipynb").json
    [path] = (folder / "out" / "rain" / "submissions" / "ann").glob("*/*")
    assert path.read_text() == work() and path.parent.name == f"1-{reply['receipt']['code']}"
    assert reply["receipt"]["files"] == [{"name": "My _lab_.ipynb", "size": len(work()), "sha256": hashlib.sha256(work().encode()).hexdigest()}]  # fmt: skip
    sent = zipfile.ZipFile(io.BytesIO(ann.client.get(f"/me/attempts/{reply['id']}/files.zip").data))
    assert [sent.read(name).decode() for name in sent.namelist()] == [work()]


def test_what_cannot_be_taken_is_refused_with_the_reason(idle):
    ann = idle.visitor("ann")
    for reply, status, words in (
        (ann.api("rain/hand-ins", "x" * (MAX_UPLOAD_BYTES + 1)), 413, "limit of 30 MB"),
        (ann.api("rain/hand-ins", "%PDF", name="lab.pdf"), 422, "no notebook"),
        (ann.api("rain/hand-ins", ""), 422, "no notebook"),
        (ann.api("snow/hand-ins", work()), 404, "no assignment called snow"),
        (ann.api("rain/checks", work(), exercise="9"), 422, "no exercise 9"),
        (idle.visitor("tia").api("rain/hand-ins", work()), 422, "Only a student"),
    ):
        assert reply.status_code == status and words in reply.text
    assert not idle.term.assignments["rain"].hand_ins()


def test_a_flood_is_refused_and_others_go_on(idle):
    ann, bob = idle.visitor("ann"), idle.visitor("bob")
    assert [ann.api("rain/checks", work()).status_code for _ in range(4)] == [200, 200, 200, 429]
    replies = [ann.api("rain/hand-ins", work()) for _ in range(61)]
    assert replies[0].status_code == 200 and "limit of 60 in a minute" in replies[-1].text
    assert bob.api("rain/hand-ins", work()).status_code == 200


@pytest.mark.slow
def test_the_teachers_limit_on_checks_refuses_no_hand_in_and_gives_none_its_feedback_early(site_with, monkeypatch):
    site = site_with("checks_per_hour: 2\n")
    ann = site.visitor("ann")
    assert [ann.upload(f"rain/{kind}", work()).state for kind in ("checks", "hand-ins")] == ["done", "done"]
    assert "allows 2 checks an hour" in ann.api("rain/checks", work()).text
    withheld = ann.upload("rain/hand-ins", work(total="total = 5"))
    site.wait_until_recorded()
    assert (withheld.state, withheld.receipt.attempt, withheld.result) == ("withheld", 2, None)
    assert "total is 5" not in ann.go(f"/me/attempts/{withheld.id}").page and "2 of 6" not in ann.go("/me/rain/").page

    monkeypatch.setattr("checker.serve.uploads.now", lambda: tables.now() + timedelta(minutes=61))
    assert (
        "total is 5" in ann.go(f"/me/attempts/{withheld.id}").page and ann.upload("rain/checks", work()).state == "done"
    )


def test_a_hand_in_that_cannot_be_stored_gets_no_receipt(idle, folder):
    (folder / "out" / "rain" / "submissions").write_text("in the way")
    ann = idle.visitor("ann").go("/me/rain/")
    assert ann.send("/me/rain/", {"files": (io.BytesIO(work().encode()), "lab.ipynb")}) == 503
    assert "Nothing was handed in" in ann.reply and not idle.term.assignments["rain"].hand_ins()
