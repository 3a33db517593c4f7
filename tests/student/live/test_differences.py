"""What a live check says when the kernel and the saved notebook differ. test_agreement.py tries random steps."""

import nbformat
import pytest
from helpers import LOAD, cli, make_course, notebook

from checker.student.progress import Progress

pytestmark = pytest.mark.slow

CELLS = {"load": LOAD, "large": "large = [n for n in numbers if n >= 7]", "total": "total = sum(large)"}
PASSED = "Check passed: total is right."
TO_BE_SURE = " Restart the kernel and run all cells to see what grading will."


@pytest.fixture
def book(editor, lab):
    """A saved notebook whose cells have run as 2, 3 and 4."""
    book = editor(lab / "lab.ipynb", CELLS)
    book.run(*CELLS)
    return book


@pytest.mark.parametrize("ids", ["saved", "own", "none"])
def test_an_edit_is_named_until_it_is_both_run_and_saved(editor, lab, ids):
    book = editor(lab / "lab.ipynb", CELLS, ids)
    book.run(*CELLS)
    assert book.ask("check(1)") == PASSED
    book.cells["large"] = "large = [n for n in numbers if n > 7]"
    book.save()
    assert book.ask("check(1)") == "Not yet: cell 3 was changed and not run. Run it again."
    assert Progress.load(lab.parent).statuses == {"1": "passed"}
    book.run(large="limit = 6\nlarge = [n for n in numbers if n > limit]", total=CELLS["total"])
    unsaved = "Note: lab.ipynb was last saved before you changed cell 7. Save it, since grading reads the file."
    assert book.ask("check(1)") == f"{PASSED}\n{unsaved}"
    book.save()
    assert book.ask("check(1)") == PASSED


def test_comments_and_cells_that_the_answer_does_not_need_make_no_difference(book):
    book.cells |= {"total": "total = sum( large )  # all of them", "half": "half = 1 / 0"}
    book.save()
    book.run("load", other="mean = 1")
    assert book.ask("check(1)") == PASSED


@pytest.mark.parametrize("ids", ["saved", "own"])
def test_what_only_ipython_can_run_is_as_saved_too(editor, lab, ids):
    cells = {"indented": "  part = 2\n", "magic": "%%capture\nmore = 30", "total": "\n%time total = part + more"}
    book = editor(lab / "lab.ipynb", cells, ids)
    book.run(*cells)
    assert book.ask("check(1)") == PASSED


def test_a_deleted_line_is_missed_before_its_cell_runs_and_after(book):
    book.cells["large"] = "pass"
    book.save()
    assert "cell 3 was changed and not run" in book.ask("check(1)")
    book.run("large", "total")
    assert book.ask("check(1)").startswith("Not yet: large is left over")


def test_a_cell_that_was_emptied_is_not_asked_to_run(book):
    book.cells["large"] = ""
    book.save()
    assert book.ask("check(1)").startswith("Not yet: large is left over")


def test_a_cell_that_was_deleted_and_put_back_counts_again(book):
    book.delete("large")
    assert "large is left over" in (said := book.ask("check(1)")) and "before you deleted a cell" in said
    book.add("large", CELLS["large"], 1)
    book.save()
    assert book.ask("check(1)") == PASSED


def test_before_the_first_check_it_is_not_guessed_which_is_newer(book):
    book.restart(set_up=False)
    book.run("load", "large", total="total = 32")
    assert book.ask("check(1)").endswith("cell 3 ran other code than the saved lab.ipynb has. Run it again, and save.")


def test_after_a_restart_it_asks_for_the_cell_that_is_lacking(book):
    book.restart()
    book.run("total")
    assert book.ask("check(1)").startswith("Not yet: cell 1 from the top, with `numbers = [int(line) for")
    book.run("load", "large")
    assert book.ask("check(1)") == "Not yet: cell 2 ran before cell 5 set large. Run cell 2 again."
    book.restart()
    book.run("load", "large")
    assert "cell 3 from the top, with `total = sum(large)`, has not run yet" in book.ask("check(1)")


def test_a_step_that_stopped_before_its_input_was_there_is_not_forgotten(editor, lab):
    book = editor(lab / "lab.ipynb", {"load": LOAD, "less": "numbers.pop()", "total": "total = sum(numbers)"})
    book.run("less", "load", "total")
    assert book.ask("check(1)") == "Not yet: cell 2 ran before cell 3 set numbers. Run cell 2 again."


def test_a_name_that_is_set_further_down_is_told_as_it_is(editor, lab):
    book = editor(lab / "lab.ipynb", {id: CELLS[id] for id in ("load", "total", "large")})
    book.run(*book.cells)
    assert "cell 3, line 1 uses large before cell 4 sets it" in book.ask("check(1)")
    book.run("total")
    note = "Note: cell 6 got large from cell 4, but in the saved lab.ipynb no cell above sets it."
    assert book.ask("check(1)") == f"{PASSED}\n{note}{TO_BE_SURE}"


def test_a_later_cell_that_sets_the_answer_is_named(editor, lab):
    book = editor(lab / "lab.ipynb", CELLS | {"later": "total = 0"})
    book.run(*CELLS)
    assert book.ask("check(1)").startswith(f"{PASSED}\nNote: cell 4 from the top, with `total = 0`, has not run yet.")
    book.run("later", "total")
    assert "total from cell 7, but in the order of the saved lab.ipynb it comes from cell 6" in book.ask("check(1)")


@pytest.mark.parametrize("more", ["total += 1", "add(1)"])
def test_a_change_that_was_made_twice_is_named(editor, lab, more):
    start = "total = 30\ndef add(n):\n    global total\n    total += n"
    book = editor(lab / "lab.ipynb", {"start": start, "more": more})
    book.run("start", "more", "more")
    assert (
        book.ask("check(1)") == f"{PASSED}\nNote: cell 4 used total as an earlier run of that cell left it.{TO_BE_SURE}"
    )


def test_a_part_that_is_set_again_and_a_module_that_is_imported_again_are_no_difference(editor, lab):
    cells = {"start": "import operator\nsums = {}", "part": "sums['all'] = 1", "total": "total = operator.add(sums['all'], 2)"}  # fmt: skip
    book = editor(lab / "lab.ipynb", cells)
    book.run(*cells)
    book.run(scratch="import operator", part="sums['all'] = 30")
    book.delete("scratch")
    book.save()
    assert book.ask("check(1)") == "Not yet: cell 4 ran before you changed sums in cell 6. Run cell 4 again."
    book.run("total", "total")
    assert book.ask("check(1)") == PASSED


def test_a_slip_in_a_name_is_named_although_the_old_name_is_left_over(book):
    book.run(total="totl = sum(large)")
    assert book.ask("check(1)").startswith("Not yet: there is no total. Did you mean your totl, in cell 5?")


@pytest.mark.parametrize("has_file", [True, False])
def test_a_search_puts_a_new_cell_above_the_one_that_needs_it(editor, lab, has_file):
    book = editor(lab / "lab.ipynb", {"load": LOAD, "total": "total = sum(large)"})
    if not has_file:
        book.file.unlink()
    book.run("load", "total", large=CELLS["large"])
    note = "\nNote: the saved lab.ipynb lacks your change to cell 4. Save it, and ask again to be sure."
    assert book.ask("check.why(1)") == PASSED + note * has_file


def test_without_a_file_nothing_is_said_of_saving_or_of_the_order(jupyter, tmp_path):
    catalogue = "exercises: [{id: 1, notebook: lab.ipynb, answers: [points_2]}]"
    book = jupyter.open(make_course(tmp_path, catalogue, ["points = 3", "points_2 = points * 2"]) / "exercises")
    book.setup()
    book.run("answer", "points_2 = points * 2")
    book.run("given", "points = 3")
    assert book.check(1) == "Not yet: cell 2 ran before cell 3 set points. Run cell 2 again."
    book.run("answer", "points_2 = points * 2")
    assert book.check(1) == "Check passed: points_2 is right."
    book.open(tmp_path / "exercises").run("given", "points = 3")
    assert book.check(1) == "Not yet: points_2 is not set yet. Run the cells above."


def test_an_exercise_of_another_notebook_is_sent_there(jupyter, lab):
    notebook(lab / "lab.ipynb", LOAD)
    assert jupyter.open(lab).check(4) == "Exercise 4 is in other.ipynb. Open that notebook, and check it there."
    jupyter.run("far", "far = 1")
    assert "Note: exercise 4 belongs in other.ipynb." in jupyter.check(4)
    assert "Note: exercise 4 belongs in other.ipynb." in jupyter.open(lab, "renamed.ipynb").check(4)


def test_two_cells_that_set_one_name_before_the_first_check_cost_no_pass(jupyter, lab):
    assert jupyter.open(lab).run_all(LOAD, "total = sum(numbers)", "numbers = [1]") == [""] * 3
    assert jupyter.check(1) == PASSED


def test_answers_with_a_place_are_compared_at_that_place(editor, tmp_path):
    catalogue = """
    exercises:
      - {id: 1, notebook: lab.ipynb, solution: "xs = [1, 2]", answers: [{name: xs, at: cell}]}
      - {id: 2, notebook: lab.ipynb, solution: "xs = [3]\\nsum(xs)", answers: [{name: the sum, cell: shown}]}
    """
    course = make_course(tmp_path, catalogue, None)
    cli("build", cwd=course)
    file = course / "exercises" / "lab.ipynb"
    cells = {cell.id: cell.source for cell in nbformat.read(file, 4).cells if cell.cell_type == "code"}
    first, second = (id for id in cells if id.startswith("answer"))
    book = editor(file, cells | {first: "xs = [1, 2]", second: "xs = [3]\nsum(xs)"})
    book.run(*book.cells)
    assert book.ask("check(1)") == "Check passed: xs is right."
    book.cells[second] = "xs = [3]\nlen(xs)"
    book.save()
    assert book.ask("check(1)") == "Check passed: xs is right."
    assert "was changed and not run" in book.ask("check(2)")


def test_a_change_to_a_read_only_cell_is_named(editor, tmp_path):
    given = {"id": "given", "source": "part = 2", "metadata": {"tags": ["read-only"]}}
    catalogue = "exercises: [{id: 1, notebook: lab.ipynb, answers: [total]}]"
    cli("build", cwd=make_course(tmp_path, catalogue, [given, "total = part + 30"]))
    file = tmp_path / "exercises" / "lab.ipynb"
    [id] = [cell.id for cell in nbformat.read(file, 4).cells if cell.source == "part = 2"]
    book = editor(file, {id: "part = 32", "total": "total = part"})
    book.run(*book.cells)
    note = "Note: you have changed cell 2, but grading runs it as it was handed out."
    assert book.ask("check(1)") == f"{PASSED}\n{note}"
