"""What one `check grade` does to the gradebook: it begins, saves each student as they are graded, and finishes.

With --add, all that the gradebook shows stays. Without it, other students and exercises are set aside, and repeating
the command with --add brings them back. Nothing is deleted.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, select

from checker.errors import Unusable
from checker.grade.result import AnswerResult, NotebookResult
from checker.gradebook.assignment import Assignment
from checker.gradebook.book import CELLS, Gradebook
from checker.gradebook.groups import GivenValue, join_groups
from checker.gradebook.marks import new_result
from checker.gradebook.names import Person, file_name, has_the_same_id, some_names
from checker.gradebook.tables import (
    IN_PLAY,
    Attempt,
    Details,
    Given,
    Note,
    Remembered,
    Run,
    SavedAssignment,
    SavedResult,
    Student,
)
from checker.judge.verdict import AnswerId
from checker.notebooks.cells import Cell
from checker.values.show import plural

_INPUTS = "inputs of student "  # with their id, the name of a row in Remembered


class GradedAnswer(NamedTuple):
    verdict: AnswerResult
    given: Given  # with its figures themselves, in base64
    unseen: str = ""  # a fingerprint of any content that `given` does not show
    value: GivenValue | None = None  # if it can be in a group


class GradedNotebook(NamedTuple):
    about: NotebookResult
    cells: tuple[Cell, ...]
    is_script: bool
    is_untouched: bool


@dataclass
class GradedAttempt:
    """One attempt as it comes from the grader, before it is saved."""

    fingerprint: str
    time: datetime | None
    details: Details
    answers: dict[AnswerId, GradedAnswer]
    notebooks: Sequence[GradedNotebook] = ()
    notes: list[Note] = field(default_factory=list)
    outside_files: Collection[str] = ()  # that it has used, apart from the course's and the student's

    @property
    def has_fault(self) -> bool:
        return any(answer.verdict.status == "fault" for answer in self.answers.values())


class Inputs(NamedTuple):
    """What a student's results were made from."""

    fingerprint: str
    outside_files: list[str]  # whose content is part of it


def known_as(people: Sequence[Person], known: Sequence[Student]) -> list[Student | None]:
    """For each person, the student whom the gradebook already has. An LMS's id counts for more than a name."""
    by_id: dict[str | None, list[Student]] = {}
    for student in known:
        by_id.setdefault(student.lms_id, []).append(student)
    by_name = {name: student for student in known for name in student.former_names}
    by_name |= {student.name: student for student in known}
    found: list[Student | None] = [None] * len(people)
    taken: set[Student] = set()
    # Those who have kept their name choose first, so that nobody takes another's place.
    for position, person in sorted(enumerate(people), key=lambda pair: pair[1].name not in by_name):
        namesake = by_name.get(person.name)
        same_id = [each for each in by_id.get(person.lms_id or "", ()) if has_the_same_id(each, person)]
        if free := [each for each in (namesake, *same_id) if each and each not in taken]:
            found[position] = free[0]
            taken.add(free[0])
    return found


def enrol(book: Gradebook, people: Sequence[Person]) -> list[Student]:
    """The student for each person. New ones are added, and one whom the LMS calls by another name takes that name."""
    known = book.rows(Student)
    files = {student.file.casefold() for student in known}
    names = {student.name for student in known}
    students = []
    for person, student in zip(people, known_as(people, known), strict=True):
        if student is None:
            student = Student(name=person.name, file=file_name(person.name, files))
            book.session.add(student)
        elif person.name not in names and person.lms_id:
            student.former_names = [*student.former_names, student.name]
            student.name, student.file = person.name, file_name(person.name, files)
        if person.lms_id:
            student.lms, student.lms_id = person.lms, person.lms_id
            student.full_name = person.full_name or student.full_name
        files.add(student.file.casefold())
        students.append(student)
    book.session.flush()
    return students


def last_inputs(book: Gradebook) -> dict[int, Inputs]:
    """For each student of the last command, by id, what their results were made from."""
    rows = book.rows(Remembered, Remembered.name.startswith(_INPUTS))
    return {int(row.name.removeprefix(_INPUTS)): Inputs(row.made_from, json.loads(row.text)) for row in rows}


def note_inputs(book: Gradebook, student_id: int, inputs: Inputs) -> None:
    text = json.dumps(inputs.outside_files)
    book.put([Remembered(name=f"{_INPUTS}{student_id}", made_from=inputs.fingerprint, text=text)])


def begin(
    book: Gradebook, assignment: Assignment, students: Sequence[Student], add: bool, unchanged: Collection[int] = ()
) -> list[str]:
    """Begin to grade these students on the assignment's exercises. Returns what the teacher should know.

    Those whose ids are in `unchanged` keep the results that they have from the last command.
    """
    kept_inputs = [f"{_INPUTS}{id}" for id in unchanged]
    book.session.execute(
        delete(Remembered).where(Remembered.name.startswith(_INPUTS), ~Remembered.name.in_(kept_inputs))
    )
    saved, notes = book.saved_assignment, []
    ids, exercises = [student.id for student in students], [exercise.id for exercise in assignment.graded]
    in_command = SavedResult.student_id.in_(ids) & SavedResult.exercise.in_(exercises)
    if saved:
        held = saved.catalogue
        shown = book.students()
        changed = [each.id for each in held.exercises if not each.asks_the_same(assignment.exercise(each.id))]
        if add:
            _refuse_to_add(book, students, SavedResult.exercise.in_(changed) & ~in_command)
        is_repeated = set(shown) == set(students) and [exercise.id for exercise in held.graded] == exercises
        book.set_standing("replaced", SavedResult.exercise.in_(changed))
        if not add:
            notes += _set_aside(book, ~in_command, set(shown) - set(students), held, assignment)
        elif is_repeated:
            notes += _bring_back(book, ~in_command)
    if add:
        exercises += book.session.scalars(
            select(SavedResult.exercise).where(SavedResult.standing.in_(IN_PLAY)).distinct()
        )
        kept = (each.model_copy(update={"is_left_out": each.id not in exercises}) for each in assignment.exercises)
        assignment = assignment.model_copy(update={"exercises": tuple(kept)})
    is_unchanged = saved and saved.catalogue.model_dump() == assignment.model_dump()
    book.outdate(set(ids).difference(unchanged) if is_unchanged else None)
    book.session.merge(SavedAssignment(id=1, catalogue=assignment, being_graded=[student.name for student in students]))
    return notes


def _refuse_to_add(book: Gradebook, students: Sequence[Student], outdated: ColumnElement[bool]) -> None:
    """Results can stay only if they are whole, and were graded with the answers and points that the course has now."""
    names = {name for student in students for name in (student.name, *student.former_names)}
    if book.saved_assignment and not names.issuperset(book.saved_assignment.being_graded):
        book.require_finished()
    first = select(SavedResult).where(outdated, SavedResult.standing == "counts").order_by(SavedResult.id).limit(1)
    if result := book.session.scalar(first):
        student = book.session.get_one(Student, result.student_id)
        raise Unusable(
            f"The points or answers of exercise {result.exercise} have changed since {student.name} was graded, "
            "or the course no longer has it. Grade the whole class again, without --add."
        )


def _set_aside(
    book: Gradebook, others: ColumnElement[bool], students: Collection[Student], held: Assignment, now: Assignment
) -> list[str]:
    book.set_standing("set_aside", others, SavedResult.standing.in_(IN_PLAY))
    left_out = {exercise.id for exercise in now.left_out}
    names = {
        "other student": sorted(student.name for student in students),
        "other exercise": [exercise.id for exercise in held.graded if exercise.id in left_out],
    }
    return [
        f"{book.out} also held results for {plural(len(listed), kind)}: {some_names(listed)}. They are now left out "
        "of the grades and reports. To get them back, run this command again with --add."
        for kind, listed in names.items()
        if listed
    ]


def _bring_back(book: Gradebook, others: ColumnElement[bool]) -> list[str]:
    is_set_aside = others & (SavedResult.standing == "set_aside")
    returning = book.rows(Student, Student.id.in_(select(SavedResult.student_id).where(is_set_aside)))
    book.set_standing("counts", is_set_aside)
    book.outdate([student.id for student in returning])
    outdated = set(book.rows(Student, Student.id.in_(select(SavedResult.student_id).where(others)))) - set(
        book.students()
    )
    notes = []
    if returning:
        notes.append(f"Brought back the earlier results of {some_names(sorted(each.name for each in returning))}.")
    if outdated:
        notes.append(
            f"The earlier results of {some_names(sorted(each.name for each in outdated))} were not brought back, "
            "because the course's points or answers have changed. Grade these students again, with --add."
        )
    return notes


def save_attempts(book: Gradebook, student_id: int, attempts: Sequence[GradedAttempt], add: bool) -> bool:
    """Save a student's attempts, the oldest first. Returns whether that adds new work to other work of theirs."""
    held = select(SavedResult.attempt_id).where(SavedResult.student_id == student_id, SavedResult.standing.in_(IN_PLAY))
    known = {attempt.fingerprint for attempt in book.rows(Attempt, Attempt.id.in_(held))} if add else set()
    exercises = {exercise for attempt in attempts for exercise, _ in attempt.answers}
    earlier = (SavedResult.student_id == student_id, SavedResult.exercise.in_(exercises))
    if not add:
        book.set_standing("replaced", *earlier)
    for graded in attempts:
        _save_attempt(book, student_id, graded)
    book.outdate([student_id])
    return bool(known) and any(attempt.fingerprint not in known for attempt in attempts)


def _save_attempt(book: Gradebook, student_id: int, graded: GradedAttempt) -> None:
    """Work that was graded before keeps its row, and gets new results."""
    session = book.session
    same = book.rows(Attempt, Attempt.student_id == student_id, Attempt.fingerprint == graded.fingerprint)
    if same:
        [attempt] = same
        attempt.details = graded.details
        exercises = {exercise for exercise, _ in graded.answers}
        notebooks = [notebook.about.notebook for notebook in graded.notebooks]
        on_it = (SavedResult.student_id == student_id, SavedResult.attempt_id == attempt.id)
        session.execute(delete(SavedResult).where(*on_it, SavedResult.exercise.in_(exercises)))
        session.execute(delete(Run).where(Run.attempt_id == attempt.id, Run.notebook.in_(notebooks)))
        is_outdated = Note.notebook.is_(None) | Note.notebook.in_(notebooks)
        session.execute(delete(Note).where(Note.attempt_id == attempt.id, is_outdated))
    else:
        attempt = Attempt(
            student_id=student_id, fingerprint=graded.fingerprint, time=graded.time, details=graded.details
        )
        session.add(attempt)
        session.flush()

    code = {}
    for about, cells, is_script, is_untouched in graded.notebooks:
        stored = book.keep(CELLS.dump_json(cells, exclude_defaults=True).decode())
        facts = {"is_script": is_script, "is_untouched": is_untouched}
        session.add(Run(attempt_id=attempt.id, notebook=about.notebook, about=about, cells=stored, **facts))
        code[about.notebook] = about.fingerprint
    for note in graded.notes:
        note.attempt_id = attempt.id
        session.add(note)
    notebooks_of = {exercise.id: exercise.notebook for exercise in book.assignment.exercises}
    results = []
    for id, (verdict, given, unseen, value) in graded.answers.items():
        if value and value.lists:
            given = given.model_copy(update={"lists": value.lists})
        if given.figures:
            given = given.model_copy(update={"figures": tuple(map(book.keep, given.figures))})
        result = new_result(student_id, id, verdict, given, unseen, code.get(notebooks_of.get(id[0], ""), ""))
        result.attempt_id = attempt.id
        results.append(result)
    join_groups(book, results, {id: answer.value for id, answer in graded.answers.items()})
    book.add_results(results)


def finish(book: Gradebook) -> None:
    book.session.get_one(SavedAssignment, 1).being_graded = []
