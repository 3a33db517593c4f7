"""An answer that a teacher reads and marks. The checker never scores it."""

from collections.abc import Sequence
from typing import Any, ClassVar

from pydantic import Field

from checker.catalogue.answers.base import Answer
from checker.catalogue.key import Expected
from checker.catalogue.yaml_text import Section, Text
from checker.judge import diagnoses
from checker.judge.diagnoses import Finding
from checker.judge.notebook_run import NotebookRun, is_placeholder_value
from checker.judge.verdict import Verdict, not_passed
from checker.kernel.observation import Reading
from checker.notebooks.names import apparent_settings
from checker.notebooks.pictures import pictures_in, without_pictures


class RubricItem(Section):
    say: Text = Field(description="What earns these points.")
    points: float = Field(0, description="The points for it. Less than 0 takes points off.")


class ReviewAnswer(Answer):
    """An answer with `review`: text in a variable."""

    chosen_by: ClassVar = ("review",)
    is_only_read: ClassVar[bool] = True

    review: Text | tuple[RubricItem, ...] | None = Field(
        None, description="A teacher marks the answer; this is the rubric, as text or as a list of items."
    )

    @property
    def rubric(self) -> str | None:
        if not isinstance(self.review, tuple):
            return self.review
        return "\n".join(f"{item.say} ({item.points:g})" for item in self.review)

    @property
    def own_points(self) -> float | None:
        if self.points is not None or not isinstance(self.review, tuple):
            return self.points
        return sum(max(item.points, 0) for item in self.review) or None

    @property
    def needs_layout(self) -> bool:
        return True

    def reading_in(self, run: NotebookRun) -> Reading | None:
        """The variable's text, or else what the student has written in a Markdown cell in its place."""
        reading, variable = super().reading_in(run), str(self.variable)
        if reading and _is_text(reading) and not is_placeholder_value(reading.value, variable, run):
            return reading
        prose = [cell for cell in run.notebook.cells if not cell.is_code and cell.number not in run.located.given]
        setting_it = [cell.number for cell in prose if _answers_in_prose(cell.source, variable)]
        written = setting_it or [cell.number for cell in prose if cell.number in self.written_cells(run)]
        return reading_of_cells(run.text_of(written, is_code=False), written, run) if written else reading

    def for_reading(self, reading: Reading) -> Reading:
        """The reading as the teacher is shown it: a text, with pictures as its parts."""
        return reading

    def judge(self, reading: Reading, expected: Expected) -> Verdict:
        if reading.failure:
            return not_passed(Finding(diagnoses.CALL_FAILED, {"failure": reading.failure}))
        if not isinstance(reading.value, str):
            return not_passed(Finding(diagnoses.KIND, {"thing": reading.value, "wanted": "text in quotes"}))
        if not _is_text(reading):  # there is nothing to read, whatever the starter had
            return not_passed(Finding(diagnoses.PLACEHOLDER, {"variable": self.variable or self.label}))
        return Verdict("needs_review")

    def effective_keys(self, expected: Expected) -> set[str]:
        return super().effective_keys(expected) - {"uses", "avoids"}

    def for_release(self) -> dict[str, Any]:
        return super().for_release() | {"review": "Your teacher reads this."}  # the rubric would be the answer


def reading_of_cells(text: str, written: Sequence[int], run: NotebookRun, drawn: Sequence[Reading] = ()) -> Reading:
    """The text of these cells. Its parts are the figures that they drew, and then the pictures pasted into them."""
    pictures, not_shown = pictures_in(cell for cell in run.notebook.cells if cell.number in written)
    parts = (*drawn, *(Reading(value=picture) for picture in pictures))
    return Reading(value=without_pictures(text) + not_shown, cell=written[-1], parts=parts)


def _is_text(reading: Reading) -> bool:
    return isinstance(reading.value, str) and bool(reading.value.strip(" \t\n.…?_"))


def _answers_in_prose(text: str, variable: str) -> bool:
    setting = apparent_settings(text).get(variable) if variable in text else None
    return setting is not None and not setting.is_placeholder
