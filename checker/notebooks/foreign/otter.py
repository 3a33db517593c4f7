"""Reads otter's two formats.

The present one has raw cells such as `# BEGIN TESTS` and `# END TESTS` around blocks of cells. In the older one a
question begins with a fence in its Markdown cell, and is followed by its solution and by cells headed `# TEST`.

Turns one of otter's test cells into the text of a `test`.
"""

import ast
import itertools
import re
import textwrap
from typing import Any

import yaml

from checker.errors import Unusable
from checker.notebooks import markers
from checker.notebooks.cells import Part
from checker.notebooks.foreign.assignment import Assignment, ForeignQuestion, ForeignTest, SourceCell
from checker.notebooks.markers import MODEL_ANSWER_IN_ANY_CASE, within, without
from checker.notebooks.parsing import parse

_HEADER = re.compile(r"#+[ \t]*(?:.*\bhidden\b.*|test[ \t#]*|test[ \t]*:.*)(\n|\Z)", re.IGNORECASE)
_CONFIG = "TEST CONFIG"
_NUMPY_TRUTH = {"np.True_": "True", "np.False_": "False"}


def read_settings(text: str) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load(text) or {})
    except (yaml.YAMLError, ValueError, TypeError, RecursionError):
        raise Unusable("its settings are not valid YAML.") from None


def as_points(raw: object) -> float | None:
    if raw is None:
        return None
    if isinstance(raw, bool) or not isinstance(raw, int | float) or not 0 <= raw < 1e9:
        raise Unusable(f"its points must be a number, and are {str(raw)[:30]}.")
    return raw


def read_test(cell: SourceCell, position: int) -> ForeignTest:
    source = cell.part.source.lstrip()
    header = _HEADER.match(source)
    code = source[header.end() :] if header else source
    settings = read_settings(within(_CONFIG, code))
    is_hidden = settings.get("hidden", bool(header and "hidden" in header[0].lower()))
    code = without(_CONFIG, code).strip()
    wrong, right = (str(settings.get(key) or "").strip() or None for key in ("failure_message", "success_message"))
    wrong = wrong or (None if is_hidden else _opening_comment(code))
    text = _without_function(code) or _with_output(code, cell.saved_output)
    return ForeignTest(text, position, None, as_points(settings.get("points")), bool(is_hidden), wrong, right)


def _opening_comment(code: str) -> str | None:
    """otter shows a failing public test whole, so authors put their hints in its comments."""
    lines = itertools.takewhile(lambda line: line.startswith("#"), code.split("\n"))
    return " ".join(line.strip("# \t") for line in lines).strip() or None


def _without_function(code: str) -> str | None:
    """otter calls a test function with the notebook's names for its parameters, and with all of them for `env`."""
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
    if any(isinstance(node, ast.Return) for statement in function.body for node in _outside_functions(statement)):
        return f"{opening}{ast.unparse(function)}\n{name}({', '.join(parameters)})"
    return opening + "\n".join(map(ast.unparse, function.body))


def _usual_arguments(function: ast.FunctionDef) -> list[list[str]]:
    """What an author passes who calls the test as otter will."""
    parameters = [parameter.arg for parameter in function.args.args]
    return [parameters, ["globals()" if name == "env" else name for name in parameters]]


def _outside_functions(statement: ast.stmt) -> list[ast.AST]:
    return [] if isinstance(statement, ast.FunctionDef) else list(ast.walk(statement))


def _with_output(code: str, saved: str | None) -> str:
    """otter expects the cell's saved output again. A test that only asserts needs none."""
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
    if _only_acts(last.value, want):
        return code
    if saved is None:  # the notebook was saved without its outputs, so the solution has to tell
        return "\n".join([*map(ast.unparse, statements[:-1]), f"assert matches_solution({ast.unparse(last.value)})"])
    return _as_doctest(statements, want)


def _only_acts(expression: ast.expr, want: str) -> bool:
    is_assertion = isinstance(expression, ast.Call) and re.search(r"assert|^print$", ast.unparse(expression.func))
    return not want and bool(is_assertion)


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
            test.points = as_points(points)
    elif isinstance(written, dict):
        question.points = (as_points(written.get("each", 1)) or 0) * len(tests)
    else:
        question.points = as_points(written)
    if question.points is None and any(test.points for test in tests):  # then the others get none
        for test in tests:
            test.points = test.points or 0
    _settle_total(question)


def _settle_total(question: ForeignQuestion) -> None:
    """Without a total, tests that have no points share one."""
    tests = question.tests
    if tests and all(test.points is not None for test in tests):
        question.points = None
    elif question.points is None and (tests or question.is_marked_by_hand):
        question.points = 1
    elif sum(test.points or 0 for test in tests) > (question.points or 0):
        raise Unusable("the question's tests have more points than the question.")


_BLOCK_MARKER = re.compile(r"\s*#+\s*(ASSIGNMENT CONFIG|(?:BEGIN|END) (?:QUESTION|PROMPT|SOLUTION|TESTS))", re.I)
_FENCE = re.compile(
    r"^[ \t]*(?:(?:<!--\s*)?```|<!--)\s*BEGIN (QUESTION|ASSIGNMENT)[ \t]*\n(.*?)(?:```(?:\s*-->)?|-->)",
    re.MULTILINE | re.DOTALL | re.IGNORECASE,
)
_TEST_HEADER = re.compile(
    r"\s*(#+[ \t]*(hidden([ \t]*tests?\b.*)?|test([ \t]*:.*)?)[ \t#]*(\n|\Z)|.*BEGIN TEST CONFIG)", re.I
)
_SURE_TEST_HEADER = re.compile(
    r"\s*#+[ \t]*((?i:hidden[ \t]*tests?)([ \t]*:.*)?|TEST|(?i:test)[ \t]*##+)[ \t#]*(\n|\Z)"
)
_SOLUTION_HEADER = re.compile(r"^[ \t]*#+[ \t]*(SOLUTION\b.*|(?i:solution)[ \t:#]*)$", re.MULTILINE)
_SOLUTION_COMMENT = re.compile(r"(?<=[^\s#])([ \t]*)#+[ \t]*solution\b(?! no prompt).*$", re.MULTILINE | re.IGNORECASE)
_SEED_LINE = re.compile(r"seed\((\d{1,9})\).*#+[ \t]*SEED[ \t]*$", re.MULTILINE)
_NOTHING = f"{markers.BEGIN}{markers.NO_PROMPT}\n{markers.END}"


def is_surely_a_test(cell: SourceCell) -> bool:
    """Outside a question, `# Test` may well head a cell that is there for students to try things."""
    return cell.part.is_code and not cell.nbgrader and _SURE_TEST_HEADER.match(cell.part.source) is not None


class OtterReader:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._question: ForeignQuestion | None = None
        self._written_points: object = None
        self._block: str | None = None  # "PROMPT", "SOLUTION", "TESTS", or "FENCE" in the older format
        self._has_prompt = False

    def read(self, cell: SourceCell) -> bool:
        """Returns whether the cell was otter's."""
        part = cell.part
        if marker := _BLOCK_MARKER.match(part.source) if part.kind == "raw" else None:
            self._read_marker(marker[1].upper(), cell)
        elif fence := _FENCE.search(part.source) if part.kind == "markdown" else None:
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

    def _begin_question(self, text: str, cell: SourceCell) -> None:
        self.end_question()
        settings = read_settings(text)
        question = ForeignQuestion(cell.number, str(settings["name"]) if "name" in settings else None)
        question.is_marked_by_hand = bool(settings.get("manual"))
        question.all_or_nothing = bool(settings.get("all_or_nothing"))
        self._question, self._written_points = self._assignment.begin(question), settings.get("points")

    def _read_marker(self, marker: str, cell: SourceCell) -> None:
        first_word, block = marker.split()
        if first_word == "ASSIGNMENT":
            self._assignment.settings |= read_settings(cell.part.source)
        elif marker == "BEGIN QUESTION":
            self._begin_question(cell.part.source, cell)
        elif marker == "END QUESTION":
            self.end_question()
        else:
            self._block = block if first_word == "BEGIN" else None
            if self._question is None:  # a solution block must never reach students, even a stray one
                self._question, self._written_points = self._assignment.begin(ForeignQuestion(cell.number)), None

    def _read_in_block(self, cell: SourceCell, question: ForeignQuestion) -> None:
        part = cell.part
        if self._block == "TESTS":
            if part.is_code and part.source.strip():
                self._assignment.add_test(read_test(cell, len(self._assignment.parts)), question)
        elif self._block == "PROMPT":
            self._read_prompt(part, question)
        elif self._block == "SOLUTION" and not part.is_code:
            self._read_model_answer(part, question)
        elif self._block == "SOLUTION" or markers.has_solution(part.source):
            self._read_code(part, question)
        else:
            self._assignment.add(part)

    def _read_fence(self, fence: re.Match[str], cell: SourceCell) -> None:
        cell.part.source = (cell.part.source[: fence.start()] + cell.part.source[fence.end() :]).strip()
        if cell.part.source:
            self._assignment.add(cell.part)
        if fence[1].upper() == "ASSIGNMENT":
            self._assignment.settings |= read_settings(fence[2])
        else:
            self._begin_question(fence[2], cell)
            self._block = "FENCE"

    def _read_after_fence(self, cell: SourceCell, question: ForeignQuestion) -> bool:
        part = cell.part
        is_first = question.end == len(self._assignment.parts) and not question.cells and not question.tests
        if part.is_code and _TEST_HEADER.match(part.source):
            self._assignment.add_test(read_test(cell, len(self._assignment.parts)), question)
        elif not part.is_code and MODEL_ANSWER_IN_ANY_CASE.search(part.source):
            self._read_model_answer(part, question)
        elif part.is_code and not question.tests and (is_first or markers.has_solution(part.source)):
            self._read_code(part, question)
        elif is_first and question.is_marked_by_hand:
            self._read_prompt(part, question)
        elif question.tests or question.is_marked_by_hand or cell.nbgrader.get("solution"):
            self.end_question()
            return False
        else:
            self._assignment.add(part)
        return True

    def _read_prompt(self, part: Part, question: ForeignQuestion) -> None:
        """A cell for the answer, which students get as it is. An empty region keeps it from being blanked."""
        self._has_prompt = True
        part.source = part.source if markers.has_solution(part.source) else f"{_NOTHING}\n{part.source}"
        self._assignment.add(part, question)

    def _read_model_answer(self, part: Part, question: ForeignQuestion) -> None:
        """It becomes the rubric. In its stead students get a cell to write in, unless they have one already."""
        question.rubric = f"{question.rubric}\n\n{markers.unmarked(part.source)}".strip()
        has_a_cell = self._has_prompt or bool(question.cells and not question.cells[-1].is_code)
        if not has_a_cell and (question.is_marked_by_hand or not question.cells):
            text = markers.as_solution(markers.unmarked(part.source))
            self._assignment.add(Part(text, "markdown"), question)

    def _read_code(self, part: Part, question: ForeignQuestion) -> None:
        part.source = _with_plain_markers(part.source)
        if seed := _SEED_LINE.search(part.source):
            question.seed = int(seed[1])
        if not markers.has_solution(part.source) and question.is_marked_by_hand:
            part.source = f"{_NOTHING}\n{part.source}"
        self._assignment.add(part, question if markers.has_solution(part.source) else None)
        question.end = len(self._assignment.parts)


def _with_plain_markers(code: str) -> str:
    """In a cell that is known to hold a solution, any comment with that word is a marker."""
    code = _SOLUTION_COMMENT.sub(r"\1# SOLUTION", code)
    header = None if markers.has_solution(code) else _SOLUTION_HEADER.search(code)
    return code[: header.start()] + markers.as_solution(code[header.end() :].strip("\n")) if header else code
