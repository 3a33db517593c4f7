"""Tells whether a text, such as a hint, gives the value of an answer away."""

import re

from checker.catalogue.answers.choice import ChoiceAnswer
from checker.catalogue.answers.value import ValueAnswer
from checker.catalogue.shape import Exercise
from checker.values import Value, each_leaf, is_number, leaves

_NUMBER = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?|\.\d+)(\s?%)?(?!\w)")
_THOUSANDS_MARK = re.compile(r"(?<=\d),(?=\d{3}\b)")
_RANGE_OF_A_SHARE = re.compile(r"\b(between 0 and|from 0 to) 1\b(?!\.\d)", re.IGNORECASE)


def gives_away(text: str, right: Value, answer: ValueAnswer, exercise: Exercise) -> bool:
    """Whether the text holds every number and word of the right value that the task does not give itself."""
    if isinstance(answer, ChoiceAnswer):
        return _singles_out_choice(text, right, answer)
    task = f"{exercise.title} {exercise.task} {answer.code}"
    are_there = (_contains(text, leaf) for leaf in each_leaf(right) if _is_secret(leaf, task))
    return next(are_there, False) and all(are_there)  # it stops early on a large value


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
