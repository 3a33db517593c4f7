"""Has a student's model predict for rows that it is given as text. The kernel never has their targets."""

import io
from collections import defaultdict
from typing import Any

_WAYS_TO_PREDICT = {"predictions": ("predict",), "scores": ("predict_proba", "decision_function", "predict")}


def predictions_of(model: Any, features: str, kind: str, namespace: dict[str, Any]) -> object:
    """A dict of what the model gives for each row of this CSV text, or of the columns that it needs and lacks.

    `kind` is "predictions", or "scores" for how likely each class is. What is no model is returned as it is.
    """
    import pandas as pd

    method = next((name for name in _WAYS_TO_PREDICT[kind] if hasattr(model, name)), None)
    if isinstance(model, type) or (method is None and not callable(model)):
        return model
    # A column is text or dates if it is so in all of the notebook's tables, as after `parse_dates`.
    types = defaultdict(set)
    for own in (thing for name, thing in namespace.items() if isinstance(thing, pd.DataFrame) and name[0] != "_"):
        for column, dtype in own.dtypes.items():
            types[column].add("category" if dtype == "category" else dtype.kind)
    texts = {column: str for column, kinds in types.items() if kinds == {"O"}}
    table = pd.read_csv(io.StringIO(features), skip_blank_lines=False, dtype=texts)
    for column in (column for column in table if types[column] == {"M"}):
        table[column] = pd.to_datetime(table[column])
    columns = list(getattr(model, "feature_names_in_", table.columns))  # those that scikit-learn has fitted it on
    if lacking := [column for column in columns if column not in table]:
        return {"lacks": lacking}
    if getattr(model, "n_features_in_", len(columns)) != len(columns):
        return {"unnamed": True}
    given = (getattr(model, method) if method else model)(table[columns].copy())
    classes = list(given.columns if isinstance(given, pd.DataFrame) else getattr(model, "classes_", ()))
    if isinstance(given, pd.Series | pd.DataFrame):  # a function may have put the rows in another order
        is_by_row = len(given) == len(table) and set(given.index) == set(table.index)
        given = (given.sort_index() if is_by_row else given).to_numpy()
    return {"predictions": given, "classes": classes if kind == "scores" else []}
