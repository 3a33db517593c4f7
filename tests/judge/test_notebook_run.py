"""What a run tells about its notebook."""

from without_kernel import markdown_cell, run_of

RUN = run_of(["x = 1\n", markdown_cell(" One "), "x = 2", "y = 0\nx = 3", markdown_cell("Two")])


def test_up_to_a_cell_it_has_no_later_code_but_all_markdown():
    assert [cell.number for cell in RUN.until(3).notebook.cells] == [1, 2, 3, 5]
    assert RUN.until(None) is RUN


def test_the_text_of_some_cells_is_either_their_code_or_their_markdown():
    assert RUN.text_of([1, 2, 3], is_code=True) == "x = 1\n\nx = 2"
    assert RUN.text_of([1, 2, 3], is_code=False) == "One"


def test_the_last_setting_of_a_name_is_in_the_last_cell_that_sets_it():
    assert [cell.number for cell in RUN.setters("x")] == [1, 3, 4]
    assert (RUN.last_setting("x").literal, RUN.last_setting("z")) == ("3", None)
