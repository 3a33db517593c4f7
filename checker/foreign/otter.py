"""Reads otter's two formats.

The present one has raw cells such as `# BEGIN TESTS` and `# END TESTS` around blocks of cells. In the older one a
question begins with a fence in its Markdown cell, and is followed by its solution and by cells headed `# TEST`.
"""

import re

from checker.foreign import otter_tests
from checker.foreign.assignment import Assignment, ForeignQuestion
from checker.foreign.source_cells import SourceCell
from checker.records.part import Part
from checker.syntax import markers, staff_lines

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
            otter_tests.share_points(self._question, self._written_points)
        self._question, self._block, self._has_prompt = None, None, False

    def _begin_question(self, text: str, cell: SourceCell) -> None:
        self.end_question()
        settings = otter_tests.read_settings(text)
        question = ForeignQuestion(cell.number, str(settings["name"]) if "name" in settings else None)
        question.is_marked_by_hand = bool(settings.get("manual"))
        question.all_or_nothing = bool(settings.get("all_or_nothing"))
        self._question, self._written_points = self._assignment.begin(question), settings.get("points")

    def _read_marker(self, marker: str, cell: SourceCell) -> None:
        first_word, block = marker.split()
        if first_word == "ASSIGNMENT":
            self._assignment.settings |= otter_tests.read_settings(cell.part.source)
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
                self._assignment.add_test(otter_tests.read_test(cell, len(self._assignment.parts)), question)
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
            self._assignment.settings |= otter_tests.read_settings(fence[2])
        else:
            self._begin_question(fence[2], cell)
            self._block = "FENCE"

    def _read_after_fence(self, cell: SourceCell, question: ForeignQuestion) -> bool:
        part = cell.part
        is_first = question.end == len(self._assignment.parts) and not question.cells and not question.tests
        if part.is_code and _TEST_HEADER.match(part.source):
            self._assignment.add_test(otter_tests.read_test(cell, len(self._assignment.parts)), question)
        elif not part.is_code and staff_lines.MODEL_ANSWER_IN_ANY_CASE.search(part.source):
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
