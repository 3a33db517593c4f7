"""Finds what is left of the solution in the starters and files that students would get, whatever the markers say."""

import ast
import contextlib
import html
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import takewhile
from typing import Any, NamedTuple

from checker.author import answers_in_text
from checker.author.build import current_starter, pictures_for_starter
from checker.author.leaks import gives_away
from checker.catalogue.answers.test import HIDDEN, TestAnswer
from checker.catalogue.answers.value import ValueAnswer
from checker.catalogue.course import Course
from checker.catalogue.key import Key
from checker.catalogue.shape import Exercise
from checker.catalogue.starters import StarterCell, starter_cells
from checker.errors import Unusable
from checker.notebooks import markers
from checker.notebooks.cells import Cell, Notebook, exercise_tag, tag_mark
from checker.notebooks.check_cells import is_check_cell
from checker.notebooks.file_names import CATALOGUE, REFERENCES, STARTERS
from checker.notebooks.folders import MAX_BYTES_TO_INSPECT, File, is_archive, open_archive, walk
from checker.notebooks.names import settings, used_names
from checker.notebooks.parsing import parse
from checker.notebooks.reading import read_notebook
from checker.values.show import shorten

GIVEN = "given"  # the tag of a cell that students are meant to get as it is
GIVEN_FILE = "check: given"  # these words say the same of a whole file, or of a task
MAX_LINES_SHOWN = 4
# Shorter pieces of code turn up by chance.
_MIN_LINE_CHARACTERS = 12
_MIN_VALUE_CHARACTERS = 24
_WORDS_IN_A_ROW = 4
_MIN_WORDS = 6
_TEXT_FILE = re.compile(r"\.(ipynb|py|md|qmd|rmd|html?|txt|tex)\b", re.IGNORECASE)
_NO_WORK = re.compile(r"\s*(import |from \S+ import |def |class |[#%!@])")
_TARGET = re.compile(r"^\s*(return\b|[\w.,\[\]'\" ]+=(?!=))")
_SAVED_OUTPUT = "saved output, which may be the solution's,"


class _Found(NamedTuple):
    what: str  # such as "a model answer"
    lines: Sequence[str]


@dataclass(frozen=True)
class _Secret:
    """A solution or a hidden test, in pieces. A text that has half of it gives it away."""

    what: str
    pieces: frozenset[str]  # without spaces
    is_prose: bool = False

    def lines_in(self, text: str) -> list[str]:
        squeeze = _letters if self.is_prose else _squeezed
        whole = squeeze(text)
        found = [piece for piece in self.pieces if piece in whole]
        if not found or 2 * len("".join(found)) < len("".join(self.pieces)):
            return []
        lines = text.split("\n")
        return [line for line in lines if any(piece in squeeze(line) for piece in found)] or lines


def left_in_release(course: Course, notebook: str, key: Key) -> Iterator[str]:
    """A problem for each cell and file that students would get, and that gives away some of this notebook."""
    data = current_starter(course, notebook)
    starter = _Starter(
        read_notebook(notebook, data), starter_cells(course, notebook), course.catalogue.notebooks[notebook], key, data
    )
    in_reference = {cell.content.source: cell.content.number for cell in starter.as_built}
    for cell in starter.notebook.cells:
        if found := starter.secret_in(cell):
            # A cell that comes from the reference is mended there.
            number = None if found.what == _SAVED_OUTPUT else in_reference.get(cell.source)
            advice = (
                f"In {REFERENCES}/{notebook} that is cell {number}: put solution markers around it, or take it out."
                if number
                else "Take it out, or run `check build --force`."
            )
            yield (
                f"{STARTERS}/{notebook} has {found.what} in its cell {cell.number}: {_quoted(found.lines)} {advice} "
                f"If students are meant to get it, give the cell the tag {GIVEN}."
            )

    for exercise in starter.exercises:
        if lines := starter.solution_in_task(exercise):
            yield (
                f"{CATALOGUE}:{course.line_of(exercise)}: Exercise {exercise.id}: the task has the solution's code: "
                f'{_quoted(lines)} Reword it. If students are meant to get it, write "<!-- {GIVEN_FILE} -->" there.'
            )

    files = {**course.as_students_get_it().supplied.content, **pictures_for_starter(course, notebook, data)}
    for name, text in _texts_of(files):
        marked = [line for line in text.split("\n") if markers.has_solution(line)]
        found = _Found("a solution marker", marked) if marked else _first_copied(starter.secrets, text)
        if found and GIVEN_FILE not in text:
            yield (
                f"{name} would be released, and has {found.what}: {_quoted(found.lines)} Move it out of the course's "
                f'files. If students are meant to get it, write "{GIVEN_FILE}" in a comment there.'
            )


@dataclass(frozen=True)
class _Starter:
    """One starter as students would get it, with what must not be in it."""

    notebook: Notebook
    as_built: Sequence[StarterCell]
    exercises: Sequence[Exercise]
    key: Key
    data: bytes

    def secret_in(self, cell: Cell) -> _Found | None:
        """The first thing in the cell that students should not get."""
        if what := "a solution region" if markers.has_solution(cell.source) else markers.staff_lines_in(cell.source):
            return _Found(what, cell.source.split("\n"))
        if tag_mark(GIVEN) in cell.marks or cell.source in self._tasks:
            return None
        # A rubric or a model answer may repeat the words of its question.
        told = [part for part in answers_in_text.paragraphs(cell.source) if not _is_question(part)]
        copied = _first_copied([secret for secret in self.secrets if not secret.is_prose], cell.source)
        copied = copied or _first_copied([secret for secret in self.secrets if secret.is_prose], "\n".join(told))
        if copied:
            return copied
        variables = [name for exercise in self.exercises for name in exercise.variables]
        suspects = {
            "what looks like a solution": answers_in_text.under_a_label(cell.source, cell.is_code),
            "a solution in a comment": answers_in_text.commented_out(cell.source, variables) if cell.is_code else [],
            "code that shows an answer": (
                answers_in_text.showing_a_value(cell.source, self._solutions, variables) if cell.is_code else []
            ),
            "the value of an answer": self._values_in(cell),
            "what looks like a model answer": [] if cell.is_code else self._model_answer_in(cell),
            _SAVED_OUTPUT: self._outputs_of(cell),
        }
        return next((_Found(what, lines) for what, lines in suspects.items() if lines), None)

    def solution_in_task(self, exercise: Exercise) -> list[str]:
        """The task's code that works out an answer as the solution does. A task may name a formula or a step."""
        task = exercise.task or ""
        is_copied = _first_copied([secret for secret in self.secrets if not secret.is_prose], task)
        if not is_copied or GIVEN_FILE in task:
            return []
        found = answers_in_text.commented_out(answers_in_text.code_within(task), exercise.variables)
        return [line.removeprefix("# ") for line in found]

    @cached_property
    def _solutions(self) -> list[str]:
        return [solution for built in self.as_built if built.content.is_code for solution in _solutions_of(built)]

    @cached_property
    def secrets(self) -> list[_Secret]:
        found = [secret for built in self.as_built for secret in _taken_out_of(built, self.as_built)]
        for answer in (answer for exercise in self.exercises for answer in exercise.answers):
            found.append(_prose_secret("the words of a rubric", answer.rubric or ""))
            if isinstance(answer, TestAnswer):
                hidden = str(answer.test) if answer.hidden else markers.within(HIDDEN, str(answer.test))
                lines = {_squeezed(line) for line in hidden.split("\n") if "assert" in line}
                lines = {line for line in lines if len(line) >= _MIN_LINE_CHARACTERS}
                found += [_Secret("a hidden test", frozenset([line])) for line in sorted(lines)]
            elif answer.hidden and answer.question.is_call and answer.question.literals:
                found.append(_Secret("a hidden call", frozenset([_squeezed(answer.code)])))
        return found

    @cached_property
    def _tasks(self) -> set[str]:
        """The Markdown that comes from the catalogue, and is meant to be given."""
        return {c.content.source for c in self.as_built if not c.content.number and not c.content.is_code}

    def _answered_in(self, cell: Cell) -> list[Exercise]:
        """The exercises that are answered in the cell. A starter that was written by hand has no tags."""
        names = settings(cell.source).keys() if cell.is_code else set()
        return [e for e in self.exercises if tag_mark(exercise_tag(e.id)) in cell.marks or names & set(e.variables)]

    def _above(self, cell: Cell) -> tuple[str, list[Cell]]:
        """The nearest Markdown above the cell, and the code cells between the two, other than checks."""
        between: list[Cell] = []
        for other in reversed(self.notebook.cells[: self.notebook.cells.index(cell)]):
            if not other.is_code:
                return ("" if self._answered_in(other) else other.source), between
            if not is_check_cell(other.source):
                between.append(other)
        return "", between

    def _values_in(self, cell: Cell) -> list[str]:
        """What the Markdown below an exercise, or a comment in or about its cell, tells of its right values."""
        task, between = self._above(cell)
        if cell.is_code:
            names = used_names(cell.source)
            exercises = self._answered_in(cell) + [e for e in self.exercises if names & set(e.variables)]
            if not names:  # a cell of comments is read as Markdown would be
                exercises += [exercise for other in between for exercise in self._answered_in(other)]
            texts = [line.partition("#")[2] for line in cell.source.split("\n")]
        else:
            exercises = [exercise for other in between for exercise in self._answered_in(other)]
            texts = answers_in_text.paragraphs(re.split(r"(?m)^\s*#", cell.source)[0])
        statements = [text for text in texts if not answers_in_text.is_instruction(text)]
        found = []
        for exercise in exercises:
            with_task = exercise.model_copy(update={"task": f"{exercise.task} {task}"})
            for answer in exercise.answers:
                expected = self.key.answers.get(exercise.id, {}).get(answer.key)
                is_example = answer.question.is_call  # of how a function is to behave
                if expected and isinstance(answer, ValueAnswer) and answer.has_one_right_value and not is_example:
                    found += [text for text in statements if gives_away(text, expected.value, answer, with_task)]
        return list(dict.fromkeys(found))

    def _model_answer_in(self, cell: Cell) -> list[str]:
        """Markdown that only tells something, where a student's own words would be expected."""
        if not answers_in_text.is_statement(cell.source):
            return answers_in_text.replies_within(cell.source)
        above, between = self._above(cell)
        follows_work = any(map(self._answered_in, between))
        follows_question = not between and answers_in_text.ends_in_question(above)
        follows_request = answers_in_text.asks_for_words(above) and (follows_work or not between)
        # The reference's answer to a written question has no marker, so it may be any remark on a result.
        is_unplaced = any(c.exercises and not c.content.is_code and not c.content.number for c in self.as_built)
        return [cell.source] if follows_question or follows_request or (is_unplaced and follows_work) else []

    def _outputs_of(self, cell: Cell) -> list[str]:
        """The saved outputs, other than errors, of a cell from the first answer on."""
        outputs = self._saved_cells[cell.number - 1].get("outputs") if self._saved_cells and cell.is_code else None
        if not outputs or not any(map(self._answered_in, self.notebook.cells[: cell.number])):
            return []
        shown = [output for output in outputs if output.get("output_type") != "error"]
        texts = (output.get("text") or output.get("data", {}).get("text/plain") for output in shown)
        return ["".join(text or "a picture") for text in texts]

    @cached_property
    def _saved_cells(self) -> list[dict[str, list[dict[str, Any]]]]:
        with contextlib.suppress(ValueError, KeyError):  # a script has no outputs
            return list(json.loads(self.data)["cells"])
        return []


def _solutions_of(built: StarterCell) -> list[str]:
    if markers.has_solution(built.solution):
        return markers.solutions_in(built.solution)
    return [built.solution] if built.exercises else []


def _taken_out_of(built: StarterCell, cells: Sequence[StarterCell]) -> Iterator[_Secret]:
    """The solutions that the reference has in place of this cell, less the code that is given anyway.

    That is whatever the author left outside markers beside a solution, and any set-up above that a solution repeats.
    """
    solutions = _solutions_of(built)
    if not built.content.is_code:
        yield from (_prose_secret("the words of a model answer", solution) for solution in solutions)
        return
    if not solutions:
        return
    with_markers = [cell for cell in cells if cell is built or markers.has_solution(cell.solution)]
    given = {piece for cell in with_markers for piece in _pieces_of(cell.content.source)}
    above = takewhile(lambda cell: cell is not built, cells)
    set_up = {piece for cell in above if cell.content.is_code for piece in _pieces_of(cell.content.source)}
    for solution in solutions:
        pieces = _pieces_of(solution)
        yield _Secret("the solution's code", frozenset({*(set(pieces) - set_up), *pieces[-1:]} - given))
        for statement in parse(solution).body:
            match statement:
                case ast.Assign(_, ast.Constant(str(text))):
                    yield _prose_secret("the words of a model answer", text)


def _pieces_of(code: str) -> list[str]:
    """What to look for of each line that does some work. A long value is telling under any name."""
    pieces = []
    for line in code.split("\n"):
        line = "" if _NO_WORK.match(line) else line.partition(" #")[0]
        value, whole = _squeezed(_TARGET.sub("", line)), _squeezed(line)
        if len(whole) >= _MIN_LINE_CHARACTERS:
            pieces.append(value if len(value) >= _MIN_VALUE_CHARACTERS else whole)
    return pieces


def _prose_secret(what: str, text: str) -> _Secret:
    words = re.findall(r"\w+", text.casefold())
    starts = range(len(words) - _WORDS_IN_A_ROW + 1) if len(words) >= _MIN_WORDS else ()
    return _Secret(what, frozenset("".join(words[start : start + _WORDS_IN_A_ROW]) for start in starts), is_prose=True)


def _first_copied(secrets: Sequence[_Secret], text: str) -> _Found | None:
    return next((_Found(secret.what, lines) for secret in secrets if (lines := secret.lines_in(text))), None)


def _is_question(paragraph: str) -> bool:
    return "?" in paragraph or answers_in_text.asks_for_words(paragraph) or answers_in_text.is_instruction(paragraph)


def _texts_of(files: Mapping[str, bytes]) -> Iterator[tuple[str, str]]:
    """The name and the text of each file that could hold code or prose, also inside a zip."""
    for name, data in files.items():
        file = File(name, len(data), partial(bytes, data))
        with contextlib.suppress(Unusable):  # what cannot be read is no notebook
            for path, inner in walk(open_archive(name, file) if is_archive(file) else file):
                if _TEXT_FILE.search(path.removeprefix(f"{name}/")) and inner.size <= MAX_BYTES_TO_INSPECT:
                    yield path, _text_of(path, inner.read())


def _text_of(name: str, data: bytes) -> str:
    if b'"cell_type"' in data:
        with contextlib.suppress(Unusable):
            return "\n".join(cell.source for cell in read_notebook("any.ipynb", data).cells)
    text = data.decode(errors="replace")
    return html.unescape(re.sub(r"<[^<>]*>", "", text)) if ".htm" in name.lower() else text


def _squeezed(code: str) -> str:
    return "".join(code.replace('"', "'").split())


def _letters(prose: str) -> str:
    return "".join(re.findall(r"\w+", prose.casefold()))


def _quoted(lines: Sequence[str]) -> str:
    shown = [f"`{shorten(' '.join(line.split()), 100)}`" for line in dict.fromkeys(lines) if line.strip()]
    return " / ".join(shown[:MAX_LINES_SHOWN]) + (" and more." if len(shown) > MAX_LINES_SHOWN else ".")
