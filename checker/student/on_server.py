"""Has the server of a release without a key check a student's work."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from checker.catalogue.course import Course
from checker.catalogue.shape import Exercise, by_notebook
from checker.errors import Unusable
from checker.files import fingerprint
from checker.grade.grader import HandedIn
from checker.grade.result import CheckResult, total
from checker.judge.verdict import DONE
from checker.notebooks.cells import Notebook, Submission
from checker.student import upload
from checker.student.client import Client

_CELL_OR_QUOTED_CODE = re.compile(r"`[^`]*`|\b([Cc])ell (\d+)\b")


def check_on_server(
    client: Client, course: Course, exercises: Sequence[Exercise], handed_in: HandedIn, path: Path | None
) -> CheckResult:
    """Sends the notebooks of these exercises, which `find_work` has found at `path`, and waits for the result."""
    if not exercises:  # to the server, none would mean all
        return CheckResult(score=0, max_score=0, exercises=())
    work = upload.readable(handed_in, by_notebook(exercises))
    files = upload.packed(course, work, upload.as_saved(course, upload.scripts(work), path), client.access.token)
    upload.require_small(files, work)
    reply = client.wait_for(client.check(files, [exercise.id for exercise in exercises]))
    if reply.result is None:
        raise Unusable(reply.message or "The server gave no feedback. Try again later.")
    own_names = {notebook: submission.notebook.name for notebook, submission in work.items()}
    notebooks = [n.model_copy(update={"file": own_names.get(n.notebook, n.file)}) for n in reply.result.notebooks]
    return _only(exercises, reply.result).model_copy(update={"notebooks": tuple(notebooks)})


@dataclass
class RepeatedChecks:
    """Checks one file again and again. A teacher may limit checks, so none is spent on code that has its result."""

    client: Client
    course: Course
    path: Path | None = None
    _latest: dict[frozenset[str], tuple[Submission, CheckResult]] = field(default_factory=dict)  # by its notebooks

    def check(self, exercises: Sequence[Exercise], handed_in: HandedIn) -> CheckResult:
        notebooks = frozenset(by_notebook(exercises))
        if not notebooks:
            return check_on_server(self.client, self.course, exercises, handed_in, self.path)
        work = next(iter(upload.readable(handed_in, notebooks).values()))
        sent, result = self._latest.get(notebooks, (None, None))
        asked = exercises
        if sent and result and _code_of(sent) == _code_of(work):
            if _still_holds(result, exercises, sent.notebook, work.notebook):
                return _with_cell_names(_only(exercises, result), sent.notebook, work.notebook)
            # "Run All" asks about each exercise in turn, and one more check can answer them all.
            asked = [exercise for exercise in self.course.exercises() if exercise.notebook in notebooks]
        result = check_on_server(self.client, self.course, asked, handed_in, self.path)
        self._latest[notebooks] = work, result
        return _with_cell_names(_only(exercises, result), work.notebook, work.notebook)


def awaits_text(result: CheckResult, exercises: Sequence[Exercise]) -> bool:
    """Whether an answer in a text cell is still to be written."""
    texts = {(e.id, answer.key) for e in exercises for answer in e.answers if answer.own_cell == "markdown"}
    return any((e.id, a.name) in texts and a.status not in DONE for e in result.exercises for a in e.answers)


def _code_of(work: Submission) -> str:
    notebook = work.notebook
    lines = [cell.number for cell in notebook.code] if notebook.is_script else []  # messages name them
    return fingerprint(work.files.digest, str(lines), *(cell.source.strip() for cell in notebook.code))


def _still_holds(result: CheckResult, exercises: Sequence[Exercise], sent: Notebook, now: Notebook) -> bool:
    """Whether the result, which is for the same code, says all that a new check of these exercises would."""
    judged = {exercise.id for exercise in result.exercises if exercise.status != "fault"}
    texts_then, texts_now = ([cell.source for cell in each.cells if not cell.is_code] for each in (sent, now))
    has_new_text = texts_then != texts_now and awaits_text(result, exercises)
    return all(exercise.id in judged for exercise in exercises) and not has_new_text


def _only(exercises: Sequence[Exercise], result: CheckResult) -> CheckResult:
    by_id = {exercise.id: exercise for exercise in result.exercises}
    if missing := [exercise.id for exercise in exercises if exercise.id not in by_id]:
        raise Unusable(f"The server's course has no exercise {missing[0]}. Download the course again.")
    kept = tuple(by_id[exercise.id] for exercise in exercises)
    return result.model_copy(
        update={"exercises": kept, "score": total(kept), "max_score": sum(exercise.max_score for exercise in kept)}
    )


def _with_cell_names(result: CheckResult, sent: Notebook, now: Notebook) -> CheckResult:
    """A server counts cells from the top of what it was sent. This calls them what the student knows them by now."""
    names = {then.number: str(now.place(cell.number)) for then, cell in zip(sent.code, now.code, strict=True)}
    exercises = []
    for exercise in result.exercises:
        answers = [a.model_copy(update={"message": _renamed(a.message, names)}) for a in exercise.answers]
        exercises.append(exercise.model_copy(update={"answers": tuple(answers)}))
    notes = tuple(_renamed(note, names) for note in result.notes)
    return result.model_copy(update={"exercises": tuple(exercises), "notes": notes})


def _renamed(text: str, names: Mapping[int, str]) -> str:
    def name(found: re.Match[str]) -> str:
        first_letter, number = found.groups()
        known = names.get(int(number or 0), "")
        return first_letter + known[1:] if known.startswith("cell") else found[0]

    return _CELL_OR_QUOTED_CODE.sub(name, text)
