"""Makes an Observation of the notebook that it runs in, by the same questions and recorder as a headless run."""

from collections.abc import Sequence
from typing import Any

from checker.guest.questions import answer_questions
from checker.practice.jupyter import cells_run_so_far, errors_so_far
from checker.practice.undo import undoing
from checker.records.notebook import Notebook
from checker.records.observation import Observation, Reading
from checker.records.question import Question
from checker.run.recorder import Recorder
from checker.run.reports import CellReply
from checker.syntax.names import sets
from checker.values import Value

MAX_VALUES_KEPT = 4


class LiveObserver:
    """It sees a variable only during a check, and takes its value to come from the last cell that sets it."""

    def __init__(self) -> None:
        self._values_seen: dict[str, dict[int, Value]] = {}  # by variable, and by the cell that set it

    def observe(self, namespace: dict[str, Any], questions: Sequence[Question]) -> tuple[Notebook, Observation]:
        notebook, errors = cells_run_so_far(), errors_so_far()
        variables_first = sorted(questions, key=lambda question: not question.is_variable)
        with undoing(namespace, questions, (cell.source for cell in notebook.cells)):
            reports = answer_questions(namespace, variables_first)
        readings = {id: Reading(**report) for id, report in reports.items()}
        for question in questions:
            if question.is_variable and question.id in readings:
                self._remember(question.code, readings[question.id].value, notebook)

        recorder = Recorder(questions)
        for cell in notebook.cells:
            changed = {name: values[cell.number] for name, values in self._values_seen.items() if cell.number in values}
            recorder.cell_ended(cell.number, cell.source, CellReply(failure=errors.get(cell.number), changed=changed))
        recorder.answered(readings)
        return notebook, recorder.observation()

    def _remember(self, name: str, value: Value, notebook: Notebook) -> None:
        setter = next((cell.number for cell in reversed(notebook.cells) if sets(cell.source, name)), None)
        if setter is not None:
            values = self._values_seen.get(name, {}) | {setter: value}
            self._values_seen[name] = dict(list(values.items())[-MAX_VALUES_KEPT:])
