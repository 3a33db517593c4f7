"""One notebook of a course, with the runs that its checks look at."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from checker.author.build import current_starter
from checker.catalogue.answers.base import Answer
from checker.catalogue.course import Course
from checker.catalogue.key import Expected
from checker.catalogue.shape import Exercise
from checker.grade.grader import Graded, Grader
from checker.grade.solution import marked_solution, observe_solution
from checker.judge.notebook_run import NotebookRun
from checker.kernel.observation import Observation
from checker.notebooks.cells import Notebook, Submission
from checker.notebooks.course_folder import CATALOGUE
from checker.notebooks.layout import Layout
from checker.notebooks.reading import read_notebook
from checker.run.job import Runner


def starter_notebook(course: Course, notebook: str) -> Notebook:
    """The starter as students would get it."""
    return read_notebook(notebook, current_starter(course, notebook))


@dataclass(frozen=True)
class Trial:
    """Each run is made when a check first needs it."""

    notebook: str
    grader: Grader  # for this notebook's exercises
    first_observation: Observation  # of the solution; the key was made from it
    runner: Runner

    @property
    def course(self) -> Course:
        return self.grader.course

    @property
    def exercises(self) -> Sequence[Exercise]:
        return self.grader.exercises

    def answers(self) -> Iterator[tuple[Exercise, Answer, Expected]]:
        for exercise in self.exercises:
            for answer in exercise.answers:
                yield exercise, answer, self.grader.key.answers[exercise.id][answer.key]

    def about(self, exercise: Exercise, text: str) -> str:
        """The text, after the exercise's place in the catalogue."""
        return f"{CATALOGUE}:{self.course.line_of(exercise)}: Exercise {exercise.id}: {text}"

    @property
    def layout(self) -> Layout:
        return self.grader.key.layouts.get(self.notebook, Layout())

    @cached_property
    def solution(self) -> Submission:
        return marked_solution(self.course, self.notebook, self.layout)

    @cached_property
    def first_run(self) -> NotebookRun:
        return self.grader.as_run(self.solution.notebook, self.first_observation, self.exercises)

    @cached_property
    def run_on_second_data(self) -> NotebookRun | None:
        if self.course.second_supplied is None:
            return None
        observation = observe_solution(self.course, self.notebook, self.runner, self.course.second_supplied)
        return self.grader.as_run(self.solution.notebook, observation, self.exercises)

    @cached_property
    def graded_solution(self) -> Graded:
        """A second run of the solution, graded as a student's would be."""
        return self.grader.grade({self.notebook: self.solution}, self.runner)

    @cached_property
    def starter(self) -> Notebook:
        return starter_notebook(self.course, self.notebook)

    @cached_property
    def graded_starter(self) -> Graded:
        return self.grader.grade({self.notebook: Submission(self.starter)}, self.runner)
