"""The shape of exercises.yaml. The descriptions go into the JSON Schema, and so into editors."""

import ast
import unicodedata
from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationInfo,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from checker.catalogue.literals import Plain, as_code, is_empty, typed
from checker.syntax.names import roots
from checker.values import Value, leaves
from checker.values.capture import capture

FORMAT = 1

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Label = Annotated[Text, WithJsonSchema({"type": ["string", "number", "boolean"]})]
Amount = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]


def _expression(code: str) -> str:
    try:
        ast.parse(code, mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else "too deeply nested"
        raise ValueError(
            f"{code[:60]!r} is not a Python expression ({reason}). Inside [ ] or {{ }}, quote one that has commas"
        ) from None
    return unicodedata.normalize("NFKC", code) if code.isidentifier() else code  # as Python does


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, raw: Any) -> Any:
        """A known key with nothing after it is not given, unless None may be the value that is meant."""
        if not isinstance(raw, dict):
            return raw
        optional = cls.model_fields.keys() - {"expect", "value"}
        return {key: item for key, item in raw.items() if not (key in optional and is_empty(item))}


class Tolerance(Section):
    absolute: Amount = Field(0, description="The largest difference that passes.")
    relative: Amount = Field(0, description="The same, as a share of the right value.")


class Limits(Section):
    cell_seconds: float = Field(30, gt=0, description="For one cell, or one answer's expression.")
    notebook_seconds: float = Field(120, gt=0, description="For the whole notebook.")
    memory_mb: int = Field(2048, ge=128, le=2**24, description="For the kernel and all that it starts.")


class Mistake(Section):
    value: Any = Field(description="The wrong value: an expression, evaluated after the reference solution.")
    say: Text = Field(description="What to tell a student who has that value.")
    credit: float = Field(0, ge=0, lt=1, description="The share of the answer's points that it still earns.")


class Options(Section):
    """What an answer may set for itself, or an exercise for all its answers."""

    tolerance: Annotated[
        Tolerance | None,
        BeforeValidator(
            lambda raw: raw if raw is None or isinstance(raw, dict | Tolerance) else {"absolute": raw},
            json_schema_input_type=Amount | Tolerance,
        ),
    ] = Field(None, description="A number is absolute; {relative: 0.01} is relative.")
    decimals: int | None = Field(None, ge=0, le=15, description="Makes rounding part of the task.")
    any_order: bool = Field(False, description="Items or rows may come in any order.")
    choices: tuple[Label, ...] = Field((), description="The answer is one of these, in any letter case.")
    at_least: float | None = Field(None, description="Judge by this lower bound, not by the reference's value.")
    at_most: float | None = Field(None, description="Judge by this upper bound, not by the reference's value.")
    hidden: bool = Field(False, description="Counts only in `check grade`, and is absent from a release.")


class Answer(Options):
    name: Annotated[Text, AfterValidator(_expression)] = Field(
        description="A variable, or any expression: a call, an attribute, a model's score."
    )
    expect: Any = Field(None, description="The right value, written out. Without it, the reference gives it.")
    review: Text | None = Field(None, description="Marks the answer as text for a teacher; this is the rubric.")
    mistakes: tuple[Mistake, ...] = Field((), description="Known wrong values, each with its own message.")

    @property
    def has_expect(self) -> bool:
        return "expect" in self.model_fields_set

    @property
    def is_bounded(self) -> bool:
        return self.at_least is not None or self.at_most is not None

    @property
    def needs_reference(self) -> bool:
        return not (self.has_expect or self.review or self.is_bounded)

    @property
    def expected(self) -> Value:
        return capture(self.expect if self.choices and isinstance(self.expect, str | list) else typed(self.expect))

    def code_of(self, mistake: Mistake) -> str:
        """Where the answer is a choice or a written-out text, a mistake's bare words are text as well."""
        code = as_code(mistake.value)
        if self.choices and isinstance(mistake.value, list):
            return repr(list(map(str, mistake.value)))
        if self.choices:
            return repr(str(mistake.value)) if self.choice(str(mistake.value)) else code
        is_text = self.has_expect and any(isinstance(leaf, str) for leaf in leaves(self.expected))
        return repr(typed(mistake.value)) if is_text and not code.startswith(("'", '"')) else code

    def choice(self, value: Value) -> str | None:
        """The choice that a value stands for."""
        if isinstance(value, str | bool) or value is None:
            words = str(value).casefold().split()
            return next((choice for choice in self.choices if choice.casefold().split() == words), None)
        return next((choice for choice in self.choices if typed(Plain(choice)) == value), None)

    def contradiction(self) -> str | None:
        if self.review and (self.has_expect or self.mistakes):
            return "text for review is never scored by the checker. Remove `expect` and `mistakes`, or `review`"
        if self.is_bounded and self.has_expect:
            return "it has both a bound and `expect`. Keep one"
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            return "`at_least` is above `at_most`, so nothing can pass. Exchange them"
        if self.choices and self.has_expect and not all(map(self.choice, leaves(self.expected))):
            return f"`expect` is not among the choices. Use one of: {', '.join(self.choices)}"
        try:
            for mistake in self.mistakes:
                _expression(self.code_of(mistake))
        except ValueError as error:
            return f"in a mistake, {error}"
        return None


_NamedAnswer = Annotated[
    Answer,
    BeforeValidator(lambda raw: {"name": raw} if isinstance(raw, str) else raw, json_schema_input_type=str | Answer),
]


class Exercise(Options):
    id: Label = Field(description="What follows `check exercise`. It is text: 1.10 stays 1.10.")
    title: Label | None = Field(None, description="A few words for headings.")
    notebook: Text = Field(description="The file's name in exercises/ (the starter) and in reference/.")
    task: Text | None = Field(None, description="What to do, in Markdown. `check build` puts it in the starter.")
    points: Amount = Field(1, description="Shared equally by the answers.")
    solution: str | None = Field(None, description="Python that runs after the reference notebook, if any.")
    answers: tuple[_NamedAnswer, ...] = Field(description="The values to check.", json_schema_extra={"minItems": 1})
    hints: tuple[Label, ...] = Field((), description="Given one at a time, on request.")

    @field_validator("answers")
    @classmethod
    def _inherit_options(cls, answers: tuple[Answer, ...], info: ValidationInfo) -> tuple[Answer, ...]:
        if not answers:
            raise ValueError("it is empty. Name at least one variable to check")
        shared = {option: info.data[option] for option in Options.model_fields if option in info.data}
        return tuple(
            answer.model_copy(update={o: v for o, v in shared.items() if o not in answer.model_fields_set})
            for answer in answers
        )

    @property
    def heading(self) -> str:
        return heading_of(self.id, self.title)

    @property
    def variables(self) -> tuple[str, ...]:
        """What the student is to set: `odds` for the answer `odds(0.2)`."""
        return tuple(dict.fromkeys(name for answer in self.answers for name in roots(answer.name)[:1]))

    def visible(self) -> Self:
        return self.model_copy(update={"answers": tuple(a for a in self.answers if not a.hidden)})


class Catalogue(Section):
    format: int = Field(FORMAT, ge=1, description="The version of this file's format.")
    title: Label = Field("Exercises", description="The course's name.")
    data: Text | None = Field(None, description="The folder that notebooks see as data/. Default: data.")
    second_data: Text | None = Field(None, description="The same files with other rows, to find typed-in answers.")
    typed_in_credit: Share = Field(1, description="The share of its points that a typed-in answer keeps.")
    files: tuple[Text, ...] = Field((), description="Modules or folders that appear beside every notebook.")
    limits: Limits = Field(Limits(), description="Time and memory for each notebook.")
    exercises: tuple[Exercise, ...] = Field(description="The tasks, in order.")

    @property
    def notebooks(self) -> dict[str, list[Exercise]]:
        return by_notebook(self.exercises)


def heading_of(id: str, title: str | None) -> str:
    return f"Exercise {id}" + (f": {title}" if title else "")


def in_asking_order(exercises: Iterable[Exercise]) -> list[Answer]:
    """Hidden answers come last, so that their side effects cannot change what a student sees."""
    return sorted((answer for exercise in exercises for answer in exercise.answers), key=lambda answer: answer.hidden)


def by_notebook(exercises: Iterable[Exercise]) -> dict[str, list[Exercise]]:
    grouped: dict[str, list[Exercise]] = {}
    for exercise in exercises:
        grouped.setdefault(exercise.notebook, []).append(exercise)
    return grouped
