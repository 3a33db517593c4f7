"""Finds the items that are surely the same. Each rule here is narrower than its model in numbers.py or scalars.py."""

from collections.abc import Iterator

import numpy

from checker.judge import numbers
from checker.judge.options import Options
from checker.values import Buffered, Value, is_missing, is_number
from checker.values.buffers import Array, Column, Rows, columns_of

NUMBER_FORMS = ("float", "int", "bool")
_MAX_DIGITS = 1e9  # up to here, NumPy's rounding and Python's differ by less than the noise that is forgiven


def doubtful_positions(given: Buffered, right: Buffered, options: Options) -> Iterator[int]:
    """The two have the same length."""
    is_same = numpy.full(len(given), _have_one_shape(given, right, options))
    for mine, wanted in zip(columns_of(given), columns_of(right), strict=False):
        is_same &= _are_same(mine, wanted, options) | (mine.missing() & wanted.missing())
    return map(int, numpy.flatnonzero(~is_same))


def _have_one_shape(given: Buffered, right: Buffered, options: Options) -> bool:
    if isinstance(given, Rows) and isinstance(right, Rows) and "types" in options.strict:
        return (given.width, given.row_type) == (right.width, right.row_type)
    return given.width == right.width


def _are_same(given: Column, right: Column, options: Options) -> Array:
    if given.form == right.form == "coded":
        codes = {_as_key(value): code for code, value in enumerate(right.values) if _equals_itself(value, options)}
        in_right = numpy.array([codes.get(_as_key(value), -1) for value in given.values], int)
        return numpy.asarray(in_right[given.array] == right.array)
    if given.form == right.form == "date":
        return numpy.asarray(given.array == right.array)
    may_differ_in_type = given.form == right.form or "types" not in options.strict
    if given.form in NUMBER_FORMS and right.form in NUMBER_FORMS and may_differ_in_type:
        with numpy.errstate(all="ignore"):
            return _are_same_numbers(given, right, options)
    return numpy.zeros(len(given), bool)


def _as_key(value: Value) -> tuple[str, Value]:
    return type(value).__name__, value


def _equals_itself(value: Value, options: Options) -> bool:
    """A number with too many decimals is wrong even if the solution has it too."""
    return not is_missing(value) and (options.decimals is None or not is_number(value))


def _are_same_numbers(given: Column, right: Column, options: Options) -> Array:
    mine, wanted = given.array.astype(float), right.array.astype(float)
    is_equal = given.array == right.array
    if options.decimals is not None:
        return _are_rounded_alike(mine, wanted, is_equal, options.decimals)
    if is_equal.all():
        return numpy.asarray(is_equal)
    size, gap = numpy.maximum(abs(mine), abs(wanted)), abs(mine - wanted)
    noise = numpy.where(size < numbers.LARGE, numbers.SMALL_NUMBER_NOISE, numbers.LARGE_NUMBER_NOISE)
    are_whole = (mine == numpy.floor(mine)) & (wanted == numpy.floor(wanted))
    forgiven = numpy.where(wanted == 0, numbers.ZERO_NOISE, size * noise * ~are_whole)
    tolerated = numpy.maximum(options.absolute_tolerance, options.relative_tolerance * abs(wanted))
    is_exact_as_float = size < 2**53
    return numpy.asarray(is_equal | (is_exact_as_float & (gap <= numpy.maximum(forgiven, tolerated))))


def _are_rounded_alike(given: Array, right: Array, is_equal: Array, decimals: int) -> Array:
    rounded, unit = given.round(decimals), 10.0**-decimals
    is_rounded = abs(given - rounded) <= abs(given) * numbers.ROUNDED_NOISE / 10
    is_near = (abs(rounded - right) <= unit / 2) & (abs(given) < _MAX_DIGITS * unit)
    return numpy.asarray(is_rounded & (is_equal | is_near))
