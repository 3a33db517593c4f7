"""What a kernel may say. A student's code can forge any of it, so each reply is checked against these."""

from typing import Annotated, Self

from pydantic import Json, StringConstraints

from checker.guest.outputs import MAX_FIGURE_BYTES
from checker.records.base import Record
from checker.records.incident import Incident
from checker.records.observation import Failure, Reading
from checker.values import Value

_Png = Annotated[str, StringConstraints(pattern=r"^iVBORw0KGg[A-Za-z0-9+/]+={0,2}$", max_length=2 * MAX_FIGURE_BYTES)]


class Reply(Record):
    failure: Failure | None = None

    @property
    def failures(self) -> list[Failure]:
        return [self.failure] if self.failure else []

    def cut_short(self, failure: Failure) -> Self:
        """The reply to a step that we interrupted."""
        return self.model_copy(update={"failure": failure})


class CellOutput(Record):
    printed: str = ""
    shown: tuple[Value, ...] = ()
    figures: tuple[_Png, ...] = ()


class CellReply(Reply):
    output: CellOutput | None = None  # if a question needs it
    changed: dict[str, Value] = {}  # the watched variables that the cell set or altered
    incidents: tuple[Incident, ...] = ()
    warnings: tuple[Failure, ...] = ()


class RequestReply(Reply):
    readings: dict[str, Reading] = {}  # by the question's id
    cells: tuple[Json[CellReply], ...] = ()  # of those that the request has run
    modules: tuple[str, ...] = ()
    outside_files: tuple[str, ...] = ()
    has_read_data: bool | None = None

    @property
    def failures(self) -> list[Failure]:
        parts: list[Reading | CellReply] = [*self.readings.values(), *self.cells]
        return super().failures + [part.failure for part in parts if part.failure]

    def cut_short(self, failure: Failure) -> Self:
        return self.model_copy(update={"failure": failure, "readings": {}})
