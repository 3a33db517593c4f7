"""What is the matter with an answer, as data, and the table of diagnoses. Words are made in grade/sentences.py.

A kind of answer may add rows that only it needs, in its own file. Results hold the codes, so a code never changes its
meaning.

A sentence states only what was shown, and puts a guess as a question. It has no gap for a right value, and does not say
how to get that from the student's, as "the wrong sign" would: it asks about the idea. A slip of mere form is named.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from checker.kernel.question import MAX_OUTPUT_CHARACTERS
from checker.notebooks.cells import Place
from checker.values import Value
from checker.values.capture import MAX_DEPTH, MAX_ITEMS

FindingStatus = Literal["wrong", "error", "not_attempted", "needs_review", "fault"]


@dataclass(frozen=True)
class Diagnosis:
    """One row of the table of findings.

    `sentences` are templates for the student, and the first whose gaps can all be filled is used. `{it}` is the
    answer's label with the path into it, `{place}` is the place in the code, and any other gap is one of the
    finding's facts. A format says how a fact is shown: `{given:value}`, `:label`, `:kind`, or `{count:row}`.
    """

    code: str  # the `diagnosis` of a JSON result
    sentences: list[str]
    for_teachers: str = ""  # its name in the class report; empty if it does not explain anything
    status: FindingStatus = "wrong"


@dataclass(frozen=True)
class Step:
    """One step into a value. As Python it is `['recall']`, or with an accessor `.loc['a']` or `.name`."""

    label: Value
    accessor: Literal["", ".", ".loc", ".iloc"] = ""


@dataclass(frozen=True)
class Finding:
    """A diagnosis as it applies to one answer, with the facts that fill in its sentence."""

    diagnosis: Diagnosis
    facts: Mapping[str, object] = field(default_factory=dict)  # from the student's work, and never a right value
    path: tuple[Step, ...] = ()  # the way to the part of the value that differs
    place: Place | None = None
    advice: str | None = None  # the author's words for a known mistake
    label: str | None = None  # what it is about, if that is only a part of the answer, such as one call in a test

    def inside(self, label: Value) -> "Finding":
        """The same finding, seen from the structure that holds the value under `label`."""
        return replace(self, path=(Step(label), *self.path))

    def with_facts(self, **facts: object) -> "Finding":
        return replace(self, facts={**self.facts, **facts})


# A value that is wrong

VALUE = Diagnosis("value", ["{it} is {given:value}, which is not right."])
NOT_RIGHT = Diagnosis("value", ["{it} is not right."])  # all that is said with `explain: false`
KNOWN_MISTAKE = Diagnosis("known_mistake", ["{it} is {given:value}.", "{it} is not right."])
SWAPPED = Diagnosis(
    "swapped",
    ["{first} and {second} are not right. What does each of the two stand for, and how do they differ?"],
    "Two answers exchanged",
)
OVERWRITTEN = Diagnosis(
    "overwritten",
    [
        "{it} was right after {earlier}, but {place} changed it to {given:value}.",
        "{it} was right after {earlier}, but {place} changed it.",
    ],
    "A right value overwritten later",
)
PERCENT = Diagnosis(
    "percent",
    ["{it} is {given:value}. That is a percentage; give a share between 0 and 1."],
    "A percentage for a share, or the reverse",
)
SHARE = Diagnosis("share", ["{it} is {given:value}. That is a share; give a percentage."], PERCENT.for_teachers)
COMPLEMENT = Diagnosis(
    "complement",
    ["{it} is {given:value}, which is not right. Which cases did you count, and which does the task ask about?"],
    "One minus the value",
)
INVERTED = Diagnosis(
    "inverted",
    ["{it} is not right. Which cases did you mark, and which does the task ask about?"],
    COMPLEMENT.for_teachers,
)
SIGN = Diagnosis(
    "sign",
    ["{it} is {given:value}, which is not right. In which direction does the task measure this?"],
    "The wrong sign",
)
# These two do not show the student's value, since it begins with the right digits.
NOT_ROUNDED = Diagnosis("not_rounded", ["{it} only lacks its rounding. Round it to {decimals:decimal}."], "Not rounded")
UNROUNDED = Diagnosis(
    "unrounded", ["{it} is close, but is not rounded. Does the task ask for rounding?"], NOT_ROUNDED.for_teachers
)
# These two may be chance, so causes/rules.py takes them back unless the code rounds to one of the `decimals`.
ROUNDED_TOO_FAR = Diagnosis(
    "rounded_too_far", ["{it} is {given:value}. That is rounded too far; keep more decimals."], "Rounded too far"
)
CUT_OFF = Diagnosis(
    "cut_off",
    ["{it} is close, but its last decimal is cut off and not rounded. Keep more decimals."],
    "Cut off, not rounded",
)
CLOSE = Diagnosis("value", ["{it} is close, but not right. Is it a matter of rounding?"])
OTHER_DECIMALS = Diagnosis(
    "other_decimals", ["{it} has a number with more or fewer decimals than the task asks."], "Other decimals in text"
)
_WHICH_UNIT = "{it} is {given:value}, which is not right. In which unit is your value, and which does the task ask for?"
SQUARED = Diagnosis("squared", [_WHICH_UNIT], "A square root left out or added")
ROOTED = Diagnosis("rooted", [_WHICH_UNIT], SQUARED.for_teachers)
ODD_CHARACTERS = Diagnosis(
    "odd_characters",
    ["{it} looks right, but has {what}. That often comes with copied text."],
    "Characters that only look the same",
)
NUMBER_AS_TEXT = Diagnosis(
    "number_as_text", ["{it} is text, not a number. Leave out the quotes or the formatting."], "A number as text"
)
SPELLING = Diagnosis(
    "spelling", ["{it} differs from the right text only in letter case or spaces."], "Letter case or spaces"
)
MISSING_VALUE = Diagnosis(
    "missing_value",
    ["{it} is {given:value}, a missing value. Is there a gap in the data, or a division by zero?"],
    "A missing value",
)
NOT_CALLED = Diagnosis(
    "not_called",
    ["{it} is a function that was not called. Add brackets, with any arguments it needs."],
    "A function not called",
)
PRINTS = Diagnosis(
    "prints",
    ["{it} prints something, and returns None. Did you use print where the task needs return?"],
    "Prints or gives None instead of returning",
)
NO_RETURN = Diagnosis(
    "no_return", ["{it} returns None. Does every way through the function end in return?"], PRINTS.for_teachers
)
IS_NONE = Diagnosis(
    "is_none",
    ["{it} is None. A function that prints instead of returning gives None, and so does sort()."],
    PRINTS.for_teachers,
)
TOO_LOW = Diagnosis("too_low", ["{it} is {given:value}, which is lower than the task asks."], "Outside the bound")
TOO_HIGH = Diagnosis("too_high", ["{it} is {given:value}, which is higher than the task allows."], "Outside the bound")
NOT_TRUE = Diagnosis("truth", ["{it} is {truth}, which is not right."])
NOT_EXACT = Diagnosis(
    "not_exact",
    ["{it} is very close, but this test asks for more exactness. Did you round, or take the steps in another order?"],
    "Close, but not exact",
)
NO_ERROR = Diagnosis("no_error", ["{it} ends without an error, but the task asks it to raise one."], "No error raised")
TYPED_IN = Diagnosis(
    "typed_in", ["{it} stays the same when the data changes. Compute it from the data; do not type it in."], "Typed in"
)
OTHER_VARIANT = Diagnosis(
    "other_variant",
    ["{it} fits other numbers or data than those that you were given, so your teacher will look at it."],
    "Right for another variant",
    status="needs_review",
)

# A value whose structure is wrong

KIND = Diagnosis("kind", ["{it} is {thing:kind}, but the task asks for {wanted}."], "Another kind or shape of value")
TYPE = Diagnosis("type", ["{it} is {given_type}, but the task asks for {wanted}."], KIND.for_teachers)
WRAPPED = Diagnosis(
    "wrapped",
    ["{it} is {thing:kind} with one item, but the task asks for a single value. Take the item out."],
    KIND.for_teachers,
)
SHAPE = Diagnosis(
    "shape", ["{it} has the wrong shape: it is {shape}, but the task asks for {wanted}."], KIND.for_teachers
)
TOO_LARGE = Diagnosis(
    "too_large",
    [f"{{it}} is too large to check, or contains itself. The limit is {MAX_ITEMS:,} items, {MAX_DEPTH} levels deep."],
    KIND.for_teachers,
)
TRANSPOSED = Diagnosis(
    "transposed", ["{it} is not right. What should each row stand for, and what each column?"], "Transposed"
)
ORDER = Diagnosis(
    "order", ["{it} has the right items or rows, but in another order."], "The right rows in another order"
)
REPEATED = Diagnosis(
    "repeated", ["{it} has too many {noun}s. How often should each one be there?"], "Repeated rows or items"
)
MISSING_FOR_ZERO = Diagnosis(
    "missing_value",
    ["{it} has missing values where the task asks for a number. What should stand where there was nothing to count?"],
    MISSING_VALUE.for_teachers,
)
DAY_AND_MONTH = Diagnosis("day_and_month", ["{it} has dates whose day and month are exchanged."], "Day and month")
RESHAPED = Diagnosis("shape", ["{it} has the right items, but the wrong shape: it is {shape}."], KIND.for_teachers)
OTHER_SHAPE = Diagnosis("shape", ["{it} has the wrong shape: it is {shape}."], KIND.for_teachers)
POSITIONS = Diagnosis(
    "form", ["{it} holds positions, but the task asks for True or False in every place."], KIND.for_teachers
)
MASK = Diagnosis("form", ["{it} holds True and False, but the task asks for the positions."], KIND.for_teachers)
STRAY = Diagnosis(
    "stray",
    [
        "{it} has the {noun} {item:label}, which does not belong or is there too often.",
        "{it} has {thing:kind} that does not belong or is there too often.",
    ],
)

_ROWS = "Missing or extra rows or items"
MISSING_ITEMS = Diagnosis("missing_items", ["{it} has {count:item}; some are missing."], _ROWS)
EXTRA_ITEMS = Diagnosis("extra_items", ["{it} has {count:item}; some are extra."], _ROWS)
MISSING_ROWS = Diagnosis("missing_rows", ["{it} has {count:row}; some are missing."], _ROWS)
EXTRA_ROWS = Diagnosis("extra_rows", ["{it} has {count:row}; some are extra."], _ROWS)
EXTRA_ROW = Diagnosis("extra_row", ["{it} has a row {label:label}, which does not belong."], _ROWS)

_LABELS = "Missing or extra keys or columns"
MISSING_KEY = Diagnosis(
    "missing_key",
    ["{it} has no key {label:label}. It has {similar:label}.", "{it} has no key {label:label}."],
    _LABELS,
)
MISSING_COLUMN = Diagnosis(
    "missing_column",
    ["{it} has no column {label:label}. It has {similar:label}.", "{it} has no column {label:label}."],
    _LABELS,
)
MISSING_FIELD = Diagnosis("missing_field", ["{it} has no field {label:label}."], _LABELS)
COLUMN_ORDER = Diagnosis(
    "column_order", ["{it} has the right columns, but in another order."], "Columns in another order"
)
EXTRA_KEY = Diagnosis("extra_key", ["{it} has an extra key, {label:label}."], _LABELS)
EXTRA_COLUMN = Diagnosis("extra_column", ["{it} has an extra column, {label:label}."], _LABELS)

# What was printed or displayed

_PRINTS = "Prints something else"
PRINTED = Diagnosis("printed", ["{it} prints the line {line:value}, which is not right."])
PRINTED_SPELLING = Diagnosis(
    "printed_spelling",
    ["{it} prints a line that differs from the right one only in letter case or spaces."],
    SPELLING.for_teachers,
)
PRINTED_LINES = Diagnosis("printed_lines", ["{it} prints {count:line}, which is {side} than the task asks."], _PRINTS)
PRINTS_NOTHING = Diagnosis("prints_nothing", ["{it} prints nothing. Use print to show the result."], "Prints nothing")
PRINTS_TOO_MUCH = Diagnosis(
    "prints_too_much", [f"{{it}} prints more than the limit of {MAX_OUTPUT_CHARACTERS:,} characters."], _PRINTS
)
SHOWS_NOTHING = Diagnosis(
    "shows_nothing", ["{place} displays nothing. End it with the result, on a line of its own."], "Displays nothing"
)

# Code that breaks a rule of the task

FORBIDDEN = Diagnosis(
    "forbidden",
    ["{it} is right, but {place} uses {construct}. The task asks you to do without it."],
    "Uses what the task forbids",
)
UNUSED = Diagnosis(
    "unused", ["{it} is right, but the task asks you to use {construct} for it."], "Does not use what the task asks"
)

# An answer that was not attempted

NOT_SET = Diagnosis("not_set", ["there is no {variable} in the notebook."], status="not_attempted")
PLACEHOLDER = Diagnosis(
    "placeholder", ["{variable} still has its placeholder. Replace it with your answer."], status="not_attempted"
)
UNFINISHED = Diagnosis(
    "unfinished",
    ["{variable} was never set, because {place} uses a placeholder that you have not replaced yet."],
    status="not_attempted",
)
MISSPELT = Diagnosis(
    "misspelt", ["there is no {variable}. Did you mean your {similar}, in {place}?"], status="not_attempted"
)
IN_MARKDOWN = Diagnosis(
    "in_markdown",
    ["{variable} is in {place}, which is not a code cell and does not run. Move it to a code cell."],
    status="not_attempted",
)
NOT_REACHED = Diagnosis(
    "not_reached",
    [
        "there is no {variable} at the end, though {place} has a line that sets it. "
        "Is that line inside a function or an if, or is the name deleted later?"
    ],
    status="not_attempted",
)
NOT_WRITTEN = Diagnosis("not_written", ["nothing is written in the cell for {it} yet."], status="not_attempted")
NO_CELL = Diagnosis(
    "no_cell",
    ["the cell for {it} was not found. Write your answer below its task, in the notebook that you were given."],
    status="not_attempted",
)
NOT_SAVED = Diagnosis(
    "not_saved",
    ["in the saved {file}, nothing is written in the cell for {it}. Save your notebook there, and check again."],
    status="not_attempted",
)
NOT_RUN_YET = Diagnosis(
    "not_run_yet", ["run the cell for {it}, and check this exercise right after it."], status="not_attempted"
)
NOT_SET_YET = Diagnosis("not_set_yet", ["{variable} is not set yet. Run the cells above."], status="not_attempted")
LEFT_OVER = Diagnosis(
    "left_over",
    ["{variable} is left over from a cell that you have changed or deleted. Run the cell that sets it now."],
    status="not_attempted",
)
OUT_OF_DATE = Diagnosis("out_of_date", ["{place} ran before you changed {used} in {later}. Run {place} again."])
NO_NOTEBOOK = Diagnosis("no_notebook", ["no file was found for {notebook}."], status="not_attempted")

# Code that stopped. Without a variable, the finding is a note on the notebook.

_BECAUSE = "{variable} was never set, because "
_STOPPED = "{failure:failure}."
_TOO_EARLY = "{place} uses {used} before {later} sets it. A check runs from the top, in a fresh kernel."
_USE_PATH = "{failure:failure}. The course's files are beside the notebook: use a path like '{course_file}'."
_STOPPED_INSIDE = "{failure:failure}. That happened in {inner}."
CELL_FAILED = Diagnosis(
    "cell_failed",
    [_BECAUSE + _STOPPED_INSIDE, _BECAUSE + _STOPPED, _STOPPED_INSIDE, _STOPPED],
    "The code stopped with an error or at a limit",
    status="error",
)
LEFT_UNFINISHED = Diagnosis(
    "cell_failed",
    ["{it} is not finished, because " + words for words in (_STOPPED_INSIDE, _STOPPED)],
    CELL_FAILED.for_teachers,
    status="error",
)
CALL_FAILED = Diagnosis("call_failed", [_STOPPED_INSIDE, _STOPPED], CELL_FAILED.for_teachers, status="error")
LAST_RUN_FAILED = Diagnosis(
    "last_run_failed",
    ["{variable} still has its old value, because the last run of its cell failed: " + _STOPPED],
    status="error",
)
UNQUOTED = Diagnosis(
    "unquoted", ["in {place}, the choice for {variable} needs quotes around it."], "Text without quotes", status="error"
)
USED_BEFORE_SET = Diagnosis(
    "used_before_set", [_BECAUSE + _TOO_EARLY, _TOO_EARLY], "A name used before it is set", status="error"
)
WRONG_PATH = Diagnosis(
    "wrong_path", [_BECAUSE + _USE_PATH, _USE_PATH], "A path that exists only on the student's machine", status="error"
)
_NO_SUCH_FILE = "{place} reads '{subject}', and there is no such file. The course's files are: {files}."
MISSING_FILE = Diagnosis(
    "missing_file", [_BECAUSE + _NO_SUCH_FILE, _NO_SUCH_FILE], "A file that is not the course's", status="error"
)
_WHICH_FILE = "{place} reads '{subject}', which could be {files}. Say which one."
AMBIGUOUS_FILE = Diagnosis(
    "ambiguous_file", [_BECAUSE + _WHICH_FILE, _WHICH_FILE], "A name that fits several files", status="error"
)
_OFFLINE = "{place} needs the network for '{subject}', and there is none during grading."
NO_NETWORK = Diagnosis("no_network", [_BECAUSE + _OFFLINE, _OFFLINE], "Needs the network", status="error")
UNREADABLE = Diagnosis("unreadable", ["{reason}"], status="error")

# No verdict

NOT_YOUR_DOING = " This is not your doing; tell your teacher."
FAULT = Diagnosis("fault", ["No verdict on {it}: {reason}." + NOT_YOUR_DOING], status="fault")
