"""What beginners mix up in Python, NumPy, pandas and scikit-learn. Each row has the question that a tutor would ask."""

from typing import NamedTuple


class Similar(NamedTuple):
    """Functions, methods or attributes, of which one is easily taken for another."""

    question: str
    members: str


class KeywordOption(NamedTuple):
    """An option that is easily forgotten, or given another value."""

    question: str
    name: str
    values: tuple[str, ...]  # as Python
    functions: str  # if there are none, any call that already has the option


class MissingStep(NamedTuple):
    """A step that is easily left out."""

    question: str
    templates: tuple[str, ...]  # as Python, in which `_` is what the student has


_SUMMARY = "what does it work out, and what does the task ask for?"
_SUMMARIES = "sum mean median min max std var count nunique size"
SIMILAR = (
    Similar("what exactly does it count?", "count size nunique value_counts"),
    Similar("do you need the value, or where it is?", "max idxmax argmax"),
    Similar("do you need the value, or where it is?", "min idxmin argmin"),
    Similar("which end do you need?", "max min"),
    Similar("which end do you need?", "idxmax idxmin"),
    Similar("which end do you need?", "argmax argmin"),
    Similar("which end do you need?", "nlargest nsmallest"),
    Similar("which end do you need?", "maximum minimum"),
    Similar("which end do you need?", "head tail"),
    Similar("which end do you need?", "first last"),
    Similar("which end do you need?", "startswith endswith"),
    Similar("which end do you need?", "ffill bfill"),
    Similar("which end do you need?", "find rfind"),
    Similar("which end do you need?", "strip lstrip rstrip"),
    Similar(_SUMMARY, _SUMMARIES),
    Similar(_SUMMARY, "sum len"),
    Similar(_SUMMARY, "sum cumsum prod"),
    Similar(_SUMMARY, "stdev pstdev variance pvariance"),
    Similar(_SUMMARY, "corr cov"),
    Similar(_SUMMARY, "log log2 log10"),
    Similar(_SUMMARY, "sin cos tan"),
    Similar(_SUMMARY, "sqrt square"),
    Similar(_SUMMARY, "dot multiply"),
    Similar(_SUMMARY, "union intersection difference"),
    Similar(_SUMMARY, "precision_score recall_score f1_score accuracy_score"),
    Similar(_SUMMARY, "mean_squared_error mean_absolute_error root_mean_squared_error r2_score"),
    Similar(_SUMMARY, "predict predict_proba"),
    Similar(_SUMMARY, "cut qcut"),
    Similar("does it take a share or a percentage?", "quantile percentile"),
    Similar("must it hold for every item, or for at least one?", "all any"),
    Similar("does it pick the values that are missing, or those that are there?", "isna notna"),
    Similar("does it pick the values that are missing, or those that are there?", "isnull notnull"),
    Similar("does it go by label or by position?", "loc iloc"),
    Similar("do you need the labels, or the values?", "index values"),
    Similar("do you need the keys, or the values?", "keys values items"),
    Similar("does it sort by the labels, or by the values?", "sort_values sort_index"),
    Similar("do you need the values, or their positions?", "sort argsort"),
    Similar("which part of the date does it give?", "day dayofweek month year dayofyear hour"),
    Similar("which number does it give to each day?", "weekday isoweekday"),
    Similar("which part of the duration does it give?", "days seconds"),
    Similar("which letter case does the task ask for?", "lower upper title capitalize"),
    Similar("in which direction should a part be rounded?", "ceil floor round"),
    Similar("what should happen to the decimals?", "int round float"),
    Similar("does it add one item, or each item of a list?", "append extend"),
    Similar("does it go by value or by position?", "remove pop"),
    Similar("what does it do with order and with repeats?", "set list sorted tuple"),
    Similar("does it put things side by side, or one below the other?", "hstack vstack"),
    Similar("which rows does it learn from, and which should stay unseen?", "fit_transform transform"),
    Similar("what should happen to missing values?", "dropna drop_duplicates"),
    *(
        Similar("what does it do with a missing value?", f"{name} nan{name}")
        for name in ("mean", "median", "sum", "std", "var", "min", "max", "percentile", "quantile")
    ),
)
SIMILAR_BUILTINS = tuple(row for row in SIMILAR if row.members != _SUMMARIES)

_ALONG = "sum mean median min max std var ptp any all argmax argmin idxmax idxmin cumsum sort count prod norm average"
AXIS = KeywordOption("should it work down each column, along each row, or on everything?", "axis", ("0", "1"), _ALONG)
OPTIONS = (
    AXIS,
    KeywordOption(
        "should it work on rows or on columns?", "axis", ("0", "1"), "concat concatenate apply dropna drop div stack"
    ),
    KeywordOption("which shape does its result need, to fit what you do with it?", "keepdims", ("True",), _ALONG),
    KeywordOption(
        "which rows should stay when they have no partner?",
        "how",
        ("'left'", "'inner'", "'outer'", "'right'"),
        "merge join",
    ),
    KeywordOption("which rows should go?", "how", ("'any'", "'all'"), "dropna"),
    KeywordOption("is this a sample, or the whole population?", "ddof", ("0", "1"), "std var nanstd nanvar cov"),
    KeywordOption(
        "which should come first, the smallest or the largest?",
        "ascending",
        ("False", "True"),
        "sort_values sort_index rank value_counts",
    ),
    KeywordOption("which should come first, the smallest or the largest?", "reverse", ("True", "False"), "sort sorted"),
    KeywordOption(
        "which of the copies should stay?", "keep", ("'first'", "'last'", "False"), "drop_duplicates duplicated"
    ),
    KeywordOption(
        "do you need counts, or shares?",
        "normalize",
        ("True", "False", "'index'", "'columns'"),
        "value_counts crosstab",
    ),
    KeywordOption("should missing values count?", "dropna", ("False", "True"), "groupby value_counts nunique"),
    KeywordOption("which number is the day, and which the month?", "dayfirst", ("True", "False"), "to_datetime"),
    KeywordOption(
        "how does it combine the values that share a cell?", "aggfunc", ("'sum'", "'mean'", "'count'"), "pivot_table"
    ),
    KeywordOption("what should stand where there is no value?", "fill_value", ("0",), "pivot_table unstack reindex"),
    KeywordOption("what should happen to the old index?", "drop", ("True", "False"), "reset_index"),
    KeywordOption("should the ends be included?", "inclusive", ("'both'", "'left'", "'right'", "'neither'"), "between"),
    KeywordOption("which end of each interval is included?", "right", ("False", "True"), "cut"),
    KeywordOption("is the last value included?", "endpoint", ("False", "True"), "linspace"),
    KeywordOption("should letter case matter?", "case", ("False",), "contains"),
    KeywordOption("how are the classes combined?", "average", ("'macro'", "'micro'", "'weighted'"), ""),
    KeywordOption("which character separates the columns?", "sep", ("';'", "'\\t'"), "read_csv"),
    KeywordOption("what is in the first line of the file?", "header", ("None", "0"), "read_csv"),
    KeywordOption("from which number does it count?", "start", ("1",), "enumerate"),
)
ANY_OPTION = "what does this option change, and does the task ask for that?"

_MISSING = "what happens to the missing values?"
_REPEATS = "what happens to rows or values that are repeated?"
_SPELLING = "is the same text always written in the same way, with the same letter case and spaces?"
_FORM = "which kind of value does this give, and which is needed?"
_NEXT_STEP = "is the calculation finished here, or is a last step missing?"
# By the code of a finding: the question of the steps that it makes likelier.
SUGGESTED_BY = {"spelling": _SPELLING, "repeated": _REPEATS, "missing_value": _MISSING, "squared": _NEXT_STEP}
CLEAN_TEXT = MissingStep(_SPELLING, ("_.str.strip()", "_.str.lower()", "_.str.title()"))
DROP_MISSING = MissingStep(_MISSING, ("_.dropna()",))
# For any value that is assigned or returned.
LAST_STEPS = (
    MissingStep(_NEXT_STEP, ("_ ** 0.5", "len(_)", "sum(_)", "abs(_)")),
    MissingStep("in which order do the items come?", ("sorted(_)", "_[::-1]")),
    MissingStep(_FORM, ("list(_)", "_[0]")),
    MissingStep("does this make a copy, or a second name for the same object?", ("_.copy()",)),
    MissingStep(_SPELLING, ("_.strip()", "_.lower()", "_.title()")),
)
LAST_STEPS_FOR_TABLES = (
    MissingStep(_MISSING, ("_.dropna()", "_.fillna(0)")),
    MissingStep(_REPEATS, ("_.drop_duplicates()",)),
    CLEAN_TEXT,
    MissingStep(_NEXT_STEP, ("_.sum()", "_.mean()")),
    MissingStep("do you need the labels, or the values?", ("_.index[0]", "list(_.index)", "_.idxmax()")),
    MissingStep(_FORM, ("_.iloc[0]", "_.days", "_.T")),
)
# For what a method is called on, or a function is given.
EARLY_STEPS = (
    DROP_MISSING,
    MissingStep(_REPEATS, ("_.drop_duplicates()", "set(_)")),
    MissingStep("in which order do the items come?", ("sorted(_)",)),
)

# Methods that make a new value and leave their object as it is, in every library that has them.
PURE_METHODS = frozenset(
    [
        "drop_duplicates",
        "dropna",
        "fillna",
        "sort_values",
        "sort_index",
        "rename",
        "reset_index",
        "set_index",
        "drop",
        "merge",
        "astype",
        "assign",
        "replace",
        "strip",
        "lstrip",
        "rstrip",
        "lower",
        "upper",
        "title",
        "capitalize",
        "reshape",
        "to_datetime",
        "concat",
        "map",
        "round",
        "clip",
        "interpolate",
        "sorted",
        "reversed",
        "to_numeric",
        "flatten",
        "ffill",
        "bfill",
    ]
)
# Methods of lists, sets and dicts that change their object and give None.
METHODS_THAT_GIVE_NONE = frozenset(["sort", "reverse", "append", "extend", "insert", "remove", "shuffle", "clear"])
