"""The shape of exercises.yaml. The keys of an answer are in answers/."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, ValidationInfo, WithJsonSchema, field_validator

from checker.answers.base import Answer
from checker.catalogue.entries import SHARED_KEYS, ListedAnswer, SharedKeys, to_answer
from checker.records.moments import read_moment
from checker.yaml_text.section import Amount, Label, Section, Share, Text

FORMAT = 1
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class Limits(Section):
    cell_seconds: float = Field(30, gt=0, description="For one cell, or one answer's expression.")
    notebook_seconds: float = Field(120, gt=0, description="For the whole notebook.")
    memory_mb: int = Field(2048, ge=128, le=2**24, description="For the kernel and all that it starts.")


class Late(Section):
    per_day: Share = Field(description="The share of the full score that each started day costs.")
    grace_minutes: Amount = Field(0, le=10**6, description="Work that is at most this late is on time.")
    at_most: Share = Field(1, description="The largest share that lateness costs.")


def _as_moment(raw: object) -> object:
    return read_moment(raw) if isinstance(raw, str) else raw


Moment = Annotated[datetime, BeforeValidator(_as_moment), WithJsonSchema({"type": "string"})]


class Exercise(SharedKeys):
    id: Label = Field(description="What follows `check exercise`. It is text: 1.10 stays 1.10.")
    title: Label | None = Field(None, description="A few words for headings.")
    notebook: Text = Field(description="The file's name in exercises/ (the starter) and in reference/.")
    task: Text | None = Field(None, description="What to do, in Markdown. `check build` puts it in the starter.")
    points: Amount = Field(1, description="What the answers' own points leave is shared equally by the others.")
    all_or_nothing: bool = Field(False, description="Its automatic answers earn points only if they all pass.")
    seed: Seed | None = Field(None, description="Seeds the random generators before its cells and its answers.")
    follow_through: Share | None = Field(None, description="As at the top, for this exercise.")
    solution: str | None = Field(None, description="Python that runs after the reference notebook, if any.")
    answers: tuple[ListedAnswer, ...] = Field(description="The values to check.", json_schema_extra={"minItems": 1})
    hints: tuple[Label, ...] = Field((), description="Given one at a time, on request.")

    @field_validator("answers")
    @classmethod
    def _give_each_its_kind(cls, entries: tuple[Section, ...], info: ValidationInfo) -> tuple[Answer, ...]:
        if not entries:
            raise ValueError("it is empty. Name at least one variable to check")
        shared = {key: info.data[key] for key in SHARED_KEYS if key in info.data}
        return tuple(to_answer(entry, info.data.get("id", ""), shared) for entry in entries)

    @property
    def heading(self) -> str:
        return heading_of(self.id, self.title)

    @property
    def variables(self) -> tuple[str, ...]:
        """The names that the student is to set."""
        return tuple(dict.fromkeys(answer.variable for answer in self.answers if answer.variable))

    def visible(self) -> Self:
        """The exercise as a student sees it, without its hidden answers."""
        shown = {answer.key: answer.visible() for answer in self.answers}
        changes: dict[str, object] = {"answers": tuple(filter(None, shown.values()))}
        if self.states_points:
            changes["points"] = self.points - sum(a.own_points or 0 for a in self.answers if not shown[a.key])
        return self.model_copy(update=changes)

    @property
    def states_points(self) -> bool:
        return "points" in self.model_fields_set

    @property
    def points_to_share(self) -> float:
        """For the answers without points of their own."""
        return (
            self.points - sum(answer.own_points or 0 for answer in self.answers) if self.states_points else self.points
        )

    def points_of(self, answer: Answer) -> float:
        if answer.own_points is not None:
            return answer.own_points
        return max(self.points_to_share, 0) / sum(other.own_points is None for other in self.answers)

    @property
    def max_score(self) -> float:
        has_own_points = any(answer.own_points is not None for answer in self.answers)
        return sum(map(self.points_of, self.answers)) if has_own_points else self.points


class Catalogue(Section):
    format: int = Field(FORMAT, ge=1, description="The version of this file's format.")
    title: Label = Field("Exercises", description="The course's name.")
    data: Text | None = Field(None, description="The folder that notebooks see as data/. Default: data.")
    second_data: Text | None = Field(None, description="The same files with other rows, to find typed-in answers.")
    typed_in_credit: Share = Field(1, description="The share of its points that a typed-in answer keeps.")
    explain: bool = Field(True, description="With `false`, students get only verdicts and errors, as for an exam.")
    follow_through: Share = Field(0, description="The share that a right step on an earlier wrong answer earns.")
    files: tuple[Text, ...] = Field((), description="Modules or folders that appear beside every notebook.")
    hidden_files: tuple[Text, ...] = Field((), description="The same, but only in `check grade`, and not in a release.")
    urls: dict[Text, Text] = Field({}, description="Addresses that notebooks read, each with the file that stands in.")
    seed: Seed | None = Field(None, description="Seeds the random generators before each cell and each answer.")
    seed_variable: Text | None = Field(None, description="Set this variable to `seed`, and leave the generators alone.")
    due: Moment | None = Field(None, description="The deadline by the LMS's clock, such as 2026-03-01 23:59.")
    late: Late | None = Field(None, description="What work after the deadline costs.")
    limits: Limits = Field(Limits(), description="Time and memory for each notebook.")
    exercises: tuple[Exercise, ...] = Field(description="The tasks, in order.")

    @property
    def has_follow_through(self) -> bool:
        return any(self.follow_through if e.follow_through is None else e.follow_through for e in self.exercises)

    @property
    def notebooks(self) -> dict[str, list[Exercise]]:
        return by_notebook(self.exercises)


def heading_of(id: str, title: str | None) -> str:
    return f"Exercise {id}: {title}" if title else f"Exercise {id}"


def by_notebook(exercises: Iterable[Exercise]) -> dict[str, list[Exercise]]:
    grouped: dict[str, list[Exercise]] = {}
    for exercise in exercises:
        grouped.setdefault(exercise.notebook, []).append(exercise)
    return grouped
