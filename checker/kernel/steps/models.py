"""Follows the data into scikit-learn's models, and notes on which rows each is fitted and scored.

Every run pays for this, so it looks at few steps, and at few rows.
"""

import ast
import itertools
import re
import sys
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from checker.kernel.steps.following import RECEIVER, RESULT, Follower, Site
from checker.notebooks.parsing import called_name

MIN_ROWS = 10  # fewer may be alike by chance
MAX_CELLS = 1_000_000  # of a table that is searched for a row
_FIRST_ROWS = 100  # by which two columns are compared

_PREDICTS = ("predict", "predict_proba", "decision_function")
_METHODS = ("fit", "fit_transform", "transform", "score", *_PREDICTS)
_CROSS_VALIDATES = ("cross_val_score", "cross_validate", "cross_val_predict")
_FUNCTIONS = re.compile(r"\w+_(score|error|loss|matrix|report|curve)|train_test_split|cross_val\w+")
# An encoder has `fit` too, but learns only which categories there are.
_LEARNS_FROM_ROWS = re.compile("Scaler|Imputer|Select|PCA|SVD|RFE|TargetEncoder|QuantileTransformer|PowerTransformer")


@dataclass(frozen=True)
class _Fitted:
    """A model that has learnt a target from these features."""

    number: int
    features: Any


@dataclass(frozen=True)
class _Prepared:
    """A scaler or the like, which has learnt from so many rows."""

    number: int
    rows: int


@dataclass(frozen=True)
class _Result:
    """What a model has predicted for rows that it was fitted on, or a scaler has made of them."""

    number: int
    thing: "weakref.ref[Any]"
    columns: frozenset[bytes] = frozenset()  # those that the scaler has changed


class ModelFollower(Follower):
    """Its reports are the fields of a ModelUse."""

    def __init__(self) -> None:
        super().__init__()
        self._numbers = itertools.count()
        self._models: weakref.WeakKeyDictionary[Any, _Fitted | _Prepared] = weakref.WeakKeyDictionary()
        self._predictions: list[_Result] = []
        self._prepared: list[_Result] = []
        # How many rows each split had, and gave.
        self._all_rows, self._training_rows, self._test_rows = set[int](), set[int](), set[int]()

    def visit_Module(self, node: ast.Module) -> ast.AST:
        imports = (ast.unparse(line) for line in node.body if isinstance(line, ast.Import | ast.ImportFrom))
        uses_models = "sklearn" in sys.modules or any("sklearn" in line for line in imports)
        return self.generic_visit(node) if uses_models else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = called_name(node) or ""
        if _FUNCTIONS.fullmatch(name) or (name in _METHODS and isinstance(node.func, ast.Attribute)):
            return self.reporting(self.following_call(node), RESULT, node)
        return self.generic_visit(node)

    def after_step(self, site: Site, result: Any) -> None:
        inputs, model = site.inputs, site.inputs.get(RECEIVER)
        first = "1" if site.action in _CROSS_VALIDATES else "0"
        features, target = inputs.get(first, inputs.get("X")), inputs.get(str(int(first) + 1), inputs.get("y"))
        if site.action == "train_test_split":
            self._split(site, features)
            self._all_rows.add(_rows(features))
            self._training_rows.add(_rows(result[0]))
            self._test_rows.add(_rows(result[1]))
        elif site.action in _CROSS_VALIDATES:
            self._report(site, "scored_on_unseen", next(self._numbers))
            if not self._all_rows:
                self._split(site, features)
            self._look_for_target(site, features, target)
        elif site.action not in _METHODS:
            self._score(site, *inputs.values())
        elif not hasattr(model, "get_params"):
            return
        elif site.action.startswith("fit"):
            self._fit(site, model, features, target)
        if site.action in _METHODS and site.action != "fit":
            self._use(site, self._models[model], features, result)

    def _fit(self, site: Site, model: Any, features: Any, target: Any) -> None:
        number = next(self._numbers)
        self._models.pop(model, None)
        if hasattr(model, "predict") and not hasattr(model, "transform"):
            if target is not None:
                self._models[model] = _Fitted(number, features)
                self._look_for_target(site, features, target)
        elif any(_LEARNS_FROM_ROWS.search(type(part).__name__) for part in _parts_of(model)):
            self._models[model] = _Prepared(number, _rows(features))
            self._report(site, "prepared", number)

    def _use(self, site: Site, model: _Fitted | _Prepared, features: Any, result: Any) -> None:
        if isinstance(model, _Prepared):
            test_rows = self._test_rows - self._training_rows
            if _rows(features) in test_rows and model.rows in (test_rows | self._all_rows) - self._training_rows:
                self._report(site, "prepared_on_test", model.number)
            elif model.rows == _rows(features) and model.rows not in self._training_rows:
                changed = _columns(result) - _columns(features)
                self._prepared.append(_Result(model.number, weakref.ref(result), changed))
        elif not _are_among(features, model.features):
            self._report(site, "scored_on_unseen", model.number)
        elif site.action == "score":
            self._report(site, "scored_on_fitted", model.number)
        else:
            self._predictions.append(_Result(model.number, weakref.ref(result)))

    def _split(self, site: Site, features: Any) -> None:
        """Rows that are split after a scaler has learnt from them all were never unseen."""
        for earlier in self._prepared:
            if earlier.thing() is features or earlier.columns & _columns(features):
                self._report(site, "prepared_on_test", earlier.number)

    def _score(self, site: Site, *given: Any) -> None:
        things = [*given, *(getattr(thing, "base", None) for thing in given if type(thing).__name__ == "ndarray")]
        for earlier in self._predictions:
            if any(thing is not None and thing is earlier.thing() for thing in things):
                self._report(site, "scored_on_fitted", earlier.number)

    def _look_for_target(self, site: Site, features: Any, target: Any) -> None:
        if _has_column_like(features, target):
            self._report(site, "target_in_features", next(self._numbers))

    def _report(self, site: Site, kind: str, model: int) -> None:
        self.reports.append((site, {"kind": kind, "model": model}))


def _parts_of(model: Any) -> Iterator[Any]:
    """The model, and all that a pipeline has in it."""
    yield model
    for _, part, *_ in getattr(model, "steps", None) or getattr(model, "transformers", ()):
        yield from _parts_of(part)


def _rows(table: Any) -> int:
    return int(table.shape[0]) if hasattr(table, "shape") else len(table)


def _as_array(table: Any, rows: int | None = None) -> Any:
    """The first rows, in two dimensions."""
    array = sys.modules["numpy"].asarray(getattr(table, "iloc", table)[:rows])
    return array.reshape(len(array), -1)


def _columns(table: Any) -> frozenset[bytes]:
    """How each column of numbers begins, unless it is constant."""
    columns = (column.tolist() for column in _as_array(table, _FIRST_ROWS).T)
    return frozenset(repr(column).encode() for column in columns if len(set(column)) > 1)


def _are_among(rows: Any, fitted: Any) -> bool:
    """Whether the first rows are each in the fitted table once. Where rows repeat, unseen ones would be there too."""
    if rows is fitted:
        return True
    if _rows(rows) < MIN_ROWS or getattr(fitted, "size", 0) > MAX_CELLS:
        return False
    table = _as_array(fitted)
    is_missing = table != table
    matches = ((table == row) | (is_missing & (row != row)) for row in _as_array(rows, MIN_ROWS))
    return all(match.all(axis=1).sum() == 1 for match in matches)


def _has_column_like(features: Any, target: Any) -> bool:
    """Whether a feature is the target, perhaps with other labels or in other units."""
    numpy = sys.modules["numpy"]
    table, wanted = _as_array(features, _FIRST_ROWS), _as_array(target, _FIRST_ROWS)[:, 0]
    counts = numpy.unique(wanted, return_counts=True)[1]
    if len(wanted) < 3 * MIN_ROWS or len(wanted) - counts.max() < 5 or table.shape[1] < 2:
        return False
    labels = wanted.tolist()
    for column in table.T.tolist():
        if len(counts) > len(labels) / 4:  # a quantity, and no classes
            is_alike = column == labels or _is_on_a_line(column, labels)
        else:
            is_alike = len(set(column)) == len(counts) == len(set(zip(column, labels, strict=True)))
        if is_alike:
            return True
    return False


def _is_on_a_line(xs: list[Any], ys: list[float]) -> bool:
    """Whether they rise in step. Data that was made up without noise has an exact relation to one feature, at most."""
    if not isinstance(xs[0], float):
        return False
    numpy = sys.modules["numpy"]
    with numpy.errstate(all="ignore"):
        return bool(numpy.corrcoef(xs, ys)[0, 1] > 1 - 1e-12)
