"""When two numbers are the same, and the usual ways in which they are not."""

import math
import struct

from checker.catalogue.shape import Options

SINGLE_NOISE = 1e-6  # a few units in the last place of a float32
DOUBLE_NOISE = 1e-9
ZERO_NOISE = 1e-12


def _is_single(number: float) -> bool:
    return (
        isinstance(number, float) and abs(number) < 3e38 and struct.unpack("f", struct.pack("f", number))[0] == number
    )


def _fits(*numbers: float) -> bool:
    return all(abs(number) < 1e308 for number in numbers)


def within_noise(got: float, want: float) -> bool:
    if got == want or (isinstance(got, int) and isinstance(want, int)) or not _fits(got, want):
        return got == want
    if want == 0:
        return abs(got) <= ZERO_NOISE
    size = max(abs(got), abs(want))
    # From 1000 up, a float32's noise is as large as a real mistake, so less is forgiven, and only to a float32.
    single = size < 1000 or _is_single(got) or _is_single(want)
    if got % 1 == want % 1 == 0 and not (single and size > 2**24):
        return abs(got - want) <= size * 1e-14
    return abs(got - want) <= size * (SINGLE_NOISE if size < 1000 else SINGLE_NOISE / 4 if single else DOUBLE_NOISE)


def _within_tolerance(got: float, want: float, options: Options) -> bool:
    if options.tolerance is None or not _fits(got, want):
        return False
    allowed = max(options.tolerance.absolute, options.tolerance.relative * abs(want))
    return abs(got - want) <= allowed * (1 + SINGLE_NOISE) + 4 * math.ulp(want)


def _is_rounded(number: float, decimals: int) -> bool:
    noise = SINGLE_NOISE / 4 if _is_single(number) else 1e-13
    return abs(number - round(number, decimals)) <= abs(number) * noise + 1e-16


def _rounds_to(got: float, want: float, decimals: int) -> bool:
    """Either neighbour of an exact half will do: rounding functions differ on it."""
    rounded = round(got, decimals)
    return rounded == round(want, decimals) or abs(rounded - want) <= 10**-decimals * (0.5 + SINGLE_NOISE)


def same_number(got: float, want: float, options: Options) -> bool:
    decimals = options.decimals
    if decimals is None or not _fits(got, want):
        return within_noise(got, want) or _within_tolerance(got, want, options)
    rounded = round(want, decimals)
    return _is_rounded(got, decimals) and (
        _rounds_to(got, want, decimals)
        or _within_tolerance(got, rounded, options)
        or (_is_single(got) and within_noise(got, rounded))
    )


def _places(number: float) -> int:
    return next((places for places in range(12) if _is_rounded(number, places)), 12)


def _about(got: float, want: float, options: Options) -> bool:
    """The same but for rounding, to no fewer than two digits."""
    places = min(_places(got), _places(want), 12 if options.decimals is None else options.decimals)
    coarse = abs(want) * 10**places >= 10 and _rounds_to(got, want, places)
    return coarse or same_number(got, want, options)


def number_diagnosis(got: float, want: float, options: Options) -> str:
    """The likely cause, for two numbers that are not the same."""
    if not _fits(got * 100, want * 100):
        return "value"
    if options.decimals is not None and same_number(round(got, options.decimals), want, options):
        return "not_rounded"
    is_share = isinstance(want, float) and 0 < abs(want) <= 1
    if is_share and _about(got / 100, want, options):
        return "percent"
    if 0 < got < 1 < want <= 100 and _about(got, want / 100, options):
        return "share"
    mine, right = _places(got), min(_places(want), 12 if options.decimals is None else options.decimals)
    if mine < right and got != 0 and (mine > 0 or abs(want) > 1) and _rounds_to(got, want, mine):
        return "rounded_too_far"
    if options.decimals is None and 1 < right < mine and mine > 3 and _rounds_to(got, want, right):
        return "unrounded"
    if 0 < want < 1 and _about(1 - got, want, options):
        return "complement"
    return "sign" if _about(-got, want, options) else "value"
