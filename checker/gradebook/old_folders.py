"""Converts an output folder from before the gradebook, once, when it is first opened.

Such a folder has a class.json, a JSON file for each student, and marks in the sheets and in marking.sqlite3. All of
these are copied to .check/before-gradebook/ first. Nothing else in the package knows of them.
"""

import contextlib
import json
import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from checker.errors import Unusable
from checker.files import fingerprint
from checker.grade.result import AnswerResult, NotebookResult
from checker.gradebook.assignment import AskedAnswer, AskedExercise, Assignment
from checker.gradebook.attention import on_replaced_work
from checker.gradebook.book import DATABASE, Gradebook
from checker.gradebook.marks import about, mark_on, new_mark, not_graded
from checker.gradebook.recording import GradedAnswer, GradedAttempt, GradedNotebook, enrol, save_attempts
from checker.gradebook.rubric import Rubric, levels_for
from checker.gradebook.score import scores
from checker.gradebook.sheet import CSV_NAME, WORKBOOK_NAME, Row, read_marks_file, sheet_path
from checker.gradebook.spreadsheets import number
from checker.gradebook.tables import (
    Attempt,
    Change,
    Decision,
    Details,
    Given,
    Lateness,
    Mark,
    Note,
    Remembered,
    Result,
    SavedAssignment,
    SavedResult,
    SavedRubric,
    SheetRow,
    Student,
)
from checker.notebooks.cells import Cell

COPY = Path(".check", "before-gradebook")
_STORES = ("students", "set_aside", "written", "marking.sqlite3", "marking.sqlite3-journal", "class.json")
_DRAFT = DATABASE.with_suffix(".converting")
_NOTHING = fingerprint()[:10]  # the digest of an answer without a value

Json = dict[str, Any]
OldId = tuple[str, str, str]  # the student's name, the exercise and the answer
OldAnswers = dict[OldId, tuple[Result, str]]  # each result, with the digest by which old marks know it
PageEntries = dict[str, dict[Any, Json]]  # what `check mark` had saved, by its kind and its key


@dataclass(frozen=True)
class _OldStudent:
    name: str
    full_name: str | None
    lms: str | None
    lms_id: str | None


def convert(out: Path) -> None:
    """The caller holds the folder's lock. The gradebook gets its name only when it is whole."""
    private = out / ".check"
    for path in [*(private / name for name in _STORES), out / "grades.csv", *_sheets(out)]:
        (out / COPY).mkdir(exist_ok=True)
        if path.is_dir():
            shutil.copytree(path, out / COPY / path.name, dirs_exist_ok=True)
        elif path.exists():
            shutil.copyfile(path, out / COPY / path.name)
    for leftover in private.glob(f"{_DRAFT.name}*"):
        leftover.unlink()
    book = Gradebook(out, _DRAFT)
    with book.transaction():
        answers = _convert_results(book, _read(private / "class.json"))
        page = _page_entries(private / "marking.sqlite3")
        _convert_sheet_rows(book, answers, page, _convert_page_marks(book, answers, page))
        _keep_least_scores(book, private)
        grades = out / "grades.csv"
        if grades.exists():
            ours = _as_written(grades) or [_fingerprint_of(grades)]  # the first release kept no note of it
            book.session.add(Remembered(name=grades.name, made_from="", text=" ".join(ours)))
    (out / _DRAFT).replace(out / DATABASE)
    for path in (private / name for name in _STORES):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _sheets(out: Path) -> list[Path]:
    return [sheet_path(out, name) for name in (CSV_NAME, WORKBOOK_NAME)]


def _read(path: Path) -> Json:
    try:
        document: Json = json.loads(path.read_bytes())
    except ValueError:
        raise Unusable(f"{path} is damaged. Put a copy in its place, or delete it and grade again.") from None
    return document


def _as_written(path: Path) -> list[str]:
    note = path.parent / ".check" / "written" / f"{path.name}.txt"
    return note.read_text(encoding="ascii").split() if note.exists() else []


def _fingerprint_of(path: Path) -> str:
    return fingerprint(path.read_bytes().replace(b"\r\n", b"\n"))


def _convert_results(book: Gradebook, held: Json) -> OldAnswers:
    private = book.out / ".check"
    paths = {name: private / "students" / f"{file}.json" for name, file in held["files"].items()}
    shown = [_read(path) for path in paths.values() if path.exists()]
    set_aside = [_read(path) for path in sorted(private.glob("set_aside/*.json"))]
    assignment = _assignment(held, shown + set_aside)
    unfinished = [] if held.get("is_complete") else held.get("being_graded") or list(paths)
    lost = [name for name, path in paths.items() if not path.exists()]
    book.session.add(SavedAssignment(id=1, catalogue=assignment, being_graded=list(dict.fromkeys(unfinished + lost))))

    answers = {}
    for records in (set_aside, shown):  # in this order, so that a student whom the LMS renamed ends with the new name
        people = [
            _OldStudent(r["student"], r["name"], r["lms"], r["lms_id"]) for r in (each["result"] for each in records)
        ]
        for record, student in zip(records, enrol(book, people), strict=True):
            name = record["result"]["student"]
            student.file = held["files"].get(name, student.file)
            if name in held.get("extensions", {}):
                student.extension = datetime.fromisoformat(held["extensions"][name])
            graded = _attempt(record, is_set_aside=records is set_aside)
            save_attempts(book, student.id, [graded], add=records is set_aside)
            [attempt] = book.rows(Attempt, Attempt.student_id == student.id, Attempt.fingerprint == graded.fingerprint)
            attempt.lateness = _lateness(record)
            for result in book.results(SavedResult.student_id == student.id, SavedResult.attempt_id == attempt.id):
                given = record["given"][result.exercise][result.answer]
                answers[name, result.exercise, result.answer] = result, given["digest"]
                if records is set_aside:
                    fits = _still_fits(record, result.exercise, assignment)
                    book.set_standing("set_aside" if fits else "replaced", SavedResult.id == result.id)
            for asked in (asked for exercise in assignment.graded for asked in exercise.answers):
                answers.setdefault((name, *asked.id), (not_graded(student.id, asked), _NOTHING))
    return answers


def _assignment(held: Json, records: list[Json]) -> Assignment:
    """An exercise that the folder does not show is known from the results that were set aside, if at all."""
    results = {exercise["id"]: exercise for record in reversed(records) for exercise in record["result"]["exercises"]}
    slots: dict[str, dict[str, Json]] = {}
    for slot in held["slots"]:
        slots.setdefault(slot["exercise"], {})[slot["answer"]] = slot
    left_out = held.get("left_out") or {}
    exercises = []
    for id in (*slots, *left_out):
        result = results.get(id, {})
        verdicts = {answer["name"]: answer for answer in result.get("answers", ())}
        its_slots = slots.get(id) or {name: {"points": verdict["max_score"]} for name, verdict in verdicts.items()}
        answers = tuple(
            AskedAnswer(
                exercise=id,
                name=name,
                points=slot["points"],
                label=verdicts.get(name, {}).get("label"),
                is_hidden=verdicts.get(name, {}).get("hidden", False),
                is_code=slot.get("is_code", False),
                rubric=slot.get("rubric"),
                items=tuple((item["say"], item["points"]) for item in slot.get("items", ())),
            )
            for name, slot in its_slots.items()
        )
        exercise = AskedExercise(
            id=id,
            notebook=result.get("notebook") or left_out.get(id, ""),
            answers=answers,
            title=result.get("title"),
            task=next((slot.get("task") for slot in its_slots.values()), None),
            is_left_out=id in left_out,
        )
        exercises.append(exercise)
    return Assignment(
        title=held["title"],
        exercises=tuple(exercises),
        has_penalties=held.get("has_penalties", False),
        given_code=held.get("given", ()),
        may_lack_exercises=held.get("left_out") is None,
    )


def _still_fits(record: Json, exercise_id: str, assignment: Assignment) -> bool:
    [answers] = [each["answers"] for each in record["result"]["exercises"] if each["id"] == exercise_id]
    then = tuple(AskedAnswer(exercise=exercise_id, name=each["name"], points=each["max_score"]) for each in answers)
    return AskedExercise(id=exercise_id, notebook="", answers=then).asks_the_same(assignment.exercise(exercise_id))


def _attempt(record: Json, is_set_aside: bool) -> GradedAttempt:
    result = record["result"]
    answers = {}
    for exercise in result["exercises"]:
        for verdict in map(AnswerResult.model_validate, exercise["answers"]):
            given = record["given"][exercise["id"]][verdict.name]
            # Only text for review can be fingerprinted as a new run will. Other marks find their answer by its code.
            unseen = "" if verdict.status == "needs_review" or given["digest"] == _NOTHING else given["digest"]
            if verdict.diagnosis != "not_graded":
                answers[exercise["id"], verdict.name] = GradedAnswer(verdict, Given.model_validate(given), unseen)
    notebooks = []
    for about_it in map(NotebookResult.model_validate, result["notebooks"]):
        name = about_it.notebook
        quoted = [{"number": cell, "source": source} for cell, source in record.get("code", {}).get(name, {}).items()]
        cells = tuple(map(Cell.model_validate, record.get("cells", {}).get(name) or quoted))
        notebooks.append(
            GradedNotebook(about_it, cells, name in record.get("scripts", ()), name in record.get("untouched", ()))
        )
    details = Details(
        number=result["attempt"],
        of=result["attempts"],
        submitted=result["submitted"],
        is_labelled_late=result["late"],
        feedback_name=record.get("feedback_name"),
        passed_over=result["passed_over"],
        fingerprints=result["fingerprints"],
    )
    time = None
    with contextlib.suppress(ValueError):
        time = datetime.fromisoformat(result["submitted"] or "")
    identity = fingerprint(json.dumps(record), str(is_set_aside))
    return GradedAttempt(identity, time, details, answers, notebooks, list(_notes(record)))


def _notes(record: Json) -> Iterator[Note]:
    for message in record["result"]["notes"]:
        yield Note(kind="feedback", message=message)
    for notebook, obstacles in record.get("obstacles", {}).items():
        for obstacle in obstacles:
            yield Note(kind="attention", notebook=notebook, **obstacle)
    if record.get("over_limit"):
        yield Note(kind="look", message="A cell went over a limit, or crashed the kernel")
    if record.get("has_weaker_late_attempt"):
        yield Note(kind="feedback", message="you also handed in a late attempt. This earlier one is worth as much.")
    if record.get("replaced_score") is not None:
        yield Note(kind="attention", reason="replaced_work", message=on_replaced_work(record["replaced_score"]))
    if record.get("other_attempt_differs"):
        message = (
            "Two attempts were compared by their automatic scores, but their answers for you to mark differ. "
            "If the other attempt would score higher, adjust the total in `check mark`."
        )
        yield Note(kind="attention", reason="other_attempt", message=message)


def _lateness(record: Json) -> Lateness:
    old = record.get("lateness")
    if old is None:
        return Lateness(is_late=record["result"]["late"])
    if old["days"] is None:
        return Lateness(extension=old["extension"]) if old["extension"] else Lateness(is_late=True, lacks_time=True)
    return Lateness(is_late=True, days=old["days"], share=old["share"], extension=old["extension"])


def _keep_least_scores(book: Gradebook, private: Path) -> None:
    """A late attempt was never worth less than an earlier one, of which the folder has only the automatic score."""
    for scored in scores(book, book.students()):
        floor = (_read(private / "students" / f"{scored.student.file}.json").get("lateness") or {}).get("floor")
        earned = sum(exercise.score or 0 for exercise in scored.result.exercises)
        if floor and earned - scored.result.penalty < floor:
            share = max(earned - floor, 0) / scored.result.max_score
            scored.attempt.lateness = scored.attempt.lateness.model_copy(update={"share": share})


def _page_entries(path: Path) -> PageEntries:
    entries: PageEntries = {kind: {} for kind in ("PageMark", "InSheet", "Rubric", "Decision")}
    if path.exists() and path.stat().st_size:
        try:
            with contextlib.closing(sqlite3.connect(path)) as store:
                for kind, key, content in store.execute("SELECT kind, key, content FROM entries"):
                    entries[kind][tuple(json.loads(key))] = json.loads(content)
        except sqlite3.Error as error:
            raise Unusable(f"The marks in {path} cannot be used: {error}.") from None
    return entries


def _convert_page_marks(book: Gradebook, answers: OldAnswers, page: PageEntries) -> dict[OldId, Mark]:
    """Record the rubrics, decisions and marks of `check mark`, and return the marks."""
    students = {name: each.id for each in book.rows(Student) for name in (*each.former_names, each.name)}
    decided: list[Mark | SavedRubric | Decision] = []
    for (exercise, answer), rubric in page["Rubric"].items():
        asked = book.assignment.answers.get((exercise, answer))
        levels = [item for item in rubric["items"] if item["is_a_level"]]
        for item, level in zip(levels, levels_for(asked.points if asked else 0), strict=False):
            item["as_in_course"] = level
        decided.append(SavedRubric(exercise=exercise, answer=answer, rubric=Rubric.model_validate(rubric)))
    for (name,), decision in page["Decision"].items():
        decided += [Decision(student_id=students[name], **decision)] if name in students else []

    marks = {}
    for id, old in page["PageMark"].items():
        (name, exercise, answer), content = id, dict(old)
        digest = content.pop("digest")
        if id in answers and answers[id][1] == digest:
            marks[id] = new_mark(answers[id][0], None, **content)
        elif name in students:  # it is on an answer that the folder no longer has, so it will be flagged
            on_it = {"exercise": exercise, "answer": answer, "fingerprint": digest, "work": digest}
            marks[id] = Mark(student_id=students[name], **on_it, **content)
    book.record(Change(source="check mark"), [*decided, *marks.values()])
    return marks


def _convert_sheet_rows(book: Gradebook, answers: OldAnswers, page: PageEntries, marks: Mapping[OldId, Mark]) -> None:
    """Note what each row of the sheets was written from.

    What the teacher has typed there since is then an edit, which the next import takes in like any other.
    """
    csv, workbook = (read_marks_file(book.out, name) for name in (CSV_NAME, WORKBOOK_NAME))
    in_csv, in_workbook = ({row.ref: row for row in file.rows} for file in (csv, workbook))
    is_csv_ours = bool(csv.rows) and _fingerprint_of(csv.path) in _as_written(csv.path)
    rubrics, from_csv = book.rubrics(), []
    for id, (result, digest) in answers.items():
        ref = f"m1-{fingerprint(*id)[:10]}-{digest}"
        row = in_csv.get(ref) or in_workbook.get(ref)
        if row is None or result.answer_id not in rubrics:
            continue
        written = SheetRow(**about(result), ref=ref)
        written.max_points = number(row["max_points"]) or written.max_points
        seen = page["InSheet"].get(id)
        if seen and seen["values"]:
            written.points, written.comment = _last_in_sheet(row, seen["values"])
            if id in marks and seen["page_mark"] == page["PageMark"][id]:
                written.flag = mark_on(result, [marks[id]], rubrics[result.answer_id]).flag
        elif id not in marks and is_csv_ours and ref in in_csv and row.has_mark:
            # So that another mark in the workbook is a later edit, and no conflict.
            written.points, written.comment, written.flag = number(row["points"]), row["comment"], row.flag
            from_csv.append(new_mark(written, None, points=written.points, comment=written.comment, flag=written.flag))
        book.session.add(written)
    book.record(Change(source=CSV_NAME), from_csv)


def _last_in_sheet(row: Row, values: list[tuple[float | None, str]]) -> tuple[float | None, str]:
    """The points and the comment that the row was written with. An old copy of the sheet has earlier ones."""
    cells = (number(row["points"]), row["comment"].split())
    earlier = (each for each in [(None, ""), *values] if (each[0], each[1].split()) == cells)
    return next(earlier, values[-1])
