"""What a kernel is asked. Kernels import this file, so it needs nothing that is slow to load."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

QuestionKind = Literal[
    "value",  # evaluate the expression in `code`
    "test",  # run the statements in `code`, and send what they record
    "inputs",  # call the function in `code` on each tuple of arguments
    "shown", "printed", "figures",  # keep that output of `cells` while they run
    "exact",  # evaluate `code`, and pack the value so that it can be made again
    "search",  # try edits on a program, in a namespace of its own
    "source",  # no kernel is needed, only the text of the cells
]  # fmt: skip
OUTPUT_KINDS = ("shown", "printed", "figures")
MAX_OUTPUT_CHARACTERS = 100_000  # that are kept of what is printed
BEFORE_ALL_CELLS = 0  # as a question's `after`
TEST_RECORDER = "__check__"  # the name by which a test's code reaches its recorder
NO_ERROR_RAISED = "NoErrorRaised"  # the type of the failure when a test waited for an error in vain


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
    keeps_output: bool = False  # whether to send what it prints
    seed: int | None = None
    provides: Sequence[str] = ()  # the names that a test sets, and that stay set after it
    inputs: str = ""  # an expression that gives the tuples of arguments
    packed_inputs: str = ""  # or the tuples themselves, packed, as JSON
    search: str = ""  # a Search, as JSON
    place: Sequence[str] = ()  # the exercise and the answer whose place it is asked at; none for the end
    # Where that place is in one notebook.
    after: int | None = None
    cells: Sequence[int] = ()  # the one that is likeliest to hold the answer comes last

    @property
    def is_variable(self) -> bool:
        return self.kind == "value" and self.code.isidentifier()

    @property
    def is_call(self) -> bool:
        """Whether it runs code, and so may change what later questions see."""
        return self.kind in ("value", "test", "inputs", "exact", "search") and not self.is_variable
