"""The live notebook as a whole: for a run from the top in another kernel or on a server, and to hand it in."""

import contextlib
import getpass
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from checker.catalogue.course import Course
from checker.errors import Unusable
from checker.grade.grader import HandedIn
from checker.notebooks.cells import Notebook, Submission
from checker.notebooks.check_cells import only_calls_check
from checker.notebooks.file_names import STARTERS
from checker.notebooks.folders import Folder, on_disk, with_files
from checker.notebooks.handin import pair, prose_of
from checker.notebooks.names import settings
from checker.notebooks.reading import read_notebook
from checker.student.checking import find_work
from checker.student.live.cells import LiveCell, live_cells, newest_notebook
from checker.student.live.history import History
from checker.student.live.jupyter import notebook_file
from checker.student.live.state import notes_on_guesses
from checker.student.upload import as_saved

_COLAB_SECONDS = 30


def as_it_is_now(course: Course, history: History) -> tuple[Submission, list[str]]:
    """The notebook, and notes on where it may not be what the student has."""
    content = _from_colab()
    if content is None:
        return as_saved_or_run(course, history)
    notebook = read_notebook("this notebook", content)
    names = {cell.number: f"cell {cell.number} from the top" for cell in notebook.cells}
    cells = tuple(cell.model_copy(update={"count": None}) for cell in notebook.cells)
    return _with_its_files(course, notebook.model_copy(update={"cells": cells, "cell_names": names})), []


def as_saved_or_run(course: Course, history: History) -> tuple[Submission, list[str]]:
    """The same, with each cell as it was last saved or run."""
    live = live_cells(history)
    if not live:
        raise Unusable("That works in a notebook. In a terminal, `check exercise` does the same.")
    return _with_its_files(course, newest_notebook(live)), notes_on_guesses(live, history)


def to_hand_in(course: Course, history: History) -> tuple[HandedIn, dict[str, bytes]]:
    """This notebook and the course's others, if it lies among them, with the content of each one's file."""
    content, file = _whole_file(history), notebook_file()
    this = _with_its_files(course, read_notebook(file.name if file else "this notebook", content))
    its_own = _stands_for(course, this.notebook)
    work: HandedIn = {}
    if file and file.resolve().is_relative_to(course.root / STARTERS):  # elsewhere, those are untouched starters
        others = [e for e in course.catalogue.exercises if e.notebook not in its_own]
        work = find_work(course, [e for e in others if course.starter(e.notebook).exists()], None)
    saved = as_saved(course, work, None) | dict.fromkeys(its_own, content)
    return {**work, **dict.fromkeys(its_own, this)}, saved


def _stands_for(course: Course, notebook: Notebook) -> list[str]:
    """Which of the course's notebooks this is. One with no sign of any must not take the place of real work."""
    expected = course.expected_notebooks
    signs = prose_of(notebook).union(*(settings(cell.source) for cell in notebook.code))
    found = [
        name
        for name in pair(expected, {notebook.name: notebook})
        if Path(name).name == notebook.name
        or signs & (expected.variables[name] or expected.prose.get(name, frozenset()))
    ]
    if not found:
        raise Unusable(f"This does not look like {' or '.join(expected.variables)}. Hand in from that notebook.")
    return found


def _whole_file(history: History) -> bytes:
    """The notebook with its text and its outputs. Raises Unusable if that is known to lack something."""
    if content := _from_colab():
        return content
    history.refresh()
    file = notebook_file()
    if file is None:
        raise Unusable(
            "`check` cannot find this notebook's file. Hand that in with `check submit`, or on the server's page."
        )
    if _has_unsaved_code(live_cells(history)):
        raise Unusable(f"{file.name} was last saved before your latest change. Save it, and run this cell again.")
    return file.read_bytes()


def _with_its_files(course: Course, notebook: Notebook) -> Submission:
    folder = on_disk(Path.cwd(), course.private)
    return with_files(notebook, list(folder.entries()) if isinstance(folder, Folder) else [])


def _has_unsaved_code(cells: Sequence[LiveCell]) -> bool:
    changed = (cell for cell in cells if not (cell.is_as_saved or cell.is_saved_since))
    in_file_or_still_there = (cell for cell in changed if cell.saved or not cell.is_deleted)
    return not all(only_calls_check(cell.newest.source) for cell in in_file_or_still_there)


def _from_colab() -> bytes | None:
    """Colab keeps no file beside the kernel, but its page gives the notebook on request."""
    try:
        reply = sys.modules["google.colab._message"].blocking_request("get_ipynb", timeout_sec=_COLAB_SECONDS)
        return json.dumps(reply["ipynb"], indent=1).encode()
    except Exception:  # this is not Colab, or it has changed, since it promises none of this
        return None


def ask(question: str) -> str:
    """What the student types. Where nobody can, as under nbconvert, that is nothing."""
    with contextlib.suppress(EOFError, NotImplementedError):
        return input(question)
    return ""


def ask_in_secret(question: str) -> str:
    """The same, but what is typed is not saved among the notebook's outputs."""
    with contextlib.suppress(EOFError, NotImplementedError):
        return getpass.getpass(question)
    return ""
