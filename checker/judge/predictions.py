"""Checks the form of a model's predictions, and scores them with one of scikit-learn's scorers."""

import contextlib
import difflib
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from checker.judge.diagnoses import Diagnosis, Finding
from checker.values import Value, is_a, is_missing, is_number, leaves, rows_of

Label = float | str  # a class, or the number to predict

_FORM = "Predictions of another form"
NOT_ONE_FOR_EACH = Diagnosis(
    "prediction_form", ["{it} must give one prediction for each row of the table that it is given."], _FORM
)
MISSING = Diagnosis("prediction_form", ["{it} gives missing or infinite predictions for some rows."], _FORM)
NO_NUMBERS = Diagnosis("prediction_form", ["{it} gives {given:value}, but its predictions must be numbers."], _FORM)
NO_CLASS = Diagnosis(
    "prediction_form", ["{it} predicts {given:value}, which is not one of the classes. It must give a class."], _FORM
)
NO_PROBABILITIES = Diagnosis(
    "prediction_form", ["{it} must give the probability of each class, as `predict_proba` does."], _FORM
)
OUT_OF_RANGE = Diagnosis(
    "prediction_form", ["{it} gives predictions that cannot be scored, such as negative ones."], _FORM
)

_OF_AMOUNTS = re.compile(r"r2|error|deviance|variance")
_OF_SCORES = re.compile(r"roc_auc|average_precision|log_loss|brier|top_k")
_MAX_GUESSES = 3
_YES_OR_NO = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


def as_label(value: Value) -> Label:
    """A target or a prediction in one spelling: True, "yes" and "1" are all 1."""
    if not isinstance(value, str):
        return float(value) if isinstance(value, int | float) else repr(value)
    with contextlib.suppress(ValueError):
        return float(value)
    return _YES_OR_NO.get(value.strip().casefold(), value.strip())


@dataclass(frozen=True)
class Metric:
    """A scorer's name. One that begins with `neg_` may be given without that, and is then the error itself."""

    name: str

    @property
    def has_classes(self) -> bool:
        return not _OF_AMOUNTS.search(self.name)

    @property
    def needs_scores(self) -> bool:
        """Whether it looks at how likely the model finds each class."""
        return bool(_OF_SCORES.search(self.name))

    @property
    def is_an_error(self) -> bool:
        """Whether a lower score is better."""
        return bool(re.search("error|loss|deviance", self.name)) and not self.name.startswith(("neg_", "d2_"))

    def classes_in(self, targets: Sequence[Label]) -> list[Label]:
        return sorted(set(targets), key=lambda label: (isinstance(label, str), label)) if self.has_classes else []

    def checked(self, given: Value, its_classes: Value, rows: int, classes: Sequence[Label]) -> list[Any] | Finding:
        """The predictions in the form that `score` takes, or what is wrong with their form."""
        if not is_a(given, "sequence") or len(given.items) != rows:
            return Finding(NOT_ONE_FOR_EACH)
        flat = leaves(given)
        if any(is_missing(leaf) or leaf in (float("inf"), float("-inf")) for leaf in flat):
            return Finding(MISSING)
        if len(flat) != rows and not self.needs_scores:
            return Finding(NOT_ONE_FOR_EACH)
        labels = list(map(as_label, flat))
        if not self.has_classes or self.needs_scores:
            words = (leaf for leaf, label in zip(flat, labels, strict=True) if isinstance(label, str))
            if (word := next(words, None)) is not None:
                return Finding(NO_NUMBERS, {"given": word})
            return _by_class(given, its_classes, classes) if self.needs_scores else labels
        # The held-out rows may lack a rare class, but then they have several.
        strays = [leaf for leaf, label in zip(flat, labels, strict=True) if label not in classes]
        is_rare_class = len(classes) > 2 and len(strays) < rows / 2 and all(_is_like(s, classes[0]) for s in strays)
        return Finding(NO_CLASS, {"given": strays[0]}) if strays and not is_rare_class else labels

    def baseline(self, targets: Sequence[Label]) -> float:
        """The best score of one guess for all rows: the mean, one of the classes, or the share of each class."""
        counts = Counter(targets)
        guesses: list[Any] = [label for label, _ in counts.most_common(_MAX_GUESSES)]
        if self.needs_scores:
            guesses = [[counts[label] / len(targets) for label in self.classes_in(targets)]]
        elif not self.has_classes:
            guesses = [fmean(map(float, targets))]
        return max(self.score([guess] * len(targets), targets) for guess in guesses)

    def score(self, predictions: Sequence[Any], targets: Sequence[Label]) -> float:
        """Raises a ValueError if the scorer cannot take them."""
        import numpy as np
        from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
        from sklearn.metrics import get_scorer

        # A scorer wants a model to ask.
        kind = type("Predicted", (ClassifierMixin if self.has_classes else RegressorMixin, BaseEstimator), {})
        model = kind()
        model.classes_ = np.array(self.classes_in(targets))

        def predict(features: object) -> Any:
            return np.array(predictions)

        def predict_proba(features: object) -> Any:
            return np.array(predictions)

        model.predict, model.predict_proba = predict, predict_proba
        name = self._scorer_name()
        with warnings.catch_warnings(action="ignore"):
            score = float(get_scorer(name)(model, np.zeros((len(targets), 1)), np.array(targets)))
        return score if name == self.name else -score

    def problem_with(self, targets: Sequence[Label]) -> str | None:
        """Why it cannot score a model on these targets, for the course's author."""
        from sklearn.metrics import get_scorer_names

        if self._scorer_name() not in get_scorer_names():
            guess = "".join(f", such as {name}" for name in difflib.get_close_matches(self.name, get_scorer_names(), 1))
            return f"its `metric` must be the name of a scorer in scikit-learn{guess}"
        try:
            if is_number(self.baseline(targets)):
                return None
        except (ValueError, TypeError):
            pass
        other = "For other classes than 0 and 1, use one such as f1_macro or accuracy"
        return f"{self.name} cannot score its targets. {other if self.has_classes else 'They must be numbers'}"

    def _scorer_name(self) -> str:
        from sklearn.metrics import get_scorer_names

        return f"neg_{self.name}" if f"neg_{self.name}" in get_scorer_names() else self.name


def _is_like(prediction: Value, known: Label) -> bool:
    label = as_label(prediction)
    return isinstance(known, str) if isinstance(label, str) else not isinstance(known, str) and label % 1 == 0


def _by_class(given: Value, its_classes: Value, classes: Sequence[Label]) -> list[Any] | Finding:
    """For each row, a number for each of the `classes`. A single number stands for the class 1."""
    assert is_a(given, "sequence")
    rows = [list(map(as_label, row)) for row in rows_of(given)] or [[as_label(leaf)] for leaf in given.items]
    if len(rows) != len(given.items) or len({len(row) for row in rows}) != 1:
        return Finding(NO_PROBABILITIES)
    if len(rows[0]) == 1 and list(classes) in ([0, 1], [-1, 1]):
        return [[1 - float(number), number] for [number] in rows]
    own = list(map(as_label, leaves(its_classes)))
    own = list(classes) if set(own).isdisjoint(classes) else own
    if len(own) != len(rows[0]):
        return Finding(NO_PROBABILITIES)
    return [[row[own.index(label)] if label in own else 0.0 for label in classes] for row in rows]
