"""The steps that have cost a job its kernel. The next pass through the notebook leaves them out."""

from dataclasses import dataclass, field

from checker.records.job import Job
from checker.records.observation import Failure
from checker.records.question import Question

MAX_CELLS_LEFT_OUT = 3  # after the next one, the notebook runs only as far as that cell
NOT_RUN = Failure(cause="not_run")


@dataclass
class Setbacks:
    job: Job
    count: int = 0  # of the steps that are left out, of any kind
    cells: dict[int, Failure] = field(default_factory=dict)
    questions: dict[str, Failure] = field(default_factory=dict)  # by id
    variables_are_unreadable: bool = False
    seconds: float = 0  # what the cells that are left out took; it still counts toward the notebook's limit
    crashed_once: set[int | str] = field(default_factory=set)  # cells by their number, and calls by their id

    @property
    def allow_another_pass(self) -> bool:
        """The pass that stops short of one cell too many is the last."""
        return self.count <= MAX_CELLS_LEFT_OUT + 1

    def in_cell(self, number: int, failure: Failure, seconds: float) -> None:
        if self._note_if_first_crash(number, failure):
            return
        self.count += 1
        self.cells[number] = failure
        if self.count > MAX_CELLS_LEFT_OUT or failure.cause == "notebook_timeout":
            for later in self.job.cells:
                if later > number:
                    self.cells.setdefault(later, NOT_RUN)
        else:
            self.seconds += seconds

    def in_variables(self) -> None:
        self.count += 1
        self.variables_are_unreadable = True

    def in_call(self, call: Question, failure: Failure) -> None:
        """Later calls of the same function are left out too, as they would most likely do the same."""
        if self._note_if_first_crash(call.id, failure):
            return
        self.count += 1
        self.questions[call.id] = failure
        for question in self.job.questions[self.job.questions.index(call) :]:
            if question.is_call and call.subject and (question.subject, question.after) == (call.subject, call.after):
                self.questions[question.id] = failure

    def _note_if_first_crash(self, step: int | str, failure: Failure) -> bool:
        """A crash counts only when it comes twice at the same step. Not every system tells what caused one."""
        is_first_crash = failure.cause == "crash" and step not in self.crashed_once
        self.crashed_once.add(step)
        return is_first_crash
