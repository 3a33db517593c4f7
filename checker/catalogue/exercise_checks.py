"""Checks that the exercises of a catalogue make sense, each alone and together. Each is given by its position."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from checker.answers.base import Answer, require_expression
from checker.answers.value import ValueAnswer
from checker.catalogue.entries import foreign_keys
from checker.catalogue.path_checks import Problem, leaves_course
from checker.catalogue.shape import Exercise
from checker.records.course_layout import KEY, REFERENCES
from checker.syntax.names import settings
from checker.syntax.parsing import try_parse
from checker.yaml_text.document import Document, Place


def repeated_ids(entries: dict[int, dict[str, Any]], document: Document) -> Iterator[Problem]:
    first_places: dict[str, Place] = {}
    for index, entry in entries.items():
        if "id" not in entry:
            continue
        place = ("exercises", index, "id")
        first = first_places.setdefault(str(entry["id"]).strip(), place)
        if first != place:
            yield place, f"The id {entry['id']} is repeated from line {document.line(first)}. Give each its own."


def _bad_answers(exercises: dict[int, Exercise], root: Path) -> Iterator[Problem]:
    for index, exercise in exercises.items():
        listed = set()
        for position, answer in enumerate(exercise.answers):
            problem = "it is listed twice. Keep one" if answer.key in listed else _contradiction(answer)
            listed.add(answer.key)
            if problem:
                yield ("exercises", index, "answers", position), f"In the answer {answer.label}, {problem}."


def _contradiction(answer: Answer) -> str | None:
    if foreign := foreign_keys(answer):
        if not answer.chosen_by:
            return f"`{foreign[0]}` goes only with `test`"
        return f"`{answer.chosen_by[0]}` and `{foreign[0]}` cannot go together. Keep one"
    try:
        require_expression(answer.name if answer.name_is_code else "None")
    except ValueError as error:
        return str(error)
    return answer.contradiction()


def _points_that_do_not_add_up(exercises: dict[int, Exercise], root: Path) -> Iterator[Problem]:
    for index, exercise in exercises.items():
        if exercise.states_points and not math.isclose(exercise.max_score, exercise.points, abs_tol=1e-3):
            problem = (
                f"The answers' own points add up to {exercise.max_score:g}. Give that as `points`, or leave it out."
            )
            yield ("exercises", index, "points"), problem


def _solutions_that_are_not_python(exercises: dict[int, Exercise], root: Path) -> Iterator[Problem]:
    for index, exercise in exercises.items():
        if exercise.solution and try_parse(exercise.solution) is None:
            problem = "`solution` is not valid Python. Write `solution: |` and the code below it."
            yield ("exercises", index, "solution"), problem


def _missing_references(exercises: dict[int, Exercise], root: Path) -> Iterator[Problem]:
    if (root / KEY).exists():
        return
    for index, exercise in exercises.items():
        reference = f"{REFERENCES}/{exercise.notebook}"
        is_needed = not exercise.solution and any(
            not _contradiction(answer) and answer.needs_solution for answer in exercise.answers
        )
        if is_needed and not leaves_course(root, reference) and not (root / reference).is_file():
            problem = f"There is no {reference}. Add it, or give `solution` or `expect` here."
            yield ("exercises", index, "notebook"), problem


def _answers_that_clash(exercises: dict[int, Exercise], root: Path) -> Iterator[Problem]:
    """One run serves all of a notebook's exercises, so an expression has one value in it."""
    first_asked: dict[tuple[str, str], tuple[Exercise, Answer]] = {}
    for index, exercise in exercises.items():
        for position, answer in enumerate(exercise.answers):
            if answer.is_placed or not answer.name_is_code or answer.question.id != answer.code:
                continue
            other, first = first_asked.setdefault((exercise.notebook, answer.code), (exercise, answer))
            if other is not exercise and _need_different_values(first, answer):
                yield ("exercises", index, "answers", position), clash(answer.label, other, exercise)


def _need_different_values(first: Answer, second: Answer) -> bool:
    if not (isinstance(first, ValueAnswer) and isinstance(second, ValueAnswer)):
        return type(first) is not type(second)
    if first.is_written_out and second.is_written_out and first.written_value != second.written_value:
        return True
    return None not in (first.decimals, second.decimals) and first.decimals != second.decimals


def _solutions_that_clash(exercises: dict[int, Exercise], root: Path) -> Iterator[Problem]:
    """A later `solution` must not set again what an earlier exercise asks for."""
    asked_by: dict[tuple[str, str], Exercise] = {}
    for index, exercise in exercises.items():
        for name in settings(exercise.solution or ""):
            earlier = asked_by.get((exercise.notebook, name))
            if earlier and earlier.solution != exercise.solution:
                yield ("exercises", index, "solution"), clash(name, earlier, exercise)
        at_the_end = [a for a in exercise.answers if not a.is_placed and a.name_is_code and a.variable]
        asked_by |= {(exercise.notebook, str(answer.variable)): exercise for answer in at_the_end}


def clash(name: str, first: Exercise, second: Exercise) -> str:
    return (
        f"Exercises {first.id} and {second.id} need different values of {name} in one notebook. "
        "Give the earlier one `at: cell`, or rename one."
    )


EXERCISE_CHECKS = (
    _bad_answers,
    _points_that_do_not_add_up,
    _solutions_that_are_not_python,
    _missing_references,
    _answers_that_clash,
    _solutions_that_clash,
)
