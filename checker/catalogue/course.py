"""A course folder: its catalogue, its notebooks, and the files that go beside each notebook."""

import contextlib
import difflib
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from checker.catalogue.load import load_catalogue
from checker.catalogue.shape import Catalogue, Exercise, by_notebook
from checker.catalogue.variants import Variant
from checker.catalogue.yaml_text import KeyPath, read_document
from checker.errors import Unusable
from checker.files import fingerprint
from checker.notebooks.cells import Files, Submission
from checker.notebooks.file_names import CATALOGUE, KEY, REFERENCES, SCHEMA, STARTERS, VARIANT_LIST, NameIndex
from checker.notebooks.folders import is_clutter, submission_at
from checker.notebooks.handin import ExpectedNotebooks, prose_of, stem
from checker.notebooks.reading import read_notebook

MAX_SUPPLIED_BYTES = 2**30
MAX_SUPPLIED_FILES = 50_000


@dataclass(frozen=True)
class Course:
    """A course folder whose catalogue has been read. `open_course` makes one."""

    root: Path
    catalogue: Catalogue
    data: Path | None
    is_for_students: bool = False  # then no hidden test is run, and no hidden file is there
    variant: Variant | None = None  # without one, it has the reference's own parameters and all rows
    _contents: dict[Path, bytes] = field(default_factory=dict, compare=False)  # read once for all variants

    def as_variant(self, number: int) -> "Course":
        assert self.catalogue.variants and not self.variant
        variant = self.catalogue.variants.variant(number)
        exercises = tuple(exercise.with_texts(variant.filled_in) for exercise in self.catalogue.exercises)
        return replace(self, catalogue=self.catalogue.model_copy(update={"exercises": exercises}), variant=variant)

    def with_parameters(self, submission: Submission, is_students: bool = True) -> Submission:
        """The notebook with the variant's parameters, whatever values it had."""
        if self.variant is None:
            return submission
        return replace(submission, notebook=self.variant.in_notebook(submission.notebook, is_students))

    def as_students_get_it(self) -> "Course":
        """The course without its hidden tests and files, or this very one if that makes no difference to a run.

        A hidden test runs between the cells, and may change what later ones give. So the key differs too.
        """
        answers = (answer for exercise in self.catalogue.exercises for answer in exercise.answers)
        has_hidden_steps = any(a.visible() is not a and (a.is_placed or a.visible()) for a in answers)
        return replace(self, is_for_students=True) if has_hidden_steps or self.catalogue.hidden_files else self

    @cached_property
    def asked(self) -> dict[str, list[Exercise]]:
        """The exercises of each notebook, with the answers that are asked of it."""
        exercises = self.catalogue.exercises
        return by_notebook([exercise.visible() for exercise in exercises] if self.is_for_students else exercises)

    @property
    def is_release(self) -> bool:
        """Whether this is what students get, with a key or a server in place of the solutions."""
        has_key = (self.root / KEY).exists() and not (self.root / REFERENCES).exists()
        return has_key or self.catalogue.server is not None

    @property
    def private(self) -> tuple[Path, ...]:
        """What holds answers, and so never goes beside a student's notebook."""
        files = (*self.catalogue.hidden_files, *self.catalogue.private_files)
        names = (CATALOGUE, KEY, VARIANT_LIST, REFERENCES, self.catalogue.second_data, *files)
        return tuple(self.root / name for name in names if name)

    @property
    def parameters_cell(self) -> str:
        """The code that sets the parameters in a notebook without a reference. It is empty if there are none."""
        variants = self.catalogue.variants
        return "\n".join((self.variant or variants.variant(1)).assignments) if variants else ""

    @cached_property
    def digest(self) -> str:
        """A fingerprint of the catalogue."""
        return fingerprint(repr(self.catalogue))

    @cached_property
    def expected_notebooks(self) -> ExpectedNotebooks:
        """What tells the course's notebooks apart among a student's files."""
        variables = {
            notebook: frozenset(name for exercise in exercises for name in exercise.variables)
            for notebook, exercises in self.catalogue.notebooks.items()
        }
        prose = {}
        for notebook in (notebook for notebook, names in variables.items() if not names):
            with contextlib.suppress(OSError, Unusable):
                prose[notebook] = prose_of(read_notebook(notebook, self.starter(notebook).read_bytes()))
        return ExpectedNotebooks(variables, frozenset(path.split("/")[0] for path in self.supplied_paths()), prose)

    def line_of(self, exercise: Exercise) -> int:
        """Where the exercise starts in the catalogue."""
        index = [other.id for other in self.catalogue.exercises].index(exercise.id)
        return self._line(("exercises", index))

    def _line(self, keys: KeyPath) -> int:
        return read_document((self.root / CATALOGUE).read_bytes()).line(keys)

    def starter(self, notebook: str) -> Path:
        return self.root / STARTERS / notebook

    def reference(self, notebook: str) -> Submission | None:
        """The author's solved notebook with the files that it uses, if there is one."""
        path = self.root / REFERENCES / notebook
        return self.with_parameters(submission_at(path, self.private), is_students=False) if path.is_file() else None

    def supplied_paths(self) -> dict[str, Path]:
        """The data and the `files`, each by its path from a notebook."""
        paths = (dict(files_below(self.data, "data")) if self.data else {}) | self._beside(self.catalogue.files)
        hidden = self._beside(self.catalogue.hidden_files)
        if self.is_for_students:
            secret = {path.resolve() for path in hidden.values()}
            return {name: path for name, path in paths.items() if not secret or path.resolve() not in secret}
        # One that lies in a supplied folder keeps its place there.
        return paths | {name: path for name, path in hidden.items() if path not in paths.values()}

    def _beside(self, names: Sequence[str]) -> dict[str, Path]:
        """The course's files at or below these names, each by its path once they are put beside a notebook."""
        return dict(pair for name in names for pair in files_below(self.root / name, Path(name).name))

    def all_paths(self) -> dict[str, Path]:
        """Every file of the course, each by its path from the root."""
        starters = [f"{STARTERS}/{notebook}" for notebook in self.catalogue.notebooks]
        files = (*self.catalogue.files, *self.catalogue.hidden_files, *self.catalogue.private_files)
        named = (CATALOGUE, SCHEMA, KEY, VARIANT_LIST, REFERENCES, self.catalogue.second_data, *files, *starters)
        paths = dict(files_below(self.data, self.catalogue.data or "data")) if self.data else {}
        for name in filter(None, named):
            paths |= files_below(self.root / name, Path(name).as_posix())
        return paths

    @cached_property
    def supplied(self) -> Files:
        """The content of the files that are put beside each notebook."""
        files = self._read_files(self.supplied_paths())
        return self.variant.sampled(files) if self.variant else files

    def _read_files(self, paths: dict[str, Path]) -> Files:
        if are_too_large(paths.values()):
            raise Unusable(
                f"The data is past the limit of {MAX_SUPPLIED_BYTES >> 30} GB or {MAX_SUPPLIED_FILES:,} files."
            )
        self._contents.update({path: path.read_bytes() for path in paths.values() if path not in self._contents})
        return Files({name: self._contents[path] for name, path in paths.items()})

    @cached_property
    def second_supplied(self) -> Files | None:
        """The supplied files with the second data in place of the first, if the course has any."""
        if not self.catalogue.second_data:
            return None
        second = self._read_files(dict(files_below(self.root / self.catalogue.second_data, "data")))
        return Files({**self.supplied.content, **second.content})

    @cached_property
    def urls(self) -> dict[str, str]:
        """The catalogue's `urls`, with each file by its path from a notebook."""
        index = NameIndex(self.supplied_paths() if self.catalogue.urls else ())
        named = {address: index.matches(file) for address, file in self.catalogue.urls.items()}
        problems = []
        for address, files in named.items():
            name = self.catalogue.urls[address]
            if not files:
                problems.append((address, f"There is no {name} in the data folder or among `files`. Add it there."))
            elif len(files) > 1:
                problems.append((address, f"{name} could be {' or '.join(files)}. Give its whole path."))
        problems += [(address, "Begin it with https://.") for address in named if "://" not in address]
        if problems:
            path = self.root / CATALOGUE
            raise Unusable(*(f"{path}:{self._line(('urls', a))}: For the address {a}: {text}" for a, text in problems))
        return {address: files[0] for address, files in named.items()}

    def exercises(self, ids: Sequence[str] = (), hidden: bool = False) -> list[Exercise]:
        """Those with these ids or in these notebooks, or all. Without `hidden`, they are as a student sees them."""
        named = {exercise.id: exercise for id in ids for exercise in self._named(id)}
        chosen = list(named.values() or self.catalogue.exercises)
        if hidden:
            return chosen
        visible = [exercise.visible() for exercise in chosen]
        if empty := [exercise.id for exercise in visible if exercise.id in ids and not exercise.answers]:
            raise Unusable(f"Exercise {empty[0]} has only hidden answers, which count when the work is graded.")
        return [exercise for exercise in visible if exercise.answers]

    def _named(self, id: str) -> list[Exercise]:
        known = {exercise.id: exercise for exercise in self.catalogue.exercises}
        if id in known:
            return [known[id]]
        for notebook, exercises in self.catalogue.notebooks.items():
            if Path(notebook).stem.casefold() == stem(id).casefold():
                return exercises
        guess = "".join(f"Did you mean {match}? " for match in difflib.get_close_matches(id, known, n=1))
        raise Unusable(f"There is no exercise {id}. {guess}The course has: {', '.join(known)}.")


def open_course(folder: Path | None = None, data: Path | None = None) -> Course:
    """Opens the course in this folder, or else the nearest one upward. `data` stands in for its data folder."""
    root = folder or find_root(Path.cwd())
    if root is None:
        raise Unusable(f"There is no {CATALOGUE} here or above. Give --course DIR, or start with `check init DIR`.")
    if not (root / CATALOGUE).is_file():
        raise Unusable(f"There is no {CATALOGUE} in {root}. Give --course the folder that has it.")
    if data and not data.is_dir():
        raise Unusable(f"There is no folder {data}. Give --data the folder that holds the data files.")
    catalogue = load_catalogue(root)
    if data and catalogue.server:
        raise Unusable("This course is checked on a server, with the data that is there. Leave out --data.")
    root = root.resolve()
    data = data.resolve() if data else root / (catalogue.data or "data")
    return Course(root, catalogue, data if data.is_dir() else None)


def find_root(*starts: Path) -> Path | None:
    """The nearest folder with a catalogue, at or above one of these."""
    folders = (folder for start in starts for folder in (start, *start.parents))
    # Unlike Path.is_file, this does not raise in a folder that may not be read.
    return next((folder for folder in folders if os.path.isfile(folder / CATALOGUE)), None)  # noqa: PTH113


def courses_in(folder: Path) -> list[Path]:
    """The courses that lie directly in a term's folder."""
    return in_term_order(path for path in folder.glob("[!.]*") if os.path.isfile(path / CATALOGUE))  # noqa: PTH113


def in_term_order(folders: Iterable[Path]) -> list[Path]:
    """By name, with lab2 before lab10."""
    return sorted(folders, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(9), path.name.casefold()))


def shipped_root() -> Path:
    """The course that comes with the package. In a checkout, that is the checkout itself."""
    package = Path(__file__).resolve().parents[1]
    return package / "course" if (package / "course").is_dir() else package.parent


def files_below(path: Path, name: str) -> Iterator[tuple[str, Path]]:
    """Each file at or below the path, with what it is called if the path itself is called `name`."""
    if path.is_file():
        yield name, path
    elif path.is_dir():
        for child in sorted(path.iterdir()):
            is_loop = child.is_symlink() and path.resolve().is_relative_to(child.resolve())
            if not is_clutter(child.name) and not is_loop:
                yield from files_below(child, f"{name}/{child.name}")


def are_too_large(paths: Collection[Path]) -> bool:
    """Whether these files are more than a course may supply."""
    return len(paths) > MAX_SUPPLIED_FILES or sum(path.stat().st_size for path in paths) > MAX_SUPPLIED_BYTES
