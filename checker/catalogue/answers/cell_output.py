"""The value that an exercise's cell displays, or the text that it prints."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Literal

from checker.catalogue.answers.base import CellKey
from checker.catalogue.answers.value import ValueAnswer
from checker.catalogue.key import Expected
from checker.catalogue.yaml_text import typed
from checker.judge import diagnoses
from checker.judge.compare import has_labels
from checker.judge.diagnoses import Diagnosis, Finding
from checker.judge.forms import MAX_AT_A_GLANCE, Fit, fit
from checker.judge.leeway import Leeway, is_same
from checker.judge.notebook_run import NotebookRun
from checker.judge.texts import compare_printed
from checker.judge.verdict import PASSED, Verdict, not_passed
from checker.kernel.observation import Reading
from checker.kernel.question import MAX_OUTPUT_CHARACTERS, Question
from checker.kernel.showing import SUMMARY
from checker.values import Node, Value, count_leaves, is_a, is_number, leaves
from checker.values.show import describe

MAX_OTHER_VALUES = 8  # that a cell may show beside the answer; with more, one could be right by chance

OTHER_FORM = Diagnosis(
    "other_form",
    [
        "{it} agrees with the solution as far as it goes, but shows more, less or another layout. "
        "Your teacher will decide, unless you change it to show just what the task asks for."
    ],
    "More, less or another layout than the solution",
    status="needs_review",
)
NOT_KEPT = Diagnosis(
    "not_kept", ["{it} is right, but your cell only displays it. Assign it, so that the change stays."], "Not assigned"
)


class CellOutputAnswer(ValueAnswer):
    """An answer with `cell: shown` or `cell: printed`."""

    chosen_by: ClassVar = ("cell",)
    released_keys: ClassVar = (*ValueAnswer.released_keys, "cell")
    name_is_code: ClassVar = False
    diagnoses: ClassVar = (OTHER_FORM, NOT_KEPT)

    cell: CellKey = None

    @classmethod
    def is_chosen(cls, keys: dict[str, Any]) -> bool:
        return keys.get("cell") in ("shown", "printed")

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

    @property
    def written_value(self) -> Value:
        if self.cell == "printed" and isinstance(typed(self.expect), str | int | float):
            return str(self.expect)
        return super().written_value

    def why_unusable(self, right: Value) -> str | None:
        if self.cell == "printed" and len(str(right)) > MAX_OUTPUT_CHARACTERS:
            return f"the course's own solution prints more than {MAX_OUTPUT_CHARACTERS:,} characters"
        return super().why_unusable(right)

    def without_reading(self, run: NotebookRun) -> Finding:
        written = self.written_cells(run)
        if not written:
            return super().without_reading(run)
        place = run.notebook.place(written[-1])
        diagnosis = diagnoses.SHOWS_NOTHING if self.cell == "shown" else diagnoses.PRINTS_NOTHING
        return Finding(diagnosis, place=place, label=str(place))

    def judge(self, reading: Reading, expected: Expected) -> Verdict:
        # The answer may be in a cell that the student added, beside others. But True and False cannot both count.
        others = () if str(expected.value).strip() in ("True", "False") else reading.parts
        if self.cell == "shown":
            return self._judge_shown(reading, others, expected)
        if any(self.is_right(other.value, expected) for other in others):
            return PASSED
        verdict = super().judge(reading, expected)
        if verdict.finding and not verdict.finding.advice:
            return replace(verdict, finding=replace(verdict.finding, label=f"your cell for {self.label}"))
        return verdict

    def _judge_shown(self, last: Reading, others: Sequence[Reading], expected: Expected) -> Verdict:
        """Looks for each right value among those that the student's cells show, or keep in variables."""
        leeway, wanted = expected.leeway, [expected, *expected.each]
        if last.is_kept and leeway.needs_display:
            return not_passed(Finding(diagnoses.SHOWS_NOTHING, {"place": "your cell"}))
        verdict = super().judge(Reading(value=meant_by(last, expected)), expected)
        if verdict.finding and verdict.finding.advice:
            return verdict

        by_cell = itertools.groupby((one for one in (*others, last) if not one.is_kept), lambda one: one.cell)
        shown = [one for _, its in by_cell for one in list(its)[-MAX_OTHER_VALUES - len(wanted) :]]
        # On the way to a wrong number there may be the right one. A table is seldom made by accident.
        kept = [one for one in (*others, last) if one.is_kept and (one is last or is_a(one.value, "table"))]
        readings = shown if leeway.needs_display else [*shown, *kept]
        fits = [self._best_fit(readings, right, leeway) for right in wanted]
        missing = [right for right, found in zip(wanted, fits, strict=True) if found < Fit.SAME]
        if fits[0] == Fit.SAME and not (missing and leeway.needs_each):
            is_changed = any(self._fit(one.value, expected, leeway) == Fit.SAME for one in kept)
            return not_passed(Finding(NOT_KEPT)) if leeway.needs_variable and not is_changed else PASSED
        if not any(fits) or leeway.other_form == "wrong":
            return verdict

        numbers = [one.value for one in shown if is_number(one.value)]
        unmatched = [number for number in numbers if not any(self._fit(number, right, leeway) for right in wanted)]
        if unmatched and all(is_number(right.value) for right in missing) and len(numbers) >= len(wanted):
            return not_passed(Finding(diagnoses.VALUE, {"given": unmatched[0]}, label="one of your results"))
        return not_passed(Finding(OTHER_FORM))

    def _best_fit(self, readings: Sequence[Reading], expected: Expected, leeway: Leeway) -> Fit:
        """How well the best of them fits. A few right numbers, such as a table's shape, may be shown one by one."""
        values = [meant_by(one, expected) for one in readings]
        values += [fact for value in values if is_a(value, "mapping") and value.type == SUMMARY for fact in value.items]
        numbers = leaves(expected.value) if count_leaves(expected.value) <= MAX_AT_A_GLANCE else []
        if leeway.other_form == "passes" and leeway.is_question and len(numbers) > 1 and all(map(is_number, numbers)):
            bare = [leaf for value in values if not has_labels(value) for leaf in leaves(value)[:MAX_AT_A_GLANCE]]
            if all(any(is_same(one, number, self.options, expected.leeway) for one in bare) for number in numbers):
                return Fit.SAME
        return max(self._fit(value, expected, leeway) for value in values)

    def _fit(self, given: Value, expected: Expected, leeway: Leeway) -> Fit:
        """SAME if the value passes for this right one, and OVERLAPS if a teacher has to decide that."""
        if self.is_right(given, expected):
            return Fit.SAME
        if leeway.other_form == "wrong":
            return Fit.DIFFERENT
        found = Fit.DIFFERENT
        for right in (right for right in expected.right_values() if not right.leeway.is_part):
            same = partial(is_same, options=self.options, leeway=right.leeway)
            found = max(found, fit(given, right.value, same, right.leeway.ties, leeway.task))
        if found == Fit.OTHER_FORM:
            has_type = not leeway.names_type or describe(given) == describe(expected.value)
            return Fit.SAME if leeway.other_form == "passes" and has_type else Fit.OVERLAPS
        return found if leeway.is_question or not isinstance(expected.value, Node) else Fit.DIFFERENT

    def compare(self, given: Value, right: Value) -> Finding | None:
        if self.cell == "printed":
            return compare_printed(str(given), str(right), self.options)
        return super().compare(given, right)

    def contradiction(self) -> str | None:
        if self.at == "end" and "at" in self.written_keys:
            return "`at: end` cannot go with `cell`"
        return super().contradiction()

    def effective_keys(self, expected: Expected) -> set[str]:
        if self.cell == "printed":
            return set(type(self).model_fields) - {"decimals", "strict", "printed"}
        return super().effective_keys(expected) - {"printed"}


def meant_by(shown: Reading, expected: Expected) -> Value:
    """A preview or the table behind it, whichever is nearer in length to the right value."""
    rows = len(expected.value.items) if isinstance(expected.value, Node) else 0
    tables = [value for value in (shown.whole, shown.value) if isinstance(value, Node)]
    return min(tables, key=lambda table: abs(len(table.items) - rows), default=shown.value)
