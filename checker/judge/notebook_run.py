"""A notebook together with what its run showed: all the evidence there is about a student's answers."""

from collections.abc import Collection
from dataclasses import dataclass, field

from checker.records.key import Placeholders
from checker.records.notebook import Cell, Notebook
from checker.records.observation import Observation
from checker.syntax.names import Setting, sets, settings


@dataclass(frozen=True)
class NotebookRun:
    notebook: Notebook
    observation: Observation
    course_files: Collection[str] = ()  # by their path from the notebook
    asked: Collection[str] = ()  # every variable that the course asks for
    placeholders: Placeholders = field(default_factory=dict)
    student_files: Collection[str] = ()

    def setters(self, name: str) -> list[Cell]:
        """The cells whose code sets the name."""
        return [cell for cell in self.notebook.code if sets(cell.source, name)]

    def last_setting(self, name: str) -> Setting | None:
        cells = self.setters(name)
        return settings(cells[-1].source)[name] if cells else None
