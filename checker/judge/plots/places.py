"""Says which places along an axis, and which numbers, are the same in two series."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from checker.judge.numbers import Options
from checker.values.plots import Series

NOISE = 1e-6  # as a share of the numbers' range
UNSEEN = 0.005  # a rounding by up to this share of the range does not show
_MAX_NAMES_TO_GUESS = 200


@dataclass(frozen=True)
class Places:
    """The places of two series, as numbers that are equal where the places are the same."""

    given: Any
    right: Any
    is_guessed: bool = False  # some names differ, and were paired by their order


def paired_places(given: Series, right: Series) -> Places:
    mine, theirs = as_numbers(given), as_numbers(right)
    if mine is None or theirs is None or (given.kind == "boxes" and len(given.y) == len(right.y) == 5):
        return paired_names(_names_of(given), given.x, _names_of(right), right.x)
    if given.has_dates != right.has_dates:
        return Places(_years(mine) if given.has_dates else mine, _years(theirs) if right.has_dates else theirs)
    own_dates, right_dates = np.unique(mine), np.unique(theirs)
    if given.has_dates and len(own_dates) == len(right_dates) > 1:
        # One library puts a month at its first day, and another at its last.
        step = np.median(np.diff(right_dates))
        if abs(own_dates - right_dates).max() < step * (1 - NOISE) or (step > 27 and _in_same_month(mine, theirs)):
            mine = right_dates[np.searchsorted(own_dates, mine)]
    return Places(mine, theirs)


def as_numbers(series: Series) -> Any:
    """The places as numbers, or None if they have other names."""
    if not series.names:
        return np.array(series.x, float)
    with contextlib.suppress(ValueError):
        return np.array([name.replace("\N{MINUS SIGN}", "-") for name in series.names], float)
    return None


def _years(days: Any) -> Any:
    return days.astype("datetime64[D]").astype("datetime64[Y]").astype(float) + 1970


def _in_same_month(first: Any, second: Any) -> bool:
    one, other = (np.unique(days).astype("datetime64[D]").astype("datetime64[M]") for days in (first, second))
    return np.array_equal(one, other)


def _names_of(series: Series) -> Sequence[str]:
    return series.names or [f"\0{place}" for place in series.x]


def paired_names(
    given: Sequence[str], given_at: Sequence[float], right: Sequence[str], right_at: Sequence[float]
) -> Places:
    """Pairs equal names, then those of which one begins the other, and then the rest in their order on the axis."""
    own_keys, right_keys = _keys(given, given_at), _keys(right, right_at)
    mine, theirs = _in_order(own_keys, given_at), _in_order(right_keys, right_at)
    codes = {key: number for number, key in enumerate(theirs)}
    left, free = [key for key in mine if key not in codes], sorted(codes.keys() - set(mine), key=codes.__getitem__)
    for key in [key for key in left if key[0] != "\0"] if len(left) <= _MAX_NAMES_TO_GUESS else ():
        alike = [other for other in free if other.startswith(key) or key.startswith(other)]
        if len(alike) == 1:
            codes[key] = codes[alike[0]]
            left.remove(key)
            free.remove(alike[0])
    for number, key in enumerate(left):
        codes[key] = codes[free[number]] if number < len(free) else len(theirs) + number
    own_codes, right_codes = (np.array([codes[key] for key in keys], float) for keys in (own_keys, right_keys))
    return Places(own_codes, right_codes, is_guessed=len(left) > 1)


def _keys(names: Sequence[str], positions: Sequence[float]) -> list[str]:
    """What tells the places apart. For one without a name, that is where it is."""
    return [name.strip().casefold() or f"\0{round(at)}" for name, at in zip(names, positions, strict=True)]


def _in_order(keys: Sequence[str], positions: Sequence[float]) -> list[str]:
    return list(dict.fromkeys(keys[index] for index in np.argsort(positions, kind="stable")))


def allowed_difference(given: Any, right: Any, options: Options) -> float:
    """How far apart two of these numbers may be: by noise, by the tolerance, or by a rounding that does not show."""
    size = float(np.ptp(right) or abs(right).max() or 1)
    allowed = max(size * NOISE, abs(right).max() * max(options.relative_tolerance, 1e-12), options.absolute_tolerance)
    for decimals in range(7):
        half_a_step = 0.5 * 10.0**-decimals
        are_rounded = [np.allclose(numbers, numbers.round(decimals), 1e-12, 0) for numbers in (given, right)]
        if any(are_rounded):
            is_unseen = not all(are_rounded) and half_a_step <= max(size, abs(right).max()) * UNSEEN
            return allowed + half_a_step * is_unseen
    return allowed


def are_same(given: Any, right: Any, options: Options) -> bool:
    given, right = np.asarray(given, float), np.asarray(right, float)
    return given.shape == right.shape and bool(abs(given - right).max() <= allowed_difference(given, right, options))
