"""The shape of exercises.yaml: its keys at the top and in an exercise, and its JSON Schema.

The keys of an answer are gathered from the kinds in answers/, so nothing here names one of them. The models have no
docstrings, since those would show in the schema.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, time
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    GetPydanticSchema,
    ValidationInfo,
    WithJsonSchema,
    create_model,
    field_validator,
)

from checker.catalogue.answers.base import Answer
from checker.catalogue.answers.kinds import KINDS
from checker.catalogue.variants import Variants
from checker.catalogue.yaml_text import Amount, Label, Section, Share, Text
from checker.notebooks.file_names import SCHEMA

FORMAT = 1
SCHEMA_LINE = f"# yaml-language-server: $schema={SCHEMA}\n"  # at the top of a catalogue, for editors

_FIELDS = {key: field for kind in reversed(KINDS) for key, field in kind.model_fields.items() if not field.exclude}
SHARED_KEYS = tuple(key for key in _FIELDS if any(key in kind.shared_keys for kind in KINDS))

_YEAR_FIRST = re.compile(r"\d{4}")
_WITH_DOTS = re.compile(r"\d\d?\.\s?\d\d?\.")  # those who write dots put the day first
_END_OF_DAY = time(23, 59, 59)


def _section_with(name: str, keys: Iterable[str]) -> type[Section]:
    """Makes a model with these keys of answers, whichever kinds they belong to."""
    fields: dict[str, Any] = {key: (_FIELDS[key].annotation, _FIELDS[key]) for key in keys}
    return create_model(name, __base__=Section, **fields)


AnswerEntry = _section_with("Answer", _FIELDS)
if TYPE_CHECKING:  # mypy cannot inherit from a class that is made at run time
    SharedKeys = Section
else:
    SharedKeys = _section_with("SharedKeys", SHARED_KEYS)


def _as_mapping(raw: Any) -> Any:
    return {"name": raw} if isinstance(raw, str) else raw


# The type of an item of `answers`. It is checked as an entry, and `_to_answer` then makes it an Answer.
ListedAnswer = Annotated[
    Answer,
    GetPydanticSchema(lambda _, handler: handler(AnswerEntry)),
    BeforeValidator(_as_mapping, json_schema_input_type=str | AnswerEntry),
]


def _as_moment(raw: object) -> object:
    return read_moment(raw) if isinstance(raw, str) else raw


def _known_zone(name: str) -> str:
    import zoneinfo

    known = {zone.casefold(): zone for zone in zoneinfo.available_timezones()}
    if (zone := known.get(name.strip().replace(" ", "_").casefold())) is None:
        raise ValueError("give a time zone by its region and city, such as Europe/Paris or America/New_York")
    return zone


TimeZone = Annotated[str, AfterValidator(_known_zone)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Moment = Annotated[datetime, BeforeValidator(_as_moment), WithJsonSchema({"type": "string"})]


class Server(Section):
    url: Text = Field(description="The address of `check serve`.")
    assignment: Text = Field(description="The name of the course's folder there.")


class Limits(Section):
    cell_seconds: float = Field(30, gt=0, description="For one cell or call; more for a slow solution.")
    notebook_seconds: float = Field(
        120, gt=0, description="For the whole notebook. By default, more for a slow solution."
    )
    memory_mb: int = Field(2048, ge=128, le=2**24, description="For the kernel and all that it starts.")


class Late(Section):
    per_day: Share = Field(description="The share of the full score that each started day costs.")
    grace_minutes: Amount = Field(0, le=10**6, description="Work that is at most this late is on time.")
    at_most: Share = Field(1, description="The largest share that lateness costs.")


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
        return tuple(_to_answer(entry, info.data.get("id", ""), shared) for entry in entries)

    @property
    def heading(self) -> str:
        return heading_of(self.id, self.title)

    @property
    def variables(self) -> tuple[str, ...]:
        """The names that the student is to set."""
        return tuple(dict.fromkeys(answer.variable for answer in self.answers if answer.variable))

    def with_texts(self, change: Callable[[str], str]) -> Self:
        """The exercise with this change to its task, its hints and its messages."""
        texts = {"task": self.task and change(self.task), "hints": tuple(map(change, self.hints))}
        return self.model_copy(update=texts | {"answers": tuple(a.with_texts(change) for a in self.answers)})

    def visible(self) -> Self:
        """The exercise as a student sees it, without its hidden answers."""
        shown = {answer.key: answer.visible() for answer in self.answers}
        changes: dict[str, object] = {"answers": tuple(filter(None, shown.values()))}
        if self.states_points:
            changes["points"] = self.points - sum(a.own_points or 0 for a in self.answers if not shown[a.key])
        return self.model_copy(update=changes)

    @property
    def states_points(self) -> bool:
        """Whether the catalogue gives its `points`."""
        return "points" in self.model_fields_set

    @property
    def points_to_share(self) -> float:
        """What the answers without points of their own share equally."""
        if not self.states_points:
            return self.points
        return self.points - sum(answer.own_points or 0 for answer in self.answers)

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
    second_data: Text | None = Field(None, description="Other rows to find typed-in answers with. Default: made up.")
    typed_in_credit: Share | None = Field(None, description="What a typed-in answer keeps. Default: it waits for you.")
    explain: bool = Field(True, description="With `false`, students get only verdicts and errors, as for an exam.")
    follow_through: Share = Field(0, description="The share that a right step on an earlier wrong answer earns.")
    files: tuple[Text, ...] = Field((), description="Modules or folders that appear beside every notebook.")
    hidden_files: tuple[Text, ...] = Field((), description="The same, but only in `check grade`, and not in a release.")
    urls: dict[Text, Text] = Field({}, description="Addresses that notebooks read, each with the file that stands in.")
    seed: Seed | None = Field(None, description="Seeds the random generators before each cell and each answer.")
    seed_variable: Text | None = Field(None, description="Set this variable to `seed`, and leave the generators alone.")
    due: Moment | None = Field(None, description="The deadline by the LMS's clock, such as 2026-03-01 23:59.")
    late: Late | None = Field(None, description="What work after the deadline costs.")
    timezone: TimeZone | None = Field(
        None, description="The time zone of `due` on a server, such as Europe/Paris. Default: the server's own."
    )
    checks_per_hour: int | None = Field(None, ge=0, description="How often a student gets feedback from a server.")
    server: Server | None = Field(None, description="In a release without a key: where its checks go.")
    variants: Variants | None = Field(None, description="Gives each student their own parameters or rows.")
    limits: Limits = Field(Limits(), description="Time and memory for each notebook.")
    exercises: tuple[Exercise, ...] = Field(description="The tasks, in order.")

    @property
    def has_follow_through(self) -> bool:
        return any(self.follow_through if e.follow_through is None else e.follow_through for e in self.exercises)

    @property
    def private_files(self) -> list[str]:
        """The files that answers are judged by, which no notebook may get."""
        return [name for exercise in self.exercises for answer in exercise.answers for name in answer.private_files]

    @property
    def notebooks(self) -> dict[str, list[Exercise]]:
        """The exercises of each notebook."""
        return by_notebook(self.exercises)


def _to_answer(entry: Section, exercise: str, from_exercise: Mapping[str, Any]) -> Answer:
    """Makes an answer of the kind that its keys choose. Those `from_exercise` count unless the entry has its own."""
    written = {key: getattr(entry, key) for key in entry.model_fields_set}
    keys = {**from_exercise, **written}
    kind = next((kind for kind in KINDS if kind.is_chosen(keys)), KINDS[-1])
    if kind.name_is_code and keys["name"].isidentifier():
        keys["name"] = unicodedata.normalize("NFKC", keys["name"])  # as Python does with names
    keys |= {"label": keys.get("label", keys["name"]), "exercise": exercise}
    its_keys = {key: value for key, value in keys.items() if key in kind.model_fields}
    return kind.model_construct(written_keys=frozenset(key for key in written if written[key] != ()), **its_keys)


def foreign_keys(answer: Answer) -> list[str]:
    """Keys that were written in the answer, and belong to another kind. A shared key merely has no effect."""
    return sorted(answer.written_keys - type(answer).model_fields.keys() - set(SHARED_KEYS))


def heading_of(id: str, title: str | None) -> str:
    return f"Exercise {id}: {title}" if title else f"Exercise {id}"


def by_notebook(exercises: Iterable[Exercise]) -> dict[str, list[Exercise]]:
    grouped: dict[str, list[Exercise]] = {}
    for exercise in exercises:
        grouped.setdefault(exercise.notebook, []).append(exercise)
    return grouped


def schema_text() -> str:
    """The JSON Schema of exercises.yaml."""
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **Catalogue.model_json_schema()}
    return json.dumps(schema, indent=2) + "\n"


def keys_at(parents: Sequence[str]) -> list[str]:
    """The keys that may stand below these, as in `keys_at(["exercises", "answers"])`."""
    schema = Catalogue.model_json_schema()
    section = schema
    for key in parents:
        section = schema["$defs"][_section_named_in(section["properties"][key])]
    return list(section["properties"])


def _section_named_in(part: dict[str, Any]) -> str | None:
    if "$ref" in part:
        return str(part["$ref"]).rpartition("/")[2]
    inner_parts = [part["items"]] if "items" in part else part.get("anyOf", [])
    return next(filter(None, map(_section_named_in, inner_parts)), None)


def read_moment(text: str) -> datetime:
    """Reads a text such as "1 March 2026 9:00", or raises a ValueError. A date alone means the end of that day."""
    from dateutil import parser

    text = text.strip()
    orders = [False] if _YEAR_FIRST.match(text) else [True] if _WITH_DOTS.match(text) else [True, False]
    defaults = (datetime(2001, 1, 1), datetime(2002, 2, 2))  # they differ in whatever the text leaves out
    try:
        readings = {parser.parse(text, default=default, dayfirst=order) for order in orders for default in defaults}
    except (ValueError, OverflowError):
        readings = set()
    if len(readings) != 1:
        reason = "could be more than one date" if readings else "is not a date"
        raise ValueError(f"{text[:40]!r} {reason}. Write it like 2026-03-01 23:59")
    moment = readings.pop()
    if moment.tzinfo:
        raise ValueError(f"{text[:40]!r} has a time zone. Give the time by the LMS's own clock, without one")
    has_time = re.search(r"\d:\d|\d\s*[ap]\.?m", text, re.IGNORECASE)
    return moment if has_time else datetime.combine(moment.date(), _END_OF_DAY)
