from without_kernel import notebook_of

from checker.notebooks.layout import KnownCell, Layout
from checker.notebooks.locating import locate

STARTER = Layout(
    cells=(
        KnownCell(text="rows = [1, 2]"),
        KnownCell(text="total = ...", places=("1",), variables=("total",)),
        KnownCell(text="check(1)", closes="1"),
        KnownCell(text="most = ...", places=("2",), variables=("most",)),
        KnownCell(text="check(2)", closes="2"),
    )
)


def located(*cells):
    return locate(notebook_of(cells), STARTER)


def test_an_added_cell_goes_with_the_answer_above_it():
    first = located("rows = [1, 2]", "total = sum(rows)", "print(total)", "check(1)", "most = ...", "check(2)").at("1")
    assert (first.written, first.after) == ((2, 3), 4)


def test_a_placeholder_is_not_written_work():
    assert located("rows = [1, 2]", "total = 3", "check(1)", "most = ...", "check(2)").at("2").written == ()


def test_a_given_cell_stays_given_with_a_comment_but_not_with_other_code():
    assert 1 in located("# the data\nrows = [1, 2]").given
    assert 1 not in located("rows = [1, 3]").given


def test_an_exercise_that_is_answered_further_down_is_checked_there():
    assert located("rows = [1, 2]", "total = ...", "check(1)", "most = 2", "check(2)", "total = 3").at("1").after == 6
