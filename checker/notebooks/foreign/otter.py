"""Reads otter's two formats, and turns its test cells into the text of a `test`.

The present format has raw cells such as `# BEGIN TESTS` and `# END TESTS` around blocks of cells. In the older one a
question begins with a fence in its Markdown cell, and is followed by its solution and by cells headed `# TEST`.
"""

import ast
import itertools
import re
import textwrap
from typing import Any

import yaml

from checker.errors import Unusable
from checker.notebooks import markers
from checker.notebooks.cells import EditableCell
from checker.notebooks.foreign import ForeignQuestion, ForeignTest, SolutionNotebook
from checker.notebooks.markers import MODEL_ANSWER_IN_ANY_CASE, within, without, without_lines_ending_in
from checker.notebooks.parsing import DEFINITIONS, parse, walk_outside

_IGNORED_CELL = re.compile(r"##? ?ignore( ##|[ \t]*(\n|\Z))", re.IGNORECASE)
_OTTER_LINE = re.compile(
    r"^(import otter|from otter import \w+|grader = (otter\.)?Notebook\(.*|grader\.\w+\(.*\)|# Initialize Otter)"
    r"[ \t;]*(#.*)?(\n|\Z)",
    re.MULTILINE,
)
_BLOCK_MARKER = re.compile(r"\s*#+\s*(ASSIGNMENT CONFIG|(?:BEGIN|END) (?:QUESTION|PROMPT|SOLUTION|TESTS))", re.I)
_FENCE = re.compile(
    r"^[ \t]*(?:(?:<!--\s*)?```|<!--)\s*BEGIN (QUESTION|ASSIGNMENT)[ \t]*\n(.*?)(?:```(?:\s*-->)?|-->)",
    re.MULTILINE | re.DOTALL | re.IGNORECASE,
)
_SOLUTION_HEADER = re.compile(r"^[ \t]*#+[ \t]*(SOLUTION\b.*|(?i:solution)[ \t:#]*)$", re.MULTILINE)
_SOLUTION_COMMENT = re.compile(r"(?<=[^\s#])([ \t]*)#+[ \t]*solution\b(?! no prompt).*$", re.MULTILINE | re.IGNORECASE)
_SEED_LINE = re.compile(r"seed\((\d{1,9})\).*#+[ \t]*SEED[ \t]*$", re.MULTILINE)
_EMPTY_REGION = f"{markers.BEGIN}{markers.NO_PROMPT}\n{markers.END}"

# The first line of a test cell. The less its place says that a cell is a test, the plainer this line must say it.
_HEADER_OF_A_KNOWN_TEST = re.compile(r"#+[ \t]*(?:.*\bhidden\b.*|test[ \t#]*|test[ \t]*:.*)(\n|\Z)", re.IGNORECASE)
_HEADER_IN_A_QUESTION = re.compile(
    r"\s*(#+[ \t]*(hidden([ \t]*tests?\b.*)?|test([ \t]*:.*)?)[ \t#]*(\n|\Z)|.*BEGIN TEST CONFIG)", re.I
)
_HEADER_OUTSIDE_QUESTIONS = re.compile(
    r"\s*#+[ \t]*((?i:hidden[ \t]*tests?)([ \t]*:.*)?|TEST|(?i:test)[ \t]*##+)[ \t#]*(\n|\Z)"
)

_CONFIG = "TEST CONFIG"
_NUMPY_TRUTH = {"np.True_": "True", "np.False_": "False"}


class OtterReader:
    """Adds cells to an assignment, one at a time, and keeps track of the question and the block that they are in."""

    def __init__(self, assignment: SolutionNotebook) -> None:
        self._assignment = assignment
        self._question: ForeignQuestion | None = None
        self._written_points: object = None
        self._block: str | None = None  # "PROMPT", "SOLUTION", "TESTS", or "FENCE" in the older format
        self._has_prompt = False

    def read(self, cell: EditableCell) -> bool:
        """Takes the cell if it is a marker or lies in one of otter's questions, and returns whether it did."""
        if marker := _BLOCK_MARKER.match(cell.source) if cell.kind == "raw" else None:
            self._read_marker(marker[1].upper(), cell)
        elif fence := _FENCE.search(cell.source) if cell.kind == "markdown" else None:
            self._read_fence(fence, cell)
        elif self._question is None:
            return False
        elif self._block == "FENCE":
            return self._read_after_fence(cell, self._question)
        else:
            self._read_in_block(cell, self._question)
        return True

    def end_question(self) -> None:
        if self._question:
            share_points(self._question, self._written_points)
        self._question, self._block, self._has_prompt = None, None, False

    def _begin_question(self, text: str, cell: EditableCell) -> None:
        self.end_question()
        settings = _read_settings(text)
        question = ForeignQuestion(cell.number, str(settings["name"]) if "name" in settings else None)
        question.is_marked_by_hand = bool(settings.get("manual"))
        question.all_or_nothing = bool(settings.get("all_or_nothing"))
        self._question, self._written_points = self._assignment.begin(question), settings.get("points")

    def _read_marker(self, marker: str, cell: EditableCell) -> None:
        first_word, block = marker.split()
        if first_word == "ASSIGNMENT":
            self._assignment.settings |= _read_settings(cell.source)
        elif marker == "BEGIN QUESTION":
            self._begin_question(cell.source, cell)
        elif marker == "END QUESTION":
            self.end_question()
        else:
            self._block = block if first_word == "BEGIN" else None
            if self._question is None:  # a solution block must never reach students, even a stray one
                self._question, self._written_points = self._assignment.begin(ForeignQuestion(cell.number)), None

    def _read_in_block(self, cell: EditableCell, question: ForeignQuestion) -> None:
        if self._block == "TESTS":
            if cell.is_code and cell.source.strip():
                self._assignment.add_test(read_test(cell, len(self._assignment.cells)), question)
        elif self._block == "PROMPT":
            self._read_prompt(cell, question)
        elif self._block == "SOLUTION" and not cell.is_code:
            self._read_model_answer(cell, question)
        elif self._block == "SOLUTION" or markers.has_solution(cell.source):
            self._read_code(cell, question)
        else:
            self._assignment.add(cell)

    def _read_fence(self, fence: re.Match[str], cell: EditableCell) -> None:
        cell.source = (cell.source[: fence.start()] + cell.source[fence.end() :]).strip()
        if cell.source:
            self._assignment.add(cell)
        if fence[1].upper() == "ASSIGNMENT":
            self._assignment.settings |= _read_settings(fence[2])
        else:
            self._begin_question(fence[2], cell)
            self._block = "FENCE"

    def _read_after_fence(self, cell: EditableCell, question: ForeignQuestion) -> bool:
        is_first = question.end == len(self._assignment.cells) and not question.cells and not question.tests
        if cell.is_code and _HEADER_IN_A_QUESTION.match(cell.source):
            self._assignment.add_test(read_test(cell, len(self._assignment.cells)), question)
        elif not cell.is_code and MODEL_ANSWER_IN_ANY_CASE.search(cell.source):
            self._read_model_answer(cell, question)
        elif cell.is_code and not question.tests and (is_first or markers.has_solution(cell.source)):
            self._read_code(cell, question)
        elif is_first and question.is_marked_by_hand:
            self._read_prompt(cell, question)
        elif question.tests or question.is_marked_by_hand or cell.nbgrader.get("solution"):
            self.end_question()
            return False
        else:
            self._assignment.add(cell)
        return True

    def _read_prompt(self, cell: EditableCell, question: ForeignQuestion) -> None:
        """Adds a cell for the answer, which students get as it is. An empty region keeps it from being blanked."""
        self._has_prompt = True
        cell.source = cell.source if markers.has_solution(cell.source) else f"{_EMPTY_REGION}\n{cell.source}"
        self._assignment.add(cell, question)

    def _read_model_answer(self, cell: EditableCell, question: ForeignQuestion) -> None:
        """Makes the text the rubric. In its stead students get a cell to write in, unless they have one already."""
        question.rubric = f"{question.rubric}\n\n{markers.unmarked(cell.source)}".strip()
        has_a_cell = self._has_prompt or bool(question.cells and not question.cells[-1].is_code)
        if not has_a_cell and (question.is_marked_by_hand or not question.cells):
            text = markers.as_solution(markers.unmarked(cell.source))
            self._assignment.add(EditableCell(text, "markdown"), question)

    def _read_code(self, cell: EditableCell, question: ForeignQuestion) -> None:
        cell.source = _with_plain_markers(cell.source)
        if seed := _SEED_LINE.search(cell.source):
            question.seed = int(seed[1])
        if not markers.has_solution(cell.source) and question.is_marked_by_hand:
            cell.source = f"{_EMPTY_REGION}\n{cell.source}"
        self._assignment.add(cell, question if markers.has_solution(cell.source) else None)
        question.end = len(self._assignment.cells)


def _with_plain_markers(code: str) -> str:
    """Makes a usual marker of any comment with the word "solution". It is for cells that are known to hold one."""
    code = _SOLUTION_COMMENT.sub(r"\1# SOLUTION", code)
    header = None if markers.has_solution(code) else _SOLUTION_HEADER.search(code)
    return code[: header.start()] + markers.as_solution(code[header.end() :].strip("\n")) if header else code


def clean(cell: EditableCell) -> bool:
    """Takes out what otter ignores, and the lines that call otter itself. Returns whether the cell is to be kept."""
    before = cell.source
    if _IGNORED_CELL.match(before):
        return False
    if cell.is_code:
        cell.source = _OTTER_LINE.sub("", without_lines_ending_in("IGNORE", without("IGNORE", before)))
    return bool(cell.source.strip()) or cell.source == before


def is_surely_a_test(cell: EditableCell) -> bool:
    """Whether a cell outside any question is a test. There, a mere `# Test` may invite students to try things."""
    return cell.is_code and not cell.nbgrader and _HEADER_OUTSIDE_QUESTIONS.match(cell.source) is not None


def read_test(cell: EditableCell, position: int) -> ForeignTest:
    """The test in a cell, with the settings from its header and its config block."""
    source = cell.source.lstrip()
    header = _HEADER_OF_A_KNOWN_TEST.match(source)
    code = source[header.end() :] if header else source
    settings = _read_settings(within(_CONFIG, code))
    is_hidden = settings.get("hidden", bool(header and "hidden" in header[0].lower()))
    code = without(_CONFIG, code).strip()
    wrong, right = (str(settings.get(key) or "").strip() or None for key in ("failure_message", "success_message"))
    wrong = wrong or (None if is_hidden else _opening_comment(code))
    text = _without_function(code) or _with_output(code, cell.saved_output)
    return ForeignTest(text, position, None, _as_points(settings.get("points")), bool(is_hidden), wrong, right)


def _opening_comment(code: str) -> str | None:
    """The comment at the top. Authors put hints there, since otter shows a failing public test whole."""
    lines = itertools.takewhile(lambda line: line.startswith("#"), code.split("\n"))
    return " ".join(line.strip("# \t") for line in lines).strip() or None


def _without_function(code: str) -> str | None:
    """The body of a test that is written as one function, or None for any other test.

    otter calls such a function with the notebook's names for its parameters, and with all of them for `env`.
    """
    match parse(code).body:
        case [ast.FunctionDef(name) as function]:
            pass
        case [ast.FunctionDef(name) as function, ast.Expr(ast.Call(ast.Name(called), arguments))] if (
            called == name and list(map(ast.unparse, arguments)) in _usual_arguments(function)
        ):
            pass
        case _:
            return None
    parameters = [parameter.arg for parameter in function.args.args]
    opening = "env = globals()\n" if "env" in parameters else ""
    if any(
        isinstance(node, ast.Return) for statement in function.body for node in walk_outside(statement, DEFINITIONS)
    ):
        return f"{opening}{ast.unparse(function)}\n{name}({', '.join(parameters)})"
    return opening + "\n".join(map(ast.unparse, function.body))


def _usual_arguments(function: ast.FunctionDef) -> list[list[str]]:
    """What an author passes who calls the test as otter will."""
    parameters = [parameter.arg for parameter in function.args.args]
    return [parameters, ["globals()" if name == "env" else name for name in parameters]]


def _with_output(code: str, saved: str | None) -> str:
    """A test that expects the cell's saved output again, as otter does. One that only asserts stays as it is."""
    statements = parse(code).body
    if not statements:
        return code
    last, want = statements[-1], _NUMPY_TRUTH.get((saved or "").strip(), (saved or "").rstrip())
    if not isinstance(last, ast.Expr):
        return _as_doctest(statements, want) if want else code
    before, expression = "\n".join(code.split("\n")[: last.lineno - 1]), ast.get_source_segment(code, last.value)
    is_alone_on_its_line = last.col_offset == 0 and "\n" not in str(expression)
    if want == "True" and isinstance(last.value, ast.Compare) and is_alone_on_its_line:
        return f"{before}\nassert {expression}".strip()
    if not want and isinstance(last.value, ast.Call) and re.search(r"assert|^print$", ast.unparse(last.value.func)):
        return code
    if saved is None:  # the notebook was saved without its outputs, so the solution has to tell
        return "\n".join([*map(ast.unparse, statements[:-1]), f"assert matches_solution({ast.unparse(last.value)})"])
    return _as_doctest(statements, want)


def _as_doctest(statements: list[ast.stmt], want: str) -> str:
    examples = [">>> " + textwrap.indent(ast.unparse(part), "... ", lambda _: True)[4:] for part in statements]
    return "\n".join([*examples, *(line or "<BLANKLINE>" for line in want.split("\n") if want)])


def share_points(question: ForeignQuestion, written: object) -> None:
    """Applies a question's `points`, which may be a number, a list with one for each test, or `{each: 2}`."""
    tests = question.tests
    if isinstance(written, list):
        if len(written) != len(tests):
            raise Unusable(f"the question has {len(written)} points in its list, and {len(tests)} tests.")
        for test, points in zip(tests, written, strict=True):
            test.points = _as_points(points)
    elif isinstance(written, dict):
        question.points = (_as_points(written.get("each", 1)) or 0) * len(tests)
    else:
        question.points = _as_points(written)
    if question.points is None and any(test.points for test in tests):  # then the others get none
        for test in tests:
            test.points = test.points or 0

    if tests and all(test.points is not None for test in tests):
        question.points = None
    elif question.points is None and (tests or question.is_marked_by_hand):
        question.points = 1  # for its tests to share
    elif sum(test.points or 0 for test in tests) > (question.points or 0):
        raise Unusable("the question's tests have more points than the question.")


def _read_settings(text: str) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load(text) or {})
    except (yaml.YAMLError, ValueError, TypeError, RecursionError):
        raise Unusable("its settings are not valid YAML.") from None


def _as_points(raw: object) -> float | None:
    if raw is None:
        return None
    if isinstance(raw, bool) or not isinstance(raw, int | float) or not 0 <= raw < 1e9:
        raise Unusable(f"its points must be a number, and are {str(raw)[:30]}.")
    return raw
