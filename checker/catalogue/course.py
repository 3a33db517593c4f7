"""A course folder: its catalogue, and the files that go beside each notebook."""

import difflib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from checker.catalogue.document import read_document
from checker.catalogue.load import load_catalogue
from checker.catalogue.shape import Catalogue, Exercise
from checker.disk.fingerprint import fingerprint
from checker.errors import Unusable
from checker.records.course_layout import CATALOGUE, KEY, REFERENCES, SCHEMA, STARTERS
from checker.records.notebook import Files, Submission
from checker.records.run import Job
from checker.submissions.outline import Outline
from checker.submissions.tree import is_clutter, submission_at
from checker.syntax.check_cells import is_check_cell

MAX_SUPPLIED_BYTES = 2**30
MAX_SUPPLIED_FILES = 50_000


@dataclass(frozen=True)
class Course:
    root: Path
    catalogue: Catalogue
    data: Path | None

    @property
    def is_release(self) -> bool:
        return (self.root / KEY).exists() and not (self.root / REFERENCES).exists()

    @property
    def private(self) -> tuple[Path, ...]:
        """What holds answers, and so never goes beside a student's notebook."""
        second = [self.catalogue.second_data] if self.catalogue.second_data else []
        return tuple(self.root / name for name in (CATALOGUE, KEY, REFERENCES, *second))

    @cached_property
    def digest(self) -> str:
        return fingerprint(repr(self.catalogue))

    @cached_property
    def outline(self) -> Outline:
        variables = {
            notebook: frozenset(name for exercise in exercises for name in exercise.variables)
            for notebook, exercises in self.catalogue.notebooks.items()
        }
        return Outline(variables, frozenset(path.split("/")[0] for path in self.supplied_paths()))

    def line_of(self, exercise: Exercise) -> int:
        index = [other.id for other in self.catalogue.exercises].index(exercise.id)
        return read_document((self.root / CATALOGUE).read_bytes()).line(("exercises", index))

    def starter(self, notebook: str) -> Path:
        return self.root / STARTERS / notebook

    def reference(self, notebook: str) -> Submission | None:
        path = self.root / REFERENCES / notebook
        return submission_at(path, self.private) if path.is_file() else None

    def supplied_paths(self) -> dict[str, Path]:
        paths = dict(_below(self.data, "data")) if self.data else {}
        for name in self.catalogue.files:
            paths |= _below(self.root / name, Path(name).name)
        return paths

    def own_paths(self) -> dict[str, Path]:
        """Every file of the course, by its path from the root."""
        starters = [f"{STARTERS}/{notebook}" for notebook in self.catalogue.notebooks]
        named = (CATALOGUE, SCHEMA, KEY, REFERENCES, self.catalogue.second_data, *self.catalogue.files, *starters)
        paths = dict(_below(self.data, self.catalogue.data or "data")) if self.data else {}
        for name in filter(None, named):
            paths |= _below(self.root / name, Path(name).as_posix())
        return paths

    @cached_property
    def supplied(self) -> Files:
        return _read(self.supplied_paths())

    @cached_property
    def second_supplied(self) -> Files | None:
        if not self.catalogue.second_data:
            return None
        second = _read(dict(_below(self.root / self.catalogue.second_data, "data")))
        return Files({**self.supplied.content, **second.content})

    def exercises(self, ids: Sequence[str] = (), hidden: bool = False) -> list[Exercise]:
        """Those named, or all. Without `hidden`, as a student sees them."""
        known = {exercise.id: exercise for exercise in self.catalogue.exercises}
        for wanted in ids:
            if wanted not in known:
                nearest = [f"Did you mean {match}? " for match in difflib.get_close_matches(wanted, known, 1)]
                raise Unusable(f"There is no exercise {wanted}. {''.join(nearest)}The course has: {', '.join(known)}.")
            if not hidden and not known[wanted].visible().answers:
                raise Unusable(f"Exercise {wanted} has only hidden answers, which count when the work is graded.")
        chosen = [known[wanted] for wanted in dict.fromkeys(ids) or known]
        return chosen if hidden else [shown for exercise in chosen if (shown := exercise.visible()).answers]

    def job(self, submission: Submission, expressions: Sequence[str], supplied: Files) -> Job:
        code = submission.notebook.code
        # Check cells do nothing in a headless run. The first stays, for its import.
        idle = {cell.number for cell in [cell for cell in code if is_check_cell(cell.source)][1:]}
        cells = tuple((cell.number, cell.source) for cell in code if cell.number not in idle)
        # Files that the course supplies are the course's, whatever copy lies beside the notebook.
        own = Files({name: data for name, data in submission.files.content.items() if name not in supplied.content})
        return Job(cells, tuple(dict.fromkeys(expressions)), own, supplied, **dict(self.catalogue.limits))


def find_root(*starts: Path) -> Path | None:
    folders = (folder for start in starts for folder in (start, *start.parents))
    return next((folder for folder in folders if os.path.isfile(folder / CATALOGUE)), None)  # noqa: PTH113


def shipped_root() -> Path:
    package = Path(__file__).resolve().parents[1]
    return package / "course" if (package / "course").is_dir() else package.parent


def open_course(folder: Path | None = None, data: Path | None = None) -> Course:
    root = folder or find_root(Path.cwd())
    if root is None:
        raise Unusable(f"There is no {CATALOGUE} here or above. Give --course DIR, or start with `check init DIR`.")
    if not (root / CATALOGUE).is_file():
        raise Unusable(f"There is no {CATALOGUE} in {root}. Give --course the folder that has it.")
    if data and not data.is_dir():
        raise Unusable(f"There is no folder {data}. Give --data the folder that holds the data files.")
    catalogue = load_catalogue(root)
    root = root.resolve()
    data = data.resolve() if data else root / (catalogue.data or "data")
    return Course(root, catalogue, data if data.is_dir() else None)


def _below(path: Path, name: str) -> Iterator[tuple[str, Path]]:
    if path.is_file():
        yield name, path
    elif path.is_dir():
        for child in sorted(path.iterdir()):
            loops = child.is_symlink() and path.resolve().is_relative_to(child.resolve())
            if not is_clutter(child.name) and not loops:
                yield from _below(child, f"{name}/{child.name}")


def _read(paths: dict[str, Path]) -> Files:
    if len(paths) > MAX_SUPPLIED_FILES or sum(path.stat().st_size for path in paths.values()) > MAX_SUPPLIED_BYTES:
        raise Unusable(f"The data is past the limit of {MAX_SUPPLIED_BYTES >> 30} GB or {MAX_SUPPLIED_FILES:,} files.")
    return Files({name: path.read_bytes() for name, path in paths.items()})
