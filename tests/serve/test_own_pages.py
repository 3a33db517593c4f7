"""What a student sees, before and after the marks are released."""

import io
import re
import zipfile
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from helpers import LOAD, document
from in_process import scores
from made_up_class import HOSTILE
from serving import TWICE, work

pytestmark = pytest.mark.slow

ONLY_SMALL = "def twice(n):\n    return 2 * n if n < 100 else 0"


def everything_shown(visitor, id):
    pages = [visitor.go(address).page for address in ("/me/", f"/me/attempts/{id}", "/me/rain/")]
    return " ".join([*pages, visitor.api(f"uploads/{id}").text])


def test_hidden_answers_and_marks_show_only_once_they_are_released(site, folder):
    ann, una = site.visitor("ann"), site.visitor("una")
    reply = ann.upload("rain/hand-ins", work(twice=ONLY_SMALL, why=HOSTILE))
    assert [exercise.status for exercise in reply.result.exercises] == ["passed", "passed", "needs_review"]
    site.wait_until_recorded()
    assert una.go("/").follow("Mark 1 answer").mark(2, comment="Which storm?") == 200
    assert not re.search("31337|Hidden check|Which storm|Partly", everything_shown(ann, reply.id))
    assert ann.send("/me/rain/second-look", {"answer": "Exercise 3, why", "reason": "So."}) == 422

    assert una.follow("Hand-ins").press_button("Release the marks") == 200
    shown = everything_shown(ann, reply.id)
    assert "4 of 6 points" in shown and "Hidden checks: 0 of 1" in shown and "Which storm?" in shown
    assert not re.search("31337|62674|<script>window|<img src=x", shown)
    assert "have been released" in ann.api("rain/hand-ins", work()).text

    for _ in range(2):
        assert ann.send("/me/rain/second-look", {"answer": "Exercise 3, why", "reason": "<b>It is right.</b>"}) == 200
    assert len(una.go("/").html.select(".todo li")) == 1 and "<b>" not in una.follow("Take a second look").page
    assert una.mark(1) == una.send(*una.form(".second-look", reply="You are right.")) == 200
    assert "Una Ash (una) replied: You are right." in ann.go("/me/rain/").text().replace(":You", ": You")
    assert "Nothing needs you" in una.go("/").page and scores(folder / "out" / "rain") == {"ann": "5"}
    assert una.follow("Hand-ins").press_button("Withdraw") == 200 and "Which storm" not in ann.go("/me/rain/").page


def test_the_starter_holds_no_key_and_a_notebook_reaches_no_file_of_the_server(site, folder):
    ann = site.visitor("ann")
    starter = zipfile.ZipFile(io.BytesIO(ann.client.get("/me/rain/starter.zip").data))
    catalogue = starter.read("rain/exercises.yaml").decode()
    assert "url: http://localhost" in catalogue and "31337" not in catalogue
    assert not [name for name in starter.namelist() if "key" in name or "reference" in name]

    [copy] = (folder / "out" / "rain" / ".check" / "courses").glob("*/course/exercises.yaml")
    paths = [folder / "out" / "links.csv", folder / "term" / "rain" / "exercises.yaml", copy]
    reads = f"import os\ntotal = 1000\nfor path in {list(map(str, paths))}:\n    try: total += len(os.read(os.open(path, 0), 9))\n    except OSError: total += 1"
    assert (
        "total is 1003"
        in ann.upload("rain/checks", document(reads), exercise="1").result.exercises[0].answers[0].message
    )


def test_deadlines_and_extensions_follow_the_courses_time_zone(site_with, tmp_path):
    in_tokyo = datetime.now(UTC).astimezone(ZoneInfo("Asia/Tokyo"))
    site = site_with(
        f"timezone: asia/tokyo\ndue: {in_tokyo - timedelta(hours=1):%Y-%m-%d %H:%M}\nlate: {{per_day: 0.5}}\n"
    )
    ann, bob, una = map(site.visitor, ("ann", "bob", "una"))
    receipt = ann.upload("rain/hand-ins", work()).receipt
    assert receipt.is_late and receipt.time.endswith("+09:00") and re.search("Was due .* JST", ann.go("/me/").text())
    bob.upload("rain/hand-ins", work())
    site.wait_until_recorded()
    assert scores(tmp_path / "out" / "rain") == {"ann": "1", "bob": "1"}

    later = f"{in_tokyo + timedelta(hours=1):%Y-%m-%dT%H:%M}"
    assert una.follow("Hand-ins").press_button("Set it", person="ann", due=later) == una.press_button("Release") == 200
    site.wait_until_recorded()
    assert scores(tmp_path / "out" / "rain") == {"ann": "4", "bob": "1"}
    assert "by your extension" in ann.go("/me/rain/").page and "Your marks" not in ann.page
    assert "took 3 points off" in bob.go("/me/rain/").page and not ann.upload("rain/hand-ins", work()).receipt.is_late


def test_the_latest_notebook_that_can_be_read_counts(site, folder):
    ann = site.visitor("ann")
    for content in (work(), document(LOAD, "total = 5", TWICE), "{not a notebook"):
        reply = ann.upload("rain/hand-ins", content)
    site.wait_until_recorded()
    assert reply.result.exercises[0].answers[0].diagnosis == "unreadable"
    assert scores(folder / "out" / "rain") == {"ann": "2"} and len(ann.go("/me/rain/").html.select("main ol li")) == 3
