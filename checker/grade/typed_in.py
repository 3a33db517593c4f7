"""Finds right answers that were typed in, where the course's solution computes them from the data.

The code decides the plain cases: most answers show no sign of it, and `total = 302.5` needs no proof. For what lies
between, such as `605 / 2 + 0 * len(rain)`, the solution and the student's notebook are run on other data.
"""

import ast
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from checker.catalogue.answers.base import Answer
from checker.catalogue.course import Course
from checker.catalogue.key import Expected, Key
from checker.catalogue.other_data import CHANGES, other_data
from checker.catalogue.shape import Exercise
from checker.causes.flow import Flow
from checker.grade.grader import JudgedFile
from checker.grade.solution import marked_solution, observe_solution
from checker.grade.verdicts import updated
from checker.judge import diagnoses
from checker.judge.compare import difference
from checker.judge.diagnoses import Diagnosis, Finding
from checker.judge.notebook_run import NotebookRun
from checker.judge.numbers import Options
from checker.judge.verdict import AnswerId, Verdict
from checker.kernel.observation import Observation, Reading
from checker.notebooks.cells import Files
from checker.notebooks.dependence import Dependence
from checker.notebooks.layout import Layout
from checker.notebooks.locating import locate
from checker.notebooks.origins import DataNames, numbers_and_words, typed_values
from checker.notebooks.parsing import DEFINITIONS
from checker.run.job import Runner
from checker.values import Value, each_leaf

HELD = Diagnosis(
    "typed_in",
    ["{it} has the right value, but it does not seem to come from the data, so your teacher will look at it."],
    diagnoses.TYPED_IN.for_teachers,
)
_SHOWING_NOTHING = (ast.Pass, ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Import, ast.ImportFrom, *DEFINITIONS)


@dataclass(frozen=True)
class _Origin:
    """What a notebook's code says of where one answer comes from."""

    statements: frozenset[int]  # those behind it, by their positions in the Flow
    reads_data: bool
    spelling: frozenset[float | str]  # the numbers and words that are typed there, also within texts

    @classmethod
    def of(cls, answer: Answer, flow: Flow, reading_data: set[int]) -> "_Origin":
        shown = [at for at in flow.in_cells_of(answer) if not isinstance(flow.nodes[at], _SHOWING_NOTHING)]
        behind = flow.dependence.behind(answer.names, flow.end_of(answer)) | flow.with_all_behind(shown)
        typed = typed_values([flow.nodes[position] for position in sorted(behind)])
        return cls(frozenset(behind), bool(behind & reading_data), frozenset(numbers_and_words(typed)))

    def spells(self, reading: Reading) -> bool:
        """Whether all of what the reading holds is written out in the code."""
        parts = numbers_and_words(_leaves_of(reading))
        return next(parts, None) in self.spelling and all(part in self.spelling for part in parts)

    def has_stopped(self, again: Flow, reading: Reading) -> bool:
        """Whether an error kept the answer from being worked out in another run, which gave this reading."""
        if reading.failure and not reading.failure.is_from_test:
            return True
        return not all(again.statements[position].has_run for position in self.statements)


@dataclass(frozen=True, eq=False)
class _Suspect:
    """A right answer whose code gives reason to think that it was typed in."""

    exercise: Exercise
    answer: Answer
    expected: Expected
    origin: _Origin
    is_plain: bool  # it is written out, nothing behind it reads data, and the solution's is not written out


class TypedIn:
    """The step that holds typed-in answers for the teacher, or gives them their `typed_in_credit`."""

    def __init__(self, course: Course, key: Key, run_solution: Runner) -> None:
        """`run_solution` runs on this machine, since the solution must not go to a worker."""
        self._course, self._key, self._run_solution = course, key, run_solution
        paths = [path for path in course.supplied.content if not path.endswith(".py")]
        self._data = DataNames(frozenset(map(_file_name, paths))).with_modules(course.supplied.modules.items())
        self._solutions: dict[str, NotebookRun] = {}  # by notebook; without an observation
        self._computed: dict[AnswerId, _Origin] = {}  # the answers that the solution computes from the data
        for notebook in course.asked if paths else ():
            self._read_solution(notebook)
        self._lock = threading.Lock()
        self._other_data: dict[int, Files] = {}
        self._on_other_data: dict[tuple[int, str], Flow] = {}  # the solution's runs, by the data and the notebook

    def _read_solution(self, notebook: str) -> None:
        layout = self._key.layouts.get(notebook, Layout())
        solution = marked_solution(self._course, notebook, layout)
        run = NotebookRun(solution.notebook, Observation(), located=locate(solution.notebook, layout))
        self._solutions[notebook], flow = run, Flow(run)
        reading_data = _statements_that_read(self._data.with_modules(solution.files.modules.items()), flow)
        for exercise in self._course.asked[notebook]:
            for answer in (answer for answer in exercise.answers if not answer.may_be_typed_in):
                origin = _Origin.of(answer, flow, reading_data)
                if origin.reads_data:
                    self._computed[exercise.id, answer.key] = origin

    def __call__(self, file: JudgedFile) -> JudgedFile:
        suspects = list(self._suspects_in(file))
        # An author's own second data also says which values may be typed: those that are the same in it.
        plain = [] if self._course.catalogue.second_data else [suspect for suspect in suspects if suspect.is_plain]
        proven = self._proven([suspect for suspect in suspects if suspect not in plain], file)
        typed_in = {}
        for suspect in (*plain, *proven):
            id, answer = suspect.exercise.id, suspect.answer
            typed_in[id, answer.key] = self._as_typed_in(answer, file.verdicts[id][answer.key])
        return replace(file, verdicts=updated(file.verdicts, typed_in))

    def _suspects_in(self, file: JudgedFile) -> Iterator[_Suspect]:
        passed = [
            (exercise, answer, verdict.reading)
            for exercise in file.exercises
            for answer in exercise.answers
            if (exercise.id, answer.key) in self._computed
            and (verdict := file.verdicts[exercise.id][answer.key]).status == "passed"
            and verdict.reading
        ]
        if not passed:
            return
        flow = _flow_of_what_ran(file.run)
        reading_data = _statements_that_read(self._data.with_modules(file.run.student_modules.items()), flow)
        read_off = self._read_off(file, flow)
        for exercise, answer, reading in passed:
            expected = self._key.answers[exercise.id][answer.key]
            own, solution = _Origin.of(answer, flow, reading_data), self._computed[exercise.id, answer.key]
            is_spelled = any(
                own.spells(each) and not solution.spells(each) and _passes(answer, each, expected)
                for each in _candidates(answer, reading)
            )
            if (is_spelled or not own.reads_data) and not own.statements & read_off:
                yield _Suspect(exercise, answer, expected, own, is_spelled and not own.reads_data)

    def _read_off(self, file: JudgedFile, flow: Flow) -> set[int]:
        """The statements that set what students may read off the data. What follows from that is not typed in."""
        notebooks = {exercise.notebook for exercise in file.exercises}
        answers = (answer for name in notebooks for each in self._course.asked[name] for answer in each.answers)
        declared = (answer for answer in answers if answer.typed_in_credit == 1 and answer.variable)
        found = (flow.dependence.last_change(str(answer.variable), flow.end_of(answer)) for answer in declared)
        return {position for position in found if position is not None}

    def _proven(self, suspects: Sequence[_Suspect], file: JudgedFile) -> list[_Suspect]:
        """Those that stay the same each time that other data changes the solution's answer, and at least once."""
        stayed: list[_Suspect] = []
        changed: list[_Suspect] = []
        for number in range(1 if self._course.catalogue.second_data else len(CHANGES)):
            tried = [each for each in suspects if each not in changed and self._solution_changes(each, number)]
            if not tried:
                continue
            again = self._run_again(file, self._other_data[number])
            for suspect in tried:
                before, after = suspect.answer.reading_in(file.run), suspect.answer.reading_in(again.run)
                # A value that stayed because its computation failed this time proves nothing.
                if before and after and not suspect.origin.has_stopped(again, after):
                    (stayed if _is_the_same(suspect, before, after) else changed).append(suspect)
        return [suspect for suspect in suspects if suspect in stayed and suspect not in changed]

    def _solution_changes(self, suspect: _Suspect, number: int) -> bool:
        """Whether the solution, run on the other data with this number, gives an answer that is no longer right."""
        notebook, answer = suspect.exercise.notebook, suspect.answer
        with self._lock:
            if number not in self._other_data:
                made = self._course.second_supplied or other_data(self._course.supplied, CHANGES[number])
                self._other_data[number] = made
            if (number, notebook) not in self._on_other_data:
                run = observe_solution(self._course, notebook, self._run_solution, self._other_data[number], self._key)
                self._on_other_data[number, notebook] = Flow(replace(self._solutions[notebook], observation=run))
        flow = self._on_other_data[number, notebook]
        origin, reading = self._computed[suspect.exercise.id, answer.key], answer.reading_in(flow.run)
        if reading is None or origin.has_stopped(flow, reading):
            return False
        return not _passes(answer, reading, suspect.expected)

    def _run_again(self, file: JudgedFile, files: Files) -> Flow:
        """Repeats the student's run, with nothing changed but the data."""
        own = _with_other_copies(file.job.student_files, self._course.supplied, files)
        observation = file.runner(replace(file.job, course_files=files, student_files=own))
        return Flow(replace(file.run, observation=observation))

    def _as_typed_in(self, answer: Answer, verdict: Verdict) -> Verdict:
        credit = self._course.catalogue.typed_in_credit if answer.typed_in_credit is None else answer.typed_in_credit
        if credit is None:
            return replace(verdict, typed_in=True, credit=0, status="needs_review", finding=Finding(HELD))
        if credit == 1:
            return replace(verdict, typed_in=True)
        return replace(verdict, typed_in=True, credit=credit, status="wrong", finding=Finding(diagnoses.TYPED_IN))


def _flow_of_what_ran(run: NotebookRun) -> Flow:
    """The flow in which no value comes from a statement that an error cut short or left out."""
    flow = Flow(run)
    flow.nodes = [statement.node if statement.has_run else ast.Pass() for statement in flow.statements]
    flow.dependence = Dependence(flow.nodes)
    return flow


def _statements_that_read(data: DataNames, flow: Flow) -> set[int]:
    return {position for position, statement in enumerate(flow.nodes) if data.are_read_by(statement)}


def _leaves_of(reading: Reading) -> Iterator[Value]:
    yield from each_leaf(reading.value)
    yield reading.output
    for part in reading.parts:
        yield from _leaves_of(part)


def _passes(answer: Answer, reading: Reading, expected: Expected) -> bool:
    return answer.judge(reading, expected).status == "passed"


def _candidates(answer: Answer, reading: Reading) -> list[Reading]:
    """The reading. Where the answer is a cell's output, one for each of the exercise's cells."""
    return [reading.model_copy(update={"parts": ()}), *reading.parts] if answer.own_output else [reading]


def _is_the_same(suspect: _Suspect, before: Reading, after: Reading) -> bool:
    """Whether all that was right is still there. A student who computes a value and then repeats it has computed it."""
    first, second = (
        [each for each in _candidates(suspect.answer, reading) if _passes(suspect.answer, each, suspect.expected)]
        for reading in (before, after)
    )
    return len(first) == len(second) and all(
        (one.output, one.parts) == (other.output, other.parts) and not difference(one.value, other.value, Options())
        for one, other in zip(first, second, strict=True)
    )


def _with_other_copies(own: Files, supplied: Files, other: Files) -> Files:
    """Changes the student's own copies of the data too, or an honest notebook would look typed in."""
    changed = {path: data for path, data in other.content.items() if data != supplied.content.get(path)}
    by_name = {_file_name(path): data for path, data in changed.items()}
    by_content = {supplied.content.get(path): data for path, data in changed.items()}
    return Files(
        {path: by_content.get(data, by_name.get(_file_name(path), data)) for path, data in own.content.items()}
    )


def _file_name(path: str) -> str:
    return PurePosixPath(path).name
