"""Tries edits on the student's statements, and sends back what each gives. It cannot tell which is right.

There is no fork here. Each try works on copies of the objects that it mentions, and the names are put back after it.
The work is bounded by counting, so that a search ends at the same point on every machine.
"""

import contextlib
import copy
import functools
import gc
import random
import re
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping
from types import CodeType
from typing import Any

from packaging.version import Version

from checker.kernel import Report
from checker.kernel.answering import answer_questions
from checker.kernel.cells import Printed
from checker.kernel.question import STEP_COUNTER, Question, Search, Try
from checker.kernel.seeding import Seeder
from checker.values import count_leaves
from checker.values.capture import MAX_ITEMS
from checker.values.sketch import sketched

MAX_EFFORT = 7_000_000  # function calls and returns in all tries together; about a second
TRIES_IN_A_ROUND = 40
EFFORT_OF_A_TRY = 4000
MAX_SECONDS = 10  # of computing; for work that makes few calls
# An edit that makes a variable far larger than it was is not worth the time that reading it would take.
MIN_ITEMS, GROWTH = 50_000, 100

FIRST_STEP_LIMIT = 200_000  # passes through a loop or a function, in one statement or question
MIN_STEP_LIMIT = 1500
_STEP_MARGIN = 10  # an edit may make so many times the passes of the student's own code
_MIN_SECONDS, _TIME_MARGIN = 0.15, 20  # only against a list or a number that doubles in every pass

_SORTS = {"int": "number", "float": "number", "int64": "number", "float64": "number", "tuple": "list"}
_Replies = list[Report]  # one for each question


def run_search(search: Search, seeder: Seeder, namespace: dict[str, Any], given_cells_done: int) -> Report:
    """Makes the tries, in a namespace where so many cells of the opening have run. That is left as it was."""
    gc.freeze()  # or a collection among the libraries' objects would look like a slow try
    try:
        with warnings.catch_warnings(action="ignore"):
            searching = _SearchRun(search, seeder, namespace if given_cells_done else {"__name__": "__main__"})
            return {"parts": [{"parts": replies} for replies in searching.run(given_cells_done)]}
    finally:
        gc.unfreeze()


class _TooLong(BaseException):
    """A statement has made too many passes. It is no Exception, so that the student's `except` lets it through."""

    pass


class _StepCounter:
    """Ends endless code. It is called in each pass through one of the student's loops or functions."""

    def __init__(self) -> None:
        self._limit, self._seconds = FIRST_STEP_LIMIT, 2.0
        self._most_steps, self._most_seconds = 0, 0.0
        self.restart()

    def restart(self) -> None:
        self._steps, self._started, self._cpu_at_start = 0, time.perf_counter(), time.process_time()

    def __call__(self) -> None:
        self._steps += 1
        is_late = time.perf_counter() - self._started > self._seconds
        if self._steps > self._limit or (is_late and time.process_time() - self._cpu_at_start > self._seconds):
            self._steps = FIRST_STEP_LIMIT + 1
            self._limit = min(self._limit, max(MIN_STEP_LIMIT, _STEP_MARGIN * self._most_steps))
            raise _TooLong

    def note_as_usual(self) -> None:
        """Takes what has run since the restart for the student's own code, by which `tighten` sets the limits."""
        if self._steps <= self._limit:
            self._most_steps = max(self._most_steps, self._steps)
            self._most_seconds = max(self._most_seconds, time.process_time() - self._cpu_at_start)

    def tighten(self) -> None:
        self._limit = max(MIN_STEP_LIMIT, _STEP_MARGIN * self._most_steps)
        self._seconds = max(_MIN_SECONDS, _TIME_MARGIN * self._most_seconds)


class _SearchRun:
    def __init__(self, search: Search, seeder: Seeder, namespace: dict[str, Any]) -> None:
        self._search, self._steps, self._seeder = search, search.steps, seeder
        self._counter = _StepCounter()
        self._namespace = namespace
        self._namespace[STEP_COUNTER] = self._counter
        self._printed: dict[int, str] = {}  # by step
        self._unedited: dict[int, Report] = {}  # the replies, by step
        self._efforts: dict[int, int] = {}  # by step
        self._sizes: dict[int, int] = {}  # by step: how many items its unedited value has
        self._effort_left = MAX_EFFORT
        self._sorts: dict[str, str] = {}  # by name
        definitions = (step.code for step in search.steps if re.search(r"\b(def|lambda)\b", step.code))
        self._in_functions = frozenset().union(*map(_words, definitions))

    def run(self, given_cells_done: int) -> list[_Replies]:
        """The replies of the unedited program, and of each try. One that was not made, or ended early, has none."""
        first = min(one.replacements[0][0] for one in self._search.tries)
        before = [n for n, step in enumerate(self._steps[:first]) if not 0 < step.given_cell <= given_cells_done]
        with self._on_copies(self._names_in(before)):
            for position in before:
                self._run_as_it_is(position)
            return self._make_tries(first)

    def _make_tries(self, first: int) -> list[_Replies]:
        self._measure(first)
        tries = self._search.tries
        sorts = [{self._sorts[name] for name in one.alike if name in self._sorts} for one in tries]
        worth_making = [number for number in range(len(tries)) if len(sorts[number]) <= 1]
        deadline = time.process_time() + MAX_SECONDS
        outcomes: dict[int, _Replies] = {}
        for start in range(0, len(worth_making), TRIES_IN_A_ROUND):
            outcomes |= self._round(
                {n: tries[n] for n in worth_making[start : start + TRIES_IN_A_ROUND]}, first, deadline
            )
        unedited = [self._unedited[position] for position in sorted(self._unedited)]
        return [unedited, *(outcomes.get(number, []) for number in range(len(tries)))]

    def _round(self, tries: Mapping[int, Try], first: int, deadline: float) -> dict[int, _Replies]:
        """Goes through the program once, and makes each try when it gets to its statement."""
        outcomes: dict[int, _Replies] = {}
        last = max(one.replacements[0][0] for one in tries.values())
        if not self._may_go_on(deadline):
            return outcomes
        with self._on_copies(self._names_in(range(first, len(self._steps)))):
            for position in range(first, last + 1):
                for number, one in tries.items():
                    if one.replacements[0][0] == position and self._may_go_on(deadline):
                        outcomes[number] = self._make(one)
                if self._steps[position].question is None and position < last:
                    self._run_as_it_is(position)
        return outcomes

    def _may_go_on(self, deadline: float) -> bool:
        return self._effort_left > 0 and time.process_time() < deadline

    def _run_as_it_is(self, position: int) -> None:
        with contextlib.suppress(Exception, _TooLong):
            if reply := self._run(position, self._steps[position].code):
                self._unedited.setdefault(position, reply)
        self._counter.note_as_usual()

    def _measure(self, first: int) -> None:
        """Runs the unedited program twice: to load what libraries load on first use, and then to count its work."""
        rest = range(first, len(self._steps))
        with self._on_copies(self._names_in(rest)):
            for position in rest:
                self._run_as_it_is(position)
            types = {name: type(thing).__name__ for name, thing in self._namespace.items()}
            self._sorts = {name: _SORTS.get(type_name, type_name) for name, type_name in types.items()}
        self._counter.tighten()
        with self._on_copies(self._names_in(rest)):
            for position in rest:
                with _counting_calls(self._efforts, position), contextlib.suppress(Exception, _TooLong):
                    self._run(position, self._steps[position].code)
                words = _words(self._steps[position].code)
                self._efforts[position] += sum(_cost_of_data(self._namespace.get(word)) for word in words)

    def _make(self, one: Try) -> _Replies:
        """Makes one try, and returns its replies. One that fails, or does not change what it must, has none."""
        first, replacements = one.replacements[0][0], dict(one.replacements)
        self._effort_left -= EFFORT_OF_A_TRY
        replies = {position: reply for position, reply in self._unedited.items() if position < first}
        positions = [n for n in range(first, len(self._steps)) if self._steps[n].is_repeated or n in replacements]
        names = self._names_in(n for n in positions if n not in replacements).union(*map(_words, replacements.values()))
        with self._on_copies(names):
            for position in positions:
                try:
                    reply = self._run(position, replacements.get(position, self._steps[position].code))
                except (Exception, _TooLong, SystemExit):
                    if self._search.goes_past_errors:
                        continue
                    return []
                if reply:
                    must, is_same = self._steps[position].must, repr(reply) == repr(self._unedited.get(position))
                    if must and is_same != (must == "stay"):
                        return []
                    replies[position] = reply
        return list(replies.values())

    def _names_in(self, positions: Iterable[int]) -> frozenset[str]:
        """All the words that these steps, or any function that they may call, could use as names."""
        steps = (self._steps[position] for position in positions)
        return self._in_functions.union(*(_words(step.question.code if step.question else step.code) for step in steps))

    @contextlib.contextmanager
    def _on_copies(self, names: frozenset[str]) -> Iterator[None]:
        """Gives the block copies of these names' objects, and then puts back all names and the random generators."""
        before, printed = dict(self._namespace), dict(self._printed)
        python_state, numpy_random = random.getstate(), sys.modules.get("numpy.random")
        numpy_state = numpy_random and numpy_random.get_state()
        copied: dict[int, Any] = {}  # shared, so that two names for one object stay so
        with _copying_tables_lazily():
            for name in names & (before.keys() - {STEP_COUNTER, "__builtins__"}):
                with contextlib.suppress(Exception):  # a module, or an open file
                    self._namespace[name] = copy.deepcopy(before[name], copied)
        try:
            yield
        finally:
            self._namespace.clear()
            self._namespace.update(before)
            self._printed = printed
            random.setstate(python_state)
            if numpy_random:
                numpy_random.set_state(numpy_state)

    def _run(self, position: int, code: str) -> Report | None:
        """Runs this code for the step at the position. Returns the reply, if the step is a question."""
        step = self._steps[position]
        self._counter.restart()
        self._effort_left -= self._efforts.get(position, 0)
        if step.seed is not None:
            self._seeder.begin(step.seed, self._namespace)
        if step.question is None:
            printed = Printed(step.prints_answer)
            with contextlib.redirect_stdout(printed):
                exec(_compiled(code), self._namespace)
            self._printed[position] = printed.text
            return None
        if step.question.is_output:  # what is shown is asked for as a variable, so this is what was printed
            return {"value": "".join(self._printed[earlier] for earlier in sorted(self._printed))}
        return self._ask(position, step.question)

    def _ask(self, position: int, question: Question) -> Report:
        max_items = min(MAX_ITEMS, max(MIN_ITEMS, GROWTH * self._sizes.get(position, MAX_ITEMS)))
        readings = answer_questions(self._namespace, [question], max_items=max_items)
        reply = readings.get(question.id, {"failure": {"cause": "not_run"}})
        if reply.get("failure", {}).get("type") == "KeyboardInterrupt":
            raise KeyboardInterrupt
        if not question.is_expression:
            return reply
        self._sizes.setdefault(position, count_leaves(reply.get("value")))
        return reply | {"value": sketched(reply.get("value"))}


@contextlib.contextmanager
def _counting_calls(counts: dict[int, int], position: int) -> Iterator[None]:
    """Adds the number of function calls and returns to `counts[position]`."""

    def count(*event: object) -> None:
        counts[position] += 1

    counts.setdefault(position, 0)
    sys.setprofile(count)
    try:
        yield
    finally:
        sys.setprofile(None)


def _cost_of_data(thing: object) -> int:
    """How many calls take as long as work on this table or array, which itself makes few."""
    size = getattr(thing, "size", 0) if type(thing).__name__ in ("DataFrame", "Series", "ndarray") else 0
    return int(size) // 20


@contextlib.contextmanager
def _copying_tables_lazily() -> Iterator[None]:
    """Has `deepcopy` make shallow copies of tables from pandas 3 on, which copies data when it is written to."""
    pandas = sys.modules.get("pandas")
    is_lazy = Version(getattr(pandas, "__version__", "0")).major >= 3
    types = (pandas.DataFrame, pandas.Series) if pandas and is_lazy else ()
    for cls in types:
        cls.__deepcopy__ = lambda table, memo=None: table.copy(deep=False)
    try:
        yield
    finally:
        for cls in types:
            del cls.__deepcopy__  # the inherited one applies again


@functools.lru_cache(maxsize=256)
def _words(code: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", code))


@functools.lru_cache(maxsize=256)
def _compiled(code: str) -> CodeType:
    return compile(code, "<search>", "exec")
