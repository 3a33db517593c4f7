"""Sorts as usual, but with tied items the other way round. A run of the solution with this shows where its ties are."""

import builtins
from collections import Counter
from collections.abc import Callable
from typing import Any

from checker.values.capture import type_name


def with_ties_reversed(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """Stands in for a function such as `sorted` or `teams.sort_values`. One that it does not know stays as it is."""
    owner: Any = getattr(function, "__self__", None)
    is_pandas = type_name(type(owner)) in ("pandas.Series", "pandas.DataFrame")

    def call(*arguments: Any, **options: Any) -> Any:
        if options.keys() & {"axis", "keep", "kind", "sort", "stable"}:  # the author has thought about the order
            return function(*arguments, **options)
        match name:
            case "sorted" | "max" | "min" if owner is builtins and len(arguments) == 1:
                return function(list(arguments[0])[::-1], **options)
            case "sort" if isinstance(owner, list):
                owner.reverse()
            case "most_common" if isinstance(owner, Counter):
                return Counter(dict(reversed(owner.items()))).most_common(*arguments, **options)
            case "sort_values" if is_pandas:
                return _sort_values(owner, arguments, options)
            case "value_counts" if is_pandas:
                counts = function(*arguments, **options).iloc[::-1]
                return counts.sort_values(ascending=options.get("ascending", False), kind="stable")
            # On truth values, `idxmax` is a way to find the first True.
            case "nlargest" | "nsmallest" | "idxmax" | "idxmin" if is_pandas and getattr(owner, "dtype", 0) != "bool":
                return getattr(owner.iloc[::-1], name)(*arguments, **options)
        return function(*arguments, **options)

    return call


def _sort_values(table: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """Sorts twice, since the first sort leaves ties in no known order. The second turns just that order round."""
    first = table.sort_values(*arguments, **options)
    if options.get("inplace"):
        table.sort_index(key=lambda labels: range(len(labels), 0, -1), inplace=True)
    else:
        table = first.iloc[::-1]
    return table.sort_values(*arguments, **options, kind="stable")
