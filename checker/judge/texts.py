"""Compares two texts, and what two programs printed."""

import re
import unicodedata

from checker.judge import diagnoses
from checker.judge.diagnoses import Finding
from checker.judge.numbers import Options, rounds_to, same_number
from checker.kernel.question import MAX_OUTPUT_CHARACTERS

_NUMBER_AS_TEXT = re.compile(r"\s*[-+]?(\d[\d,]*\.?\d*|\.\d+)(e[-+]?\d+)?\s*%?\s*", re.IGNORECASE)
_MAX_NUMBER_CHARACTERS = 100
_LOOK_ALIKES = (
    ("[\u00a0\u2007\u202f]", " ", "a no-break space in place of an ordinary one"),
    ("[\u200b-\u200d\ufeff]", "", "an invisible character"),
    ("[\u2018\u2019]", "'", "a curly quotation mark"),
    ("[\u201c\u201d]", '"', "a curly quotation mark"),
    ("[\u2010-\u2014\u2212]", "-", "a dash in place of a hyphen"),
)
_DECIMAL = re.compile(r"(-?\d{1,30}\.\d{1,30}(?:e[-+]?\d{1,3})?)")
_UNROUNDED_DIGITS = 12  # so many were not chosen, but are what a float happens to print as


def compare_texts(given: str, right: str) -> Finding | None:
    """Only equal texts are the same. The finding says so if they merely look alike."""
    if given == right:
        return None
    if unicodedata.normalize("NFC", given) == unicodedata.normalize("NFC", right):
        return Finding(diagnoses.ODD_CHARACTERS, {"what": "a letter whose accent is stored in another way"})
    for pattern, plain, what in _LOOK_ALIKES:
        if re.sub(pattern, plain, given) == right:
            return Finding(diagnoses.ODD_CHARACTERS, {"what": what})
    if given.casefold().split() == right.casefold().split():
        return Finding(diagnoses.SPELLING)
    if _differs_only_in_decimals(given, right):
        return Finding(diagnoses.OTHER_DECIMALS)
    return Finding(diagnoses.VALUE, {"given": given})


def _differs_only_in_decimals(given: str, right: str) -> bool:
    """Whether the two say the same but for how far their numbers are rounded, as "45.6897%" and "45.7%" do."""
    given_parts, right_parts = _DECIMAL.split(given), _DECIMAL.split(right)
    if given_parts[::2] != right_parts[::2]:
        return False
    for pair in zip(given_parts[1::2], right_parts[1::2], strict=True):
        shorter, longer = sorted(pair, key=len)
        decimals = len(shorter.partition(".")[2])
        if shorter != longer and ("e" in shorter + longer or not rounds_to(float(shorter), float(longer), decimals)):
            return False
    return True


def is_number_as_text(text: str) -> bool:
    """Whether it is a number in quotes, such as "0.5" or "1,200 %"."""
    return len(text) < _MAX_NUMBER_CHARACTERS and bool(_NUMBER_AS_TEXT.fullmatch(text))


def compare_printed(given: str, right: str, options: Options) -> Finding | None:
    """Compares line by line. Spaces at the end of a line, and empty lines around it all, never count."""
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
            if _differs_only_in_decimals(line, right_line):
                return Finding(diagnoses.OTHER_DECIMALS)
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
    """Compares two printed decimals. 0.5 is not 0.50, as the format may be the task, but 0.30000000000000004 is 0.3."""
    has_tolerance = options.absolute_tolerance or options.relative_tolerance
    if given == right or not (has_tolerance or max(len(given), len(right)) > _UNROUNDED_DIGITS):
        return given == right
    return same_number(float(given), float(right), options.only_tolerance)
