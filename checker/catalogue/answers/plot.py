"""A figure that is judged by what it shows, against the solution's."""

import re
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import BeforeValidator, Field

from checker.catalogue.answers.base import CellKey
from checker.catalogue.answers.review import ReviewAnswer, reading_of_cells
from checker.catalogue.answers.value import Tolerance, ToleranceKey
from checker.catalogue.key import Expected
from checker.catalogue.yaml_text import typed
from checker.judge.diagnoses import Finding
from checker.judge.notebook_run import NotebookRun
from checker.judge.numbers import Options
from checker.judge.plots import diagnoses as plots
from checker.judge.verdict import PASSED, Verdict, not_passed
from checker.kernel.observation import Observation, Reading
from checker.kernel.question import Question
from checker.values import Node, Value, is_a
from checker.values.plots import Panel, in_words, panels_in

Aspect = Literal["kind", "data", "labels", "title", "legend", "scale"]
_MAY_DRAW = re.compile(r"plot|chart|graph|show|fig|display|draw", re.IGNORECASE)


def _as_aspects(raw: Any) -> Any:
    if isinstance(typed(raw), bool):
        return get_args(Aspect) if typed(raw) else ()
    return [raw] if isinstance(raw, str) else raw


class PlotAnswer(ReviewAnswer):
    """An answer with `plot`. With `review` too, a teacher marks those that pass.

    Its reading's `value` has an item for each figure, its `parts` are pictures, and its `output` is the cell's code.
    """

    chosen_by: ClassVar = ("plot",)
    shared_keys: ClassVar = (*ReviewAnswer.shared_keys, "tolerance")
    released_keys: ClassVar = (*ReviewAnswer.released_keys, "cell", "plot", "tolerance")
    name_is_code: ClassVar = False
    gives_one_value: ClassVar = False
    is_only_read: ClassVar = False
    is_tried_with_edits: ClassVar = False
    diagnoses: ClassVar = plots.ROWS

    cell: CellKey = None
    plot: Annotated[
        tuple[Aspect, ...], BeforeValidator(_as_aspects, json_schema_input_type=bool | Aspect | list[Aspect])
    ] = Field((), description="Judge the cell's figure against the solution's. A list says by what alone.")
    tolerance: ToleranceKey = None

    @property
    def own_cell(self) -> Literal["code"]:
        return "code"

    @property
    def own_output(self) -> Literal["plots"]:
        return "plots"

    @property
    def question(self) -> Question:
        return self._placed(Question("", "", kind="plots"))

    @property
    def needs_solution(self) -> bool:
        return True

    @property
    def is_written_out(self) -> bool:
        return False

    def expected(self, solution: Observation) -> Expected:
        reading = solution.readings.get(self.question.id)
        if reading is None or not (reading.parts or panels_of(reading.value)):
            return Expected(fault="the course's own solution draws no figure for it")
        return Expected(value=reading.value)

    def after_second_run(self, expected: Expected, again: Reading | None) -> Expected:
        verdict = self.judge(again, expected) if again else None
        return expected if verdict and verdict.status != "wrong" else super().after_second_run(expected, None)

    def reading_in(self, run: NotebookRun) -> Reading | None:
        written = self.written_cells(run)
        if not written:
            return None
        drawn = run.observation.readings.get(self.question.id, Reading())
        code = "\n\n".join(filter(None, (run.text_of(written, is_code=True), run.text_of(written, is_code=False))))
        as_written = reading_of_cells(code, written, run, drawn.parts)
        return Reading(value=drawn.value, output=code, parts=as_written.parts, cell=drawn.cell or written[-1])

    def for_reading(self, reading: Reading) -> Reading:
        """A figure without a picture, such as Plotly's, is described in comments below the code."""
        lines = [] if reading.parts else in_words(panels_of(reading.value)).splitlines()
        return Reading(value="\n# ".join([reading.output or "", *lines]), parts=reading.parts)

    def judge(self, reading: Reading, expected: Expected) -> Verdict:
        finding = self._finding(reading, expected)
        if finding is None:
            return Verdict("needs_review", remark="Its data is right.") if self.review else PASSED
        where = f"panel {finding.facts['panel']} of {self.label}" if "panel" in finding.facts else self.label
        return not_passed(replace(finding, label=f"in {where}, {finding.label}" if finding.label else where))

    def _finding(self, reading: Reading, expected: Expected) -> Finding | None:
        from checker.judge.plots.panels import PlotComparison

        figures = list(map(panels_in, reading.value.items)) if is_a(reading.value, "sequence") else []
        if not figures:
            return Finding(plots.UNREAD if reading.parts or _MAY_DRAW.search(reading.output or "") else plots.NO_FIGURE)
        tolerance = self.tolerance or Tolerance()
        comparison = PlotComparison(
            self.plot, expected.leeway.plot_choices, Options(tolerance.absolute, tolerance.relative)
        )
        return comparison.of_figures(figures, panels_of(expected.value) or [Panel(is_unread=True)])

    def contradiction(self) -> str | None:
        if self.cell not in (None, "figure"):
            return "`plot` goes only with `cell: figure`"
        return (
            "`at: end` cannot go with `plot`"
            if self.at == "end" and "at" in self.written_keys
            else super().contradiction()
        )

    def effective_keys(self, expected: Expected) -> set[str]:
        return set(type(self).model_fields)

    def for_release(self) -> dict[str, Any]:
        released = super().for_release()
        return released if self.review else {key: value for key, value in released.items() if key != "review"}


def panels_of(figures: Value) -> list[Panel]:
    """The panels of all these figures."""
    return [panel for figure in figures.items for panel in panels_in(figure)] if isinstance(figures, Node) else []
