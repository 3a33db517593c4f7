"""A model or a function that is scored on rows which it has never seen. Their targets stay outside the kernel."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import Field

from checker.catalogue.answers.base import Answer, question_about
from checker.catalogue.answers.bounded import AtLeast, AtMost
from checker.catalogue.held_out_rows import MADE_UP_ROWS, HeldOutRows
from checker.catalogue.key import Expected
from checker.catalogue.yaml_text import Label, Section, Text
from checker.judge import diagnoses, predictions
from checker.judge.diagnoses import Diagnosis, Finding
from checker.judge.numbers import within_noise
from checker.judge.predictions import Metric, as_label
from checker.judge.verdict import Verdict, not_passed
from checker.kernel.observation import Observation, Reading
from checker.kernel.question import Question
from checker.values import Node, Value, is_a, leaves
from checker.values.record import Record

_SCORES = "{it} has {metric} {score} on rows that it has not seen"
_TOO_WEAK = "A model that scores too low"
TOO_WEAK = Diagnosis("held_out_score", [_SCORES + ", which is not as good as the task asks."], _TOO_WEAK)
TRIVIAL = Diagnosis(
    "held_out_trivial",
    [_SCORES + ", which is no better than one guess for all. Does it prepare new rows as you prepared its own?"],
    "A model that is no better than a guess",
)
LACKS_COLUMN = Diagnosis(
    "held_out_columns",
    [
        "{it} needs the column {column:label}, which new rows do not have. "
        "If you make it yourself, do so inside a pipeline or a function."
    ],
    "A model that needs prepared columns",
)
UNNAMED_COLUMNS = Diagnosis(
    "held_out_array",
    ["{it} was fitted on an array, so it cannot pick its columns from new rows. Fit it on a DataFrame."],
    LACKS_COLUMN.for_teachers,
)
NEEDS_TARGET = Diagnosis(
    "held_out_target",
    ["{it} was fitted with {column:label} among its features. That is what it is to predict."],
    "The target among the features",
)
SCORED_LATER = Diagnosis(
    "scored_later",
    ["{it} gives predictions of the right form. Its score comes later, when your work is graded."],
    status="needs_review",
)


class HeldOut(Section):
    data: Text | None = Field(None, description="A CSV file that students do not get, such as reference/test.csv.")
    target: Label = Field(description="The column to predict.")
    metric: Text = Field(description="The name of a scorer in scikit-learn, such as f1 or r2.")


class ModelScores(Record):
    """A student's score, with those that a teacher reads it against."""

    metric: str
    own: float
    solution: float | None
    baseline: float  # of giving the same for every row


class HeldOutAnswer(Answer):
    """An answer with `held_out`. In a release it has no `data`, and only the form of its predictions is judged.

    The key's `value` has what that needs: some made-up rows, and the classes. Its `parts` have the solution's score.
    """

    chosen_by: ClassVar = ("held_out",)
    shared_keys: ClassVar = (*Answer.shared_keys, "at_least", "at_most")
    released_keys: ClassVar = (*Answer.released_keys, "at_least", "at_most")
    is_tried_with_edits: ClassVar = False  # many edits make a better model, and none of them is the cause
    diagnoses: ClassVar = (
        TOO_WEAK,
        TRIVIAL,
        LACKS_COLUMN,
        UNNAMED_COLUMNS,
        NEEDS_TARGET,
        SCORED_LATER,
        predictions.NO_CLASS,
    )

    held_out: HeldOut | None = Field(None, description="Score the model or function on rows that it has not seen.")
    at_least: AtLeast = None
    at_most: AtMost = None
    folder: Path | None = Field(None, exclude=True, repr=False)  # the course's

    @property
    def _keys(self) -> HeldOut:
        assert self.held_out
        return self.held_out

    @property
    def private_files(self) -> tuple[str, ...]:
        return (self._keys.data,) if self._keys.data else ()

    def in_course(self, folder: Path) -> Self:
        placed = self.model_copy(update={"folder": folder})
        for cached in vars(placed).keys() - type(self).model_fields.keys():  # these were made without the file
            del vars(placed)[cached]
        return placed

    @cached_property
    def rows(self) -> HeldOutRows | str | None:
        """The rows, or why they cannot be read. A release has none."""
        if self.folder is None or self._keys.data is None:
            return None
        try:
            return HeldOutRows.read(self.folder / self._keys.data, self._keys.target)
        except (OSError, ValueError) as error:
            return str(error)

    @cached_property
    def _targets(self) -> list[predictions.Label]:
        return list(map(as_label, self.rows.targets)) if isinstance(self.rows, HeldOutRows) else []

    @property
    def _metric(self) -> Metric:
        return Metric(self._keys.metric.casefold())

    @cached_property
    def question(self) -> Question:
        question = replace(question_about(self.code), kind="scores" if self._metric.needs_scores else "predictions")
        features = self.rows.features_text if isinstance(self.rows, HeldOutRows) else ""
        return self._placed(replace(question, inputs=features), is_its_own=True)

    def question_for_student(self, expected: Expected) -> Question:
        if self._targets or not isinstance(expected.value, Node):
            return self.question
        return replace(self.question, inputs=str(expected.value.items[0]))

    @property
    def may_be_typed_in(self) -> bool:
        return True  # a rule that the student has written by hand is a model too

    @property
    def is_written_out(self) -> bool:
        return False

    def expected(self, solution: Observation) -> Expected:
        if not isinstance(self.rows, HeldOutRows):
            return Expected(fault=self.rows or "its `held_out` needs `data`")
        if problem := self._metric.problem_with(self._targets):
            return Expected(fault=problem)
        expected = Expected(value=Node("sequence", (self.rows.made_up_text, *self._metric.classes_in(self._targets))))
        score = self._score(solution.readings.get(self.question.id, Reading()), expected)
        return expected.model_copy(update={"parts": (Reading(value=score),)}) if isinstance(score, float) else expected

    def judge(self, reading: Reading, expected: Expected) -> Verdict:
        score = self._score(reading, expected)
        if isinstance(score, Finding):
            return not_passed(score)
        facts = {"metric": self._metric.name, "score": f"{score:.4g}"}
        if self.is_enough(score):
            return Verdict("passed", 1, remark="It has {metric} {score} on rows that it has not seen.".format(**facts))
        is_trivial = score >= self.baseline if self.at_least is None else score <= self.baseline
        return not_passed(Finding(TRIVIAL if is_trivial else TOO_WEAK, facts))

    def is_enough(self, score: float) -> bool:
        is_low = self.at_least is not None and score < self.at_least and not within_noise(score, self.at_least)
        is_high = self.at_most is not None and score > self.at_most and not within_noise(score, self.at_most)
        return not is_low and not is_high

    def share_of_rows_in(self, data: bytes) -> float:
        """The share of the held-out rows that this file has too."""
        return self.rows.share_within(data, self._keys.target) if isinstance(self.rows, HeldOutRows) else 0

    def scores(self, reading: Reading, expected: Expected) -> ModelScores | None:
        """None if the predictions have no score."""
        own = self._score(reading, expected) if not expected.fault else None
        if not isinstance(own, float):
            return None
        solution = expected.parts[0].value if expected.parts else None
        solution = solution if isinstance(solution, float) else None
        return ModelScores(metric=self._metric.name, own=own, solution=solution, baseline=self.baseline)

    @cached_property
    def baseline(self) -> float:
        """The score of one guess for all rows."""
        return self._metric.baseline(self._targets)

    def _score(self, reading: Reading, expected: Expected) -> float | Finding:
        if reading.failure:
            return Finding(diagnoses.CALL_FAILED, {"failure": reading.failure})
        given: dict[Value, Value] = {}
        if is_a(reading.value, "mapping"):
            given = dict(zip(reading.value.labels, reading.value.items, strict=True))
        if "lacks" in given:
            columns = leaves(given["lacks"])
            if self._keys.target in columns:
                return Finding(NEEDS_TARGET, {"column": self._keys.target})
            return Finding(LACKS_COLUMN, {"column": next(iter(columns), "")})
        if "unnamed" in given:
            return Finding(UNNAMED_COLUMNS)
        if "predictions" not in given:
            return Finding(
                diagnoses.KIND, {"thing": reading.value, "wanted": "a fitted model, or a function of a table"}
            )
        classes = list(map(as_label, leaves(expected.value)[1:]))
        checked = self._metric.checked(
            given["predictions"], given.get("classes"), len(self._targets) or MADE_UP_ROWS, classes
        )
        if isinstance(checked, Finding) or not self._targets:
            return checked if isinstance(checked, Finding) else Finding(SCORED_LATER)
        try:
            return self._metric.score(checked, self._targets)
        except ValueError:  # such as numbers outside 0 to 1 for a log loss
            return Finding(predictions.NO_PROBABILITIES if self._metric.needs_scores else predictions.OUT_OF_RANGE)

    def contradiction(self) -> str | None:
        if self.at_least is None and self.at_most is None:
            return "`held_out` needs the score to reach. Give `at_least`, or `at_most` for an error"
        if self._metric.is_an_error and self.at_most is None:
            return f"{self._metric.name} is an error, so less is better. Give `at_most`"
        return super().contradiction()

    def for_release(self) -> dict[str, Any]:
        return super().for_release() | {"held_out": self._keys.model_dump(exclude={"data"})}
