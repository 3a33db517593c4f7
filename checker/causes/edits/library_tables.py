"""What beginners mix up in Python, NumPy, pandas and scikit-learn. Each row has the question that a tutor would ask."""

from typing import NamedTuple


class Family(NamedTuple):
    """Functions, methods or attributes, of which one is easily taken for another."""

    question: str
    members: str


class Option(NamedTuple):
    question: str
    name: str
    values: tuple[str, ...]  # as Python
    functions: str


class Addition(NamedTuple):
    question: str
    templates: tuple[str, ...]  # as Python, in which `_` is what the student has


_SUMMARY = "what does it work out, and what does the task ask for?"
_SUMMARIES = "sum mean median min max std var count nunique size"
FAMILIES = (
    Family("what exactly does it count?", "count size nunique value_counts"),
    Family("do you need the value, or where it is?", "max idxmax argmax"),
    Family("do you need the value, or where it is?", "min idxmin argmin"),
    Family("which end do you need?", "max min"),
    Family("which end do you need?", "idxmax idxmin"),
    Family("which end do you need?", "argmax argmin"),
    Family("which end do you need?", "nlargest nsmallest"),
    Family("which end do you need?", "maximum minimum"),
    Family("which end do you need?", "head tail"),
    Family("which end do you need?", "first last"),
    Family("which end do you need?", "startswith endswith"),
    Family("which end do you need?", "ffill bfill"),
    Family("which end do you need?", "find rfind"),
    Family("which end do you need?", "strip lstrip rstrip"),
    Family(_SUMMARY, _SUMMARIES),
    Family(_SUMMARY, "sum len"),
    Family(_SUMMARY, "sum cumsum prod"),
    Family(_SUMMARY, "stdev pstdev variance pvariance"),
    Family(_SUMMARY, "corr cov"),
    Family(_SUMMARY, "log log2 log10"),
    Family(_SUMMARY, "sin cos tan"),
    Family(_SUMMARY, "sqrt square"),
    Family(_SUMMARY, "dot multiply"),
    Family(_SUMMARY, "union intersection difference"),
    Family(_SUMMARY, "precision_score recall_score f1_score accuracy_score"),
    Family(_SUMMARY, "mean_squared_error mean_absolute_error root_mean_squared_error r2_score"),
    Family(_SUMMARY, "predict predict_proba"),
    Family(_SUMMARY, "cut qcut"),
    Family("does it take a share or a percentage?", "quantile percentile"),
    Family("must it hold for every item, or for at least one?", "all any"),
    Family("does it pick the values that are missing, or those that are there?", "isna notna"),
    Family("does it pick the values that are missing, or those that are there?", "isnull notnull"),
    Family("does it go by label or by position?", "loc iloc"),
    Family("do you need the labels, or the values?", "index values"),
    Family("do you need the keys, or the values?", "keys values items"),
    Family("does it sort by the labels, or by the values?", "sort_values sort_index"),
    Family("do you need the values, or their positions?", "sort argsort"),
    Family("which part of the date does it give?", "day dayofweek month year dayofyear hour"),
    Family("which number does it give to each day?", "weekday isoweekday"),
    Family("which part of the duration does it give?", "days seconds"),
    Family("which letter case does the task ask for?", "lower upper title capitalize"),
    Family("in which direction should a part be rounded?", "ceil floor round"),
    Family("what should happen to the decimals?", "int round float"),
    Family("does it add one item, or each item of a list?", "append extend"),
    Family("does it go by value or by position?", "remove pop"),
    Family("what does it do with order and with repeats?", "set list sorted tuple"),
    Family("does it put things side by side, or one below the other?", "hstack vstack"),
    Family("which rows does it learn from, and which should stay unseen?", "fit_transform transform"),
    Family("what should happen to missing values?", "dropna drop_duplicates"),
    *(
        Family("what does it do with a missing value?", f"{name} nan{name}")
        for name in ("mean", "median", "sum", "std", "var", "min", "max", "percentile", "quantile")
    ),
)
FAMILIES_OF_BUILTINS = tuple(family for family in FAMILIES if family.members != _SUMMARIES)

_ALONG = "sum mean median min max std var ptp any all argmax argmin idxmax idxmin cumsum sort count prod norm average"
OPTIONS = (
    Option("should it work down each column, along each row, or on everything?", "axis", ("0", "1"), _ALONG),
    Option(
        "should it work on rows or on columns?", "axis", ("0", "1"), "concat concatenate apply dropna drop div stack"
    ),
    Option("which shape does its result need, to fit what you do with it?", "keepdims", ("True",), _ALONG),
    Option(
        "which rows should stay when they have no partner?",
        "how",
        ("'left'", "'inner'", "'outer'", "'right'"),
        "merge join",
    ),
    Option("which rows should go?", "how", ("'any'", "'all'"), "dropna"),
    Option("is this a sample, or the whole population?", "ddof", ("0", "1"), "std var nanstd nanvar cov"),
    Option(
        "which should come first, the smallest or the largest?",
        "ascending",
        ("False", "True"),
        "sort_values sort_index rank value_counts",
    ),
    Option("which should come first, the smallest or the largest?", "reverse", ("True", "False"), "sort sorted"),
    Option("which of the copies should stay?", "keep", ("'first'", "'last'", "False"), "drop_duplicates duplicated"),
    Option(
        "do you need counts, or shares?",
        "normalize",
        ("True", "False", "'index'", "'columns'"),
        "value_counts crosstab",
    ),
    Option("should missing values count?", "dropna", ("False", "True"), "groupby value_counts nunique"),
    Option("which number is the day, and which the month?", "dayfirst", ("True", "False"), "to_datetime"),
    Option(
        "how does it combine the values that share a cell?", "aggfunc", ("'sum'", "'mean'", "'count'"), "pivot_table"
    ),
    Option("what should stand where there is no value?", "fill_value", ("0",), "pivot_table unstack reindex"),
    Option("what should happen to the old index?", "drop", ("True", "False"), "reset_index"),
    Option("should the ends be included?", "inclusive", ("'both'", "'left'", "'right'", "'neither'"), "between"),
    Option("which end of each interval is included?", "right", ("False", "True"), "cut"),
    Option("is the last value included?", "endpoint", ("False", "True"), "linspace"),
    Option("should letter case matter?", "case", ("False",), "contains"),
    Option("how are the classes combined?", "average", ("'macro'", "'micro'", "'weighted'"), ""),
    Option("which character separates the columns?", "sep", ("';'", "'\\t'"), "read_csv"),
    Option("what is in the first line of the file?", "header", ("None", "0"), "read_csv"),
    Option("from which number does it count?", "start", ("1",), "enumerate"),
)
ANY_OPTION = "what does this option change, and does the task ask for that?"

_MISSING = "what happens to the missing values?"
_REPEATS = "what happens to rows or values that are repeated?"
_SPELLING = "is the same text always written in the same way, with the same letter case and spaces?"
_FORM = "which kind of value does this give, and which is needed?"
_NEXT_STEP = "is the calculation finished here, or is a last step missing?"
# By the code of a finding.
SUGGESTED_BY = {"spelling": _SPELLING, "repeated": _REPEATS, "missing_value": _MISSING, "squared": _NEXT_STEP}
# For any value that is assigned or returned.
ADDITIONS = (
    Addition(_NEXT_STEP, ("_ ** 0.5", "len(_)", "sum(_)", "abs(_)")),
    Addition("in which order do the items come?", ("sorted(_)", "_[::-1]")),
    Addition(_FORM, ("list(_)", "_[0]")),
    Addition("does this make a copy, or a second name for the same object?", ("_.copy()",)),
    Addition(_SPELLING, ("_.strip()", "_.lower()", "_.title()")),
)
TABLE_ADDITIONS = (
    Addition(_MISSING, ("_.dropna()", "_.fillna(0)")),
    Addition(_REPEATS, ("_.drop_duplicates()",)),
    Addition(_SPELLING, ("_.str.strip()", "_.str.lower()", "_.str.title()")),
    Addition(_NEXT_STEP, ("_.sum()", "_.mean()")),
    Addition("do you need the labels, or the values?", ("_.index[0]", "list(_.index)", "_.idxmax()")),
    Addition(_FORM, ("_.iloc[0]", "_.days", "_.T")),
)
# For what a method is called on, or a function is given.
EARLY_ADDITIONS = (
    Addition(_MISSING, ("_.dropna()",)),
    Addition(_REPEATS, ("_.drop_duplicates()", "set(_)")),
    Addition("in which order do the items come?", ("sorted(_)",)),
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
