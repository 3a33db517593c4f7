"""Reads a solution notebook, and sets apart what nbgrader and otter keep in it: tests, points, settings."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from checker.errors import Unusable
from checker.submissions.tree import submission_at
from checker.syntax import markers

_BLOCK = re.compile(r"(?:```otter\s*)?#\s*(ASSIGNMENT CONFIG|(?:BEGIN|END) (?:QUESTION|PROMPT|SOLUTION|TESTS))", re.I)
_HIDDEN_TESTS = re.compile(r"^.*BEGIN HIDDEN TESTS(?s:.*?)(?:END HIDDEN TESTS.*\n?|\Z)", re.MULTILINE)
_FOR_STAFF = {
    "a mark scheme": re.compile(r"^.*BEGIN MARK SCHEME(?s:.*?)(?:END MARK SCHEME.*\n?|\Z)", re.MULTILINE),
    "a prompt": re.compile(r"^.*# BEGIN PROMPT\s*$(?s:.*?)# END PROMPT *\n?", re.MULTILINE),
    "ignored lines": re.compile(r"^.*# BEGIN IGNORE(?s:.*?)# END IGNORE *\n?|^.*# IGNORE *$\n?", re.MULTILINE),
    "hidden tests": _HIDDEN_TESTS,
}


@dataclass
class Question:
    name: str | None = None
    points: float = 0
    code: list[str] = field(default_factory=list)  # its cells with solution regions
    tests: list[tuple[str, bool]] = field(default_factory=list)  # each with whether it is hidden


@dataclass
class Part:
    source: str
    kind: str = "code"
    attachments: dict[str, Any] | None = None  # pictures pasted into Markdown


@dataclass
class Solution:
    parts: list[Part] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def read_solution(path: Path) -> Solution:
    notebook = submission_at(path).notebook
    raw = json.loads(path.read_bytes()).get("cells") if path.suffix != ".py" else None
    reader = _Reader()
    for index, cell in enumerate(notebook.cells):
        details: dict[str, Any] = raw[index] if raw else {"cell_type": "code" if cell.is_code else "markdown"}
        part = Part(cell.source, details.get("cell_type", "markdown"), details.get("attachments"))
        try:
            reader.read(f"cell {cell.number}", part, (details.get("metadata") or {}).get("nbgrader") or {})
        except Unusable as error:
            raise Unusable(f"{path}, cell {cell.number}: {error}") from None
    return reader.solution


class _Reader:
    def __init__(self) -> None:
        self.solution = Solution()
        self.blocks: set[str] = set()  # otter's, that are open

    def leave_out(self, where: str, what: str) -> None:
        self.solution.left_out.append(f"{where}: {what}")

    def read(self, where: str, part: Part, role: dict[str, Any]) -> None:
        text, questions = part.source, self.solution.questions
        is_config = part.kind == "raw" or text.startswith("```otter")
        if is_config and (block := _BLOCK.match(text.strip())):
            self._block(where, block[1].upper(), text.strip().removeprefix("```otter").strip("`"))
        elif re.match(r"##? ?ignore( ##|\s*$)", text.partition("\n")[0], re.IGNORECASE):
            self.leave_out(where, "a cell that otter ignores")
        elif "TESTS" in self.blocks or (role.get("grade") and not role.get("solution") and part.kind == "code"):
            self.leave_out(where, "a test; values are compared with the reference's instead")
            if questions:
                is_hidden = bool(re.match(r"#.*\bhidden\b(?! tests)|(?s:.*)\nhidden: true", text, re.IGNORECASE))
                questions[-1].tests += [(_HIDDEN_TESTS.sub("", text), is_hidden), (text, True)]
                questions[-1].points += role.get("points", 0)
        elif part.kind != "code" and (role.get("solution") or "SOLUTION" in self.blocks):
            self.leave_out(where, "a written answer; add an answer with `review:` for it")
        else:
            self._content(where, part, role)

    def _content(self, where: str, part: Part, role: dict[str, Any]) -> None:
        for what, pattern in _FOR_STAFF.items():
            part.source, count = pattern.subn("", part.source)
            if count:
                self.leave_out(where, what)
        if role.get("task"):
            self.leave_out(where, "the points of a task that is marked by hand")
        if role.get("solution") and not markers.has_solution(part.source):
            part.source = f"{markers.BEGIN}\n{part.source}\n{markers.END}"
        is_solution = any([solved for solved, _ in markers.regions(part.source)])  # noqa: C419  # all, to check pairs
        if is_solution and part.kind == "code":
            if "QUESTION" not in self.blocks:
                self.solution.questions.append(Question(role.get("grade_id"), role.get("points", 0)))
            self.solution.questions[-1].code.append(part.source)
        self.solution.parts.append(part)

    def _block(self, where: str, marker: str, text: str) -> None:
        verb, name = marker.split()
        if verb == "ASSIGNMENT":
            self.leave_out(where, "otter's assignment settings")
        elif verb == "END":
            self.blocks.discard(name)
        else:
            self.blocks.add(name)
        if marker == "BEGIN QUESTION":
            try:
                settings = dict(yaml.safe_load(text) or {})
            except (yaml.YAMLError, ValueError, TypeError):
                raise Unusable("the question's settings are not valid YAML.") from None
            points = settings.get("points") or 0
            if isinstance(points, dict):
                self.leave_out(where, "points for each test; set `points` for the exercise")
            total = sum(points) if isinstance(points, list) else 0 if isinstance(points, dict) else points
            self.solution.questions.append(Question(str(settings.get("name", "")) or None, total))
