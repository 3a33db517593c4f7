"""The buttons that export."""

import base64
import io
import zipfile

from bs4 import BeautifulSoup
from in_process import Tab

GRADEBOOK = (
    "Student,ID,SIS Login ID,Section,Quiz (1),Lab (2)\nPoints Possible,,,,5,10\nA,1,ann,,,3\nB,2,bob,,,\nC,3,cy,,,4\n"
)


def plan(tab, content=GRADEBOOK, name="../grades.csv", **fields):
    form = {"lms": "canvas", "column": "", "gradebook": (io.BytesIO(content.encode()), name)} | fields
    reply = tab.client.post("/assignment/out/export/grades", data=form)
    return BeautifulSoup(reply.text, "html.parser")


def test_the_download_is_the_file_whose_changes_were_shown(out):
    tab = Tab(out).open("ann")
    tab.mark(1)
    assert [button.text for button in plan(tab).select("button")] == ["Quiz (1)", "Lab (2)"]
    shown = plan(tab, column="Lab (2)")
    assert [[cell.text for cell in row.select("td")[:3]] for row in shown.select("tr:has(td)")] == [["ann", "3", "7"], ["cy", "4", "4"], ["bob", "", "7"]]  # fmt: skip
    content = base64.b64decode(shown.select_one("[download]")["href"].partition(",")[2]).decode()
    assert [line.rpartition(",")[2] for line in content.splitlines()[2:]] == ["7", "7", "4"]
    assert "3 columns" in plan(tab, column="Lab (2)", per_exercise="on").text


def test_a_file_that_is_no_gradebook_is_named(out):
    words = plan(Tab(out), "a,b\n1,2\n", "list.csv").text
    assert "list.csv" in words and "/" not in words.partition("list.csv")[0]


def test_the_zip_says_whose_feedback_has_changed(out):
    tab, address = Tab(out), "/assignment/out/export/feedback"
    assert tab.go(address).text("summary") == "New: 3 students"
    assert len(zipfile.ZipFile(io.BytesIO(tab.client.post(address).data)).namelist()) == 3
    tab.open("cy").mark(1)
    assert tab.go(address).text("details[open] a") == "cy"
