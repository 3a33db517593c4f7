"""What a kernel may say. A student's code can forge any of it, so each reply is checked against these."""

from checker.records.base import Record
from checker.records.observation import Failure, Reading, Skipped
from checker.values import Value


class Reply(Record):
    failure: Failure | None = None

    @property
    def failures(self) -> list[Failure]:
        return [self.failure] if self.failure else []


class CellReply(Reply):
    changed: dict[str, Value] = {}  # the watched variables that the cell set or altered
    skipped: Skipped | None = None


class RequestReply(Reply):
    readings: dict[str, Reading] = {}  # by the question's id
    modules: tuple[str, ...] = ()

    @property
    def failures(self) -> list[Failure]:
        return super().failures + [reading.failure for reading in self.readings.values() if reading.failure]
