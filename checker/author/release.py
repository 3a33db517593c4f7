"""`check release`: writes what students get, which is starters, data, a catalogue without answers, and a key.

A release for a server has no key, and its catalogue only names the answers.

For Colab it adds a zip of all that and of this package, and starters whose first cell brings that zip.
"""

import re
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import nbformat

from checker.author.build import current_starter, pictures_for_starter
from checker.author.validate import validate_course
from checker.catalogue.answers.base import Answer
from checker.catalogue.course import Course
from checker.catalogue.key import Key
from checker.catalogue.shape import FORMAT, Exercise, Server, by_notebook
from checker.catalogue.yaml_text import to_yaml
from checker.errors import Unusable
from checker.files import save, zipped
from checker.grade.key import encode_key
from checker.grade.libraries import installed_libraries
from checker.grade.limits import limits_for_students
from checker.grade.progress_file import keep_progress_out_of
from checker.grade.solution import imported_libraries
from checker.grade.starters import given_openings, given_statements
from checker.gradebook.names import file_name
from checker.gradebook.roster_sheet import roster_rows
from checker.gradebook.variant_list import VariantList
from checker.notebooks.check_cells import is_check_cell, setup_cell_for_colab
from checker.notebooks.file_names import CATALOGUE, FOR_COLAB, IN_ZIP, KEY, STARTERS, VARIANT_LIST
from checker.wheel import own_wheel

# Only these go out, so a key that is added later stays private unless it is named here.
_RELEASED_KEYS = {"id", "title", "notebook", "task", "hints", "all_or_nothing", "seed"}
# Of an answer that a server judges. A bound, or what a test says when it passes, would give a right value away.
_NAMING_KEYS = {"name", "label", "points", "at", "cell", "review", "inputs", "plot"}

# Python runs a zip's __main__.py. pip keeps each library that is there already, so the kernel needs no restart.
_INSTALLER = """\
import importlib, pathlib, subprocess, sys, tempfile, zipfile

with zipfile.ZipFile(pathlib.Path(__file__).parent) as archive, tempfile.TemporaryDirectory() as folder:
    wheel = archive.extract({wheel!r}, folder)
    pip = subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", wheel], capture_output=True, text=True)
if pip.returncode:
    raise RuntimeError("check could not be installed.\\n" + pip.stderr)
importlib.invalidate_caches()
"""


def write_release(
    course: Course,
    folder: Path,
    confined: bool,
    url: str | None = None,
    server: Server | None = None,
    variants: Mapping[str, int] | None = None,
) -> list[str]:
    """Validates the course and writes its release. If it has problems, this returns them and writes nothing.

    `url` is where the teacher will put the zip for Colab. With a `server`, checks go there and no key is written.
    For a course with variants, `variants` has the name of each folder to write in `folder`, with its variant.
    """
    if url and not url.startswith(("https://", "http://")):
        raise Unusable("Give --url the address from which students' notebooks can download the zip, with its https://.")
    if course.catalogue.variants and variants is None:
        raise Unusable("This course has variants, so each student gets their own folder. Give --students ROSTER.")
    require_empty(folder)
    validation = validate_course(course, confined)
    if validation.problems:
        return validation.problems
    course = course.as_students_get_it()
    starters = {notebook: current_starter(course, notebook) for notebook in course.catalogue.notebooks}
    if variants is None:
        _write(_release_files(course, starters, validation.key, url, server), folder)
    for number in set(variants.values()) if variants else ():
        files = _release_files(course.as_variant(number), starters, validation.variant_keys[number], url, server)
        for name in (name for name, its in (variants or {}).items() if its == number):
            _write(files, folder / name)
    return []


def release_to_students(course: Course, folder: Path, roster: Path, confined: bool, server: Server | None) -> list[str]:
    """Writes a folder for each student, and notes their variant in the course's list."""
    if course.catalogue.variants is None:
        raise Unusable("This course has no `variants`, so all students get the same folder. Leave out --students.")
    variant_list = VariantList(course, course.root / VARIANT_LIST)
    variants: dict[str, int] = {}
    taken: set[str] = set()
    for row in (row for row in roster_rows(roster) if row.role == "student"):
        name = file_name(row.id, taken)
        taken.add(name.casefold())
        variants[name] = variant_list.give(row.id, row.cells.get("name", ""))
    if not variants:
        raise Unusable(f"{roster.name} has no student in it.")
    problems = write_release(course, folder, confined, server=server, variants=variants)
    if not problems:
        variant_list.save()
    return problems


def _write(files: Mapping[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        save(folder / name, content)
    keep_progress_out_of(folder)


def _release_files(
    course: Course, starters: Mapping[str, bytes], key: Key, url: str | None, server: Server | None
) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for notebook, starter in starters.items():
        starter = course.variant.in_starter(notebook, starter) if course.variant else starter
        files |= {f"{STARTERS}/{notebook}": starter, **pictures_for_starter(course, notebook, starter)}
    if server is None:
        files[KEY] = encode_key(_released_key(course, key))
    files[CATALOGUE] = to_yaml(_released_catalogue(course, key, server)).encode()
    files |= course.supplied.content
    return files | _colab_files(files, course, url)


def server_at(address: str, course: Course) -> Server:
    """The server that a teacher has named, which knows the course by the name of its folder."""
    url = address.strip().rstrip("/")
    if "/link/" in url:
        raise Unusable("That is a personal link, which every student would get. Give --server its part before /link/.")
    if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", url):
        raise Unusable("Give --server the address at which students reach `check serve`, with its https://.")
    return Server(url=url, assignment=course.root.name)


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(not path.name.startswith(".") for path in folder.iterdir())):
        raise Unusable(f"{folder} is not empty, and nothing in it will be replaced. Name a new folder.")


def _released_key(course: Course, key: Key) -> Key:
    """The key without hidden answers, and with what a student's check cannot find out without the references."""
    answers = {
        exercise.id: {answer.key: key.answers[exercise.id][answer.key] for answer in exercise.answers}
        for exercise in course.exercises()
    }
    imports = imported_libraries(course, course.catalogue.notebooks)
    changes = {
        "answers": answers,
        "imports": imports,
        "libraries": installed_libraries(imports),
        "given": given_statements(course),
        "openings": given_openings(course),
    }
    return key.model_copy(update=changes)


def _released_catalogue(course: Course, key: Key, server: Server | None) -> dict[str, Any]:
    catalogue = course.catalogue
    limits = asdict(limits_for_students(course, key, catalogue.notebooks))
    released: dict[str, Any] = {"format": FORMAT, "title": catalogue.title, "limits": limits}
    if catalogue.files:
        released["files"] = [Path(name).name for name in catalogue.files]
    if catalogue.urls:
        released["urls"] = course.urls
    released |= catalogue.model_dump(include={"seed", "seed_variable", "explain"}, exclude_defaults=True)
    if catalogue.due:
        released["due"] = f"{catalogue.due:%Y-%m-%d %H:%M:%S}"
    if server:
        released["server"] = server.model_dump()
    released["exercises"] = [_released_exercise(exercise, server) for exercise in course.exercises()]
    if server:  # `check submit` must know of a notebook that has only hidden answers
        shown = by_notebook(course.exercises())
        unseen = [exercises[0] for notebook, exercises in catalogue.notebooks.items() if notebook not in shown]
        released["exercises"] += [
            {"id": e.id, "notebook": e.notebook, "hidden": True, "answers": ["None"]} for e in unseen
        ]
    return released


def _released_exercise(exercise: Exercise, server: Server | None) -> dict[str, Any]:
    released = exercise.model_dump(mode="json", include=_RELEASED_KEYS, exclude_defaults=True)
    if exercise.max_score != 1 or any(answer.own_points is not None for answer in exercise.answers):
        released["points"] = exercise.max_score
    answers = [_only_named(answer) if server else answer.for_release() for answer in exercise.answers]
    return released | {"answers": [answer if len(answer) > 1 else answer["name"] for answer in answers]}


def _only_named(answer: Answer) -> dict[str, Any]:
    """The answer without what judges it. Of a test there remain the notebook's names that it uses."""
    released = answer.for_release()
    named = {key: value for key, value in released.items() if key in _NAMING_KEYS}
    return named | ({"test": f"assert [{', '.join(answer.names)}]"} if "test" in released else {})


def zip_name(title: str) -> str:
    """The name of the zip for Colab, which needs no escaping in an address: "my-course.zip" for "My course"."""
    return f"{re.sub('[^a-z0-9]+', '-', title.lower()).strip('-')[:60] or 'course'}.zip"


def _colab_files(release: Mapping[str, bytes], course: Course, url: str | None) -> dict[str, bytes]:
    """The zip and the starters for Colab, by their paths in the release."""
    catalogue, (wheel, content) = course.catalogue, own_wheel()
    in_zip = {"__main__.py": _INSTALLER.format(wheel=wheel).encode(), wheel: content}
    in_zip |= {f"{IN_ZIP}/{name}": data for name, data in release.items()}
    name = zip_name(catalogue.title)
    files = {f"{FOR_COLAB}/{name}": zipped(in_zip)}
    setup = setup_cell_for_colab(catalogue.title, name, url)
    setup = course.variant.named_in(setup.encode()).decode() if course.variant else setup
    for notebook in catalogue.notebooks:
        if notebook.endswith(".ipynb"):
            files[f"{FOR_COLAB}/{notebook}"] = _with_setup(release[f"{STARTERS}/{notebook}"], setup)
    return files


def _with_setup(starter: bytes, setup: str) -> bytes:
    """The starter with this set-up cell in place of its own, or on top if the teacher has put other code first."""
    document = nbformat.reads(starter.decode("utf-8-sig"), 4)
    first = next((cell for cell in document.cells if cell.cell_type == "code"), None)
    if first and is_check_cell(first.source) and "check.setup(" in first.source:
        first.source = setup
    else:
        document.cells.insert(0, nbformat.v4.new_code_cell(setup, id="setup-for-colab"))
        if document.nbformat_minor < 5:  # its cells have no ids
            del document.cells[0]["id"]
    return f"{nbformat.writes(document)}\n".encode()
