"""Makes an Observation of the notebook that it runs in, by the same questions and recorder as a headless run.

A headless run asks some questions at their exercise's place between the cells. In a live notebook, that place is
wherever the student checks the exercise by itself.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from checker.catalogue.answers.base import Answer
from checker.catalogue.shape import Exercise
from checker.errors import Unusable
from checker.grade.grader import Grader
from checker.judge.notebook_run import NotebookRun
from checker.kernel.answering import answer_questions
from checker.kernel.observation import Observation, Reading
from checker.kernel.question import Question
from checker.notebooks.cells import Notebook
from checker.notebooks.check_cells import is_check_cell, only_checks
from checker.notebooks.layout import AnswerCells, Layout, Located, place_of
from checker.notebooks.locating import has_more_than, look_of
from checker.notebooks.names import sets, settings
from checker.run.recorder import CellReply, Recorder
from checker.student.live.history import CellRun, History
from checker.student.live.undo import undoing

_Seeding = Callable[[Question], None]


class LiveObserver:
    """Observes the notebook for one check. What later checks need of it is noted in the history."""

    def __init__(self, grader: Grader, history: History) -> None:
        self._grader = grader
        self._history = history
        self._starter = Layout.joined(list(grader.key.layouts.values())).cells
        self._checked_alone = grader.exercises[0].id if len(grader.exercises) == 1 else None

    def observe(self, exercises: Sequence[Exercise], namespace: dict[str, Any], seed: _Seeding) -> NotebookRun:
        """Asks the namespace for the answers of these exercises. `seed` is called before each call."""
        if self._checked_alone and self._history.runs:
            self._history.runs[-1].checked.add(self._checked_alone)
        answers = [answer for exercise in exercises for answer in exercise.answers]
        placed = [answer for answer in answers if answer.is_placed and not answer.own_cell]
        earlier = {answer.question.id: check for answer in placed if (check := self.check_that_stands(answer))}
        here = [answer for answer in placed if answer.question.id not in earlier]

        questions = []
        for question in self._grader.questions(exercises):
            if question.kind in ("shown", "printed", "plots"):
                questions.append(replace(question, cells=[run.count for run in self._runs_with_output(question)]))
            elif not question.place or any(answer.question.id == question.id for answer in here):
                questions.append(question)

        notebook = self._history.as_notebook()
        observation = self._recorded(questions, _ask(namespace, questions, notebook, seed))
        for answer in here:
            if answer.exercise == self._checked_alone and self._history.runs:
                self._note_reading(answer.question.id, observation.readings.get(answer.question.id))
        kept = {id: reading for id, check in earlier.items() if (reading := check.readings[id])}
        observation = observation.model_copy(update={"readings": observation.readings | kept})
        run = self._grader.as_run(notebook, observation, self._grader.exercises)
        return replace(run, located=self._located(notebook, questions))

    def check_that_stands(self, answer: Answer) -> CellRun | None:
        """The check that last read this answer at its place, if only other cells have used its names again since."""
        runs = self._history.runs
        check = next((run for run in runs if answer.question.id in run.readings), None)
        if check is None:
            return None
        changing = self._history.changing(answer.names)
        since = [run for run in changing if run.count > check.count]
        own_cells = {run.cell for run in changing if run not in since and not self._is_anothers(run, answer)}
        if not since or any(run.cell in own_cells for run in since):
            return None
        # A new cell is the exercise's own if the student checks the exercise right after it.
        is_checked_right_after = answer.exercise == self._checked_alone and since[-1] in runs[-2:]
        return None if is_checked_right_after and not self._is_anothers(since[-1], answer) else check

    def _is_anothers(self, run: CellRun, answer: Answer) -> bool:
        """Whether the cell is another exercise's: by its id, or because it sets what only another one asks for."""
        for known in self._starter:
            if known.places and set(known.marks) & set(run.marks):
                return answer.exercise not in known.places
        exercises = self._grader.course.catalogue.exercises
        asked = {name for exercise in exercises for name in exercise.variables}
        own = {name for exercise in exercises if exercise.id == answer.exercise for name in exercise.variables}
        return not (asked - own).isdisjoint(settings(run.source))

    def _note_reading(self, id: str, reading: Reading | None) -> None:
        """Only the latest check keeps it."""
        for run in self._history.runs:
            run.readings.pop(id, None)
        self._history.runs[-1].readings[id] = reading

    def _runs_with_output(self, question: Question) -> list[CellRun]:
        """The starter's cells for this answer, and any cell of the student's own that ran just before its check."""
        exercise, own_place = question.place[0], place_of(*question.place)
        place = own_place if any(own_place in known.places for known in self._starter) else exercise
        marks = [mark for known in self._starter if place in known.places for mark in known.marks]
        with_output = [run for run in self._history.current if run.output]
        runs = [run for mark in marks for run in with_output if mark in run.marks]

        checked_at = max((run.count for run in self._history.runs if exercise in run.checked), default=0)
        for run in reversed(self._history.runs):
            if run.count < checked_at and not (is_check_cell(run.source) or only_checks(run.source)):
                latest = self._history.latest_of(run)
                is_starters = any(set(known.marks) & set(latest.marks) for known in self._starter)
                return [latest, *runs] if latest in with_output and not is_starters else runs
        return runs

    def _recorded(self, questions: Sequence[Question], readings: dict[str, Reading]) -> Observation:
        """A variable is seen only during a check, so its value is taken to come from the last cell that sets it."""
        current = self._history.current
        for question in questions:
            if question.is_variable and question.id in readings:
                setters = [run for run in current if sets(run.source, question.code)]
                if setters:
                    setters[-1].values[question.code] = readings[question.id].value

        recorder = Recorder(questions)
        for run in current:
            reply = CellReply(failure=run.failure, changed=run.values, output=run.output, model_uses=run.model_uses)
            recorder.cell_ended(run.count, run.source, reply)
        recorder.answered(readings)
        return recorder.observation()

    def _located(self, notebook: Notebook, questions: Sequence[Question]) -> Located:
        """Says which cells hold an answer's output, and which are as the starter gave them."""
        sources = {cell.number: cell.source for cell in notebook.cells}
        places = {}
        for question in questions:
            if question.cells:
                handed_out = "\n".join(known.text for known in self._starter if question.place[0] in known.places)
                written = sorted(cell for cell in question.cells if has_more_than(sources[cell], handed_out))
                places[place_of(*question.place)] = AnswerCells(tuple(question.cells), tuple(written))
        looks = {look_of(known.text, is_code=True) for known in self._starter if known.is_code and not known.places}
        given = frozenset(cell for cell, code in sources.items() if looks and look_of(code, is_code=True) in looks)
        return Located(places, given)


def _ask(
    namespace: dict[str, Any], questions: Sequence[Question], notebook: Notebook, seed: _Seeding
) -> dict[str, Reading]:
    """Answers the questions and undoes what the calls did. Only a test's `provides` stay set, for the cells below."""
    reports = answer_questions(namespace, [question for question in questions if question.is_variable])
    with undoing(namespace, questions, (cell.source for cell in notebook.cells)):
        for call in (question for question in questions if question.is_call):
            seed(call)
            reports |= answer_questions(namespace, [call])
            if reports[call.id].get("failure", {}).get("type") == "KeyboardInterrupt":
                raise Unusable(f"You stopped the check while {call.subject} was running. Does it ever end?")
        provided = {name: namespace[name] for question in questions for name in question.provides if name in namespace}

    # A check of many exercises comes after all their cells, so it replaces no name.
    is_one_exercise = len({question.place[0] for question in questions if question.provides and question.place}) == 1
    namespace |= {name: thing for name, thing in provided.items() if is_one_exercise or name not in namespace}
    return {id: Reading(**report) for id, report in reports.items()}
