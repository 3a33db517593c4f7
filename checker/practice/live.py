"""Judges the variables of a running notebook. It is practice, and gives no marks."""

import contextlib
import html
import re
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from checker.catalogue.course import Course, find_root, open_course, shipped_root
from checker.catalogue.shape import Exercise, in_asking_order
from checker.errors import Fault, Unusable
from checker.feedback.result import Result
from checker.grading.grader import Grader
from checker.grading.key import obtain_key
from checker.guest import observer
from checker.practice import progress
from checker.practice.help import next_hints
from checker.practice.install import copy_missing
from checker.records.course_layout import CATALOGUE, KEY, REFERENCES
from checker.records.key import Key
from checker.records.notebook import Cell, Notebook
from checker.records.run import Failure, Job, Observation, Reading
from checker.reports.terminal import result_lines
from checker.run.launcher import Launcher
from checker.syntax.names import sets

_COLOURS = {"green": "#1a7f37", "red": "#cf222e", "yellow": "#bf8700", "cyan": "#0969da", "magenta": "#8250df"}
_STYLES = {name: f"border-left: 4px solid {code}" for name, code in _COLOURS.items()} | {"bold": "font-weight: bold"}


class Live:
    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = folders
        self.home: Path | None = None  # the student's course folder; the shipped course keeps no progress
        self.opened: tuple[Course, object] | None = None
        self.graders: dict[tuple[str, ...], Grader] = {}
        self.history: dict[str, tuple[Reading, ...]] = {}  # what each name held at earlier checks
        self.hints = progress.Progress()  # for when there is no such folder

    def course(self) -> Course:
        """Opened again only when one of its files has changed."""
        if self.opened is None or self.opened[1] != _signature(self.opened[0]):
            shell = _shell()
            started = [Path(shell.starting_dir)] if shell else []
            self.home = find_root(*started, *self.folders, Path.cwd())
            course = open_course(self.home or shipped_root())
            self.opened, self.graders = (course, _signature(course)), {}
        return self.opened[0]

    def check(self, ids: Sequence[object], namespace: dict[str, Any]) -> None:
        with _explaining():
            course = self.course()
            result = self.result(course, [_id(course, id) for id in ids], namespace)
            if self.home:
                progress.record(self.home, result)
            _show([(text.plain, str(text.style)) for text in result_lines(result)])

    def result(self, course: Course, ids: Sequence[str], namespace: dict[str, Any]) -> Result:
        if tuple(ids) not in self.graders:
            exercises = course.exercises(ids)
            self.graders[tuple(ids)] = Grader(course, exercises, _key(course, exercises))
        grader = self.graders[tuple(ids)]
        notebook, failures = _session()
        expressions = sorted((a.name for a in in_asking_order(grader.exercises)), key=lambda e: not e.isidentifier())
        readings = {}
        for name, report in observer.read(namespace, expressions).items():
            setters = [c.number for c in notebook.cells if sets(c.source, name)]
            readings[name] = Reading(**report, cell=setters[-1] if setters else None)
            if setters and setters[-1] not in failures and readings[name] not in self.history.get(name, ()):
                self.history[name] = (*self.history.get(name, ())[-3:], readings[name])
        run = grader.as_run(notebook, Observation(readings=readings, history=self.history, failures=failures))
        return grader.result(grader.judge(grader.exercises, run), {})

    def hint(self, id: object) -> None:
        with _explaining():
            course = self.course()
            saved = progress.Progress.load(self.home) if self.home else self.hints
            _show([(hint, "cyan") for hint in next_hints(course.exercises([_id(course, id)])[0], saved)])
            if self.home:
                saved.save(self.home)

    def setup(self) -> None:
        with _explaining():
            if kept := copy_missing(self.course().supplied_paths(), Path.cwd()):
                _show([(f"Kept your own {', '.join(kept)}. A check from the top uses the course's.", "yellow")])


def _id(course: Course, given: object) -> str:
    """Python reads 1.10 as 1.1."""
    pattern = rf"{re.escape(str(given))}0*" if isinstance(given, float) else re.escape(str(given))
    found = [exercise.id for exercise in course.catalogue.exercises if re.fullmatch(pattern, exercise.id)]
    if len(found) > 1:
        raise Unusable(f'That could be exercise {" or ".join(found)}. Put it in quotes, like "{found[-1]}".')
    return found[0] if found else str(given)


def _key(course: Course, exercises: Sequence[Exercise]) -> Key:
    def run_reference(job: Job) -> Observation:
        from checker.run.runner import run

        # In a thread, because the notebook's own event loop is running in this one.
        with ThreadPoolExecutor(1) as thread, Launcher() as launcher:
            return thread.submit(run, job, launcher).result()

    return obtain_key(course, exercises, run_reference)


def _signature(course: Course) -> object:
    references = (course.root / REFERENCES / notebook for notebook in course.catalogue.notebooks)
    paths = (course.root / CATALOGUE, course.root / KEY, *references, *course.supplied_paths().values())
    return [(path, path.stat().st_mtime_ns) for path in paths if path.exists()]


def _shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def _session() -> tuple[Notebook, dict[int, Failure]]:
    """The cells run so far, numbered as the notebook shows them, and their errors where IPython keeps those."""
    history = getattr(_shell(), "history_manager", None)
    cells = tuple(Cell(number=n, source=code) for n, code in enumerate(getattr(history, "input_hist_raw", ())) if n)
    failures = {}
    for number, error in getattr(history, "exceptions", {}).items():
        message = str(error["evalue"]).partition("\n")[0][:300]
        unknown = re.fullmatch(r"name '(\w+)' is not defined", message)
        failures[number] = Failure(
            cause="exception", type=error["ename"], message=message, name=unknown[1] if unknown else None
        )
    return Notebook(name="this notebook", cells=cells), failures


@contextlib.contextmanager
def _explaining() -> Iterator[None]:
    """An exception would stop "Run all" at a check cell."""
    try:
        yield
    except Unusable as error:
        _show([(problem, "red") for problem in error.args])
    except (Fault, OSError) as error:
        _show([(f"The checker failed, so there is no verdict. {error}", "magenta")])


def _show(lines: Sequence[tuple[str, str]]) -> None:
    text = "\n".join(line for line, _ in lines)
    if not hasattr(_shell(), "kernel"):
        print(text)
        return
    blocks = (
        f'<div class="tex2jax_ignore mathjax_ignore" style="padding: 3px 10px; {_STYLES.get(style, "")}">'
        f"{html.escape(line)}</div>"
        for line, style in lines
    )
    from IPython.display import display

    display({"text/plain": text, "text/html": "".join(blocks)}, raw=True)
