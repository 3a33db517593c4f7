"""Compares single values: numbers, truth values, text and missing values."""

import re
import unicodedata

from checker.judge.number_relations import wrong_number
from checker.judge.numbers import same_number
from checker.judge.options import Options
from checker.records import diagnoses
from checker.records.finding import Finding
from checker.values import Value, is_missing, is_number
from checker.values.show import describe

_NUMBER_AS_TEXT = re.compile(r"\s*[-+]?(\d[\d,]*\.?\d*|\.\d+)(e[-+]?\d+)?\s*%?\s*", re.IGNORECASE)
_MAX_NUMBER_CHARACTERS = 100
_LOOK_ALIKES = (
    ("[\u00a0\u2007\u202f]", " ", "a no-break space in place of an ordinary one"),
    ("[\u200b-\u200d\ufeff]", "", "an invisible character"),
    ("[\u2018\u2019]", "'", "a curly quotation mark"),
    ("[\u201c\u201d]", '"', "a curly quotation mark"),
    ("[\u2010-\u2014\u2212]", "-", "a dash in place of a hyphen"),
)


def compare_scalars(given: Value, right: Value, options: Options) -> Finding | None:
    if is_missing(given) or is_missing(right):
        return _compare_with_missing(given, right)
    if isinstance(given, int | float) and isinstance(right, int | float):
        return _compare_numbers(given, right, options)
    if isinstance(given, str) and isinstance(right, str):
        return _compare_texts(given, right)
    if is_number(right) and _is_number_as_text(given):
        return Finding(diagnoses.NUMBER_AS_TEXT)
    return Finding(diagnoses.KIND, {"thing": given, "wanted": describe(right)})


def _compare_with_missing(given: Value, right: Value) -> Finding | None:
    if is_missing(given) and is_missing(right):
        return None
    return Finding(diagnoses.MISSING_VALUE if is_missing(given) else diagnoses.VALUE, {"given": given})


def _compare_numbers(given: float, right: float, options: Options) -> Finding | None:
    if same_number(given, right, options):
        return None
    if isinstance(given, bool) or isinstance(right, bool):
        return Finding(diagnoses.VALUE, {"given": given})
    return wrong_number(given, right, options)


def _compare_texts(given: str, right: str) -> Finding | None:
    if given == right:
        return None
    if unicodedata.normalize("NFC", given) == unicodedata.normalize("NFC", right):
        return Finding(diagnoses.ODD_CHARACTERS, {"what": "a letter whose accent is stored in another way"})
    for pattern, plain, what in _LOOK_ALIKES:
        if re.sub(pattern, plain, given) == right:
            return Finding(diagnoses.ODD_CHARACTERS, {"what": what})
    if given.casefold().split() == right.casefold().split():
        return Finding(diagnoses.SPELLING)
    return Finding(diagnoses.VALUE, {"given": given})


def _is_number_as_text(value: Value) -> bool:
    return isinstance(value, str) and len(value) < _MAX_NUMBER_CHARACTERS and bool(_NUMBER_AS_TEXT.fullmatch(value))
