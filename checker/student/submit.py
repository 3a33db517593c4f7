"""`check submit` and `check.submit()`: hands work in to the course's server, and words the receipt."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from rich.text import Text

from checker.catalogue.course import Course
from checker.catalogue.shape import Server
from checker.errors import Unusable
from checker.grade.grader import HandedIn
from checker.grade.terminal import line, result_lines
from checker.student import upload
from checker.student.checking import find_work
from checker.student.client import Client
from checker.student.progress import record
from checker.student.protocol import Receipt, Reply

NOT_HANDED_IN = "NOT handed in: you have no receipt."


@contextlib.contextmanager
def until_the_receipt() -> Iterator[None]:
    """Whatever stops this block, the student is first told that the work is not in."""
    try:
        yield
    except Unusable as problem:
        raise Unusable(NOT_HANDED_IN, *problem.args) from None
    except KeyboardInterrupt:
        raise Unusable(NOT_HANDED_IN, "You stopped it. Hand in again: doing so twice does no harm.") from None
    except Exception as error:
        raise Unusable(NOT_HANDED_IN, f"{type(error).__name__}: {error}") from error


def server_of(course: Course) -> Server:
    if course.catalogue.server is None:
        raise Unusable("This course names no server to hand in to. Hand in the way that your teacher has told you.")
    return course.catalogue.server


def work_to_hand_in(course: Course, path: Path | None) -> HandedIn:
    """Each notebook of the course that the student has, even one with only hidden answers."""
    exercises = course.exercises(hidden=True)
    present = [exercise for exercise in exercises if path or course.starter(exercise.notebook).exists()]
    return find_work(course, present or exercises, path)


@dataclass(frozen=True)
class HandIn:
    """Work that the server has."""

    client: Client
    course: Course
    receipt: Receipt
    reply: Reply
    notes: list[str]

    def receipt_lines(self) -> Iterator[Text]:
        receipt = self.receipt
        yield line(f"Handed in: {receipt.assignment}, attempt {receipt.attempt}, as {receipt.student}.", "green")
        when = receipt.time.replace("T", " ")
        late = " That is after the deadline." if receipt.is_late else ""
        yield line(f"Receipt {receipt.code}, at {when}.{late}", "yellow" if late else "")
        for file in receipt.files:
            yield line(f"  {file.name}, {file.size:,} bytes, SHA-256 {file.sha256[:16]}", "dim")
        yield from (line(f"Note: {note}", "yellow") for note in self.notes)
        if self.reply.page:
            yield line(f"See it at {self.reply.page}")

    def with_feedback(self) -> Reply:
        """Waits for the feedback. Nothing that happens now undoes the hand-in, so nothing is raised."""
        try:
            reply = self.client.wait_for(self.reply)
        except KeyboardInterrupt:
            return self.reply.model_copy(update={"message": "Its feedback will be on the server's page."})
        except Unusable as problem:
            return self.reply.model_copy(update={"message": f"Its feedback will be on the server's page. {problem}"})
        if reply.result:
            record(self.course.root, reply.result)
        return reply


def hand_in(client: Client, course: Course, handed_in: HandedIn, saved: Mapping[str, bytes]) -> HandIn:
    """Sends the notebooks as they are `saved`, or without their outputs if they are too large."""
    work = upload.readable(handed_in, course.catalogue.notebooks)
    notes = [f"{name} is not in this hand-in." for name in course.catalogue.notebooks if name not in work]
    if any(client.access.token.encode() in content for content in saved.values()):
        notes.append("your notebook has your link, which was not sent. Take it out, since it signs anyone in as you.")
    files = upload.packed(course, work, saved, client.access.token)
    if upload.is_too_large(files):
        scripts = {name: content for name, content in saved.items() if name in upload.scripts(work)}
        files = upload.packed(course, work, scripts, client.access.token)
        notes.append("it went without its outputs, which were too large. Grading runs it again, so nothing is lost.")
    upload.require_small(files, work)
    reply = client.hand_in(files)
    if reply.receipt is None:
        raise Unusable(reply.message or "The server gave no reason. Try again.")
    return HandIn(client, course, reply.receipt, reply, notes)


def feedback_lines(reply: Reply) -> Iterator[Text]:
    if reply.result:
        yield from result_lines(reply.result)
    else:
        yield line(f"Your work is handed in. {reply.message}")
