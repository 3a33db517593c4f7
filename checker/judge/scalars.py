"""Compares single values: numbers, truth values, text and missing values.

The usual ways in which a wrong number is related to the right one.
"""

import math
import re
import unicodedata

from checker.judge import diagnoses
from checker.judge.finding import Finding
from checker.judge.numbers import Options, fit_in_floats, is_rounded, rounds_to, same_number
from checker.values import Value, is_missing, is_number
from checker.values.show import describe

MAX_DECIMALS = 12


def wrong_number(given: float, right: float, options: Options) -> Finding:
    """The likeliest cause, for two numbers that are not the same."""
    if not fit_in_floats(given * 100, right * 100):
        return Finding(diagnoses.VALUE, {"given": given})
    if options.decimals is not None and same_number(round(given, options.decimals), right, options):
        return Finding(diagnoses.NOT_ROUNDED, {"decimals": options.decimals})
    for diagnosis, holds in _RELATIONS:
        if holds(given, right, options):
            return Finding(diagnosis, {} if diagnosis is diagnoses.UNROUNDED else {"given": given})
    return Finding(diagnoses.VALUE, {"given": given})


def _is_percentage(given: float, right: float, options: Options) -> bool:
    is_share = isinstance(right, float) and 0 < abs(right) <= 1
    return is_share and _about(given / 100, right, options)


def _is_share(given: float, right: float, options: Options) -> bool:
    return 0 < given < 1 < right <= 100 and _about(given, right / 100, options)


def _is_rounded_too_far(given: float, right: float, options: Options) -> bool:
    kept = _decimals_of(given)
    may_be_a_guess = given == 0 or (kept == 0 and (abs(right) <= 1 or right % 1 == 0.5))  # a half has two neighbours
    return not may_be_a_guess and kept < _decimals_asked(right, options) and rounds_to(given, right, kept)


def _is_more_exact(given: float, right: float, options: Options) -> bool:
    """The reference rounds, although the catalogue has no `decimals`."""
    asked = _decimals_of(right)
    has_many_more = asked > 1 and _decimals_of(given) > max(asked, 3)
    return options.decimals is None and has_many_more and rounds_to(given, right, asked)


def _is_complement(given: float, right: float, options: Options) -> bool:
    return 0 < right < 1 and _about(1 - given, right, options)


def _has_other_sign(given: float, right: float, options: Options) -> bool:
    return _about(-given, right, options)


def _is_cut_off(given: float, right: float, options: Options) -> bool:
    kept = _decimals_of(given)
    has_enough_digits = kept >= 2 and abs(given) * 10**kept >= 100 and kept <= _decimals_asked(right, options)
    return has_enough_digits and options.decimals is None and 0 < (abs(right) - abs(given)) * 10**kept < 1


def _is_squared(given: float, right: float, options: Options) -> bool:
    """A whole number is a square by chance too often."""
    return given > 0 and right > 0 and _decimals_of(right) > 2 and same_number(math.sqrt(given), right, Options())


def _is_root(given: float, right: float, options: Options) -> bool:
    return _is_squared(right, given, options)


_RELATIONS = (
    (diagnoses.PERCENT, _is_percentage),
    (diagnoses.SHARE, _is_share),
    (diagnoses.ROUNDED_TOO_FAR, _is_rounded_too_far),
    (diagnoses.UNROUNDED, _is_more_exact),
    (diagnoses.COMPLEMENT, _is_complement),
    (diagnoses.SIGN, _has_other_sign),
    (diagnoses.CUT_OFF, _is_cut_off),
    (diagnoses.SQUARED, _is_squared),
    (diagnoses.ROOTED, _is_root),
)
# In a structure, these count only if they hold for every item.
NUMBER_RELATIONS = [row for row, _ in _RELATIONS if row not in (diagnoses.ROUNDED_TOO_FAR, diagnoses.UNROUNDED)]


def _about(given: float, right: float, options: Options) -> bool:
    """Whether they are the same but for rounding. At least two digits must agree, or it could be chance."""
    decimals = min(_decimals_of(given), _decimals_asked(right, options))
    has_two_digits = abs(right) * 10**decimals >= 10
    return (has_two_digits and rounds_to(given, right, decimals)) or same_number(given, right, options)


def _decimals_of(number: float) -> int:
    return next((decimals for decimals in range(MAX_DECIMALS) if is_rounded(number, decimals)), MAX_DECIMALS)


def _decimals_asked(right: float, options: Options) -> int:
    return _decimals_of(right) if options.decimals is None else min(_decimals_of(right), options.decimals)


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
