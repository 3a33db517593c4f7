"""The work of a few classmates, as further right solutions. One of them may be written as the student's is."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from checker.catalogue.answers.base import Answer
from checker.causes.comparing import as_right_solution, can_be_traced, traced_work
from checker.causes.flow import Flow
from checker.grade.grader import Grader, HandedIn, JudgedFile
from checker.grade.starters import Openings
from checker.kernel.trace import RightSolution
from checker.run.job import Runner
from checker.run.once import once_for_each

MAX_CLASSMATES = 6

_ReadWork = Callable[[], HandedIn]


class Classmates:
    """Gives the classmates' solutions that pass an answer. They are traced when a wrong answer first needs them."""

    def __init__(self, grader: Grader, runner: Runner, openings: Openings) -> None:
        self._grader, self._runner, self._openings = grader, runner, openings
        self._work: dict[str, _ReadWork] = {}
        self._traced = once_for_each(self._trace)

    def add(self, student: str, read_work: _ReadWork) -> None:
        """Takes the work if there is room, and if this student has none here yet."""
        if len(self._work) < MAX_CLASSMATES:
            self._work.setdefault(student, read_work)

    def __call__(self, answer: Answer) -> Sequence[RightSolution]:
        traced = (each for read_work in list(self._work.values()) for each in self._traced(read_work))
        return [
            solution for ids, solution in traced if answer.exercise in ids and answer.question.id in solution.answers
        ]

    def _trace(self, read_work: _ReadWork) -> list[tuple[set[str], RightSolution]]:
        """A solution for each file, with the ids of its exercises."""
        found = []

        def tracing(file: JudgedFile) -> JudgedFile:
            answers = (answer for exercise in file.exercises for answer in exercise.answers if can_be_traced(answer))
            right = [answer for answer in answers if file.verdicts[answer.exercise][answer.key].status == "passed"]
            work = traced_work(file.job, file.runner, Flow(file.run, self._grader.is_given), right)
            found.append(({exercise.id for exercise in file.exercises}, as_right_solution(work)))
            return file

        self._grader.grade(read_work(), self._runner, [tracing], self._openings)
        return found

    def for_comparing(self, grader: Grader) -> Grader:
        """The grader, which now turns to them where the course's own solution shows no cause."""
        return replace(grader, right_solutions=(*grader.right_solutions, self))
