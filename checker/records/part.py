"""A cell of a notebook that is being put together."""

from dataclasses import dataclass
from typing import Any

from checker.records import cell_marks


@dataclass(eq=False)
class Part:
    """One cell, without outputs."""

    source: str
    kind: str = "code"  # or "markdown", or "raw"
    attachments: dict[str, Any] | None = None  # pictures pasted into Markdown
    id: str | None = None
    tags: tuple[str, ...] = ()
    grade_id: str | None = None  # nbgrader's name for it
    number: int | None = None  # its place in the notebook that it was read from

    @property
    def is_code(self) -> bool:
        return self.kind == "code"

    @property
    def marks(self) -> tuple[str, ...]:
        marks = [*map(cell_marks.tag_mark, filter(cell_marks.is_exercise_tag, self.tags))]
        marks += [cell_marks.nbgrader_mark(self.grade_id)] if self.grade_id else []
        return (cell_marks.id_mark(self.id), *marks) if self.id else tuple(marks)
