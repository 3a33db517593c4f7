"""Values that are left over, out of date or not there yet, and a saved notebook that differs from what ran."""

from helpers import LOAD, notebook


def test_a_value_whose_cell_now_fails_does_not_pass(book):
    book.run("total", "total = sum(numbers)")
    book.run("total", "total = sum(numbers) / nothing")
    assert "the last run of its cell failed: cell 4, line 1 stopped with NameError" in book.check(1)


def test_a_value_that_was_set_before_its_cell_failed_passes(book):
    book.run("total", "total = 25")
    book.run("total", "total = sum(numbers)\n1 / 0")
    assert book.check(1).startswith("Check passed")


def test_a_value_that_its_cell_no_longer_sets_is_left_over(jupyter, lab):
    jupyter.open(lab).setup()
    jupyter.run("total", "total = 32")
    jupyter.run("total", "other = 0")
    assert "total is left over" in jupyter.check(1)


def test_a_value_whose_cell_was_deleted_is_left_over(jupyter, lab):
    jupyter.open(lab).setup()
    jupyter.run("total", "total = 32")
    jupyter.run("other", "pass", deleted=["total"])
    assert "total is left over" in jupyter.check(1)


def test_a_cell_that_ran_before_its_input_was_mended_must_run_again(book):
    book.run("total", "total = sum(numbers[:2])")
    book.run("mean", "mean = total / 3")
    book.run("total", "total = sum(numbers)")
    assert "cell 4 ran before you changed total in cell 5. Run cell 4 again." in book.check(2)


def test_a_name_that_is_absent_is_not_set_yet(book):
    assert book.check(1).startswith("Not yet: total is not set yet. Run the cells above.")


def test_a_search_reads_the_latest_run_of_each_cell(book):
    book.run("total", "total = sum(numbers) / nothing")
    book.run("total", "total = sum(numbers[:2])")
    assert "Look at `numbers[:2]` in cell 4, line 1" in book.why(1)
    assert "<code>numbers[:2]</code>" in book.data["text/html"]


def test_a_search_reads_the_saved_cells_that_have_not_run(jupyter, lab):
    notebook(lab / "lab.ipynb", {"id": "load", "source": LOAD}, {"id": "total", "source": "total = sum(numbers[:2])"})
    jupyter.open(lab).run("half", "half = lambda n: n / 2")
    assert "Look at `numbers[:2]` in cell 2 from the top, line 1" in jupyter.why(1)
