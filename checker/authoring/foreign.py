"""Reads a solution notebook, and sets apart what nbgrader and otter keep in it: tests, points, settings.

nbgrader says what a cell is in the cell's metadata. otter puts cells such as `# BEGIN TESTS` and `# END TESTS`
around a block of cells.
"""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from checker.authoring.parts import Part
from checker.errors import Unusable
from checker.submissions.tree import submission_at
from checker.syntax import markers

_OTTER_FENCE = "```otter"
_OTTER_MARKER = re.compile(
    r"(?:```otter\s*)?#\s*(ASSIGNMENT CONFIG|(?:BEGIN|END) (?:QUESTION|PROMPT|SOLUTION|TESTS))", re.IGNORECASE
)
_OTTER_IGNORE = re.compile(r"##? ?ignore( ##|\s*$)", re.IGNORECASE)
# A cell that is hidden as a whole: by a comment on its first line, or by a line `hidden: true`.
_HIDDEN_TEST_CELL = re.compile(r"#.*\bhidden\b(?! tests)|(?s:.*)\nhidden: true", re.IGNORECASE)
_HIDDEN_TEST_LINES = re.compile(r"^.*BEGIN HIDDEN TESTS(?s:.*?)(?:END HIDDEN TESTS.*\n?|\Z)", re.MULTILINE)
_LINES_FOR_STAFF = {
    "a mark scheme": re.compile(r"^.*BEGIN MARK SCHEME(?s:.*?)(?:END MARK SCHEME.*\n?|\Z)", re.MULTILINE),
    "a prompt": re.compile(r"^.*# BEGIN PROMPT\s*$(?s:.*?)# END PROMPT *\n?", re.MULTILINE),
    "ignored lines": re.compile(r"^.*# BEGIN IGNORE(?s:.*?)# END IGNORE *\n?|^.*# IGNORE *$\n?", re.MULTILINE),
    "hidden tests": _HIDDEN_TEST_LINES,
}


@dataclass(frozen=True)
class ForeignTest:
    code: str
    is_hidden: bool


@dataclass
class ForeignExercise:
    """One of nbgrader's solution cells or otter's questions, with the tests that follow it."""

    name: str | None = None
    points: float = 0
    solution_cells: list[str] = field(default_factory=list)
    tests: list[ForeignTest] = field(default_factory=list)


@dataclass
class Solution:
    """A solution notebook, sorted into what a course can use and what it cannot."""

    parts: list[Part] = field(default_factory=list)  # the cells that make the reference
    exercises: list[ForeignExercise] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # for the author to read, such as "cell 4: a mark scheme"


def read_solution(path: Path) -> Solution:
    notebook = submission_at(path).notebook
    # Our own cells keep neither metadata nor attachments, so those come from the JSON. A script has none.
    json_cells = None if path.suffix == ".py" else json.loads(path.read_bytes()).get("cells")
    reader = _SolutionReader()
    for index, cell in enumerate(notebook.cells):
        details: dict[str, Any] = {"cell_type": "code" if cell.is_code else "markdown"}
        if json_cells:
            details = json_cells[index]
        part = Part(cell.source, details.get("cell_type", "markdown"), details.get("attachments"))
        metadata = details.get("metadata") or {}
        try:
            reader.read_cell(cell.number, part, metadata.get("nbgrader") or {})
        except Unusable as error:
            raise Unusable(f"{path}, cell {cell.number}: {error}") from None
    return reader.solution


class _SolutionReader:
    """Takes a notebook's cells in order, and fills `solution`."""

    def __init__(self) -> None:
        self.solution = Solution()
        self.open_blocks: set[str] = set()  # otter's, such as "QUESTION" and "TESTS"
        self.cell_number = 0

    def read_cell(self, number: int, part: Part, nbgrader: dict[str, Any]) -> None:
        """`nbgrader` is what the cell's metadata holds under that name."""
        self.cell_number = number
        marker = _otter_marker(part)
        first_line = part.source.partition("\n")[0]
        if marker:
            self._read_marker(marker, part.source)
        elif _OTTER_IGNORE.match(first_line):
            self._leave_out("a cell that otter ignores")
        elif self._is_test(part, nbgrader):
            self._read_test(part.source, nbgrader)
        elif self._is_written_answer(part, nbgrader):
            self._leave_out("a written answer; add an answer with `review:` for it")
        else:
            self._keep(part, nbgrader)

    def _leave_out(self, what: str) -> None:
        self.solution.left_out.append(f"cell {self.cell_number}: {what}")

    def _is_test(self, part: Part, nbgrader: dict[str, Any]) -> bool:
        if "TESTS" in self.open_blocks:
            return True
        return part.is_code and bool(nbgrader.get("grade")) and not nbgrader.get("solution")

    def _is_written_answer(self, part: Part, nbgrader: dict[str, Any]) -> bool:
        return not part.is_code and bool(nbgrader.get("solution") or "SOLUTION" in self.open_blocks)

    def _read_marker(self, marker: str, source: str) -> None:
        first_word, block = marker.split()
        if first_word == "ASSIGNMENT":
            self._leave_out("otter's assignment settings")
        elif first_word == "END":
            self.open_blocks.discard(block)
        else:
            self.open_blocks.add(block)
        if marker == "BEGIN QUESTION":
            self._begin_otter_question(source)

    def _begin_otter_question(self, source: str) -> None:
        text = source.strip().removeprefix(_OTTER_FENCE).strip("`")
        try:
            settings = dict(yaml.safe_load(text) or {})
        except (yaml.YAMLError, ValueError, TypeError):
            raise Unusable("the question's settings are not valid YAML.") from None
        points = settings.get("points") or 0
        if isinstance(points, dict):
            self._leave_out("points for each test; set `points` for the exercise")
            points = 0
        elif isinstance(points, list):
            points = sum(points)
        name = str(settings.get("name", "")) or None
        self.solution.exercises.append(ForeignExercise(name, points))

    def _read_test(self, code: str, nbgrader: dict[str, Any]) -> None:
        """Give the test and its points to the latest exercise."""
        self._leave_out("a test; values are compared with the reference's instead")
        if not self.solution.exercises:
            return
        exercise = self.solution.exercises[-1]
        without_hidden_lines = _HIDDEN_TEST_LINES.sub("", code)
        exercise.tests.append(ForeignTest(without_hidden_lines, is_hidden=bool(_HIDDEN_TEST_CELL.match(code))))
        # The whole cell as well: whatever is found only in this copy was hidden.
        exercise.tests.append(ForeignTest(code, is_hidden=True))
        exercise.points += nbgrader.get("points", 0)

    def _keep(self, part: Part, nbgrader: dict[str, Any]) -> None:
        """Add the cell to the reference, and to an exercise if it holds a solution."""
        part.source = self._without_lines_for_staff(part.source)
        if nbgrader.get("task"):
            self._leave_out("the points of a task that is marked by hand")
        if nbgrader.get("solution") and not markers.has_solution(part.source):
            part.source = f"{markers.BEGIN}\n{part.source}\n{markers.END}"
        regions = markers.regions(part.source)  # for prose too, to check that the markers come in pairs
        if part.is_code and any(region.is_solution for region in regions):
            if "QUESTION" not in self.open_blocks:
                self.solution.exercises.append(ForeignExercise(nbgrader.get("grade_id"), nbgrader.get("points", 0)))
            self.solution.exercises[-1].solution_cells.append(part.source)
        self.solution.parts.append(part)

    def _without_lines_for_staff(self, source: str) -> str:
        for what, pattern in _LINES_FOR_STAFF.items():
            source, count = pattern.subn("", source)
            if count:
                self._leave_out(what)
        return source


def _otter_marker(part: Part) -> str | None:
    """Words such as "BEGIN TESTS", in capitals, if the cell is one of otter's markers."""
    if part.kind != "raw" and not part.source.startswith(_OTTER_FENCE):
        return None
    match = _OTTER_MARKER.match(part.source.strip())
    return match[1].upper() if match else None
