"""A notebook together with what its run showed: all the evidence there is about a student's answers."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from checker.kernel.observation import Observation
from checker.notebooks.cells import Cell, Notebook
from checker.notebooks.layout import Located
from checker.notebooks.names import Setting, sets, settings

# For each variable, the literals that the starter gave it, as code: {"total": ("None",)}.
Placeholders = dict[str, tuple[str, ...]]


@dataclass(frozen=True)
class NotebookRun:
    notebook: Notebook
    observation: Observation
    course_files: Collection[str] = ()  # by their path from the notebook
    asked: Collection[str] = ()  # every variable that the course asks for
    placeholders: Placeholders = field(default_factory=dict)
    student_files: Collection[str] = ()
    student_modules: Mapping[str, str] = field(default_factory=dict)  # the code of each, by its name
    located: Located = field(default_factory=Located)

    def until(self, cell: int | None) -> "NotebookRun":
        """The same run, without the code cells below this one."""
        if cell is None:
            return self
        cells = tuple(other for other in self.notebook.cells if other.number <= cell or not other.is_code)
        return replace(self, notebook=self.notebook.model_copy(update={"cells": cells}))

    def text_of(self, numbers: Collection[int], is_code: bool) -> str:
        """The sources of those of these cells that are code, or that are not."""
        cells = (cell for cell in self.notebook.cells if cell.number in numbers and cell.is_code == is_code)
        return "\n\n".join(cell.source.strip() for cell in cells)

    def setters(self, name: str) -> list[Cell]:
        """The cells whose code sets the name."""
        return [cell for cell in self.notebook.code if sets(cell.source, name)]

    def last_setting(self, name: str) -> Setting | None:
        cells = self.setters(name)
        return settings(cells[-1].source)[name] if cells else None
