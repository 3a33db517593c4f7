"""What a kernel is asked: a Question, or a Search among edits to a small program.

Kernels import this file, so it needs nothing that is slow to load.
"""

import ast
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal, Self

QuestionKind = Literal[
    "value",  # evaluate the expression in `code`
    "test",  # run the statements in `code`, and send what they record
    "inputs",  # call the function in `code` on each tuple of arguments
    "predictions", "scores",  # have the model in `code` predict for the rows in `inputs`
    "shown", "printed", "figures",  # keep that output of `cells` while they run
    "plots",  # keep their figures, and read what those show
    "exact",  # evaluate `code`, and pack the value so that it can be made again
    "search",  # try edits on a program, in a namespace of its own
    "source",  # no kernel is needed, only the text of the cells
]  # fmt: skip
BEFORE_ALL_CELLS = 0  # as a question's `after`
MAX_OUTPUT_CHARACTERS = 100_000  # that are kept of what is printed
TEST_RECORDER = "__check__"  # the name by which a test's code reaches its recorder
NO_ERROR_RAISED = "NoErrorRaised"  # the type of the failure when a test waited for an error in vain
STEP_COUNTER = "__count_step__"  # the program's loops and functions call this, so that an endless one can be ended


class NeverRanError(Exception):
    """A function or a loop of a test has assertions in it, and did not run."""


@dataclass(frozen=True)
class Question:
    """One thing to ask a kernel. It never holds a right value.

    The kernel sends back a Reading under `id`. A question about a plain variable is also asked after every cell,
    which shows where the variable got its value.
    """

    id: str
    code: str
    arguments: Sequence[str] = ()  # names that `code` passes to a function, which gets copies of their data
    kind: QuestionKind = "value"
    subject: str | None = None  # the notebook's name that it is chiefly about
    any_name: bool = False  # in a notebook without this variable, ask for the one that `cells` change
    keeps_output: bool = False  # whether to send what it prints
    seed: int | None = None
    provides: Sequence[str] = ()  # the names that a test sets, and that stay set after it
    inputs: str = ""  # an expression that gives the tuples of arguments, or a table as CSV
    packed_inputs: str = ""  # or the tuples themselves, packed, as JSON
    search: str = ""  # a Search, as JSON
    place: Sequence[str] = ()  # the exercise and the answer whose place it is asked at; none for the end
    # Where that place is in one notebook.
    after: int | None = None
    cells: Sequence[int] = ()  # the one that is likeliest to hold the answer comes last

    @property
    def needs_kernel(self) -> bool:
        return self.kind != "source"

    @property
    def is_expression(self) -> bool:
        return self.kind == "value"

    @property
    def is_variable(self) -> bool:
        return self.is_expression and self.code.isidentifier()

    @property
    def is_output(self) -> bool:
        """Whether it asks for what its `cells` display, print or draw."""
        return self.kind in ("shown", "printed", "figures", "plots")

    @property
    def is_call(self) -> bool:
        """Whether it runs code, and so may change what later questions see."""
        return self.needs_kernel and not self.is_output and not self.is_variable

    @property
    def literals(self) -> list[object]:
        """The constants that the author wrote into the call. A test is no call, but code like any cell's."""
        nodes = () if self.kind == "test" else ast.walk(ast.parse(self.code))
        return [node.value for node in nodes if isinstance(node, ast.Constant)]


@dataclass(frozen=True)
class SearchStep:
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
    """One edit to try on the program."""

    replacements: Sequence[tuple[int, str]]  # the new code for the steps at these positions, in order
    alike: Sequence[str] = ()  # it is worth making only if these names hold the same sort of thing


@dataclass(frozen=True)
class Search:
    """A small program, and edits to try on it.

    Its Reading has a part for the unedited program, and one for each try. Their parts are the replies.
    """

    steps: Sequence[SearchStep]
    tries: Sequence[Try]  # the likeliest first
    goes_past_errors: bool = False

    def as_question(self, id: str) -> Question:
        return Question(id, "", kind="search", search=json.dumps(asdict(self)))

    @classmethod
    def of(cls, question: Question) -> Self:
        """The search that `as_question` has put into this question."""
        fields = json.loads(question.search)
        steps = [
            SearchStep(**step | {"question": step["question"] and Question(**step["question"])})
            for step in fields["steps"]
        ]
        return cls(steps, [Try(**one) for one in fields["tries"]], fields["goes_past_errors"])
