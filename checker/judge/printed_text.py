"""Compares what was printed, line by line. Spaces at the end of a line, and empty lines around it all, never count."""

import re

from checker.judge import diagnoses
from checker.judge.finding import Finding
from checker.judge.numbers import Options, same_number
from checker.kernel.question import MAX_OUTPUT_CHARACTERS

_DECIMAL = re.compile(r"(-?\d{1,30}\.\d{1,30}(?:e[-+]?\d{1,3})?)")
_UNROUNDED_DIGITS = 12  # so many were not chosen, but are what a float happens to print as


def compare_printed(given: str, right: str, options: Options) -> Finding | None:
    if len(given) > MAX_OUTPUT_CHARACTERS:
        return Finding(diagnoses.PRINTS_TOO_MUCH)
    given_lines, right_lines = _lines(given), _lines(right)
    if options.any_order:
        given_lines, right_lines = sorted(given_lines), sorted(right_lines)
    if right_lines and not given_lines:
        return Finding(diagnoses.PRINTS_NOTHING)
    if len(given_lines) != len(right_lines):
        side = "fewer" if len(given_lines) < len(right_lines) else "more"
        return Finding(diagnoses.PRINTED_LINES, {"count": len(given_lines), "side": side})
    for line, right_line in zip(given_lines, right_lines, strict=True):
        if not _is_same_line(line, right_line, options):
            differs_in_spelling = "".join(line.casefold().split()) == "".join(right_line.casefold().split())
            return Finding(diagnoses.PRINTED_SPELLING if differs_in_spelling else diagnoses.PRINTED, {"line": line})
    return None


def _lines(text: str) -> list[str]:
    trimmed = "\n".join(line.rstrip() for line in text.splitlines()).strip("\n")
    return trimmed.split("\n") if trimmed else []


def _is_same_line(given: str, right: str, options: Options) -> bool:
    given_parts, right_parts = _DECIMAL.split(given), _DECIMAL.split(right)
    if given_parts[::2] != right_parts[::2]:
        return False
    return all(_is_same_number(*pair, options) for pair in zip(given_parts[1::2], right_parts[1::2], strict=True))


def _is_same_number(given: str, right: str, options: Options) -> bool:
    """0.5 is not 0.50, since the format may be the task. But 0.30000000000000004 is 0.3."""
    has_tolerance = options.absolute_tolerance or options.relative_tolerance
    if given == right or not (has_tolerance or max(len(given), len(right)) > _UNROUNDED_DIGITS):
        return given == right
    return same_number(float(given), float(right), Options(options.absolute_tolerance, options.relative_tolerance))
