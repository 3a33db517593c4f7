"""Seeds Python's and NumPy's random generators, in a headless kernel or a live one."""

import importlib.util
import pickle
import random
import sys
from typing import Any


class Seeder:
    def __init__(self, variable: str | None = None) -> None:
        """With a `variable`, the notebook seeds its own generators from that, and they are left alone."""
        self._variable = variable
        self._seed: int | None = None
        self._generators_made = 0
        self._real_default_rng: Any = None

    def begin(self, seed: int | None, namespace: dict[str, Any]) -> None:
        """Call this before each cell and each question."""
        if self._variable:
            namespace.update({} if seed is None else {self._variable: seed})
            return
        self._seed, self._generators_made = seed, 0
        if seed is not None:
            random.seed(seed)
            self._seed_numpy(seed)

    def _seed_numpy(self, seed: int) -> None:
        if importlib.util.find_spec("numpy") is None:
            return
        import numpy.random

        numpy.random.seed(seed)
        if self._real_default_rng is None:
            self._real_default_rng = numpy.random.default_rng
            numpy.random.default_rng = self._default_rng

    def _default_rng(self, seed: Any = None) -> Any:
        """The first one in a cell is `default_rng(seed)`, and each further one has a stream of its own."""
        if seed is None and self._seed is not None:
            seed = [self._seed, self._generators_made] if self._generators_made else self._seed
            self._generators_made += 1
        return self._real_default_rng(seed)


def seed_afresh() -> None:
    """After a fork. Otherwise every kernel would draw the same numbers, and a missing seed would not show."""
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()


class Generators:
    """Carries the global generators over a fork, if code has seeded them or drawn from them since this was made."""

    def __init__(self) -> None:
        self._python_at_start, self._numpy_at_start = random.getstate(), _numpy_state()
        self._python: tuple[Any, ...] | None = None
        self._keeps_numpy = False

    def note_changes(self) -> None:
        self._python = None if random.getstate() == self._python_at_start else random.getstate()
        self._keeps_numpy = _numpy_state() != self._numpy_at_start

    def after_fork(self) -> None:
        if self._python:  # Python has seeded its own afresh
            random.setstate(self._python)
        if not self._keeps_numpy:
            seed_afresh()


def _numpy_state() -> bytes | None:
    numpy_random = sys.modules.get("numpy.random")
    return pickle.dumps(numpy_random.get_state(legacy=False)) if numpy_random else None
