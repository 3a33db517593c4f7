"""Builds an Observation from what a kernel reports. Headless runs and the live notebook both use it."""

from collections.abc import Mapping, Sequence

from checker.records.incident import Incident
from checker.records.observation import Failure, Observation, Reading
from checker.records.question import Question
from checker.run.reports import CellReply
from checker.syntax.names import alters
from checker.values import is_a

MAX_HISTORY = 20
MAX_INCIDENTS = 60  # in one cell


class Recorder:
    def __init__(self, questions: Sequence[Question]) -> None:
        self._questions = questions
        self._variables = {question.code: question.id for question in questions if question.is_variable}
        self._readings: dict[str, Reading] = {}
        self._history: dict[str, list[Reading]] = {}
        self._failures: dict[int, Failure] = {}
        self._incidents: dict[int, tuple[Incident, ...]] = {}

    def cell_ended(self, number: int, code: str, reply: CellReply) -> None:
        """Call this for each cell, in order."""
        if reply.failure:
            self._failures[number] = reply.failure
        if reply.incidents:
            self._incidents[number] = reply.incidents[:MAX_INCIDENTS]
        for name, id in self._variables.items():
            if name in reply.changed:
                self._remember(id, Reading(value=reply.changed[name], cell=number))
            elif self._is_too_large_to_follow(id) and name in code and alters(code, [name]):
                self._remember(id, self._history[id][-1].model_copy(update={"cell": number}))

    def answered(self, readings: Mapping[str, Reading]) -> None:
        self._readings |= readings

    def use_last_values_seen(self) -> None:
        """For when the variables cannot be read at the end."""
        self._readings = {id: versions[-1] for id, versions in self._history.items()} | self._readings

    def has_reading(self, question: Question) -> bool:
        return question.id in self._readings

    def observation(self) -> Observation:
        readings = {}
        for question in filter(self.has_reading, self._questions):
            versions = self._history.get(question.id)
            cell = versions[-1].cell if versions else None
            readings[question.id] = self._readings[question.id].model_copy(update={"cell": cell})
        history = {id: tuple(versions) for id, versions in self._history.items()}
        return Observation(readings=readings, history=history, failures=self._failures, incidents=self._incidents)

    def _is_too_large_to_follow(self, id: str) -> bool:
        """The kernel cannot see a change inside such a value, so the cell's code has to tell."""
        return id in self._history and is_a(self._history[id][-1].value, "too_large")

    def _remember(self, id: str, reading: Reading) -> None:
        self._history[id] = [*self._history.get(id, []), reading][-MAX_HISTORY:]
