"""Answers that have a place, in a live notebook. There an exercise's place is wherever it is checked by itself."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from checker.catalogue.answers.base import Answer
from checker.catalogue.answers.marked_cell import MarkedCellAnswer
from checker.catalogue.shape import Exercise
from checker.errors import Unusable
from checker.grade.grader import Grader
from checker.judge import diagnoses
from checker.judge.finding import Finding
from checker.judge.verdict import Verdict, Verdicts, not_passed
from checker.kernel.observation import Observation, Reading
from checker.kernel.question import Question
from checker.notebooks.cells import Notebook
from checker.notebooks.layout import Layout, Located, Whereabouts, place_of
from checker.notebooks.locating import has_more_than, look_of
from checker.notebooks.names import alters, settings
from checker.notebooks.reading import read_notebook
from checker.student.live.history import CellRun, History, LiveCells, Run
from checker.student.live.jupyter import notebook_file


class _Seen(NamedTuple):
    """What a question with a place gave, when its exercise was last checked by itself."""

    reading: Reading | None
    checked_at: int  # the execution count of that check
    cells: set[int]  # those that had set its names


class LivePlaces:
    def __init__(self, history: History) -> None:
        self._history = history
        self._seen: dict[str, _Seen] = {}  # by the question's id
        self._cells: dict[str, CellRun] = {}  # by the exercise's id

    def questions(
        self, grader: Grader, sources: Sequence[Exercise], cells: LiveCells | None
    ) -> tuple[list[Question], dict[int, CellRun]]:
        """Those to ask now, and the runs whose output they need. The places of other exercises are not here."""
        exercises = [*grader.exercises, *sources]
        if len(grader.exercises) == 1 and cells and cells.latest:
            self._cells[grader.exercises[0].id] = cells.latest
        here = {answer.question.id for answer in _placed(exercises) if not self._is_past(answer, grader)}
        questions = []
        runs: dict[int, CellRun] = {}
        for question in grader.questions(exercises):
            if question.kind in ("shown", "printed"):
                its_runs = self._runs_for(question, _layout(grader), cells)
                runs |= {run.count: run for run in its_runs}
                questions.append(replace(question, cells=[run.count for run in its_runs]))
            elif not question.place or question.id in here:
                questions.append(question)
        return questions, runs

    def _runs_for(self, question: Question, layout: Layout, cells: LiveCells | None) -> list[CellRun]:
        exercise, own_place = question.place[0], place_of(*question.place)
        place = own_place if any(own_place in cell.places for cell in layout.cells) else exercise
        marks = [mark for cell in layout.cells if place in cell.places for mark in cell.marks]
        by_id = cells.runs_of(marks) if cells else []
        of_others = {mark for cell in layout.cells if place not in cell.places for mark in cell.marks}
        last = self._cells.get(exercise)
        return (
            [last, *by_id] if last and last.mark not in of_others and (not by_id or last.mark not in marks) else by_id
        )

    def _is_past(self, answer: Answer, grader: Grader) -> bool:
        """Whether only other cells have used its names again since it was last seen."""
        seen = self._seen.get(answer.question.id)
        changing = [run for run in self._changing(answer) if seen and run.count > seen.checked_at]
        if seen is None or not changing or any(run.cell in seen.cells for run in changing):
            return False
        is_checked_by_itself = [exercise.id for exercise in grader.exercises] == [answer.exercise]
        has_just_run = changing[-1] in self._history.runs[-2:]
        return not (is_checked_by_itself and has_just_run) or _is_anothers(changing[-1], answer, grader)

    def _changing(self, answer: Answer) -> list[Run]:
        mentioning = (run for run in self._history.runs if any(name in run.source for name in answer.names))
        return [run for run in mentioning if alters(run.source, answer.names)]

    def completed(self, observation: Observation, sources: Sequence[Exercise], grader: Grader) -> Observation:
        """With the earlier readings of the questions that were not asked again."""
        readings = dict(observation.readings)
        for answer in _placed([*grader.exercises, *sources]):
            id = answer.question.id
            if self._is_past(answer, grader):
                readings |= {id: reading} if (reading := self._seen[id].reading) else {}
            elif [exercise.id for exercise in grader.exercises] == [answer.exercise] and self._history.runs:
                cells = {run.cell for run in self._changing(answer) if not _is_anothers(run, answer, grader)}
                self._seen[id] = _Seen(readings.get(id), self._history.runs[-1].count, cells)
        return observation.model_copy(update={"readings": readings})


def _placed(exercises: Sequence[Exercise]) -> list[Answer]:
    return [answer for exercise in exercises for answer in exercise.answers if answer.is_placed and not answer.own_cell]


def _is_anothers(run: Run, answer: Answer, grader: Grader) -> bool:
    """By its cell's id, or because it works out what only another exercise asks for."""
    for known in _layout(grader).cells:
        if known.places and set(known.marks) & set(run.marks):
            return answer.exercise not in known.places
    exercises = grader.course.catalogue.exercises
    own = {name for exercise in exercises if exercise.id == answer.exercise for name in exercise.variables}
    return any(name in settings(run.source) for exercise in exercises for name in set(exercise.variables) - own)


def located(history: Notebook, questions: Sequence[Question], grader: Grader) -> Located:
    known = _layout(grader).cells
    given = {look_of(cell.text, is_code=True) for cell in known if cell.is_code and not cell.places}
    sources = {cell.number: cell.source for cell in history.cells}
    places = {}
    for question in (question for question in questions if question.cells):
        handed_out = "\n".join(cell.text for cell in known if question.place[0] in cell.places)
        written = sorted(cell for cell in question.cells if has_more_than(sources.get(cell, ""), handed_out))
        places[place_of(*question.place)] = Whereabouts(tuple(question.cells), tuple(written))
    return Located(
        places, frozenset(number for number, code in sources.items() if given and look_of(code, True) in given)
    )


def with_cells_to_mark(verdicts: Verdicts, grader: Grader) -> Verdicts:
    """A kernel does not see Markdown, so what is marked by hand is looked for in the saved notebook."""
    mended = {id: dict(by_answer) for id, by_answer in verdicts.items()}
    for exercise in grader.exercises:
        for answer in (answer for answer in exercise.answers if answer.own_cell):
            finding = verdicts[exercise.id][answer.key].finding
            if answer.question.kind in ("source", "figures"):
                mended[exercise.id][answer.key] = _verdict_on_saved(exercise, answer, grader)
            elif finding and finding.diagnosis is diagnoses.NO_CELL:
                mended[exercise.id][answer.key] = not_passed(Finding(diagnoses.NOT_RUN_YET))
    return mended


def _verdict_on_saved(exercise: Exercise, answer: Answer, grader: Grader) -> Verdict:
    """Not every front end tells the notebook's file, so the message names the one that was read."""
    file = notebook_file() or grader.course.starter(exercise.notebook)
    is_task = isinstance(answer, MarkedCellAnswer) and answer.cell == "notebook"
    if is_task or _is_written(file, exercise, answer, grader):
        return Verdict("needs_review")
    return not_passed(Finding(diagnoses.NOT_SAVED, {"file": f"{file.parent.name}/{file.name}"}))


def _is_written(file: Path, exercise: Exercise, answer: Answer, grader: Grader) -> bool:
    """If the notebook is saved somewhere else, as on Colab, there is no telling."""
    try:
        saved = read_notebook(exercise.notebook, file.read_bytes())
    except (OSError, Unusable):
        return True
    return bool(grader.locate(saved, [exercise]).of_answer(exercise.id, answer.key).written)


def _layout(grader: Grader) -> Layout:
    return Layout.joined(list(grader.key.layouts.values()))
