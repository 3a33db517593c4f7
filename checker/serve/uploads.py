"""Receives a hand-in or a check, within the limits, and says how it stands."""

import hashlib
import os
import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

import pathvalidate
from sqlalchemy import delete, select
from sqlalchemy.orm import Session
from werkzeug.datastructures import FileStorage
from werkzeug.exceptions import Conflict, ServiceUnavailable, TooManyRequests

from checker.errors import Unusable
from checker.grade.result import CheckResult
from checker.gradebook.names import MAX_FILE_NAME_BYTES, file_name
from checker.notebooks.folders import may_be_notebook
from checker.serve.assignments import Assignment
from checker.serve.grading import Grading
from checker.serve.tables import FirstFeedback, Person, Upload, now
from checker.student.protocol import Receipt, ReceivedFile, Reply
from checker.teacher.deadlines import lateness_of
from checker.teacher.downloads import FoundAttempt
from checker.values.show import plural

MAX_FILES = 50
MAX_HAND_INS = 200  # of one student for one assignment
MAX_BYTES_HANDED_IN = 500_000_000  # likewise
MAX_WAITING_CHECKS = 3
_HOUR = timedelta(hours=1)


def receive(
    assignment: Assignment, person: Person, sent: Sequence[FileStorage], exercises: Sequence[str] | None = None
) -> Upload:
    """Keep a hand-in, or with `exercises` a check. When this returns, not even a power cut loses it."""
    time, files, is_check = now(), _read(sent), exercises is not None
    try:
        assignment.version.course.exercises(exercises or ())
    except Unusable as problem:
        raise Unusable(f"{problem} The course may have changed. Download the starter again.") from None
    extension = assignment.extension_of(person.id)
    is_closed = assignment.is_released_to(person.id)
    id = "-".join(secrets.token_hex(2) for _ in range(4))
    with assignment.store.change() as session:
        theirs = select(Upload).where(Upload.assignment == assignment.name, Upload.person_id == person.id)
        earlier = session.scalars(theirs).all()
        hand_ins, size = [each for each in earlier if each.attempt], sum(map(len, files.values()))
        feedback_at = _next_feedback(assignment, earlier, time) if person.role == "student" else time
        if is_check:
            _refuse_a_check(assignment, earlier, feedback_at, time)
        else:
            _refuse_a_hand_in(hand_ins, size, is_closed)
        attempt = None if is_check else len(hand_ins) + 1
        folder = f".check/checks/{id}" if is_check else f"submissions/{file_name(person.id, ())}/{attempt}-{id}"
        _forget_old_checks(session, earlier, time)
        try:
            _write_durably(assignment.out, Path(folder), files)
        except OSError as error:
            raise ServiceUnavailable(f"The server cannot store it: {error.strerror}. Tell your teacher.") from None
        upload = Upload(
            id=id,
            assignment=assignment.name,
            person_id=person.id,
            time=time,
            folder=folder,
            size=size,
            attempt=attempt,
            exercises=list(exercises or ()),
            feedback_at=feedback_at,
        )
        upload.receipt = None if is_check else _receipt(assignment, upload, files, extension).model_dump_json()
        session.add(upload)
    return upload


def _read(sent: Sequence[FileStorage]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for file in (file for file in sent if file.filename):
        own_name = str(file.filename).replace("\\", "/").rpartition("/")[2].lstrip(".~ ")
        stem, ending = os.path.splitext(own_name)  # noqa: PTH122 (a Path cannot hold every name)
        stem = stem.encode(errors="replace")[:MAX_FILE_NAME_BYTES].decode(errors="ignore")
        name = pathvalidate.sanitize_filename(stem + ending[:20], "_")
        if name.casefold() in map(str.casefold, files):
            raise Unusable(f"Two of the files are called {name}. Rename one.")
        files[name or "file"] = file.read()
    if len(files) > MAX_FILES:
        raise Unusable(f"That is more than {MAX_FILES} files. Put them into a zip.")
    if not any(content and (may_be_notebook(name) or name.lower().endswith(".zip")) for name, content in files.items()):
        raise Unusable("There is no notebook in that. Choose your saved .ipynb file, or a zip that has it.")
    return files


def _next_feedback(assignment: Assignment, earlier: Sequence[Upload], time: datetime) -> datetime | None:
    """When the teacher's limit allows feedback again. None if it allows none. Our own faults do not count."""
    limit = assignment.version.course.catalogue.checks_per_hour
    given = sorted(each.feedback_at for each in earlier if each.feedback_at and not each.has_fault)
    if limit == 0:
        return None
    return time if limit is None or len(given) < limit else max(time, given[-limit] + _HOUR)


def _refuse_a_check(
    assignment: Assignment, earlier: Sequence[Upload], allowed: datetime | None, time: datetime
) -> None:
    if allowed is None:
        raise TooManyRequests("Your teacher has turned checks off for this assignment. You can still hand in.")
    if allowed > time:
        limit = plural(assignment.version.course.catalogue.checks_per_hour or 0, "check")
        when = _in_words(assignment, allowed)
        raise TooManyRequests(
            f"Your teacher allows {limit} an hour. Check again at {when}. You can hand in at any time."
        )
    if sum(not each.is_checked and not each.attempt for each in earlier) >= MAX_WAITING_CHECKS:
        raise TooManyRequests(f"{MAX_WAITING_CHECKS} of your checks are still waiting. Try again when they are done.")


def _refuse_a_hand_in(hand_ins: Sequence[Upload], size: int, is_closed: bool) -> None:
    if hand_ins and is_closed:
        raise Conflict(
            "Your marks have been released, so this takes no further work. Ask your teacher for an extension."
        )
    if len(hand_ins) >= MAX_HAND_INS or size + sum(each.size for each in hand_ins) > MAX_BYTES_HANDED_IN:
        limits = f"{MAX_HAND_INS} hand-ins or {MAX_BYTES_HANDED_IN // 10**6} MB"
        raise TooManyRequests(f"That is past the limit of {limits} for one assignment. Send it to your teacher.")


def _forget_old_checks(session: Session, earlier: Sequence[Upload], time: datetime) -> None:
    """A check matters only while it counts towards the limit."""
    old = [each.id for each in earlier if each.is_checked and not each.attempt and each.time < time - 2 * _HOUR]
    session.execute(delete(FirstFeedback).where(FirstFeedback.upload_id.in_(old)))
    session.execute(delete(Upload).where(Upload.id.in_(old)))


def _write_durably(out: Path, folder: Path, files: dict[str, bytes]) -> None:
    (out / folder).mkdir(parents=True)
    for name, content in files.items():
        (out / folder / name).write_bytes(content)
    for path in (*(folder / name for name in files), folder, *folder.parents):
        descriptor = os.open(out / path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _receipt(assignment: Assignment, upload: Upload, files: dict[str, bytes], extension: datetime | None) -> Receipt:
    version = assignment.version
    lateness = lateness_of(FoundAttempt((), upload.time), version.due, extension, version.course.catalogue.late)
    listed = [
        ReceivedFile(name=name, size=len(data), sha256=hashlib.sha256(data).hexdigest()) for name, data in files.items()
    ]
    return Receipt(
        code=upload.id,
        student=upload.person_id,
        assignment=assignment.title,
        attempt=upload.attempt or 0,
        time=version.local(upload.time).isoformat(timespec="seconds"),
        is_late=bool(lateness.is_late),
        files=tuple(listed),
    )


def is_withheld(assignment: Assignment, upload: Upload) -> bool:
    is_limited = assignment.version.course.catalogue.checks_per_hour is not None
    is_due = upload.feedback_at is not None and upload.feedback_at <= now()
    return is_limited and not is_due and not assignment.is_released_to(upload.person_id)


def reply_on(assignment: Assignment, upload: Upload, grading: Grading) -> Reply:
    receipt = Receipt.model_validate_json(upload.receipt) if upload.receipt else None
    reply = Reply(id=upload.id, receipt=receipt, state="waiting")
    if is_withheld(assignment, upload):
        when = f"at {_in_words(assignment, upload.feedback_at)}" if upload.feedback_at else "with the marks"
        message = f"It counts like any other hand-in. Your teacher limits checks, so its feedback comes {when}."
        return reply.model_copy(update={"state": "withheld", "message": message})
    feedback = assignment.store.row(FirstFeedback, upload.id) if upload.is_checked else None
    if feedback:
        return reply.model_copy(update={"state": "done", "result": CheckResult.model_validate_json(feedback.result)})
    ahead = grading.queue.ahead_of(upload.id)
    message = f"It is in the queue, behind {plural(ahead, 'other')}." if ahead else "It is being checked."
    waited = (now() - upload.time).total_seconds()
    return reply.model_copy(update={"message": message, "wait_seconds": min(0.1 + 0.15 * ahead + 0.05 * waited, 10)})


def _in_words(assignment: Assignment, time: datetime) -> str:
    """The next whole minute, so that whoever waits until then is not too early."""
    return f"{assignment.version.local(time + timedelta(seconds=59)):%H:%M %Z}"
