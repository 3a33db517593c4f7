"""Texts that only look alike, and what is printed."""

import pytest
from helpers import named

from checker.grade.sentences import sentence
from checker.judge.numbers import Options
from checker.judge.texts import compare_printed, compare_texts, is_number_as_text
from checker.kernel.question import MAX_OUTPUT_CHARACTERS


@pytest.mark.parametrize(
    ("text", "right", "what"),
    [
        ("Espan\u0303a", "Espa\u00f1a", "a letter whose accent is stored in another way"),
        ("Espa\u00f1a", "Espan\u0303a", "a letter whose accent is stored in another way"),
        ("a\u200bb", "ab", "an invisible character"),
        ("it\u2019s", "it's", "a curly quotation mark"),
        ("\u22123", "-3", "a dash in place of a hyphen"),
    ],
)
def test_a_character_that_only_looks_right_is_named(text, right, what):
    assert compare_texts(text, right).facts == {"what": what}


@pytest.mark.parametrize(("text", "is_number"), [("1e5", True), ("1" * 99, True), ("1" * 100, False), ("1 2", False)])
def test_a_number_in_quotes_is_recognised(text, is_number):
    assert is_number_as_text(text) is is_number


DECIMALS = "x has a number with more or fewer decimals than the task asks."
# Each case is what the student prints, what the solution prints, the options, and what is said, if it does not pass.
PRINTED = {
    "empty lines around it": ("\n\nX\n\n", "X", Options(), None),
    "a space at the start": (" a", "a", Options(), "x prints a line that differs from the right one only in letter case or spaces."),
    "a letter at the start": ("Xa", "a", Options(), "x prints the line 'Xa', which is not right."),
    "an empty line inside": ("a\n\nb", "a\nb", Options(), "x prints 3 lines, which is more than the task asks."),
    "a line too few": ("a", "a\nb", Options(), "x prints 1 line, which is fewer than the task asks."),
    "nothing where nothing is right": ("", " ", Options(), None),
    "something where nothing is right": ("a", "", Options(), "x prints 1 line, which is more than the task asks."),
    "other spaces": ("a b", "ab", Options(), "x prints a line that differs from the right one only in letter case or spaces."),
    "other spaces in the right line": ("ab", "a b", Options(), "x prints a line that differs from the right one only in letter case or spaces."),
    "twelve characters are a format": ("0.5000000000", "0.5", Options(), DECIMALS),
    "a percentage that lacks its rounding": ("Recall: 45.6897%, n=3", "Recall: 45.7%, n=3", Options(), DECIMALS),
    "more decimals of another number": ("45.6%", "45.6897%", Options(), "x prints the line '45.6%', which is not right."),
    "an exponent has no decimals": ("1.5e-07", "1.25e-09", Options(), "x prints the line '1.5e-07', which is not right."),
    "thirteen are noise": ("0.50000000000", "0.5", Options(), None),
    "noise in the solution": ("0.3", "0.30000000000000004", Options(), None),
    "the second of two numbers": ("1.5 and 2.5", "1.5 and 2.6", Options(), "x prints the line '1.5 and 2.5', which is not right."),
    "the words after a number": ("1.5 m 2.5 s", "1.5 m 2.5 h", Options(), "x prints the line '1.5 m 2.5 s', which is not right."),
    "two numbers within a tolerance": ("1.51 and 2.51", "1.5 and 2.5", Options(0, 0.01, decimals=0), None),
    "as much as the limit": ("a" * MAX_OUTPUT_CHARACTERS, "a" * MAX_OUTPUT_CHARACTERS, Options(), None),
}  # fmt: skip


@pytest.mark.parametrize(("printed", "right", "options", "words"), **named(PRINTED))
def test_what_is_printed_is_compared_line_by_line(printed, right, options, words):
    finding = compare_printed(printed, right, options)
    assert (finding and sentence(finding, "x")) == words
