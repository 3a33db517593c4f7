"""A small program, and edits to try on it. Kernels import this file, so it needs nothing that is slow to load."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal, Self

from checker.records.question import Question

STEP_COUNTER = "__count_step__"  # the program's loops and functions call this, so that an endless one can be ended


@dataclass(frozen=True)
class Step:
    """One of the student's top-level statements, or a question."""

    code: str = ""
    question: Question | None = None
    seed: int | None = None
    is_repeated: bool = True  # False if it only prepares names that an edit may use
    prints_answer: bool = False
    given_cell: int = 0  # its cell in the opening, counted from 1, if a kernel that has run that cell may skip it
    # A try ends early unless its reply differs from that of the unedited program, or is the same.
    must: Literal["change", "stay", ""] = ""


@dataclass(frozen=True)
class Try:
    replacements: Sequence[tuple[int, str]]  # the new code for the steps at these positions, in order
    alike: Sequence[str] = ()  # it is worth making only if these names hold the same sort of thing


@dataclass(frozen=True)
class Search:
    """Its Reading has a part for the unedited program, and one for each try. Their parts are the replies."""

    steps: Sequence[Step]
    tries: Sequence[Try]  # the likeliest first
    goes_past_errors: bool = False

    def as_question(self, id: str) -> Question:
        return Question(id, "", kind="search", search=json.dumps(asdict(self)))

    @classmethod
    def of(cls, question: Question) -> Self:
        fields = json.loads(question.search)
        steps = [
            Step(**step | {"question": step["question"] and Question(**step["question"])}) for step in fields["steps"]
        ]
        return cls(steps, [Try(**one) for one in fields["tries"]], fields["goes_past_errors"])
