"""A cell that a teacher marks: Markdown, code, the figure that it draws, or whatever was added below a task."""

from typing import Any, ClassVar, Literal

from checker.catalogue.answers.base import CellKey
from checker.catalogue.answers.review import ReviewAnswer, reading_of_cells
from checker.catalogue.key import Expected
from checker.judge.notebook_run import NotebookRun
from checker.judge.verdict import Verdict
from checker.kernel.observation import Reading
from checker.kernel.question import Question

NOTHING_ADDED = "Nothing was added below this task. Look at the whole notebook."


class MarkedCellAnswer(ReviewAnswer):
    """An answer with `cell: text`, `figure`, `code` or `notebook`."""

    chosen_by: ClassVar = ("cell",)
    released_keys: ClassVar = (*ReviewAnswer.released_keys, "cell")
    name_is_code: ClassVar = False
    gives_one_value: ClassVar = False
    is_marked_cell: ClassVar = True

    cell: CellKey = None

    @classmethod
    def is_chosen(cls, keys: dict[str, Any]) -> bool:
        return keys.get("cell") in ("text", "figure", "code", "notebook")

    @property
    def own_cell(self) -> Literal["code", "markdown"]:
        return "markdown" if self.cell in ("text", "notebook") else "code"

    @property
    def question(self) -> Question:
        return self._placed(Question("", "", kind="source" if self.cell == "text" else "figures"))

    def reading_in(self, run: NotebookRun) -> Reading | None:
        """What the student wrote, with the figures as parts. The other kind of cell counts too: a person reads it."""
        written = self.written_cells(run)
        prose, code = run.text_of(written, is_code=False), run.text_of(written, is_code=True)
        text = (prose or code) if self.cell == "text" else "\n\n".join(filter(None, (code, prose)))
        if not text:
            return Reading(value=NOTHING_ADDED) if self.cell == "notebook" else None
        drawn = run.observation.readings.get(self.question.id)
        return reading_of_cells(text, written, run, drawn.parts if drawn else ())

    def judge(self, reading: Reading, expected: Expected) -> Verdict:
        lacks_figure = self.cell == "figure" and not reading.parts
        return Verdict("needs_review", remark="Your cell drew no figure." if lacks_figure else None)
