"""The assignment as it was graded: enough of the catalogue to score and to mark without the course's folder."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Self

from checker.catalogue.answers.review import ReviewAnswer
from checker.catalogue.shape import Exercise, heading_of
from checker.judge.verdict import AnswerId
from checker.values.record import Record


class AskedAnswer(Record):
    """One answer that the assignment asks for, with what a teacher needs to mark it."""

    exercise: str
    name: str
    points: float
    label: str | None = None  # what messages call it, if that is not its name
    is_hidden: bool = False
    is_code: bool = False  # what the student gives is code, and not prose
    rubric: str | None = None
    items: tuple[tuple[str, float], ...] = ()  # the words and the points of each, if the rubric is a list

    @property
    def id(self) -> AnswerId:
        return self.exercise, self.name

    @property
    def called(self) -> str:
        return self.label or self.name


class AskedExercise(Record):
    id: str
    notebook: str
    answers: tuple[AskedAnswer, ...]
    title: str | None = None
    task: str | None = None
    all_or_nothing: bool = False
    is_left_out: bool = False  # by --exercise, so no score includes it

    @classmethod
    def of(cls, exercise: Exercise, is_left_out: bool, in_starter: str = "") -> Self:
        """`in_starter` is the task as the starter has it, for a catalogue that has none."""
        answers = []
        for answer in exercise.answers:
            items = answer.review if isinstance(answer, ReviewAnswer) and isinstance(answer.review, tuple) else ()
            asked = AskedAnswer(
                exercise=exercise.id,
                name=answer.key,
                points=exercise.points_of(answer),
                label=answer.label if answer.label != answer.key else None,
                is_hidden=answer.visible() is None,
                is_code=answer.own_cell == "code",
                rubric=answer.rubric,
                items=tuple((item.say, item.points) for item in items),
            )
            answers.append(asked)
        return cls(
            id=exercise.id,
            notebook=exercise.notebook,
            answers=tuple(answers),
            title=exercise.title,
            task=exercise.task or in_starter or None,
            all_or_nothing=exercise.all_or_nothing,
            is_left_out=is_left_out,
        )

    @property
    def heading(self) -> str:
        return heading_of(self.id, self.title)

    def asks_the_same(self, other: Self | None) -> bool:
        """Whether both have the same answers and points, so that a result of one is a result of the other."""
        points = {answer.name: answer.points for answer in (other.answers if other else ())}
        if points.keys() != {answer.name for answer in self.answers}:
            return False
        return all(math.isclose(answer.points, points[answer.name], abs_tol=1e-4) for answer in self.answers)


class Assignment(Record):
    title: str
    exercises: tuple[AskedExercise, ...]  # also those that are left out
    has_penalties: bool = False  # the catalogue has `late`
    given_code: tuple[str, ...] = ()  # the fingerprints of the starters' statements and lines
    may_lack_exercises: bool = False  # it is not known whether the course has more than these

    @property
    def graded(self) -> Sequence[AskedExercise]:
        """The exercises that the scores include."""
        return [exercise for exercise in self.exercises if not exercise.is_left_out]

    @property
    def left_out(self) -> Sequence[AskedExercise]:
        return [exercise for exercise in self.exercises if exercise.is_left_out]

    @cached_property
    def answers(self) -> dict[AnswerId, AskedAnswer]:
        return {answer.id: answer for exercise in self.exercises for answer in exercise.answers}

    def exercise(self, id: str) -> AskedExercise | None:
        return next((exercise for exercise in self.exercises if exercise.id == id), None)
