"""A cell that a teacher marks: Markdown, code, the figure that it draws, or whatever was added below a task."""

from typing import Any, ClassVar, Literal

from checker.catalogue.answers.base import CellKey, nothing_written, whereabouts
from checker.catalogue.answers.review import ReviewAnswer
from checker.catalogue.key import Expected
from checker.judge.finding import Finding
from checker.judge.notebook_run import NotebookRun
from checker.judge.verdict import Verdict
from checker.kernel.observation import Reading
from checker.kernel.question import Question

NOTHING_ADDED = "Nothing was added below this task. Look at the whole notebook."


class MarkedCellAnswer(ReviewAnswer):
    """Its reading's value is what the student wrote, and its parts are the figures."""

    chosen_by: ClassVar = ("cell",)
    released_keys: ClassVar = (*ReviewAnswer.released_keys, "cell")
    name_is_code: ClassVar = False

    cell: CellKey = None

    @classmethod
    def is_chosen(cls, keys: dict[str, Any]) -> bool:
        return keys.get("cell") in ("text", "figure", "code", "notebook")

    @property
    def code(self) -> str:
        return ""

    @property
    def is_placed(self) -> bool:
        return True

    @property
    def own_cell(self) -> Literal["code", "markdown"]:
        return "markdown" if self.cell in ("text", "notebook") else "code"

    @property
    def question(self) -> Question:
        return self._placed(Question("", "", kind="source" if self.cell == "text" else "figures"))

    def reading_in(self, run: NotebookRun) -> Reading | None:
        """An answer in the other kind of cell counts too, since a person will read it."""
        written = whereabouts(self, run).written
        prose, code = run.text_of(written, is_code=False), run.text_of(written, is_code=True)
        text = (prose or code) if self.cell == "text" else "\n\n".join(filter(None, (code, prose)))
        if not text:
            return Reading(value=NOTHING_ADDED) if self.cell == "notebook" else None
        drawn = run.observation.readings.get(self.question.id)
        return Reading(value=text, cell=written[-1], parts=drawn.parts if drawn else ())

    def without_reading(self, run: NotebookRun) -> Finding:
        finding = nothing_written(self, run)
        assert finding
        return finding

    def judge(self, reading: Reading, expected: Expected) -> Verdict:
        lacks_figure = self.cell == "figure" and not reading.parts
        return Verdict("needs_review", remark="Your cell drew no figure." if lacks_figure else None)
