"""Takes into the gradebook what a teacher has typed in marks.csv or marks.xlsx.

A row's `ref` names the state that the row was written from. So each cell that differs from that state is an edit, and
one rule finds a conflict: the gradebook has changed the same thing since, to something else. A file is never the only
place of a mark, so deleting a row, or saving an old copy, loses nothing.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from checker.errors import Unusable
from checker.files import fingerprint
from checker.grade.result import points
from checker.gradebook.assignment import AskedAnswer
from checker.gradebook.book import Gradebook
from checker.gradebook.marks import (
    ANSWER_CHANGED,
    ROUNDING,
    about,
    is_about,
    mark_on,
    new_mark,
    not_graded,
    two_marks_flag,
)
from checker.gradebook.names import NameLookup, some_names
from checker.gradebook.rubric import Rubric
from checker.gradebook.sheet import CSV_NAME, GROUP, WORKBOOK_NAME, MarksFile, Row, read_marks_file, text_of
from checker.gradebook.spreadsheets import number
from checker.gradebook.tables import Change, Mark, Result, SavedResult, SheetRow, Student, Whose
from checker.judge.verdict import AnswerId
from checker.values.show import plural

_ADDED = "added-"  # begins the ref that we give to a row which we did not write
_NOTES = {
    "replaced": "Your changes in {file} replace {marks}: {whose}.",
    "conflict": "{file} disagrees with {marks} made elsewhere: {whose}. Each is flagged until you choose, "
    "in marks.csv or `check mark`.",
    "emptied": "{file} has gone back to an older state, which lacks {marks}: {whose}. Nothing was removed. "
    "To remove a mark, use `check mark` or the newest marks.csv.",
}


@dataclass(frozen=True)
class _ReadRow:
    """What a row says about one answer."""

    number: int
    written: SheetRow  # as we wrote it; blank for a row that the teacher added
    before: SheetRow  # as we last read it in this file, or else as we wrote it
    now: SheetRow

    @property
    def has_mark(self) -> bool:
        return self.now.points is not None or bool(self.now.comment)


def import_marks(book: Gradebook) -> tuple[MarksFile, list[str]]:
    """Return marks.csv as it was read, and what the teacher should know. A row that cannot be used is refused."""
    files = [read_marks_file(book.out, name) for name in (CSV_NAME, WORKBOOK_NAME)]
    notes = []
    for file in files:
        if file.sheet:
            notes += _SheetImport(book, file).run()
    if files[0].guessed_encoding:
        notes.append(
            f"{files[0].path} is not UTF-8, so we had to guess its letters. Your text in it is unchanged, but check "
            'the comments on the feedback pages. To be safe, save it as "CSV UTF-8" and run this command again.'
        )
    return files[0], notes


class _SheetImport:
    def __init__(self, book: Gradebook, file: MarksFile) -> None:
        self._book, self._file = book, file
        self._name = file.path.name.lower()
        self._students = {student.id: student for student in book.rows(Student)}
        self._by_name = NameLookup((student, student.names) for student in self._students.values())
        self._written = {row.ref: row for row in book.rows(SheetRow, SheetRow.file == "")}
        self._seen = {row.ref: row for row in book.rows(SheetRow, SheetRow.file == self._name)}
        ours = (self._written[row.ref] for row in file.rows if row.ref in self._written)
        self._ours = {(row.whose, row.answer_id): row for row in ours}

    def run(self) -> list[str]:
        rows: dict[str, _ReadRow] = {}  # by ref
        edits: dict[tuple[Whose, AnswerId], _ReadRow] = {}
        problems = []
        for row in sorted(self._file.rows, key=lambda row: not row.has_mark):  # a blank copy of a row gives way
            try:
                for read in self._read(row):
                    first = rows.setdefault(read.now.ref, read)
                    if first is read and self._differences(read.before, read.now):
                        first = edits.setdefault((read.now.whose, read.now.answer_id), read)
                    if read.has_mark and self._differences(first.now, read.now):
                        raise Unusable(f"this answer has another mark in row {first.number}. Keep one.")
            except Unusable as problem:
                problems.append((row.number, f"{self._file.path}, row {row.number}: {problem}"))
        if problems:
            raise Unusable(*(problem for _, problem in sorted(problems)))
        for ref in self._seen.keys() - rows.keys():
            if ref.startswith(_ADDED):  # so that the same row counts if it is added again
                self._book.session.delete(self._seen[ref])
        return self._record(list(edits.values())) if edits else []

    def _read(self, row: Row) -> list[_ReadRow]:
        """One for each answer that the row is about. Those are also noted in the row."""
        is_ours = row.ref in self._written and not self._is_copied(row)
        answers = [self._written[row.ref]] if is_ours else self._as_if_written(row)
        row.answers = [(each.whose, each.answer_id) for each in answers]
        worth, typed = sum(each.max_points for each in answers), number(row["points"])
        if row["points"] and answers and (typed is None or typed < 0 or (typed > worth + ROUNDING and not row.flag)):
            raise Unusable(f"points must be a number from 0 to {points(worth)}, not {row['points'][:30]!r}.")
        if typed is not None and abs(typed - worth) <= ROUNDING:
            typed = worth

        found = []
        for each in (each for each in answers if each.answer_id in self._book.assignment.answers):
            # Points for a whole exercise are shared by what its answers are worth.
            share = typed if typed is None or len(answers) == 1 else typed * each.max_points / (worth or 1)
            now = SheetRow(**about(each), ref=each.ref, file=self._name, points=share, comment=row["comment"])
            now.flag = row.flag if is_ours else row.flag or each.flag
            written = each if is_ours else SheetRow(**about(each), ref=each.ref)
            found.append(_ReadRow(row.number, written, self._seen.get(each.ref, written), now))
        return found

    def _is_copied(self, row: Row) -> bool:
        """Whether the teacher copied one of our rows, and typed the names of another answer into it."""
        written = self._written[row.ref]
        if written.student_id is None:  # a mistyped name must not give the points to the whole group
            return row["student"].lower() != GROUP
        if row.names == (self._students[written.student_id].name, *written.answer_id):
            return False
        try:
            student, answers = self._named_in(row)
        except Unusable:
            return False  # the spreadsheet has damaged a name
        return (student.id, [answer.id for answer in answers]) != (written.student_id, [written.answer_id])

    def _as_if_written(self, row: Row) -> list[SheetRow]:
        """For a row that the teacher added, or that came from another output folder: a blank row for each answer.

        A row from another folder waits until its student is here, and is flagged if it shows another answer.
        """
        if row.is_empty:
            return []
        is_from_elsewhere = bool(row.ref) and row.ref not in self._written
        try:
            student, answers = self._named_in(row)
            results = [self._result_for(student, answer) for answer in answers]
        except Unusable:
            if is_from_elsewhere or not row.has_mark:
                return []
            raise
        blanks = []
        for result in results:
            own_row = self._ours.get((student.id, result.answer_id))
            ref = _ADDED + fingerprint(row.ref, own_row.ref if own_row else "", str(student.id), *result.answer_id)
            blank = SheetRow(**about(result), ref=ref)
            if is_from_elsewhere and len(results) == 1:
                blank.max_points = number(row["max_points"]) or blank.max_points
                if row["text"] and not self._file.reads_as(text_of(result.given, student.file), row["text"]):
                    blank.flag = ANSWER_CHANGED if row["points"] else ""
            blanks.append(blank)
        return blanks

    def _named_in(self, row: Row) -> tuple[Student, list[AskedAnswer]]:
        """The student and the answer. If the answer's cell is empty, all the answers of the exercise."""
        name, exercise_id, answer_name = row.names
        if name.lower() == GROUP:
            raise Unusable("it is for a group, and has no `ref` to say which. Use the group's own row in marks.csv.")
        exercises = {exercise.id: exercise for exercise in self._book.assignment.exercises if exercise.answers}
        students = self._by_name.find(name)
        if len(students) > 1:
            raise Unusable(f"{name[:60]!r} fits {' and '.join(each.name for each in students)}. Write one of those.")
        if not students:
            raise _unknown("student", name)
        answers = {each.name: each for each in exercises[_only_match("exercise", exercise_id, list(exercises))].answers}
        names = [_only_match("answer", answer_name, list(answers))] if answer_name else answers
        return students[0], [answers[name] for name in names]

    def _result_for(self, student: Student, asked: AskedAnswer) -> Result:
        on_it = (
            SavedResult.student_id == student.id,
            SavedResult.exercise == asked.exercise,
            SavedResult.answer == asked.name,
        )
        results = sorted(self._book.results(*on_it), key=lambda result: result.standing == "counts")
        return results[-1] if results else not_graded(student.id, asked)

    def _differences(self, before: SheetRow, now: SheetRow) -> set[str]:
        if before.points is None or now.points is None:
            has_same_points = before.points == now.points
        else:
            has_same_points = abs(before.points - now.points) <= ROUNDING
        is_same = {
            "points": has_same_points,
            "comment": self._file.reads_as(before.comment, now.comment),
            "flag": bool(before.flag) == bool(now.flag),
        }
        return {cell for cell in is_same if not is_same[cell]}

    def _record(self, edits: Sequence[_ReadRow]) -> list[str]:
        """Save the marks that these edits come to, and return what the teacher should know."""
        history, rubrics = self._book.marks(), self._book.rubrics()
        marks = []
        whose: dict[str, list[str]] = defaultdict(list)
        for edit in edits:
            student_id, id = edit.now.student_id, edit.now.answer_id
            outcome, mark = self._merge(edit, history.get((edit.now.whose, id), ()), rubrics[id])
            name = self._students[student_id].name if student_id else "a group"
            whose[outcome].append(f"{name} in exercise {id[0]} (row {edit.number})")
            marks += [mark] if mark else []
        self._book.record(Change(source=self._name), marks)
        self._book.put([edit.now for edit in edits])
        return [
            note.format(file=self._file.path.name, marks=plural(len(found), "mark"), whose=some_names(found))
            for outcome, note in _NOTES.items()
            if (found := whose[outcome])
        ]

    def _merge(self, edit: _ReadRow, history: Sequence[Mark], rubric: Rubric) -> tuple[str, Mark | None]:
        """What an edit does to the answer's mark: a key of _NOTES if it is worth a note, and any new mark."""
        now = edit.now
        mark = mark_on(now, history, rubric)
        in_gradebook = SheetRow(**about(now), ref="", points=mark.points, comment=mark.comment, flag=mark.flag)
        cells = self._differences(edit.before, now) & self._differences(in_gradebook, now)
        if not cells:
            return "", None
        if now.points is None and edit.written.points is None and ("points" in cells or not edit.has_mark):
            return "emptied", None  # it may be a copy from before the mark

        # A row that the teacher added may knowingly replace the mark that our own row shows.
        own_row = self._ours.get((now.whose, now.answer_id), edit.before)
        known = (edit.before, self._seen.get(own_row.ref, own_row))
        unknown = set.intersection(*(self._differences(each, in_gradebook) for each in known))
        flag = two_marks_flag(self._file.path.name, now.points, now.comment)
        if newer := self._newer_answer_with_a_mark(now, history):
            return "conflict", new_mark(newer, mark_on(newer, history, rubric).row, flag=flag)
        if cells & unknown - {"flag"}:
            return "conflict", new_mark(now, mark.row, flag=flag)
        outcome = "replaced" if "points" in cells and mark.points is not None else ""
        return outcome, new_mark(now, mark.row, **({"flag": mark.flag} | _changes(now, cells, mark.row, rubric)))

    def _newer_answer_with_a_mark(self, row: SheetRow, history: Sequence[Mark]) -> Result | None:
        """What the student has given since the row was written, if that has been marked too."""
        if not history or row.student_id is None:
            return None
        result = self._result_for(self._students[row.student_id], self._book.assignment.answers[row.answer_id])
        return result if not is_about(row, result) and any(is_about(mark, result) for mark in history) else None


def _changes(now: SheetRow, cells: set[str], mark: Mark | None, rubric: Rubric) -> dict[str, Any]:
    """What these edited cells do to a mark. The comment's cell also shows its rubric items.

    An item goes only if the points are emptied, or if other points are typed and its words are deleted too.
    """
    changes: dict[str, Any] = {cell: getattr(now, cell) for cell in cells}
    items, lines = (mark.items if mark else None) or [], [line.strip() for line in now.comment.splitlines()]
    if "comment" in cells:
        changes["comment"] = "\n".join(line for line in lines if line not in rubric.words_for(items))
        changes["is_individual"] = True  # or marking identical answers would give it to other students
    if {"points", "comment"} <= cells:
        changes["items"] = [item.id for item in rubric.in_use if item.id in items and item.say in lines] or None
    if "points" in cells and now.points is None:
        changes |= {"items": None, "flag": ""}
    return changes


def _only_match(column: str, typed: str, known: list[str]) -> str:
    """A spreadsheet turns 1.10 into 1.1, and a teacher may type TOTAL for total."""

    def plain(name: str) -> str | float:
        value = number(name)
        return " ".join(name.casefold().split()) if value is None else value

    matches = [typed] if typed in known else [name for name in known if plain(name) == plain(typed)]
    if len(matches) != 1:
        raise _unknown(column, typed)
    return matches[0]


def _unknown(column: str, typed: str) -> Unusable:
    if not typed:
        return Unusable(f"its `{column}` cell is empty. Fill it in, or delete the row.")
    return Unusable(f"there is no {column} {typed[:60]!r}. Write it as it is written in the results.")
