"""Which notebooks count as identical, and what the teacher sees of a group."""

import shutil

import pytest
from helpers import LOAD, SHARE, TOTAL, make_course, markdown, notebook
from in_process import grade_here, publish_here

from checker.gradebook.folder import open_gradebook
from checker.gradebook.tables import Remembered
from checker.notebooks.cells import Cell
from checker.teacher import similar
from checker.teacher.links import Links
from checker.teacher.shared_code import line_fingerprint
from checker.teacher.similar import code_of, groups_in, similar_groups, similar_page
from checker.teacher.summary import summaries

TASK = markdown("Read the numbers from the file, add them all up, and then say what share of the total the first is.")
PROSE = markdown("The first number is <b>about</b> a third, which surprised me as it is not the largest.")
ONE_LINERS = [f"{name} = rain.groupby('town').mm.{name}()" for name in ("min", "max", "mean", "median", "sum")]
LOOP = """total = 0
for position, number in enumerate(numbers):
    if number > 0 and position % 7 != 6:
        total += number
share = round(numbers[0] / max(total, 1), 4)
wet = [number > share for number in sorted(numbers)]"""


def groups_among(notebooks, starter=()):
    def cell(number, source):
        is_code = isinstance(source, str)
        return Cell(number=number, source=source if is_code else source["source"], is_code=is_code)

    work = {id: {"lab": tuple(cell(*each) for each in enumerate(cells, 1))} for id, cells in enumerate(notebooks)}
    given = frozenset(line_fingerprint(cell(0, each).source) for each in starter)
    return [(group.students, group.evidence) for group in groups_in(work, given)]


def others(count):
    return [[TASK, f"total = {n}"] for n in range(count)]


@pytest.mark.parametrize("copies", [2, 6, 20, 30])
@pytest.mark.parametrize(
    "cells",
    [
        [TOTAL, PROSE],
        [markdown("第一个数大约占总数的三分之一")],
        [f"{TOTAL}  # I tried a loop first, but this is much shorter"],
        [LOOP],
        [LOOP.replace(":", "")],
    ],
    ids=["prose", "Chinese", "a comment", "a long answer", "a syntax error"],
)
def test_identical_notebooks_are_one_group_of_any_size(cells, copies):
    groups = groups_among([[TASK, *cells]] * copies + others(30 - copies), [TASK])
    assert groups == [(tuple(range(copies)), "identical notebooks")]


@pytest.mark.parametrize("copies", [2, 30])
@pytest.mark.parametrize(
    "cells",
    [[], [TOTAL, SHARE], ["total = sum(numbers[:-1])  # add up", SHARE], [f"total = {' + '.join('abcdefghij' * 2)}"]],
    ids=["untouched", "right", "one slip", "one long line"],
)
def test_short_answers_are_never_listed(cells, copies):
    assert groups_among([[TASK, *cells]] * copies + others(30 - copies), [TASK]) == []


def test_what_the_others_have_too_is_no_prose_of_ones_own_even_without_a_starter():
    assert groups_among([[TASK, TOTAL]] * 2 + others(8)) == []


def test_many_short_answers_count_unless_most_of_the_class_has_each():
    assert groups_among([ONE_LINERS] * 2 + others(10)) == [((0, 1), "identical notebooks")]
    assert groups_among([ONE_LINERS] * 8 + others(4)) == []
    assert groups_among([ONE_LINERS] * 8 + [[*ONE_LINERS[:4], "sum = rain.mm.sum()"]] * 2) == []


def test_the_order_of_cells_and_blank_lines_hide_no_copy():
    copy = [PROSE, "", f"\n{SHARE}  \n", TOTAL]
    assert groups_among([[TOTAL, SHARE, PROSE], copy]) == [((0, 1), "identical notebooks, but for the order")]


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("similar")
    work = {
        "ann": [TOTAL, SHARE, PROSE],
        "bob": [TOTAL, SHARE, PROSE],
        "cy": [TOTAL, SHARE],
        "dee": [TOTAL, SHARE],
        "eve": [f"# by eve\n{LOOP}"],
        "fay": [LOOP.replace("position", "at")],
    }
    for student, cells in work.items():
        notebook(folder / "in" / f"{student}.ipynb", TASK, LOAD, *cells)
    course = make_course(folder / "course", reference=[TASK, LOAD, TOTAL, SHARE])
    grade_here(course, folder / "in", out=folder / "out")
    return folder / "out"


@pytest.fixture
def book(graded, tmp_path):
    return open_gradebook(shutil.copytree(graded, tmp_path / "out"))


def test_the_teacher_sees_the_groups_and_no_student_does(graded):
    _, identical, shared = (graded / "similar.html").read_text(encoding="utf-8").split("<section")
    assert "identical notebooks" in identical and 'href="feedback/bob.html"' in identical
    assert "&lt;b&gt;about" in identical and "Read the numbers" not in identical
    assert 'id="group-2"' in shared and "1 cell of code in common" in shared
    assert "Shared lines: 2, 3, 4, 5, 6, 7." in shared and "Shared lines: 1, 2, 3, 4, 5, 6." in shared
    for path in ("feedback/eve.html", "results/eve.json"):
        assert "fay" not in (graded / path).read_text(encoding="utf-8")


def test_names_can_be_hidden(book):
    class Hiding(Links):
        def name(self, student_id):
            return "someone"

        def student(self, student_id, exercise=None):
            return "#"

        def their_text(self, text, student_id):
            return text.replace("eve", "someone")

    with book.transaction():
        students = summaries(book, book.students())
        page = similar_page(book, similar_groups(book, students), students, Hiding(book.assignment, students))
    assert "# by someone" in page and "eve" not in page.partition("<body>")[2]


def test_little_is_shown_of_a_large_group_or_a_long_cell(book, monkeypatch):
    monkeypatch.setattr(similar, "MAX_LINES", 4)
    with book.transaction():
        students = summaries(book, book.students())
        group = similar_groups(book, students)[1]
        large = group._replace(students=group.students * 100)
        [cells] = code_of(book, large, students, Links(book.assignment, students))
    assert [len(cell.lines) for cell in cells] == [4] * similar.MAX_STUDENTS


def test_what_an_older_version_remembered_is_made_again_and_only_once(book, monkeypatch):
    page = (book.out / "similar.html").read_bytes()
    with book.transaction():
        for name in ("shared code", "similar"):
            book.session.merge(Remembered(name=name, made_from="pairs", text='[[["ann", "cy"], [], []]]'))
    publish_here(book.out)
    monkeypatch.delattr(similar, "groups_in")
    monkeypatch.delattr(similar, "code_of")
    publish_here(book.out)
    assert (book.out / "similar.html").read_bytes() == page


def test_a_cell_is_cut_into_pieces_only_once(book, monkeypatch):
    with book.transaction():
        students = summaries(book, book.students())
        groups = similar_groups(book, students)
        book.session.merge(Remembered(name="shared code", made_from="another class", text="[]"))
        monkeypatch.delattr("checker.teacher.shared_code._pieces_in")
        assert similar_groups(book, students) == groups != []
