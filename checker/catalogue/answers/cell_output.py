"""An answer that is the output of an exercise's cell, and the kind for which that is its printed text."""

from dataclasses import replace
from typing import Any, ClassVar, Literal

from checker.catalogue.answers.base import CellKey
from checker.catalogue.answers.value import ValueAnswer
from checker.catalogue.key import Expected
from checker.catalogue.yaml_text import typed
from checker.judge import diagnoses
from checker.judge.diagnoses import Finding
from checker.judge.notebook_run import NotebookRun
from checker.judge.texts import compare_printed
from checker.judge.verdict import PASSED, Verdict
from checker.kernel.observation import Reading
from checker.kernel.question import MAX_OUTPUT_CHARACTERS, Question
from checker.values import Value


class CellOutputAnswer(ValueAnswer):
    """What `cell: shown` and `cell: printed` have in common."""

    chosen_by: ClassVar = ("cell",)
    released_keys: ClassVar = (*ValueAnswer.released_keys, "cell")
    name_is_code: ClassVar = False

    cell: CellKey = None

    @property
    def own_cell(self) -> Literal["code"]:
        return "code"

    @property
    def own_output(self) -> Literal["shown", "printed"]:
        return "shown" if self.cell == "shown" else "printed"

    @property
    def question(self) -> Question:
        return self._placed(Question("", "", kind=self.own_output))

    @property
    def needs_solution(self) -> bool:
        return not self.is_written_out

    def without_reading(self, run: NotebookRun) -> Finding:
        written = self.written_cells(run)
        if not written:
            return super().without_reading(run)
        place = run.notebook.place(written[-1])
        diagnosis = diagnoses.SHOWS_NOTHING if self.cell == "shown" else diagnoses.PRINTS_NOTHING
        return Finding(diagnosis, place=place, label=str(place))

    def outputs_that_count(self, reading: Reading, expected: Expected) -> list[Reading]:
        """The answer may be in a cell that the student added, beside others. But True and False cannot both count."""
        return [reading] if str(expected.value).strip() in ("True", "False") else [*reading.parts, reading]

    def contradiction(self) -> str | None:
        if self.at == "end" and "at" in self.written_keys:
            return "`at: end` cannot go with `cell`"
        return super().contradiction()


class PrintedAnswer(CellOutputAnswer):
    """An answer with `cell: printed`."""

    @classmethod
    def is_chosen(cls, keys: dict[str, Any]) -> bool:
        return keys.get("cell") == "printed"

    @property
    def written_value(self) -> Value:
        return str(self.expect) if isinstance(typed(self.expect), str | int | float) else super().written_value

    def why_unusable(self, right: Value) -> str | None:
        if len(str(right)) > MAX_OUTPUT_CHARACTERS:
            return f"the course's own solution prints more than {MAX_OUTPUT_CHARACTERS:,} characters"
        return super().why_unusable(right)

    def judge(self, reading: Reading, expected: Expected) -> Verdict:
        if any(self.is_right(other.value, expected) for other in self.outputs_that_count(reading, expected)[:-1]):
            return PASSED
        verdict = super().judge(reading, expected)
        if verdict.finding and not verdict.finding.advice:
            return replace(verdict, finding=replace(verdict.finding, label=f"your cell for {self.label}"))
        return verdict

    def compare(self, given: Value, right: Value) -> Finding | None:
        return compare_printed(str(given), str(right), self.options)

    def effective_keys(self, expected: Expected) -> set[str]:
        return set(type(self).model_fields) - {"decimals", "strict", "printed"}
