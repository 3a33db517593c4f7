"""Made-up copies, disguised as students do it."""

import random

import pytest
from helpers import LOAD, make_course, notebook
from in_process import grade_here

from checker.notebooks.cells import Cell
from checker.notebooks.parsing import parse, statement_fingerprint
from checker.teacher.shared_code import own_code_in, shared_code

ORIGINAL = """
def streak(days, limit):
    best = run = 0
    wet = [day > limit for day in days]
    for position, is_wet in enumerate(wet):
        run = run + 1 if is_wet else 0
        if run > best and position % 7 != 6:
            best = run
    return {"best": best, "share": round(sum(wet) / len(days), 3)}
"""


RENAMED = ORIGINAL.replace("best", "top").replace('"top"', '"best"').replace("run", "n").replace("wet", "w")


DISGUISES = {
    "a comment": ORIGINAL + "# mine",
    "renamed": RENAMED,
    "reordered": RENAMED.replace("    top = n = 0\n", "").replace("    for pos", "    top = n = 0\n    for pos"),
    "padded": RENAMED.replace("        if n", "        print(n)\n        unused = 3\n        if n")
    + "x = sorted([3, 1])[0] + 7",
    "padded with work": RENAMED.replace(
        "        if n", "        spare = sorted([len('abc') + 1, 2 * 3, max(4, 5), 6 - 7])\n        if n"
    ),
}


USUAL = "total = 0\nfor number in numbers:\n    if number > 0 and number < 100:\n        total += number * 2\nshare = numbers[0] / total"


def own_work(seed):
    dice = random.Random(seed)
    return "\n".join(
        f"v{n} = {dice.choice(['min', 'max', 'sum'])}(xs[{dice.randrange(99)}:]) {dice.choice('+-*/')} {dice.randrange(99)}"
        for n in range(6)
    )


def pairs_among(notebooks, given=()):
    cells = {
        name: [Cell(number=n, source=code) for n, code in enumerate(codes, 1)] for name, codes in notebooks.items()
    }
    return shared_code({name: list(own_code_in("lab.ipynb", own, frozenset(given))) for name, own in cells.items()})


@pytest.mark.parametrize("disguise", DISGUISES)
def test_one_disguised_cell_is_found_and_what_many_write_is_not(disguise):
    notebooks = {f"s{n}": [USUAL, own_work(n)] for n in range(20)}
    notebooks["s3"].append(ORIGINAL)
    notebooks["s7"].insert(0, DISGUISES[disguise])
    pairs = pairs_among(notebooks)
    assert list(pairs) == [("s3", "s7")] and {4, 5, 9} <= pairs["s3", "s7"][0].lines(0)


def test_the_starter_is_no_evidence():
    notebooks = {"ann": [ORIGINAL, own_work(1)], "bob": [ORIGINAL, own_work(2)]}
    assert pairs_among(notebooks) and not pairs_among(notebooks, {statement_fingerprint(parse(ORIGINAL).body[0])})


def test_the_teacher_sees_the_pairs_and_no_student_does(tmp_path):
    answers = {"ann": (4711, 0.987), "bob": (4711, 0.987), "cy": (4711, 0.5)}
    for student in ("ann", "bob", "cy", "dee", "eve", "fay", "gus", "hal"):
        code = {"dee": ORIGINAL, "eve": DISGUISES["padded"]}.get(student, "")
        notebook(
            tmp_path / "in" / f"{student}.ipynb",
            LOAD,
            "total, share = {}, {}".format(*answers.get(student, (32, 0.3125))),
            code,
        )
    out = tmp_path / "out"
    summary = grade_here(make_course(tmp_path / "course"), tmp_path / "in", out=out)
    assert {pair.students for pair in summary.pairs} == {("ann", "bob"), ("dee", "eve")}
    page = (out / "similar.html").read_text(encoding="utf-8")
    assert (
        "<code>4711</code>" in page
        and 'class="marked' in page
        and "similar.html#pair-1" in (out / "report.html").read_text()
    )
    assert (
        "eve"
        not in (out / "feedback" / "dee.html").read_text().partition("<body>")[2]
        + (out / "results" / "dee.json").read_text()
    )
