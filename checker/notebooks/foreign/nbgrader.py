"""nbgrader says what a cell is in the cell's metadata. Only their order links a test to a solution."""

import ast
import re
import textwrap
from collections.abc import Sequence

from checker.notebooks import markers
from checker.notebooks.cells import READ_ONLY
from checker.notebooks.foreign.assignment import Assignment, ForeignQuestion, ForeignTest, SourceCell
from checker.notebooks.markers import lines_within, within, without
from checker.notebooks.names import alters, names_read_first
from checker.notebooks.parsing import parse

_AUTOTEST = re.compile(r"^([ \t]*)#+[ \t]*(?:HASHED[ \t]+)?AUTOTEST[ \t]+(.*)$", re.MULTILINE)
_CAPTURE = re.compile(r"\A\s*%%capture(?: --[\w-]+)* (\w+)[ \t]*\n")
_GIVE_NUMBERS = ("sum", "min", "max", "round", "float", "int", "mean", "clip")


class NbgraderReader:
    """It also reads cells that have only solution markers, and no metadata."""

    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._untested: list[ForeignQuestion] = []  # the solution cells since the last test
        self._being_tested: ForeignQuestion | None = None

    def read(self, cell: SourceCell) -> None:
        role = cell.nbgrader
        self._assignment.is_from_nbgrader |= any(role.get(key) for key in ("grade", "solution", "task"))
        self._assignment.is_handout |= bool(role.get("solution") and role.get("checksum") and _is_stub(cell))
        if role.get("task"):
            self._read_task(cell)
        elif role.get("solution") or markers.has_solution(cell.part.source):
            self._read_solution(cell)
        elif cell.part.is_code and (role.get("grade") or lines_within("HIDDEN TESTS", cell.part.source)):
            self.read_test(cell, _test_from(cell, len(self._assignment.parts)))
        else:
            self._read_given(cell)

    def _read_given(self, cell: SourceCell) -> None:
        part = cell.part
        part.source = without("HIDDEN TESTS", without("MARK SCHEME", part.source))
        if part.is_code and cell.nbgrader.get("locked") and READ_ONLY not in part.tags:
            part.tags += (READ_ONLY,)
        if part.is_code and part.source.strip():
            self._being_tested = None  # a later test has another place
        self._assignment.add(part)

    def _read_task(self, cell: SourceCell) -> None:
        rubric = within("MARK SCHEME", cell.part.source).strip()
        cell.part.source = without("MARK SCHEME", cell.part.source)
        self._assignment.add(cell.part)
        self._assignment.begin(
            ForeignQuestion(
                cell.number, cell.part.grade_id, points_of(cell), is_marked_by_hand=True, is_task=True, rubric=rubric
            )
        )

    def _read_solution(self, cell: SourceCell) -> None:
        part, is_graded = cell.part, bool(cell.nbgrader.get("grade"))
        scheme = within("MARK SCHEME", part.source).strip()
        part.source = without("HIDDEN TESTS", without("MARK SCHEME", part.source))
        if not markers.has_solution(part.source):
            part.source = markers.as_solution(part.source)
        question = ForeignQuestion(cell.number, part.grade_id, points_of(cell) if is_graded else None, rubric=scheme)
        question.is_marked_by_hand = is_graded or not part.is_code
        self._assignment.add(part, self._assignment.begin(question))
        if part.is_code:
            self._being_tested = None
        if not question.is_marked_by_hand:
            self._untested.append(question)

    def read_test(self, cell: SourceCell, test: ForeignTest) -> None:
        if self._untested:
            self._being_tested = self._joined(self._untested, test)
        elif self._being_tested is None:
            self._being_tested = self._assignment.begin(ForeignQuestion(cell.number, test.name))
        self._untested = []
        self._assignment.add_test(test, self._being_tested)

    def _joined(self, questions: Sequence[ForeignQuestion], test: ForeignTest) -> ForeignQuestion:
        """The last solution cell, together with the earlier ones whose names it or the test uses."""
        *earlier, tested = questions
        for question in reversed(earlier):
            later_code = [*(parse(part.source) for part in tested.cells), parse(test.code)]
            if alters(question.cells[0].source, names_read_first(later_code)):
                tested.cells[:0], tested.first_cell = question.cells, question.first_cell
                self._assignment.questions.remove(question)
        return tested


def points_of(cell: SourceCell) -> float | None:
    try:
        return max(float(cell.nbgrader["points"]), 0)
    except (KeyError, TypeError, ValueError):
        return None


def _is_stub(cell: SourceCell) -> bool:
    return re.search(r"YOUR (CODE|ANSWER) HERE", cell.part.source) is not None and not markers.has_solution(
        cell.part.source
    )


def _test_from(cell: SourceCell, position: int) -> ForeignTest:
    code = _without_capture_magic(_AUTOTEST.sub(_as_assertions, cell.part.source))
    points = points_of(cell) or 0
    return ForeignTest(code, position, cell.part.grade_id, points, gives_points=points > 0 and _ends_in_a_number(code))


def _without_capture_magic(code: str) -> str:
    """A later test may look at what this one printed."""
    magic = _CAPTURE.match(code)
    if magic is None:
        return code
    body = textwrap.indent(code[magic.end() :], "    ")
    return f"import IPython.utils.capture\nwith IPython.utils.capture.capture_output() as {magic[1]}:\n{body}"


def _as_assertions(autotest: re.Match[str]) -> str:
    """As nbgrader's usual autotests.yml has it, the type counts, and a float is rounded to two decimals."""
    expressions = [ast.unparse(part.value) for part in parse(autotest[2]).body if isinstance(part, ast.Expr)]
    return "\n".join(
        f"{autotest[1]}assert matches_solution({code}, decimals=2, same_type=True)" for code in expressions
    )


def _ends_in_a_number(code: str) -> bool:
    """For nbgrader, that number is the score."""
    match parse(code).body[-1:]:
        case [ast.Expr(ast.Name() | ast.BinOp() | ast.IfExp() | ast.Subscript() | ast.Constant(int() | float()))]:
            return True
        case [ast.Expr(ast.Call(ast.Attribute(attr=name)))]:
            return name in _GIVE_NUMBERS
        case [ast.Expr(ast.Call(ast.Name(name)))]:
            return name in _GIVE_NUMBERS or bool(re.search(rf"(?s)def {name}\(.*\breturn \S", code))
    return False
