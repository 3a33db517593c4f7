"""Reads nbgrader's format, in which a cell's metadata says what it is. Only their order links a test to a solution."""

import ast
import re
import textwrap

from checker.notebooks import markers
from checker.notebooks.cells import READ_ONLY, EditableCell
from checker.notebooks.foreign import ForeignQuestion, ForeignTest, SolutionNotebook
from checker.notebooks.markers import lines_within, within, without
from checker.notebooks.names import alters, names_read_first
from checker.notebooks.parsing import parse

_STUB = re.compile(r"YOUR (CODE|ANSWER) HERE")
_AUTOTEST = re.compile(r"^([ \t]*)#+[ \t]*(?:HASHED[ \t]+)?AUTOTEST[ \t]+(.*)$", re.MULTILINE)
_CAPTURE = re.compile(r"\A\s*%%capture(?: --[\w-]+)* (\w+)[ \t]*\n")
_GIVES_NOTHING = re.compile(r"(.*\.)?(assert\w*|eq_|ok_|print|display|show)")


class NbgraderReader:
    """Adds cells to an assignment, one at a time. It also reads those with only solution markers, and no metadata."""

    def __init__(self, assignment: SolutionNotebook) -> None:
        self._assignment = assignment
        self._untested: list[ForeignQuestion] = []  # the solution cells since the last test
        self._being_tested: ForeignQuestion | None = None

    def read(self, cell: EditableCell) -> None:
        role = cell.nbgrader
        self._assignment.is_from_nbgrader |= any(role.get(key) for key in ("grade", "solution", "task"))
        if role.get("task"):
            self._read_task(cell)
        elif role.get("solution") or markers.has_solution(cell.source):
            self._read_solution(cell)
        elif cell.is_code and (role.get("grade") or lines_within("HIDDEN TESTS", cell.source)):
            self.add_test(cell, _read_test(cell, len(self._assignment.cells)))
        else:
            self._read_given(cell)

    def _read_given(self, cell: EditableCell) -> None:
        _take_out_staff_lines(cell)
        if cell.is_code and cell.nbgrader.get("locked") and READ_ONLY not in cell.tags:
            cell.tags += (READ_ONLY,)
        if cell.is_code and cell.source.strip():
            self._being_tested = None  # a later test has another place
        self._assignment.add(cell)

    def _read_task(self, cell: EditableCell) -> None:
        question = ForeignQuestion(cell.number, cell.grade_id, _points(cell), is_marked_by_hand=True, is_task=True)
        question.rubric = within("MARK SCHEME", cell.source).strip()
        cell.source = without("MARK SCHEME", cell.source)
        self._assignment.add(cell)
        self._assignment.begin(question)

    def _read_solution(self, cell: EditableCell) -> None:
        is_graded = bool(cell.nbgrader.get("grade"))
        question = ForeignQuestion(cell.number, cell.grade_id, _points(cell) if is_graded else None)
        question.is_marked_by_hand = is_graded or not cell.is_code
        question.rubric = within("MARK SCHEME", cell.source).strip()
        _take_out_staff_lines(cell)
        if not markers.has_solution(cell.source):
            self._assignment.is_handout |= bool(cell.nbgrader.get("checksum") and _STUB.search(cell.source))
            cell.source = markers.as_solution(cell.source)
        self._assignment.add(cell, self._assignment.begin(question))
        if cell.is_code:
            self._being_tested = None
        if not question.is_marked_by_hand:
            self._untested.append(question)

    def add_test(self, cell: EditableCell, test: ForeignTest) -> None:
        """Gives the test to the last solution cell. Earlier untested ones join that question if it uses their names."""
        if self._untested:
            *earlier, tested = self._untested
            for question in reversed(earlier):
                later_code = [*(parse(own.source) for own in tested.cells), parse(test.code)]
                if alters(question.cells[0].source, names_read_first(later_code)):
                    tested.cells[:0], tested.first_cell = question.cells, question.first_cell
                    self._assignment.questions.remove(question)
            self._being_tested, self._untested = tested, []
        elif self._being_tested is None:
            self._being_tested = self._assignment.begin(ForeignQuestion(cell.number, test.name))
        self._assignment.add_test(test, self._being_tested)


def _take_out_staff_lines(cell: EditableCell) -> None:
    cell.source = without("HIDDEN TESTS", without("MARK SCHEME", cell.source))


def _points(cell: EditableCell) -> float | None:
    try:
        return max(float(cell.nbgrader["points"]), 0)
    except (KeyError, TypeError, ValueError):
        return None


def _read_test(cell: EditableCell, position: int) -> ForeignTest:
    code = _without_capture_magic(_AUTOTEST.sub(_as_assertions, cell.source))
    points = _points(cell) or 0
    return ForeignTest(code, position, cell.grade_id, points, gives_points=points > 0 and _ends_in_a_value(code))


def _without_capture_magic(code: str) -> str:
    """Turns `%%capture out` into plain Python, since a later test may look at what this one printed."""
    magic = _CAPTURE.match(code)
    if magic is None:
        return code
    body = textwrap.indent(code[magic.end() :], "    ")
    return f"import IPython.utils.capture\nwith IPython.utils.capture.capture_output() as {magic[1]}:\n{body}"


def _as_assertions(autotest: re.Match[str]) -> str:
    """The assertions for an AUTOTEST line. As in nbgrader's usual set-up, the type and two decimals count."""
    expressions = [ast.unparse(part.value) for part in parse(autotest[2]).body if isinstance(part, ast.Expr)]
    return "\n".join(
        f"{autotest[1]}assert matches_solution({code}, decimals=2, same_type=True)" for code in expressions
    )


def _ends_in_a_value(code: str) -> bool:
    """Whether the last line may give a number, which nbgrader takes as the score. The solution's run will tell."""
    match parse(code).body[-1:]:
        case [ast.Expr(ast.Call(function))] if _GIVES_NOTHING.fullmatch(ast.unparse(function)):
            return False
        case [ast.Expr()]:
            return not code.rstrip().endswith(";")  # that keeps Jupyter from showing it
    return False
