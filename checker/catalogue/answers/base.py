"""What every kind of answer has and does."""

import functools
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field

from checker.catalogue.key import Expected
from checker.catalogue.yaml_text import Amount, Label, Section, Share, Text
from checker.judge import diagnoses
from checker.judge.code_rules import is_construct
from checker.judge.diagnoses import Diagnosis, Finding
from checker.judge.notebook_run import NotebookRun
from checker.judge.verdict import Verdict
from checker.kernel.observation import Observation, Reading
from checker.kernel.question import Question
from checker.notebooks.names import names_in_arguments, roots
from checker.notebooks.parsing import parse_expression

CellKey = Annotated[
    Literal["shown", "printed", "text", "figure", "code", "notebook"] | None,
    Field(description="The answer is what the exercise's cell displays or prints, or is marked by hand."),
]


class Answer(Section):
    """One thing that an exercise asks for. The fields of a subclass are the YAML keys that its kind adds."""

    chosen_by: ClassVar[tuple[str, ...]] = ()  # an answer with one of these keys is of this kind
    # An exercise may set these for all its answers.
    shared_keys: ClassVar[tuple[str, ...]] = ("hidden", "at", "uses", "avoids", "typed_in_credit")
    # A release shows these, and so never a key that is added later.
    released_keys: ClassVar[tuple[str, ...]] = ("name", "at", "uses", "avoids")
    name_is_code: ClassVar[bool] = True  # if not, its name is any words
    gives_one_value: ClassVar[bool] = True  # its reading is one value of the student's, and not many calls or a text
    is_marked_cell: ClassVar[bool] = False  # a teacher marks the cell itself
    is_only_read: ClassVar[bool] = False  # a teacher marks it, and nothing else judges it
    is_tried_with_edits: ClassVar[bool] = True  # the search for a cause can ask it of an edited program
    diagnoses: ClassVar[tuple[Diagnosis, ...]] = ()  # the rows that this kind adds to the table of findings

    name: Label = Field(description="A variable, or any expression. With `test` or `cell`, any words.")
    label: Label = Field("", description="What messages call it, in place of its name.")
    points: Amount | None = Field(None, description="Its own points, in place of an equal share.")
    at: Literal["cell", "end"] | None = Field(None, description="`cell` asks it after the exercise's cells.")
    uses: tuple[Text, ...] = Field((), description="What its code must use, such as `for` or `numpy.mean`.")
    avoids: tuple[Text, ...] = Field((), description="What its code must not use, such as `sorted` or `.sort`.")
    hidden: bool = Field(False, description="Counts only in `check grade`, and is absent from a release.")
    typed_in_credit: Share | None = Field(None, description="As at the top. Give 1 if students may read the value off.")
    written_keys: frozenset[str] = Field(frozenset(), exclude=True, repr=False)  # all that its YAML mapping had
    exercise: str = Field("", exclude=True, repr=False)  # the id of its exercise

    @classmethod
    def is_chosen(cls, keys: dict[str, Any]) -> bool:
        """Whether an answer with these YAML keys is of this kind."""
        return any(keys.get(key) not in (None, ()) for key in cls.chosen_by)

    @property
    def key(self) -> str:
        """What identifies it within its exercise in stored files: the key, results and marks."""
        return self.name

    @property
    def code(self) -> str:
        """What the kernel evaluates. That is nothing if the answer is a cell or its output."""
        return "" if self.own_cell else self.name

    @property
    def names(self) -> tuple[str, ...]:
        """The notebook's names that it uses."""
        return roots(self.code)

    @property
    def variable(self) -> str | None:
        """The name that the student is to set: `odds` for the answer `odds(0.2)`."""
        return next(iter(self.names), None)

    @property
    def question(self) -> Question:
        """What to ask both the student's notebook and the solution."""
        return self._placed(question_about(self.code))

    def question_for_student(self, expected: Expected) -> Question:
        """The same question, with what it needs from the key. That is never a right value."""
        return self.question

    def _placed(self, question: Question, is_its_own: bool = False) -> Question:
        """The question with an id and a place. Answers that ask the same at the end share one, unless `is_its_own`."""
        if not self.is_placed and not is_its_own:
            return question
        place = (self.exercise, self.key) if self.is_placed else ()
        return replace(question, id=f"{self.key} in exercise {self.exercise}", place=place)

    @property
    def is_placed(self) -> bool:
        """Whether it is asked at its exercise's place in the notebook, and not at the end."""
        return self.at == "cell" or self.own_cell is not None

    @property
    def needs_layout(self) -> bool:
        """Whether judging it needs to know which of the student's cells is which."""
        return self.is_placed or bool(self.uses or self.avoids)

    @property
    def own_cell(self) -> Literal["code", "markdown"] | None:
        """The kind of cell that the answer is, or is the output of."""
        return None

    @property
    def own_output(self) -> Literal["shown", "printed", "plots"] | None:
        """The output of its cell that the answer is."""
        return None

    @property
    def own_points(self) -> float | None:
        """Its points, or None if it has an equal share of its exercise's."""
        return self.points

    @property
    def private_files(self) -> tuple[str, ...]:
        """The course's files that it is judged by, and that no notebook may get."""
        return ()

    def in_course(self, folder: Path) -> Self:
        """The answer once it knows where those files are."""
        return self

    def with_texts(self, change: Callable[[str], str]) -> Self:
        """The answer with this change to the author's messages."""
        return self

    def visible(self) -> Self | None:
        """The answer as a student sees it."""
        return None if self.hidden else self

    @property
    def questions_for_solution(self) -> list[Question]:
        """What else to ask the solution alone, after all answers."""
        return []

    @property
    def needs_solution(self) -> bool:
        """Whether its right value comes from the solution."""
        return False

    @property
    def may_be_typed_in(self) -> bool:
        """Whether the task lets students type it, however the solution comes by it."""
        return self.typed_in_credit == 1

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

    def after_second_run(self, expected: Expected, again: Reading | None) -> Expected:
        """What the key holds once the solution, asked as a student is, has given `again`. That must pass too."""
        if not self.needs_solution or (again and self.judge(again, expected).status == "passed"):
            return expected
        return Expected(fault="the course's own solution gives another value each time it runs, and needs a seed")

    @property
    def needs_second_run(self) -> bool:
        """Whether `after_second_run` has anything to look at."""
        return self.needs_solution

    def reading_in(self, run: NotebookRun) -> Reading | None:
        """What the student gave."""
        return run.observation.readings.get(self.question.id)

    def without_reading(self, run: NotebookRun) -> Finding:
        """What to say if they gave nothing."""
        if not self.own_cell:
            return Finding(diagnoses.NOT_SET, {"variable": self.variable or self.label})
        cells = run.located.of_answer(self.exercise, self.key).cells
        return (
            Finding(diagnoses.NOT_WRITTEN, place=run.notebook.place(cells[-1])) if cells else Finding(diagnoses.NO_CELL)
        )

    def written_cells(self, run: NotebookRun) -> Sequence[int]:
        """The cells at its place in which the student has written something."""
        return run.located.of_answer(self.exercise, self.key).written

    @abstractmethod
    def judge(self, reading: Reading, expected: Expected) -> Verdict:
        """The verdict on what the student's notebook gave. An unset name or a placeholder is dealt with later."""

    def passed_message(self) -> str | None:
        """What to say when it passes, if that is not "x is right"."""
        return None

    def contradiction(self) -> str | None:
        """Why its keys cannot be used together, as the end of a sentence that begins "In the answer x, "."""
        for term in (*self.uses, *self.avoids):
            if not is_construct(term):
                return f"`{term}` is not a name, a keyword or an operator, such as `sorted`, `.sort`, `for` or `**`"
        return None

    def effective_keys(self, expected: Expected) -> set[str]:
        """The keys that can make a difference to its verdict. `check validate` points out any other."""
        return set(type(self).model_fields)

    def for_release(self) -> dict[str, Any]:
        """Its mapping in the catalogue that students get."""
        released = self.model_dump(mode="json", include=set(self.released_keys), exclude_defaults=True)
        released |= {"label": self.label} if self.label not in ("", self.name) else {}
        return released | ({} if self.own_points is None else {"points": self.own_points})


def require_expression(code: str) -> None:
    """Raises a ValueError that tells the author why the code is not a Python expression."""
    try:
        parse_expression(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else "too deeply nested"
        raise ValueError(
            f"{code[:60]!r} is not a Python expression ({reason}). Inside [ ] or {{ }}, quote one that has commas"
        ) from None


@functools.lru_cache(maxsize=4096)
def question_about(code: str, keeps_output: bool = False) -> Question:
    """The question that asks for the value of an expression."""
    subject = next(iter(roots(code)), None)
    return Question(code, code, names_in_arguments(code), subject=subject, keeps_output=keeps_output)
