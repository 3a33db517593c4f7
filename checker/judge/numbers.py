"""How closely two values must agree.

When two numbers are the same.
"""

import math
import struct
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from checker.judge.finding import Finding
from checker.values import Value

Strictness = Literal["labels", "column_order", "types"]


@dataclass(frozen=True)
class Options:
    absolute_tolerance: float = 0
    relative_tolerance: float = 0
    decimals: int | None = None
    any_order: bool = False
    strict: tuple[Strictness, ...] = ()  # the leniencies that are turned off

    @cached_property
    def for_items(self) -> "Options":
        """The options one level down: `any_order` holds only for the outermost items."""
        return replace(self, any_order=False)


# The comparison of a structure is handed this function, to compare the values inside it.
Compare = Callable[[Value, Value, Options], Finding | None]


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


def same_number(given: float, right: float, options: Options) -> bool:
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
    return abs(given - right) <= size * _noise(given, right, size)


def _noise(given: float, right: float, size: float) -> float:
    has_float32 = _is_float32(given) or _is_float32(right)
    are_whole = given % 1 == 0 and right % 1 == 0
    if are_whole and not (has_float32 and size > FLOAT32_EXACT_UP_TO):
        return WHOLE_NUMBER_NOISE
    if size < LARGE:
        return SMALL_NUMBER_NOISE
    return LARGE_FLOAT32_NOISE if has_float32 else LARGE_NUMBER_NOISE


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
