"""Seeds Python's and NumPy's random generators, in a headless kernel or a live one."""

import importlib.util
import random
from typing import Any


class Seeder:
    """Gives each cell and question the seed that the course sets for it, in `default_rng()` too."""

    def __init__(self, variable: str | None = None) -> None:
        """With a `variable`, the notebook seeds its own generators from that, and they are left alone."""
        self._variable = variable
        self._seed: int | None = None
        self._generators_made = 0
        self._real_default_rng: Any = None

    def begin(self, seed: int | None, namespace: dict[str, Any]) -> None:
        """Seeds the generators, or sets the variable, for the cell or question that is about to run."""
        if self._variable:
            namespace.update({} if seed is None else {self._variable: seed})
            return
        self._seed, self._generators_made = seed, 0
        if seed is None:
            return
        random.seed(seed)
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
