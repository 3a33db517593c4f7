"""Whether a hint or a message gives the answer away."""

import re

from checker.catalogue.shape import Answer, Exercise
from checker.values import Value, is_number, leaves

_NUMBER = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?|\.\d+)(\s?%)?(?!\w)")
_RANGE = re.compile(r"\b(between 0 and|from 0 to) 1\b(?!\.\d)", re.IGNORECASE)


def gives_away(text: str, want: Value, answer: Answer, exercise: Exercise) -> bool:
    if answer.choices:  # naming them all tells nothing
        named = {choice for choice in answer.choices if _has_words(text, choice)}
        return {answer.choice(leaf) for leaf in leaves(want)} <= named != set(answer.choices)
    given = f"{exercise.title} {exercise.task} {answer.name}"
    telling = [leaf for leaf in leaves(want) if is_number(leaf) or (isinstance(leaf, str) and leaf.strip())]
    # A whole number or a word that the task itself uses is a given, even where it equals the answer.
    news = [leaf for leaf in telling if not (_has(given, leaf) and (not is_number(leaf) or leaf % 1 == 0))]
    return bool(news) and all(_has(text, leaf) for leaf in news)


def _has(text: str, leaf: Value) -> bool:
    if not is_number(leaf):
        return _has_words(text, str(leaf))
    for digits, percent in _NUMBER.findall(re.sub(r"(?<=\d),(?=\d{3}\b)", "", _RANGE.sub("", text))):
        places = len(digits.partition(".")[2])
        is_precise = len(digits.replace(".", "").lstrip("0")) >= 2 and (places or percent)
        margin = 0.5 * 10**-places if is_precise else 0
        if abs(leaf) < 1e300 and abs(float(digits) - abs(leaf) * (100 if percent else 1)) <= margin + 1e-12 * abs(leaf):
            return True
    return False


def _has_words(text: str, words: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(words)}(?!\w)", text, re.IGNORECASE) is not None
