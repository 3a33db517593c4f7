"""Checks that each answer, and each of its keys, does what the author must have meant."""

from collections.abc import Iterator

from checker.answers.base import Answer
from checker.answers.value import ValueAnswer
from checker.authoring.validation.trial import Trial
from checker.catalogue.entries import SHARED_KEYS
from checker.catalogue.shape import Exercise
from checker.records.key import Expected
from checker.values import is_number, leaves

_NOISE_AROUND_ZERO = 1e-14


def no_call_only_prints(trial: Trial) -> Iterator[str]:
    for exercise, answer in _calls_that_test_nothing(trial):
        if trial.first_observation.readings[answer.question.id].printed:
            yield trial.about(
                exercise,
                f"{answer.label} tests nothing: it returns None, and what it prints is not compared. "
                "Let the function return its result.",
            )


def calls_return_something(trial: Trial) -> Iterator[str]:
    """This is only worth a note, since None can be a real result."""
    for exercise, answer in _calls_that_test_nothing(trial):
        if not trial.first_observation.readings[answer.question.id].printed:
            yield trial.about(
                exercise,
                f"{answer.label} tests nothing: it returns None, as nearly any function would. "
                "Add an answer that shows what the call does.",
            )


def _calls_that_test_nothing(trial: Trial) -> Iterator[tuple[Exercise, Answer]]:
    """Those that give None, where no other answer looks at the same function or object."""
    tested = {answer.variable for _, answer, expected in trial.answers() if not _is_call_for_none(answer, expected)}
    for exercise, answer, expected in trial.answers():
        if _is_call_for_none(answer, expected) and answer.variable not in tested:
            yield exercise, answer


def _is_call_for_none(answer: Answer, expected: Expected) -> bool:
    return answer.needs_solution and not answer.question.is_variable and not expected.fault and expected.value is None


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
