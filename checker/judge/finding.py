"""What is the matter with an answer, as data. Words are made from it in grade/sentences.py."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from checker.notebooks.cells import Place
from checker.values import Value

FindingStatus = Literal["wrong", "error", "not_attempted", "fault"]


@dataclass(frozen=True)
class Diagnosis:
    """One row of the table of findings.

    `sentences` are templates for the student, and the first whose gaps can all be filled is used. `{it}` is the
    answer's label with the path into it, `{place}` is the place in the code, and any other gap is one of the
    finding's facts. A format says how a fact is shown: `{given:value}`, `:label`, `:kind`, or `{count:row}`.
    """

    code: str  # the `diagnosis` of a JSON result
    sentences: list[str]
    for_teachers: str = ""  # its name in the class report; empty if it does not explain anything
    status: FindingStatus = "wrong"


@dataclass(frozen=True)
class Step:
    """One step into a value. As Python it is `['recall']`, or with an accessor `.loc['a']` or `.name`."""

    label: Value
    accessor: Literal["", ".", ".loc", ".iloc"] = ""


@dataclass(frozen=True)
class Finding:
    """A diagnosis as it applies to one answer, with the facts that fill in its sentence."""

    diagnosis: Diagnosis
    facts: Mapping[str, object] = field(default_factory=dict)  # from the student's work, and never a right value
    path: tuple[Step, ...] = ()  # the way to the part of the value that differs
    place: Place | None = None
    advice: str | None = None  # the author's words for a known mistake
    label: str | None = None  # what it is about, if that is only a part of the answer, such as one call in a test

    def inside(self, label: Value) -> "Finding":
        """The same finding, seen from the structure that holds the value under `label`."""
        return replace(self, path=(Step(label), *self.path))

    def with_facts(self, **facts: object) -> "Finding":
        return replace(self, facts={**self.facts, **facts})
