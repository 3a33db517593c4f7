"""Makes an Observation of the notebook that it runs in, by the same questions and recorder as a headless run."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from checker.errors import Unusable
from checker.kernel.answering import answer_questions
from checker.kernel.observation import Observation, Reading
from checker.kernel.question import Question
from checker.notebooks.cells import Notebook
from checker.notebooks.names import sets
from checker.run.recorder import CellReply, Recorder
from checker.student.live.history import CellRun, History
from checker.student.live.undo import undoing
from checker.values import Value

MAX_VALUES_KEPT = 4

_Seeding = Callable[[Question], None]


class LiveObserver:
    """It sees a variable only during a check, and takes its value to come from the last cell that sets it."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._values_seen: dict[str, dict[int, Value]] = {}  # by variable, and by the cell that set it

    def observe(
        self, namespace: dict[str, Any], questions: Sequence[Question], runs: Mapping[int, CellRun], seed: _Seeding
    ) -> tuple[Notebook, Observation]:
        """`runs` hold the output that the questions need, by execution count."""
        notebook, errors = self._history.as_notebook(), {run.count: run.failure for run in self._history.runs}
        readings = _ask(namespace, questions, notebook, seed)
        for question in questions:
            if question.is_variable and question.id in readings:
                self._remember(question.code, readings[question.id].value, notebook)

        recorder = Recorder(questions)
        for cell in notebook.cells:
            changed = {name: values[cell.number] for name, values in self._values_seen.items() if cell.number in values}
            output = runs[cell.number].output if cell.number in runs else None
            reply = CellReply(failure=errors.get(cell.number), changed=changed, output=output)
            recorder.cell_ended(cell.number, cell.source, reply)
        recorder.answered(readings)
        return notebook, recorder.observation()

    def _remember(self, name: str, value: Value, notebook: Notebook) -> None:
        setter = next((cell.number for cell in reversed(notebook.cells) if sets(cell.source, name)), None)
        if setter is not None:
            values = self._values_seen.get(name, {}) | {setter: value}
            self._values_seen[name] = dict(list(values.items())[-MAX_VALUES_KEPT:])


def _ask(
    namespace: dict[str, Any], questions: Sequence[Question], notebook: Notebook, seed: _Seeding
) -> dict[str, Reading]:
    """All that the calls did is undone, except that a test's `provides` stay set for the cells below."""
    reports = answer_questions(namespace, [question for question in questions if question.is_variable])
    with undoing(namespace, questions, (cell.source for cell in notebook.cells)):
        for call in (question for question in questions if question.is_call):
            seed(call)
            reports |= answer_questions(namespace, [call])
            if reports[call.id].get("failure", {}).get("type") == "KeyboardInterrupt":
                raise Unusable(f"You stopped the check while {call.subject} was running. Does it ever end?")
        provided = {name: namespace[name] for question in questions for name in question.provides if name in namespace}
    _keep(provided, namespace, questions)
    return {id: Reading(**report) for id, report in reports.items()}


def _keep(provided: dict[str, Any], namespace: dict[str, Any], questions: Sequence[Question]) -> None:
    """A check of many exercises comes after all their cells, so it replaces no name."""
    is_one_exercise = len({question.place[0] for question in questions if question.provides and question.place}) == 1
    namespace |= {name: thing for name, thing in provided.items() if is_one_exercise or name not in namespace}
