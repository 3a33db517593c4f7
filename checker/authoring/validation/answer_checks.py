"""Checks that each answer, and each of its keys, does what the author must have meant."""

from collections.abc import Iterator

from checker.answers.base import Answer
from checker.answers.test import TestAnswer
from checker.answers.value import ValueAnswer
from checker.authoring.validation.trial import Trial
from checker.catalogue.entries import SHARED_KEYS
from checker.catalogue.shape import Exercise
from checker.records.cell_marks import exercise_tag
from checker.records.key import Expected
from checker.values import is_number, leaves

_NOISE_AROUND_ZERO = 1e-14
_ONLY_PRINTS = "{} tests nothing: it returns None, and what it prints is not compared. Give it `printed: true`."
_ONLY_NONE = "{} tests nothing: it returns None, as nearly any function would. Add an answer that shows what it does."


def no_call_only_prints(trial: Trial) -> Iterator[str]:
    for exercise, answer in _calls_for_none(trial):
        if _prints(trial, answer) and not _has_other_test(trial, answer):
            yield trial.about(exercise, _ONLY_PRINTS.format(answer.label))


def calls_return_something(trial: Trial) -> Iterator[str]:
    """These are only worth a note. None can be a real result, or the call may be there to prepare a later one."""
    for exercise, answer in _calls_for_none(trial):
        prints, has_other_test = _prints(trial, answer), _has_other_test(trial, answer)
        if prints and has_other_test:
            yield trial.about(exercise, f"{answer.label} returns None, and what it prints is not compared.")
        elif not prints and not has_other_test:
            yield trial.about(exercise, _ONLY_NONE.format(answer.label))


def written_out_calls_are_in_the_solution(trial: Trial) -> Iterator[str]:
    """Nothing else would show a slip in such a call's name."""
    for exercise, answer, _ in trial.answers() if trial.solution.notebook.code else ():
        reading = trial.first_observation.readings.get(answer.question.id)
        absent = reading.failure.missing_name if reading and reading.failure else None
        if answer.name_is_code and answer.is_written_out and absent in answer.names:
            yield trial.about(
                exercise, f"the solution has no {absent}, so {answer.label} was not tried. Is it spelled right?"
            )


def _calls_for_none(trial: Trial) -> Iterator[tuple[Exercise, Answer]]:
    return ((exercise, answer) for exercise, answer, expected in trial.answers() if _is_call_for_none(answer, expected))


def _prints(trial: Trial, answer: Answer) -> bool:
    reading = trial.first_observation.readings[answer.question.id]
    return any(part.printed for part in (reading, *reading.parts))


def _has_other_test(trial: Trial, answer: Answer) -> bool:
    """Whether another answer compares a value from the same function or object."""
    others = ((other, expected) for _, other, expected in trial.answers() if other.variable == answer.variable)
    return any(
        isinstance(other, ValueAnswer | TestAnswer) and not _is_call_for_none(other, expected)
        for other, expected in others
    )


def _is_call_for_none(answer: Answer, expected: Expected) -> bool:
    if not isinstance(answer, ValueAnswer) or not answer.question.is_call or answer.printed or expected.fault:
        return False
    results = [part.failure or part.value for part in expected.parts] or [expected.value]
    return answer.needs_solution and all(result is None for result in results)


def answers_have_their_own_cells(trial: Trial) -> Iterator[str]:
    """Two exercises that ask for one name at their cells must not have been given the same cells."""
    located = trial.grader.locate(trial.solution.notebook, trial.exercises)
    first_asker: dict[tuple[str, int | None], Exercise] = {}
    for exercise, answer, _ in trial.answers():
        if answer.is_placed and answer.question.is_variable and answer.needs_solution:
            other = first_asker.setdefault((answer.code, located.at(exercise.id).after), exercise)
            if other is not exercise:
                advice = f"Give its cells in the reference the tag {exercise_tag(exercise.id)}."
                yield trial.about(
                    exercise, f"it is not clear which cells are its own, and which are {other.id}'s. {advice}"
                )


def assertions_are_split(trial: Trial) -> Iterator[str]:
    """Of these the kernel reports only whether they held, which a determined student could claim."""
    for exercise, answer, expected in trial.answers():
        if isinstance(answer, TestAnswer) and exercise.points_of(answer):
            test = answer.split(expected.unsplit)
            lines = sorted({assertion.line for assertion in test.assertions if assertion.is_only_a_truth})
            if lines or not test.assertions:
                which = f"{'lines' if len(lines) > 1 else 'line'} {', '.join(map(str, lines))} of " if lines else ""
                yield trial.about(
                    exercise, f"the student's kernel decides {which}{answer.label}, so it could be faked."
                )


def every_key_has_an_effect(trial: Trial) -> Iterator[str]:
    """A key on an exercise needs to have an effect on only one of its answers."""
    for exercise in trial.exercises:
        key = trial.grader.key.answers[exercise.id]
        if any(expected.fault for expected in key.values()):
            continue
        idle_on_exercise = exercise.model_fields_set & set(SHARED_KEYS)
        for answer in exercise.answers:
            effective = answer.effective_keys(key[answer.key])
            idle_on_exercise -= effective - answer.written_keys
            for idle in sorted(answer.written_keys - effective):
                yield trial.about(exercise, f"`{idle}` has no effect on {answer.label}. Remove it.")
        for idle in sorted(idle_on_exercise):
            yield trial.about(exercise, f"`{idle}` has no effect on any of its answers. Remove it.")


def no_value_is_noise_around_zero(trial: Trial) -> Iterator[str]:
    for exercise, answer, expected in trial.answers():
        is_exact = isinstance(answer, ValueAnswer) and answer.tolerance is None and answer.decimals is None
        if is_exact and any(is_number(n) and 0 < abs(n) < _NOISE_AROUND_ZERO for n in leaves(expected.value)):
            text = f"{answer.label} has a number that may be noise around zero. If so, give a tolerance."
            yield trial.about(exercise, text)
