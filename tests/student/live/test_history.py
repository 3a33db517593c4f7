"""Which cell a run belongs to, across edits, reruns and deletions."""

from helpers import LOAD


def test_an_edited_cell_is_still_the_same_cell(book):
    book.run("total", "total = sum(numbers)")
    assert book.check(1) == "Check passed: total is right."
    book.run("total", "total = sum(numbers[:2])")
    assert book.check(1).startswith("Not yet: total is 25, which is not right.\nNote: run `check.why(1)`")


def test_a_cell_that_reads_the_name_first_is_another_cell(book):
    book.run("total", "total = sum(numbers)")
    book.check(1)
    book.run("more", "total = total + 1")
    assert "total was right after cell 3, but cell 5 changed it" in book.check(1)


def test_a_cell_that_ran_before_the_first_check_is_known_by_its_code(jupyter, lab):
    book = jupyter.open(lab)
    book.run("load", LOAD)
    book.run("total", "total = sum(numbers)")
    book.check(1)
    book.run("total", "total = sum(numbers) / nothing")
    assert "the last run of its cell failed: cell 4, line 1 stopped with NameError" in book.check(1)


def test_an_error_from_before_the_first_check_is_known(jupyter, lab):
    book = jupyter.open(lab)
    book.run("total", "parts = 0\ntotal = 32 / parts")
    assert "cell 1, line 2 stopped with ZeroDivisionError" in book.check(1)


def test_a_reset_of_the_shell_starts_the_history_again(book):
    book.run("total", "total = 1 / 0")
    assert book.run("reset", "get_ipython().reset()") == ""
    assert book.check(1).startswith("Not yet: total is not set yet. Run the cells above.")
