"""Checks what a kernel reports, and builds an Observation from it. Headless runs and the live notebook both use it."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Self, TypeVar

from pydantic import Json, StringConstraints

from checker.kernel.cells import MAX_FIGURE_BYTES, MAX_FIGURES, MAX_WARNINGS
from checker.kernel.observation import Failure, Incident, Observation, Reading
from checker.kernel.plots import MAX_PLOTS
from checker.kernel.question import MAX_OUTPUT_CHARACTERS, Question
from checker.kernel.showing import MAX_KEPT, MAX_SHOWN
from checker.kernel.steps.fingerprints import digest
from checker.kernel.steps.following import MAX_REPORTS
from checker.kernel.trace import InCode, ModelUse, TracedStep
from checker.notebooks.names import alters
from checker.values import Node, Value, is_a
from checker.values.record import Record

MAX_HISTORY = 20
MAX_INCIDENTS = 60  # in one cell

_Step = TypeVar("_Step", bound=InCode)
_Png = Annotated[str, StringConstraints(pattern=r"^iVBORw0KGg[A-Za-z0-9+/]+={0,2}$", max_length=2 * MAX_FIGURE_BYTES)]


class Reply(Record):
    """What a kernel may say. A student's code can forge any of it, so each reply is checked against these models."""

    failure: Failure | None = None

    @property
    def failures(self) -> list[Failure]:
        return [self.failure] if self.failure else []

    def cut_short(self, failure: Failure) -> Self:
        """The reply to a step that we interrupted."""
        return self.model_copy(update={"failure": failure})


class CellOutput(Record):
    printed: str = ""
    shown: tuple[Reading, ...] = ()
    figures: tuple[_Png, ...] = ()
    plots: tuple[Value, ...] = ()


class CellReply(Reply):
    """The report on one cell."""

    output: CellOutput | None = None  # if a question needs it
    changed: dict[str, Value] = {}  # the watched variables that the cell set or altered
    incidents: tuple[Incident, ...] = ()
    warnings: tuple[Failure, ...] = ()
    model_uses: tuple[ModelUse, ...] = ()
    steps: tuple[TracedStep, ...] = ()


class RequestReply(Reply):
    """The reply to a request of our own type."""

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


class Recorder:
    """Collects the replies of one run, and gives them as an Observation."""

    def __init__(self, questions: Sequence[Question]) -> None:
        self._questions = questions
        self._variables = {question.id: question.code for question in questions if question.is_variable}
        self._outputs: dict[int, CellOutput] = {}
        self._readings: dict[str, Reading] = {}
        self._history: dict[str, list[Reading]] = {}
        self._failures: dict[int, Failure] = {}
        self._incidents: dict[int, tuple[Incident, ...]] = {}
        self._warnings: dict[int, tuple[Failure, ...]] = {}
        self._cells: dict[str, int] = {}  # by the digest of their code
        self._model_uses: list[ModelUse] = []
        self._steps: list[TracedStep] = []

    def cell_ended(self, number: int, code: str, reply: CellReply) -> None:
        """Records a cell's reply. Call this for each cell, in order."""
        if reply.failure:
            self._failures[number] = reply.failure
        if reply.incidents:
            self._incidents[number] = reply.incidents[:MAX_INCIDENTS]
        if reply.warnings:
            self._warnings[number] = reply.warnings[:MAX_WARNINGS]
        self._cells[digest(code)] = number
        self._model_uses += [self._placed(use, number) for use in reply.model_uses[:MAX_REPORTS]]
        self._steps += [self._placed(step, number) for step in reply.steps[: 2 * MAX_REPORTS]]
        if reply.output:
            # After an error, a variable may hold what it held before.
            shown = tuple(one for one in reply.output.shown if not (one.is_kept and reply.failure))
            self._outputs[number] = reply.output.model_copy(update={"shown": shown})
        for id, name in self._variables.items():
            if name in reply.changed:
                self._remember(id, Reading(value=reply.changed[name], cell=number))
            elif self._is_too_large_to_follow(id) and name in code and alters(code, [name]):
                self._remember(id, self._history[id][-1].model_copy(update={"cell": number}))

    def answered(self, readings: Mapping[str, Reading]) -> None:
        self._readings |= readings

    def stop_following(self, questions: Sequence[Question]) -> None:
        """Ends the history of these variables. Their place has been passed, and later cells may reuse their names."""
        for question in questions:
            self._variables.pop(question.id, None)

    def use_last_values_seen(self, questions: Sequence[Question]) -> None:
        """Answers these variables from their history, for when they cannot be read."""
        self._readings = {q.id: self._history[q.id][-1] for q in questions if q.id in self._history} | self._readings

    def has_reading(self, question: Question) -> bool:
        return question.id in self._readings

    def observation(self) -> Observation:
        readings = {}
        for question in filter(self.has_reading, self._questions):
            versions = self._history.get(question.id)
            cell = versions[-1].cell if versions else None
            readings[question.id] = self._readings[question.id].model_copy(update={"cell": cell})
        for question in self._questions:
            outputs = {number: self._outputs[number] for number in question.cells if number in self._outputs}
            if question.is_output and (reading := _OUTPUT_READERS[question.kind](outputs)):
                readings[question.id] = reading
        history = {id: tuple(versions) for id, versions in self._history.items()}
        return Observation(
            readings=readings,
            history=history,
            failures=self._failures,
            incidents=self._incidents,
            warnings=self._warnings,
            model_uses=tuple(self._model_uses),
            steps=tuple(self._steps),
        )

    def _placed(self, step: _Step, running: int) -> _Step:
        """The step with the number of its cell. If that is unknown, it is put down to the cell that was running."""
        is_known = step.source in self._cells
        return step.model_copy(update={"cell": self._cells[step.source]} if is_known else {"cell": running, "line": 0})

    def _is_too_large_to_follow(self, id: str) -> bool:
        """Whether the kernel cannot see a change inside the value, so that the cell's code has to tell."""
        return id in self._history and is_a(self._history[id][-1].value, "too_large")

    def _remember(self, id: str, reading: Reading) -> None:
        self._history[id] = [*self._history.get(id, []), reading][-MAX_HISTORY:]


def _printed_by(outputs: Mapping[int, CellOutput]) -> Reading | None:
    """All that the cells printed. Its parts are what each of them printed."""
    parts = tuple(Reading(value=outputs[cell].printed, cell=cell) for cell in sorted(outputs) if outputs[cell].printed)
    text = "".join(str(part.value) for part in parts)[: MAX_OUTPUT_CHARACTERS + 1]
    return Reading(value=text, cell=parts[-1].cell, parts=parts) if parts else None


def _shown_by(outputs: Mapping[int, CellOutput]) -> Reading | None:
    """The last value that the cells showed. Its parts are what they kept in variables, and showed before that."""
    readings = [one.model_copy(update={"cell": cell}) for cell in outputs for one in outputs[cell].shown]
    kept, shown = [one for one in readings if one.is_kept], [one for one in readings if not one.is_kept]
    parts = [*kept[-MAX_KEPT:], *shown[-MAX_SHOWN:]]
    return parts[-1].model_copy(update={"parts": tuple(parts[:-1])}) if parts else None


def _drawn_by(outputs: Mapping[int, CellOutput]) -> Reading | None:
    """A reading whose parts are the pictures of the cells' figures. Its value is what they show, if that was read."""
    parts = [Reading(value=png, cell=cell) for cell in sorted(outputs) for png in outputs[cell].figures][:MAX_FIGURES]
    plots = [plot for cell in sorted(outputs) for plot in outputs[cell].plots][-MAX_PLOTS:]
    drawing = [cell for cell, output in outputs.items() if output.figures or output.plots]
    value = Node("sequence", tuple(plots)) if plots else None
    return Reading(value=value, cell=max(drawing), parts=tuple(parts)) if drawing else None


_OUTPUT_READERS = {"printed": _printed_by, "shown": _shown_by, "figures": _drawn_by, "plots": _drawn_by}
