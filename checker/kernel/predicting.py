"""Has a student's model predict for rows that it is given as text. The kernel never has their targets."""

import io
from typing import Any

_WAYS_TO_PREDICT = {"predictions": ("predict",), "scores": ("predict_proba", "decision_function", "predict")}


def predictions_of(model: Any, features: str, kind: str) -> object:
    """A dict of what the model gives for each row of this CSV text, or of the columns that it needs and lacks.

    `kind` is "predictions", or "scores" for how likely each class is. What is no model is returned as it is.
    """
    import pandas as pd

    method = next((name for name in _WAYS_TO_PREDICT[kind] if hasattr(model, name)), None)
    if isinstance(model, type) or (method is None and not callable(model)):
        return model
    table = pd.read_csv(io.StringIO(features), skip_blank_lines=False)
    columns = list(getattr(model, "feature_names_in_", table.columns))  # those that scikit-learn has fitted it on
    if lacking := [column for column in columns if column not in table]:
        return {"lacks": lacking}
    given = (getattr(model, method) if method else model)(table[columns].copy())
    if isinstance(given, pd.Series | pd.DataFrame):  # a function may have put the rows in another order
        is_by_row = len(given) == len(table) and set(given.index) == set(table.index)
        given = (given.sort_index() if is_by_row else given).to_numpy()
    return {"predictions": given, "classes": list(getattr(model, "classes_", ())) if kind == "scores" else []}
