"""Tells whether a hint gives an answer away, and whether a starter holds what only the staff should see."""

import re
from collections.abc import Iterable, Iterator, Sequence

from checker.catalogue.answers.base import Answer
from checker.catalogue.answers.choice import ChoiceAnswer
from checker.catalogue.answers.test import HIDDEN, TestAnswer
from checker.catalogue.answers.value import ValueAnswer
from checker.catalogue.shape import Exercise
from checker.catalogue.starters import StarterCell
from checker.notebooks import markers
from checker.notebooks.cells import Cell, Notebook
from checker.values import Value, is_number, leaves

_MIN_SECRET_CHARACTERS = 12
_NUMBER = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?|\.\d+)(\s?%)?(?!\w)")
_THOUSANDS_MARK = re.compile(r"(?<=\d),(?=\d{3}\b)")
_RANGE_OF_A_SHARE = re.compile(r"\b(between 0 and|from 0 to) 1\b(?!\.\d)", re.IGNORECASE)


def gives_away(text: str, right: Value, answer: ValueAnswer, exercise: Exercise) -> bool:
    """Whether the text holds every number and word of the right value that the task does not give itself."""
    if isinstance(answer, ChoiceAnswer):
        return _singles_out_choice(text, right, answer)
    task = f"{exercise.title} {exercise.task} {answer.code}"
    secrets = [leaf for leaf in leaves(right) if _is_secret(leaf, task)]
    return bool(secrets) and all(_contains(text, leaf) for leaf in secrets)


def _singles_out_choice(text: str, right: Value, answer: ChoiceAnswer) -> bool:
    """Whether the text names the right choices without all the others."""
    named = {choice for choice in answer.choices if _contains_words(text, choice)}
    return {answer.choice_for(leaf) for leaf in leaves(right)} <= named and named != set(answer.choices)


def _is_secret(leaf: Value, task: str) -> bool:
    """Whether this part of an answer must be kept back. A word or a whole number that the task uses need not be."""
    if is_number(leaf):
        return leaf % 1 != 0 or not _contains(task, leaf)
    return isinstance(leaf, str) and bool(leaf.strip()) and not _contains(task, leaf)


def _contains(text: str, leaf: Value) -> bool:
    if not is_number(leaf):
        return _contains_words(text, str(leaf))
    numbers = _NUMBER.findall(_THOUSANDS_MARK.sub("", _RANGE_OF_A_SHARE.sub("", text)))
    return abs(leaf) < 1e300 and any(_stands_for(digits, bool(percent), abs(leaf)) for digits, percent in numbers)


def _stands_for(digits: str, is_percentage: bool, number: float) -> bool:
    """Whether the digits are the number, or round it to at least two that say something: 0.46 and 46% for 0.457."""
    decimals = len(digits.partition(".")[2])
    is_precise = len(digits.replace(".", "").lstrip("0")) >= 2 and (decimals > 0 or is_percentage)
    margin = 0.5 * 10**-decimals if is_precise else 0
    return abs(float(digits) - number * (100 if is_percentage else 1)) <= margin + 1e-12 * number


def _contains_words(text: str, words: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(words)}(?!\w)", text, re.IGNORECASE) is not None


def cells_with_secrets(
    starter: Notebook, as_built: Sequence[StarterCell], answers: Iterable[Answer]
) -> Iterator[tuple[Cell, str]]:
    """Each cell of the starter that holds something for the staff, with what that is, such as "a hidden test".

    It goes by markers, and also by the text itself, since someone may have taken the markers out.
    """
    secrets: dict[str, str] = {}
    for built in as_built:
        solutions = markers.solutions_in(built.solution) if markers.has_solution(built.solution) else []
        secrets |= {_squeezed(solution): "a solution" for solution in solutions}
    for answer in answers:
        if isinstance(answer, TestAnswer):
            hidden = str(answer.test) if answer.hidden else markers.within(HIDDEN, str(answer.test))
            secrets |= {_squeezed(line): "a hidden test" for line in hidden.split("\n") if "assert" in line}
    handed_out = _squeezed("".join(built.content.source for built in as_built))  # and so no secret
    kept_back = [secret for secret in secrets if len(secret) >= _MIN_SECRET_CHARACTERS and secret not in handed_out]

    for cell in starter.cells:
        text = _squeezed(cell.source)
        copied = (secrets[secret] for secret in kept_back if secret in text)
        if what := markers.staff_lines_in(cell.source) or next(copied, None):
            yield cell, what


def _squeezed(text: str) -> str:
    return "".join(text.split())
