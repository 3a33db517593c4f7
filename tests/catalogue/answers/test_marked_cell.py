"""Cells that a teacher marks."""

import pytest
from without_kernel import answer_with, markdown_cell, run_of

from checker.catalogue.key import Expected
from checker.kernel.observation import Reading

CELLS = ["plot()", markdown_cell("It rises."), "print(1)"]


@pytest.mark.parametrize(
    ("cell", "written", "text"),
    [
        ("text", [1, 2, 3], "It rises."),
        ("text", [1], "plot()"),
        ("code", [1, 2, 3], "plot()\n\nprint(1)\n\nIt rises."),
        ("figure", [2], "It rises."),
        ("notebook", [3], "print(1)"),
    ],
)
def test_the_teacher_reads_what_was_written_in_either_kind_of_cell(cell, written, text):
    assert answer_with(cell=cell).reading_in(run_of(CELLS, written=written)) == Reading(value=text, cell=written[-1])


def test_the_figures_go_with_the_code():
    figures = (Reading(value="a picture"),)
    run = run_of(CELLS, {"x in exercise 1": Reading(parts=figures)}, written=[1])
    assert answer_with(cell="figure").reading_in(run).parts == figures


def test_an_empty_cell_is_no_answer_unless_the_whole_notebook_is_marked():
    assert answer_with(cell="text").reading_in(run_of(CELLS)) is None
    assert answer_with(cell="notebook").reading_in(run_of(CELLS)).value.startswith("Nothing was added")


@pytest.mark.parametrize(
    ("cell", "figures", "remark"), [("figure", 0, "Your cell drew no figure."), ("figure", 1, None), ("code", 0, None)]
)
def test_it_goes_to_the_teacher_even_without_its_figure(cell, figures, remark):
    verdict = answer_with(cell=cell).judge(Reading(value="plot()", parts=[Reading()] * figures), Expected())
    assert (verdict.status, verdict.credit, verdict.remark) == ("needs_review", 0, remark)
