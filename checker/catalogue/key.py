"""The key: the right value of every answer. A release stores it, so its field names cannot change."""

from typing import Literal

from pydantic import Field

from checker.judge.leeway import Leeway
from checker.judge.notebook_run import Placeholders
from checker.kernel.observation import Reading
from checker.kernel.trace import RightSolution
from checker.notebooks.layout import Layout
from checker.values import Value
from checker.values.record import Record


class KnownMistake(Record):
    """A wrong value that the author foresaw, with what to say of it."""

    value: Value
    say: str
    credit: float = 0


class Expected(Record):
    """What the key holds for one answer."""

    value: Value = None
    mistakes: tuple[KnownMistake, ...] = ()
    fault: str | None = None  # why the course has no right value to compare with
    output: str | None = None  # what the solution printed, where that counts
    parts: tuple[Reading, ...] = ()  # the solution's, for a kind whose reading has parts
    unsplit: tuple[int, ...] = ()  # the assertions of a test that only the kernel can decide
    solution_fails: bool = False  # the solution does not pass this test, so a student who fails it is not to blame
    leeway: Leeway = Leeway()  # how far a right answer may differ from `value`
    also_right: tuple["Expected", ...] = ()
    each: tuple["Expected", ...] = ()  # for an answer with several values: each call's, or the others that a cell shows

    def with_leeway(self, **leeway: object) -> "Expected":
        return self.model_copy(update={"leeway": self.leeway.model_copy(update=leeway)})

    def with_also_right(self, *others: "Expected") -> "Expected":
        return self.model_copy(update={"also_right": (*self.also_right, *others)})

    def right_values(self) -> list["Expected"]:
        """Itself, and all that is also right."""
        return [self, *(right for other in self.also_right for right in other.right_values())]


class Library(Record):
    """A library that was installed where a release was made."""

    name: str = ""  # the one that it is installed by; empty for a module that was not installed that way
    version: str = ""


class Key(Record):
    """What the course's solution gave for every answer, and what else grading needs to know of the course."""

    format: Literal[1, 2] = 2
    answers: dict[str, dict[str, Expected]]  # by the exercise's id and the answer's key
    imports: tuple[str, ...] = ()  # the libraries that the references use
    data: str = ""  # the digest of the files that it was made on
    placeholders: dict[str, Placeholders] = {}  # by notebook; a notebook whose starter is unknown is absent
    libraries: dict[str, Library] = {}  # by module: all that was installed where a release was made
    given: tuple[str, ...] = ()  # in a release: the fingerprints of the starters' statements
    openings: dict[str, tuple[str, ...]] = {}  # in a release: the given cells that each starter begins with
    layouts: dict[str, Layout] = {}  # by notebook, for those in which places matter
    slower_by: dict[str, int] = {}  # by notebook: how many times the default limits of time its solution needs
    model_uses: dict[str, tuple[str, ...]] = {}  # by notebook: the kinds of use that its solution makes of models
    traces: dict[str, RightSolution] = {}  # in a release: the solution to each notebook, as fingerprints
    # By the id of a question: the arguments to copy for it, if the key was made with others than it names.
    copied_arguments: dict[str, tuple[str, ...]] = Field({}, exclude=True)
