"""What every kind of answer has and does."""

import ast
import unicodedata
from abc import abstractmethod
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, Field

from checker.records.finding import Diagnosis
from checker.records.key import Expected
from checker.records.observation import Observation, Reading
from checker.records.question import Question
from checker.records.verdict import Verdict
from checker.syntax.arguments import names_in_arguments
from checker.syntax.names import roots
from checker.yaml_text.section import Section, Text


def require_expression(code: str) -> str:
    """The code, if it is a Python expression. Otherwise raises a ValueError that tells the author why not."""
    try:
        ast.parse(code, mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else "too deeply nested"
        raise ValueError(
            f"{code[:60]!r} is not a Python expression ({reason}). Inside [ ] or {{ }}, quote one that has commas"
        ) from None
    return unicodedata.normalize("NFKC", code) if code.isidentifier() else code  # as Python does with names


def question_about(code: str) -> Question:
    return Question(id=code, code=code, arguments=names_in_arguments(code))


class Answer(Section):
    """One thing that an exercise asks for. The fields of a subclass are the YAML keys that its kind adds."""

    chosen_by: ClassVar[tuple[str, ...]] = ()  # an answer with one of these keys is of this kind
    shared_keys: ClassVar[tuple[str, ...]] = ("hidden",)  # an exercise may set these for all its answers
    released_keys: ClassVar[tuple[str, ...]] = ("name",)  # a release shows these, and so never a key added later
    diagnoses: ClassVar[tuple[Diagnosis, ...]] = ()  # the rows that this kind adds to the table of findings

    name: Annotated[Text, AfterValidator(require_expression)] = Field(
        description="A variable, or any expression: a call, an attribute, a model's score."
    )
    hidden: bool = Field(False, description="Counts only in `check grade`, and is absent from a release.")
    written_keys: frozenset[str] = Field(frozenset(), exclude=True, repr=False)  # all that its YAML mapping had

    @property
    def key(self) -> str:
        """What identifies it within its exercise in stored files: the key, results and marks."""
        return self.name

    @property
    def label(self) -> str:
        """What messages call it."""
        return self.name

    @property
    def code(self) -> str:
        """What the kernel evaluates."""
        return self.name

    @property
    def variable(self) -> str | None:
        """The name that the student is to set: `odds` for the answer `odds(0.2)`."""
        return next(iter(roots(self.code)), None)

    @property
    def question(self) -> Question:
        """What to ask both the student's notebook and the solution."""
        return question_about(self.code)

    @property
    def questions_for_solution(self) -> list[Question]:
        """What else to ask the solution alone, after all answers."""
        return []

    @property
    def needs_solution(self) -> bool:
        """Whether its right value comes from the solution."""
        return False

    @property
    def is_written_out(self) -> bool:
        """Whether `check validate` lets the solution lack this answer. A bound must be there, to be tried."""
        return True

    @property
    def rubric(self) -> str | None:
        """What a teacher marks it by, if it is marked by hand."""
        return None

    def expected(self, solution: Observation) -> Expected:
        """What the key holds for it."""
        return Expected()

    @abstractmethod
    def judge(self, reading: Reading, expected: Expected) -> Verdict:
        """The verdict on what the student's notebook gave. An unset name or a placeholder is dealt with later."""

    def contradiction(self) -> str | None:
        """Why its keys cannot be used together, as the end of a sentence that begins "In the answer x, "."""
        return None

    def effective_keys(self, expected: Expected) -> set[str]:
        """The keys that can make a difference to its verdict. `check validate` points out any other."""
        return set(type(self).model_fields)

    def for_release(self) -> dict[str, Any]:
        """Its mapping in the catalogue that students get."""
        return self.model_dump(mode="json", include=set(self.released_keys), exclude_defaults=True)
