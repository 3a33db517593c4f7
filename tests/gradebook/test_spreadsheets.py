"""What we write to a sheet."""

from helpers import write
from hypothesis import given
from hypothesis import strategies as st

from checker.gradebook.spreadsheets import read_sheet, to_csv, unescape_formula


@given(st.lists(st.lists(st.text("a=+-@'\",;\n é", max_size=6), min_size=2, max_size=2), max_size=4))
def test_what_we_write_to_a_sheet_is_no_formula_and_reads_back(tmp_path_factory, cells):
    data = ("\ufeff" + to_csv([["id", "text"], *cells])).encode()
    sheet = read_sheet(write(tmp_path_factory.getbasetemp() / "sheet.csv", data), lambda row: row[0] == "id", "id")
    assert sheet.to_bytes() == data
    for at, row in sheet.body():
        assert not any(cell.startswith(("=", "+", "-", "@")) and cell != "-" for cell in row)
        assert [unescape_formula(cell).strip() for cell in row] == [cell.strip() for cell in cells[at - 1]]
