"""Which columns of an LMS's gradebook an export fills: the assignment's own, or one for each exercise.

An exercise's column has the assignment's name and then the exercise's, as in `Lab 3 Exercise 1` or `Lab 3: Q1`.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from checker.errors import Unusable
from checker.grade.result import points
from checker.gradebook.assignment import AskedExercise, Assignment
from checker.gradebook.names import words_of
from checker.teacher.lms_gradebooks import ColumnNeeded, LmsGradebook, is_excused
from checker.values.show import plural

_WORDS_FOR_EXERCISE = ("exercise", "ex", "question", "q", "problem", "task")
_NO_NAME = "Exercise"  # as --column, it stands for columns such as `Exercise 1`, which name no assignment
_DEFAULT_TITLES = ("Exercises", "My course")  # they would be the same next week
_Words = tuple[str, ...]


@dataclass(frozen=True)
class Column:
    position: int
    header: str
    maximum: float | None  # in the LMS
    out_of: float  # the points of the assignment or the exercise

    @property
    def has_another_maximum(self) -> bool:
        return self.maximum is not None and self.maximum > 0 and abs(self.maximum - self.out_of) > 0.01

    @property
    def on_its_maximum(self) -> str:
        sizes = f"`{self.header}` is out of {points(self.maximum)} and the scores out of {points(self.out_of)}."
        return f"{sizes} Add --scale to convert the scores."


@dataclass(frozen=True)
class Columns:
    to_fill: list[Column]
    same_points: list[int]  # the assignment's own when the exercises' are filled, and the other way round
    notes: list[str]


class _ColumnsNamed:
    """The columns whose titles begin with the name of one assignment. The name may be empty."""

    def __init__(self, book: LmsGradebook, name: str) -> None:
        self.name = name
        start = _words(name)
        titles = {column: _words(book.title_in(book.header[column])) for column in book.other_columns}
        self._endings = {
            column: words[len(start) :] for column, words in titles.items() if words[: len(start)] == start
        }

    @property
    def own(self) -> list[int]:
        """Those for the whole assignment."""
        return [column for column, ending in self._endings.items() if self.name and not ending]

    def of(self, exercise: AskedExercise) -> list[int]:
        """Those that go on with this exercise's id, or its title, or both."""
        id, title = _words(exercise.id), _words(exercise.title or "")
        ids = [(word, *id) for word in _WORDS_FOR_EXERCISE]
        if exercise.id[:1].isalpha():  # such as q1. `Lab 1` and the id 2 must not make `Lab 1-2`
            ids.append(id)
        forms = {*ids, *(each + title for each in ids)}
        if self.name:
            forms.add(title)
        forms -= {(), ("total",)}  # Moodle's `Lab 1 total` is the sum of a category
        return [column for column, ending in self._endings.items() if ending in forms]

    def like(self, id: str) -> list[int]:
        """Those that begin like the column of an exercise with this id, whatever follows."""
        words = _words(id)
        return [
            column
            for column, ending in self._endings.items()
            if len(ending) > 1 and ending[0] in _WORDS_FOR_EXERCISE and ending[1 : 1 + len(words)] == words
        ]

    def title_for(self, exercise: AskedExercise) -> str:
        """Without the exercise's own title, which may change, and whose end Canvas might take for an id."""
        return " ".join(f"{self.name} Exercise {exercise.id}".split())


def assignment_column(book: LmsGradebook, assignment: Assignment, wanted: str | None) -> Columns:
    column = _column_at(book, book.column_called(wanted), assignment.graded)
    named = _ColumnsNamed(book, book.title_in(column.header))
    of_exercises = [each for exercise in assignment.exercises for each in named.of(exercise)]
    # No total includes a text column of Blackboard's.
    return Columns([column], [each for each in of_exercises if " Text]" not in book.header[each]], [])


def exercise_columns(book: LmsGradebook, assignment: Assignment, wanted: str | None, scale: bool) -> Columns:
    """A column for each graded exercise. Those that the gradebook lacks are added to it."""
    if book.is_worksheet:
        raise Unusable(
            f"{book.file} is a grading worksheet, from which Moodle takes only one grade for each student. For "
            "--per-exercise, download the course's gradebook with Grades > Export."
        )
    name = wanted or _name_in_gradebook(book, assignment, scale)
    if name.casefold() in map(str.casefold, book.header):
        name = book.title_in(name)
    named = _ColumnsNamed(book, "" if _words(name) == _words(_NO_NAME) else name)
    found = _existing_columns(book, named, assignment)
    own = [column for column in named.own or _ColumnsNamed(book, assignment.title).own if column not in found.values()]
    whole = _column_at(book, own[0], assignment.exercises) if own else None

    graded = assignment.graded
    lacks_some = any(exercise.id not in found for exercise in graded)
    factor = scale_factor(book, whole) if scale and whole and lacks_some else 1
    maxima = in_hundredths([_points_of(exercise) * factor for exercise in graded])
    excused = {row.position for row in book.rows if any(is_excused(row.cells[column]) for column in own)}
    columns, added = [], []
    for exercise, maximum in zip(graded, maxima, strict=True):
        if exercise.id in found:
            columns.append(_column_at(book, found[exercise.id], [exercise]))
        else:
            position = book.add_column(named.title_for(exercise), maximum, excused)
            columns.append(Column(position, book.header[position], maximum, _points_of(exercise)))
            added.append(f"{points(maximum)} for `{named.title_for(exercise)}`")

    notes = []
    if added:
        notes.append(f"Added {plural(len(added), 'column')}. {book.layout.on_new_columns}: {', '.join(added)}.")
    if added and named.name and any(map(_ColumnsNamed(book, "").of, graded)):
        notes.append(
            f"To fill the columns that are called just `Exercise 1` or `Q1` instead, give --column {_NO_NAME}."
        )
    if whole:
        notes.append(
            f"`{whole.header}` is not filled, since the exercises add up to the score. "
            f"In {book.lms.title()}, keep it out of the course's total, or the assignment counts twice."
        )
    if whole and added and not scale and whole.has_another_maximum:
        notes.append(whole.on_its_maximum)
    return Columns(columns, own, [*notes, *_on_odd_columns(book, named, assignment, columns)])


def _column_at(book: LmsGradebook, position: int, exercises: Sequence[AskedExercise]) -> Column:
    return Column(position, book.header[position], book.maximum(position), sum(map(_points_of, exercises)))


def scale_factor(book: LmsGradebook, column: Column) -> float:
    if not column.out_of:
        return 1
    if not column.maximum:
        raise Unusable(f"{book.file} does not say what `{column.header}` is out of, so --scale cannot be used.")
    return column.maximum / column.out_of


def in_hundredths(values: Sequence[float], total: float | None = None) -> list[float]:
    """Round so that the parts add up to their rounded total: three thirds become 0.34, 0.33 and 0.33."""
    hundredths = [math.floor(value * 100 + 1e-6) for value in values]
    missing = round(round(sum(values) if total is None else total, 2) * 100) - sum(hundredths)
    for part in sorted(range(len(values)), key=lambda part: hundredths[part] - values[part] * 100)[:missing]:
        hundredths[part] += 1
    return [each / 100 for each in hundredths]


def _name_in_gradebook(book: LmsGradebook, assignment: Assignment, scale: bool) -> str:
    """What the gradebook calls the assignment: by the catalogue's title, or as the only one that it has."""
    of_exercises = _names_before_exercises(book, assignment)
    wholes = [book.title_in(book.header[column]) for column in book.grade_columns if column not in of_exercises]
    names = list({_words(name): name for name in [*of_exercises.values(), *wholes]}.values())
    title = "" if assignment.title in _DEFAULT_TITLES else assignment.title
    by_title = _ColumnsNamed(book, title)
    is_before_exercises = _words(title) in map(_words, of_exercises.values())

    if by_title.own and (is_before_exercises or _NO_NAME not in names):
        return book.title_in(book.header[by_title.own[0]])
    # `Python Exercise 1` or `Exercise 1` may just as well be a whole assignment, but hardly with the same points.
    has_other_points = any(column.has_another_maximum for column in _found(book, by_title, assignment))
    if title and (is_before_exercises or not names) and (scale or not has_other_points):
        return title
    unnamed = _found(book, _ColumnsNamed(book, ""), assignment)
    if names == [_NO_NAME] and unnamed and all(each.maximum and not each.has_another_maximum for each in unnamed):
        return _NO_NAME
    if len(wholes) == len(names) == 1 and not _are_numbered_differently(title, wholes[0]):
        return wholes[0]

    problem = (
        f"Say with --column what this assignment is called in {book.file}. Its exercises' columns begin with that."
    )
    if names:
        problem += f" Give a new name, or one of these: {'; '.join(names)}."
    if _NO_NAME in names:
        problem += f" `{_NO_NAME}` stands for the columns that are called just `Exercise 1` or `Q1`."
    raise ColumnNeeded(problem, list(dict.fromkeys(filter(None, [*names, title]))))


def _names_before_exercises(book: LmsGradebook, assignment: Assignment) -> dict[int, str]:
    """For each column that seems to be for an exercise, of any assignment, that assignment's name."""
    ids = "|".join([r"\d", *(re.escape(exercise.id) for exercise in assignment.exercises)])
    pattern = rf"(.*)(?<![^\W_])(?:{'|'.join(_WORDS_FOR_EXERCISE)})\W*(?:{ids}).*"
    names = {}
    for column in book.other_columns:
        if found := re.fullmatch(pattern, book.title_in(book.header[column]), re.IGNORECASE):
            # The word comes twice in `Lab 3 Exercise q1`.
            names[column] = re.sub(r"(?i)[\s:_-]*(exercise\s)?$", "", found[1]) or _NO_NAME
    return names


def _found(book: LmsGradebook, named: _ColumnsNamed, assignment: Assignment) -> list[Column]:
    return [_column_at(book, column, [exercise]) for exercise in assignment.graded for column in named.of(exercise)]


def _are_numbered_differently(one: str, other: str) -> bool:
    """As `Lab 2` and `lab03` are."""
    numbers = [[word for word in _words(name) if word[0].isdigit()] for name in (one, other)]
    return all(numbers) and numbers[0] != numbers[1]


def _existing_columns(book: LmsGradebook, named: _ColumnsNamed, assignment: Assignment) -> dict[str, int]:
    """By exercise. In any doubt it raises, since a wrong column loses grades and a second one counts twice."""
    fitting = {exercise.id: named.of(exercise) for exercise in assignment.exercises}
    taken = [column for columns in fitting.values() for column in columns]
    for exercise in assignment.graded:
        columns = fitting[exercise.id]
        is_clear = len(columns) == 1 and taken.count(columns[0]) == 1
        doubtful = columns or [column for column in named.like(exercise.id) if column not in taken]
        if doubtful and not is_clear:
            listed = " or ".join(f"`{book.header[column]}`" for column in doubtful)
            raise Unusable(
                f"It is not clear whether {listed} in {book.file} is for the points of {exercise.heading}. In "
                f"{book.lms.title()}, call only the right column `{named.title_for(exercise)}`, and download the "
                "gradebook again. Or give --column a new name, for a new set of columns."
            )
    return {id: columns[0] for id, columns in fitting.items() if columns}


def _on_odd_columns(
    book: LmsGradebook, named: _ColumnsNamed, assignment: Assignment, columns: Sequence[Column]
) -> Iterator[str]:
    """Those that would make the LMS's total differ from ours."""
    if worthless := [column for column in columns if column.maximum == 0 and column.out_of]:
        listed = ", ".join(f"{points(column.out_of, 2)} for `{book.title_in(column.header)}`" for column in worthless)
        yield f"Some columns are out of 0, so the total will be wrong until you give them points possible: {listed}."
    known = {column for exercise in assignment.exercises for column in named.like(exercise.id)}
    if unknown := [f"`{book.header[column]}`" for column in named.like("") if column not in known]:
        yield f"The assignment has no such exercise, so these columns stay as they are: {', '.join(unknown)}."


def _words(text: str) -> _Words:
    """What is the same however a title is typed: `lab03_Ex1.10` gives lab, 3, ex and 1.10."""
    words: list[str] = []
    for number, other in re.findall(r"0*(\d+(?:\.\d+)*)|(\D+)", text):
        words += [number] if number else words_of(other)
    return tuple(words)


def _points_of(exercise: AskedExercise) -> float:
    return sum(answer.points for answer in exercise.answers)
