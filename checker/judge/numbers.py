"""Tells when two numbers are the same, and how a wrong number is related to the right one."""

import math
import struct
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from checker.judge import diagnoses
from checker.judge.diagnoses import Finding

# Rounding errors that are forgiven, each as a share of the number's size.
SMALL_NUMBER_NOISE = 1e-6  # a few units in the last place of a float32
LARGE_FLOAT32_NOISE = 2.5e-7
LARGE_NUMBER_NOISE = 1e-9
WHOLE_NUMBER_NOISE = 1e-14
ROUNDED_NOISE = 1e-13
# Zero has no size, so this one is a plain difference.
ZERO_NOISE = 1e-12

LARGE = 1000  # from here up, a millionth of a number is as much as a real mistake, such as a cent
FLOAT32_EXACT_UP_TO = 2**24
MAX_DECIMALS = 12
CLOSE = 1e-3  # as a share of the right value

Strictness = Literal["labels", "column_order", "types"]


@dataclass(frozen=True)
class Options:
    """How closely two values must agree."""

    absolute_tolerance: float = 0
    relative_tolerance: float = 0
    decimals: int | None = None
    any_order: bool = False
    strict: tuple[Strictness, ...] = ()  # the leniencies that are turned off

    @cached_property
    def for_items(self) -> "Options":
        """The options one level down: `any_order` holds only for the outermost items."""
        return replace(self, any_order=False)

    @cached_property
    def only_tolerance(self) -> "Options":
        """The options for numbers that the student does not round or arrange, such as the parts of a duration."""
        return Options(self.absolute_tolerance, self.relative_tolerance)


def same_number(given: float, right: float, options: Options) -> bool:
    """Whether `given` passes: it is within noise or the tolerance, and is rounded if the options ask for that."""
    if not fit_in_floats(given, right):
        return given == right
    if options.decimals is None:
        return within_noise(given, right) or _within_tolerance(given, right, options)
    if not is_rounded(given, options.decimals):
        return False
    rounded = round(right, options.decimals)
    return (
        rounds_to(given, right, options.decimals)
        or _within_tolerance(given, rounded, options)
        or (_is_float32(given) and within_noise(given, rounded))  # it may not be able to hold so many decimals
    )


def within_noise(given: float, right: float) -> bool:
    """Whether the two differ by no more than floating-point arithmetic can explain."""
    if (isinstance(given, int) and isinstance(right, int)) or not fit_in_floats(given, right):
        return given == right
    if right == 0:
        return abs(given) <= ZERO_NOISE
    size = max(abs(given), abs(right))
    has_float32 = _is_float32(given) or _is_float32(right)
    are_whole = given % 1 == 0 and right % 1 == 0
    if are_whole and not (has_float32 and size > FLOAT32_EXACT_UP_TO):
        noise = WHOLE_NUMBER_NOISE
    elif size < LARGE:
        noise = SMALL_NUMBER_NOISE
    else:
        noise = LARGE_FLOAT32_NOISE if has_float32 else LARGE_NUMBER_NOISE
    return abs(given - right) <= size * noise


def _within_tolerance(given: float, right: float, options: Options) -> bool:
    allowed = max(options.absolute_tolerance, options.relative_tolerance * abs(right))
    if allowed == 0:
        return False
    # A value exactly at the edge passes, although subtracting may put it a little beyond.
    return abs(given - right) <= allowed * (1 + SMALL_NUMBER_NOISE) + 4 * math.ulp(right)


def widest_difference(given: float, options: Options) -> float:
    """A bound on how far from `given` a right value can be, and still be the same number."""
    share = options.relative_tolerance + 2 * SMALL_NUMBER_NOISE
    if share >= 1:
        return math.inf
    rounding = 0 if options.decimals is None else 10**-options.decimals / 2
    amount = (options.absolute_tolerance + rounding + ZERO_NOISE) * (1 + 4 * SMALL_NUMBER_NOISE)
    return (amount + share * (abs(given) + rounding)) / (1 - share)


def is_rounded(number: float, decimals: int) -> bool:
    noise = LARGE_FLOAT32_NOISE if _is_float32(number) else ROUNDED_NOISE
    return abs(number - round(number, decimals)) <= abs(number) * noise + 1e-16


def rounds_to(given: float, right: float, decimals: int) -> bool:
    """Whether both round to the same number. Either neighbour of an exact half will do, as libraries differ on it."""
    rounded = round(given, decimals)
    return rounded == round(right, decimals) or abs(rounded - right) <= 10**-decimals * (0.5 + SMALL_NUMBER_NOISE)


def fit_in_floats(*numbers: float) -> bool:
    """False for infinity, and for an integer too large to do float arithmetic with."""
    return all(abs(number) < 1e308 for number in numbers)


def _is_float32(number: float) -> bool:
    """Whether a float32 holds it exactly. Values do not carry their type, so this is how one is recognised."""
    if not isinstance(number, float) or abs(number) > 3e38:
        return False
    return bool(struct.unpack("f", struct.pack("f", number))[0] == number)


# The usual ways in which a wrong number is related to the right one


def wrong_number(given: float, right: float, options: Options) -> Finding:
    """The likeliest cause, for two numbers that are not the same."""
    if not fit_in_floats(given * 100, right * 100):
        return Finding(diagnoses.VALUE, {"given": given})
    if options.decimals is not None and same_number(round(given, options.decimals), right, options):
        return Finding(diagnoses.NOT_ROUNDED, {"decimals": options.decimals})
    for diagnosis, holds in _RELATIONS:
        if holds(given, right, options):
            finding = Finding(diagnosis, {} if diagnosis is diagnoses.UNROUNDED else {"given": given})
            return finding.with_facts(decimals=_decimals_in_common(given, right)) if diagnosis in ROUNDINGS else finding
    return Finding(diagnoses.CLOSE if _is_close(given, right, options) else diagnoses.VALUE, {"given": given})


def _decimals_in_common(given: float, right: float) -> list[int]:
    """To how many decimals the right value may have been rounded or cut off, if that is how `given` came about."""
    kept = _decimals_of(given)
    return [kept, *(decimals for decimals in range(kept + 1, MAX_DECIMALS) if rounds_to(given, right, decimals))]


def _is_close(given: float, right: float, options: Options) -> bool:
    """Whether they agree in their first digits. That would give away a whole number."""
    return right % 1 != 0 and (abs(given - right) < CLOSE * abs(right) or _about(given, right, options))


def _is_percentage(given: float, right: float, options: Options) -> bool:
    is_share = isinstance(right, float) and 0 < abs(right) <= 1
    return is_share and _about(given / 100, right, options)


def _is_share(given: float, right: float, options: Options) -> bool:
    for_share = options if options.decimals is None else replace(options, decimals=options.decimals + 2)
    return 0 < given < 1 < right <= 100 and _about(given, right / 100, for_share)


def _is_rounded_too_far(given: float, right: float, options: Options) -> bool:
    kept = _decimals_of(given)
    may_be_a_guess = given == 0 or (kept == 0 and (abs(right) <= 1 or right % 1 == 0.5))  # a half has two neighbours
    return not may_be_a_guess and kept < _decimals_asked(right, options) and rounds_to(given, right, kept)


def _is_more_exact(given: float, right: float, options: Options) -> bool:
    """Whether the reference rounds and the student does not, although the catalogue has no `decimals`."""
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
    # A whole number is a square by chance too often.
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
ROUNDINGS = (diagnoses.ROUNDED_TOO_FAR, diagnoses.CUT_OFF)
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
