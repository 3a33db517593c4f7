"""The table of causes: what in the student's code led to a finding. A row's code is the `kind` in a result.

A sentence points and asks. It may quote the student's own `{code}`, and never says what to write instead. It
states as fact only what the code or the run has shown.
"""

import ast
from collections.abc import Mapping

from checker.judge.diagnoses import Diagnosis, Finding
from checker.notebooks.cells import Place
from checker.values.show import shorten

MAX_QUOTED_CHARACTERS = 45


def cause_at(cause: Diagnosis, place: Place, facts: Mapping[str, object]) -> Finding:
    """Makes a finding from a row of this table, with the student's code among its facts quoted."""
    quoted = {name: _quoted(fact) for name, fact in facts.items() if name == "code" or isinstance(fact, ast.AST)}
    return Finding(cause, {**facts, **quoted}, place=place)


def _quoted(code: object) -> str:
    text = ast.unparse(code) if isinstance(code, ast.AST) else str(code)
    text = shorten(" ".join(text.split()), MAX_QUOTED_CHARACTERS)
    return text if isinstance(code, ast.Constant) and not isinstance(code.value, str) else f"`{text}`"


def _look(code: str, for_teachers: str, *sentences: str) -> Diagnosis:
    return Diagnosis(code, [f"Look at {sentence}" for sentence in sentences], for_teachers)


# Found by a small edit

BOUNDARY = _look(
    "comparison",
    "The boundary of a comparison",
    "the {code} in {place}: what about a value of exactly {bound}?",
    "the {code} in {place}: what should happen when both sides are equal?",
)
COMPARISON = _look("comparison", "Another comparison", "the {code} in {place}: for which values should this be true?")
LOGIC = _look(
    "logic", "And for or, or the reverse", "the {code} in {place}: must both conditions hold, or is one enough?"
)
CONDITION = _look("condition", "A wrong condition", "{code} in {place}: does it pick the cases that you want?")
OPERATOR = _look("operator", "Another operator", "the {code} in {place}: is that the operation that you need?")
DIVISION = _look("operator", "The other division", "the {code} in {place}: what should happen to the remainder?")
NOT_A_POWER = _look("operator", "^ for a power", "the {code} in {place}: in Python, that is not a power.")
BRACKETS = _look("brackets", "Missing brackets", "{code} in {place}: which part does Python work out first?")
ORDER = _look("order", "Two things in the other order", "{code} in {place}: what part does each of the two play?")
EXTRA_TERM = _look(
    "extra_step", "A step too many", "{code} in {place}: does it have all the parts that it needs, and no others?"
)
NUMBER = _look("number", "Another number", "the {code} in {place}: is that the number that you need?")
SCALE = _look(
    "number",
    "A share for a percentage, or the reverse",
    "the {code} in {place}: is a share or a percentage needed here?",
)
TRUTH = _look(
    "condition", "True for False, or the reverse", "the {code} in {place}: when should this be true, and when false?"
)
POSITION = _look("position", "Another position", "{code} in {place}: which position do you need? The first is 0.")
RANGE = _look(
    "off_by_one", "Off by one", "{code} in {place}: where does it start, and what is the last value that it includes?"
)
OFF_BY_ONE = _look(
    "off_by_one", "Off by one", "{code} in {place}: work it out by hand for a small case. What should it be?"
)
WHOLE_OR_PART = _look(
    "position",
    "A whole item for its part, or the reverse",
    "{code} in {place}: do you need the whole item here, or one part of it?",
)
ROUNDING = _look("rounding", "Rounded the other way", "{code} in {place}: in which direction should a part be rounded?")
METHOD = _look("method", "A similar function", "{code} in {place}: {question}")
OPTION = _look("option", "An option or its default", "{code} in {place}: {question}")
EXTRA_STEP = _look(
    "extra_step", "A step too many", "{code} in {place}: what does this step change, and does the task need that?"
)
MISSING_STEP = _look("missing_step", "A step left out", "{code} in {place}: {question}")
VARIABLE = _look("variable", "Another variable", "{code} in {place}: is that the variable that you need here?")
COLUMN = _look("column", "Another column", "{code} in {place}: is that the column that you need here?")
TEXT = _look("text", "Other text", "{code} in {place}: is that the text that you need, spelled as it is in the data?")
REPLACES = _look(
    "accumulation",
    "A total that is replaced",
    "{code} in {place}: in each pass of the loop, what happens to the value from before?",
)
RESET = _look("accumulation", "Set in the wrong place", "{code} in {place}: how often should this line run?")
INDENTATION = _look(
    "indentation", "Indentation", "the indentation of {place}: should this line run inside the {block}, or after it?"
)
BRANCH = _look(
    "control_flow", "If for elif, or the reverse", "{place}: should this be tested when the `if` above it was true?"
)
LINE_ORDER = _look("order", "Lines in the other order", "{place} and the line after it: which must happen first?")
GOES_ON = _look(
    "control_flow", "A loop that goes on or stops", "the loop around {place}: should it go on after this line?"
)
OVERWRITES = _look(
    "extra_step",
    "A value that is overwritten",
    "{place}: it gives {code} a new value. Do later lines still need the old one?",
)
EXTRA_LINE = _look("extra_step", "A line too many", "{place}: what does this line change, and does the task need that?")
RETURNS_NONE = _look("missing_return", "A way without a result", "the return in {place}: what should this case give?")
FALLS_OFF = _look(
    "missing_return",
    "A way without a return",
    "the end of {code}, after {place}: what does it return if it gets that far?",
)

# Found by a rule on the code

THROWN_AWAY = Diagnosis(
    "discarded", ["In {place}, {code} makes a new value, and nothing keeps it."], "A result that nothing keeps"
)
GIVES_NONE = Diagnosis(
    "gives_none", ["In {place}, {code} changes its object in place, and gives None."], "A call that gives None"
)
NOT_CALLED = Diagnosis(
    "not_called", ["In {place}, {code} has no brackets, so it is not called."], "A method not called"
)
ON_A_COPY = Diagnosis(
    "lost_write",
    ["In {place}, pandas warns that the change may go to a temporary copy of the selection, and not to the table."],
    "A change to a temporary copy",
)
SAME_OBJECT = Diagnosis(
    "alias", ["In {place}, {code} makes no copy. Both names stand for one object."], "Two names for one object"
)
EQUALS_NAN = Diagnosis(
    "nan",
    ["In {place}, {code} cannot find a missing value, since NaN does not even equal itself."],
    "Comparing with NaN",
)
ALWAYS_TRUE = Diagnosis(
    "logic",
    ["In {place}, {code} is always true. Each side of `or` needs its own comparison."],
    "A condition that is always true",
)
WHOLE_COLUMNS = Diagnosis(
    "logic", ["In {place}, {code} needs one True or False, and gets a whole column."], "and, or, if on whole columns"
)
BINDS_FIRST = Diagnosis(
    "brackets", ["In {place}, Python works out {code} before the comparisons beside it."], BRACKETS.for_teachers
)
FIRST_PASS = Diagnosis(
    "early_return",
    ["The loop in {place} always ends in its first pass, so it never sees a second item."],
    "A loop that ends in its first pass",
)
NEVER_ENDS = _look("endless_loop", "An endless loop", "the loop in {place}: what in it changes its condition?")
UNREACHABLE = Diagnosis(
    "unreachable",
    ["The code in {place} never runs, since the function has returned before it."],
    "Code that never runs",
)
PRINTS = Diagnosis("prints", ["Look at the print in {place}."], "Prints instead of returning")
HIDES_BUILTIN = Diagnosis(
    "shadowed",
    ["In {place}, your variable {code} takes the place of Python's function of that name."],
    "A built-in name used again",
)
UNPACKED = _look(
    "order", "Results unpacked in another order", "the names in {place}: in which order do the parts come?"
)
ONLY_THE_VARIABLE = _look(
    "lost_write",
    "A change to the loop's variable",
    "{code} in {place}: does this change the data that it came from, or only the loop's own variable?",
)
LAST_ITEM = Diagnosis(
    "variable",
    ["In {place}, the loop has ended, so {code} is always its last item."],
    "A loop's variable used after it",
)
UNSET_LOCAL = Diagnosis("error", ["In {place}, {code} has no value yet. Does a line set it on every way to there?"])
NO_ORDER = Diagnosis(
    "set_order", ["In {place}, the items go into a set, which does not keep their order."], "A set has no order"
)
NOT_A_CODE_CELL = Diagnosis(
    "not_a_code_cell",
    ["The code for {code} in {place} does not run, since that is not a code cell."],
    "Code in a Markdown or raw cell",
)

# Found by comparing with a right solution


def _parting(code: str, for_teachers: str, *sentences: str) -> Diagnosis:
    agreeing = [f"Up to {{agreed}}, your work on it agrees with a right solution. {text}" for text in sentences]
    return Diagnosis(code, [*agreeing, *sentences], for_teachers)


def _still_has(for_teachers: str, what: str, question: str) -> Diagnosis:
    return _parting("missing_step", for_teachers, f"In {{place}}, the data still has {what}. {question}")


_THAN_RIGHT = "than a right solution has there"
AGREES_SO_FAR = Diagnosis("location", ["Up to {agreed}, your work on it agrees with a right solution."])
PARTS_HERE = Diagnosis(
    "location", ["All that goes into {place} agrees with a right solution, so look at what that line does with it."]
)
OTHER_OPTION = _parting(
    "option",
    OPTION.for_teachers,
    "Look at the options of {code} in {place}: {question}",
    "Look at {code} in {place}: what does the task need for its option {options}?",
)
OTHER_CONSTANT = _parting("number", "Another constant", "Look at {code} in {place}: is that what the task needs here?")
OTHER_STEP = _parting(
    "method",
    METHOD.for_teachers,
    "Look at {code} in {place}: {question}",
    "Look at {code} in {place}: it gets the right input, but does it do what the task asks for?",
)
OTHER_RESULT = _parting(
    "method",
    METHOD.for_teachers,
    "In {place}, {code} gives another value than a right solution has there. What does it work out, and what does the "
    "task ask for?",
)
EXCHANGED = _parting(
    "order", ORDER.for_teachers, "In {place}, {code} gets the right two inputs. What part does each of them play?"
)
OTHER_VALUE = _parting(
    "variable", VARIABLE.for_teachers, "Look at {code} in {place}: is that the value that you need here?"
)
OTHER_ROWS = _parting(
    "rows", "Other rows", f"In {{place}}, {{code}} has other rows {_THAN_RIGHT}. Which rows does the task mean?"
)
FITTED_ON_OTHER_ROWS = _parting(
    "rows", "Fitted on other rows", "In {place}, something is fitted on {code}. Which rows may it learn from?"
)
OTHER_ROWS_LEFT = _parting(
    "rows",
    "Other rows",
    "After {place}, the data has more or fewer rows than in a right solution. Which rows should stay?",
)
MADE_OTHERWISE = _parting("location", "", "In {place}, {code} is not what a right solution has there. How is it made?")
EXTRA_COLUMN = _parting(
    "column",
    "A column too many",
    "In {place}, the table has a column that a right solution leaves out. Which ones belong in it?",
)
MISSING_COLUMN = _parting(
    "column",
    "A column left out",
    "In {place}, the table lacks a column that a right solution has. Which ones belong in it?",
)
SHORT_PIPELINE = _parting(
    "missing_step",
    MISSING_STEP.for_teachers,
    "The pipeline in {place} has fewer steps than a right one. Which is missing?",
)
OTHER_ORDER = _parting(
    "order", "Another order", "In {place}, {code} has the right items. In which order should they come?"
)
ONLY_TWO_VALUES = _parting(
    "variable", "Classes for scores", "In {place}, {code} has only two different values. Is that what this step needs?"
)
STEP_TOO_MANY = _parting("extra_step", EXTRA_STEP.for_teachers, *EXTRA_STEP.sentences)
STEP_BEFORE = _parting(
    "missing_step",
    MISSING_STEP.for_teachers,
    "Look at {code} in {place}: is it ready for this step, or is a step missing before?",
)
NOT_FINISHED = _parting(
    "missing_step",
    MISSING_STEP.for_teachers,
    "A right solution has this value too, and goes on from there. Which step is missing after {place}?",
)
STILL_REPEATS = _still_has("Repeated rows left in", "repeated rows", "What should happen to them?")
STILL_MISSING = _still_has("Missing values left in", "missing values", "What should happen to them?")
STILL_SPACES = _still_has("Text not cleaned", "text with spaces around it", "What should happen to them?")
STILL_CASES = _still_has("Text not cleaned", "the same text in several letter cases", "Is a step missing?")

# Mistakes of method, found by following the data

SCORED_ON_FITTED = Diagnosis(
    "scored_on_fitted",
    ["In {place}, a model is scored on rows that it was fitted on. What does that say about new rows?"],
    "A model scored on the rows that it was fitted on",
)
PREPARED_ON_TEST = Diagnosis(
    "prepared_on_test",
    ["In {place}, a step that prepares the data learns from test rows. Which rows may it learn from?"],
    "Data prepared by learning from the test rows",
)
TARGET_IN_FEATURES = Diagnosis(
    "target_in_features",
    ["In {place}, one of the features gives the target away. Would the model have that column for a new case?"],
    "The target among the features",
)

# Found by a library's warning

DAY_AND_MONTH = Diagnosis(
    "dates",
    ["In {place}, pandas warns that it is unsure which number is the day and which the month."],
    "Day and month",
)
OTHER_INDEX = Diagnosis(
    "mask",
    ["In {place}, pandas warns that the condition comes from a table with other rows."],
    "A condition from another table",
)
NO_NUMBER = Diagnosis(
    "division_by_zero",
    ["In {place}, a calculation has no proper result, such as a division by zero or the mean of nothing."],
    "A division by zero",
)

# Found by what fails, and where

EMPTY_INPUT = Diagnosis(
    "empty_input",
    ["It works on the other inputs. What should happen when the input is empty?"],
    "Only an empty input fails",
)
UNCHANGED_INPUT = Diagnosis("unchanged", ["It returns its input unchanged."], "The input comes back unchanged")
LOCATED = Diagnosis("location", [""])  # the finding says it all
STOPPED = Diagnosis("error", [""])

# An answer that an earlier one explains. These take the place of its finding.

_COMPUTED_FROM = "{these} computed from {earlier}, which is not right yet. "
FOLLOWS = Diagnosis("follows", [_COMPUTED_FROM + "Mend {where} first."])
STEP_IS_RIGHT = Diagnosis("follows", [_COMPUTED_FROM + "Your step here looks right; mend {where} first."])
STEP_EARNS = Diagnosis("follows", [_COMPUTED_FROM + "Your step here is right and earns points; mend {where} first."])
SAME_CAUSE = Diagnosis("follows", ["{these} not right either, for the same reason as {earlier}{elsewhere}."])
WRONG_TOO = Diagnosis("follows", ["{these} not right either. Begin with {earlier}{elsewhere}."])
