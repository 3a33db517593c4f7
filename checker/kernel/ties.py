"""Sorts as usual, but with tied items in another order. A run of the solution with this shows where its ties are."""

import builtins
import random
from collections import Counter
from collections.abc import Callable
from typing import Any

from checker.values.capture import type_name


def with_other_ties(function: Callable[..., Any], name: str, seed: int) -> Callable[..., Any]:
    """Stands in for a function such as `sorted` or `teams.sort_values`. One that it does not know stays as it is.

    With the seed 0, ties come in just the reverse order. With any other, they are shuffled.
    """
    owner: Any = getattr(function, "__self__", None)
    is_pandas = type_name(type(owner)) in ("pandas.Series", "pandas.DataFrame")

    def mixed(items: Any) -> list[Any]:
        items = list(items)
        return random.Random(seed).sample(items, len(items)) if seed else items[::-1]

    def with_mixed_rows(table: Any) -> Any:
        return table.iloc[mixed(range(len(table)))]

    def call(*arguments: Any, **options: Any) -> Any:
        if options.keys() & {"axis", "keep", "kind", "sort", "stable"}:  # the author has thought about the order
            return function(*arguments, **options)
        match name:
            case "sorted" | "max" | "min" if owner is builtins and len(arguments) == 1:
                return function(mixed(arguments[0]), **options)
            case "sort" if isinstance(owner, list):
                owner[:] = mixed(owner)
            case "most_common" if isinstance(owner, Counter):
                return Counter(dict(mixed(owner.items()))).most_common(*arguments, **options)
            # pandas sorts twice here, since its usual sort leaves ties in no known order.
            case "sort_values" if is_pandas and options.get("inplace"):
                function(*arguments, **options)
                owner.sort_index(key=lambda labels: mixed(range(len(labels))), inplace=True)
                return function(*arguments, **options, kind="stable")
            case "sort_values" if is_pandas:
                return with_mixed_rows(function(*arguments, **options)).sort_values(
                    *arguments, **options, kind="stable"
                )
            case "value_counts" if is_pandas:
                counts = with_mixed_rows(function(*arguments, **options))
                return counts.sort_values(ascending=options.get("ascending", False), kind="stable")
            # On truth values, `idxmax` is a way to find the first True.
            case "nlargest" | "nsmallest" | "idxmax" | "idxmin" if is_pandas and getattr(owner, "dtype", 0) != "bool":
                return getattr(with_mixed_rows(owner), name)(*arguments, **options)
        return function(*arguments, **options)

    return call
