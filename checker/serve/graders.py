"""Grades uploads with one version of a course, and keeps the kernels of the last few versions warm."""

import contextlib
import functools
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from checker.grade.courses_solution import CoursesSolution
from checker.grade.grader import Grader, with_causes
from checker.gradebook.folder import SAVED_RUNS
from checker.gradebook.recording import GradedAttempt
from checker.gradebook.tables import Details, Note
from checker.notebooks.folders import on_disk
from checker.notebooks.handin import hand_in
from checker.run.once import once_for_each
from checker.serve.tables import Upload
from checker.serve.versions import Version
from checker.student.checking import STUDENT_STEPS
from checker.teacher.attempts import grade_attempt, read_starters
from checker.teacher.deadlines import lateness_of
from checker.teacher.downloads import FoundAttempt
from checker.teacher.grading import Request
from checker.teacher.kernels import start_kernels

KEPT_WARM = 3


class VersionGrader:
    def __init__(self, version: Version, private: Sequence[Path], scheduler: str | None) -> None:
        """No notebook can read what is `private`."""
        self._version, course = version, version.course
        request = Request(course, private, version.out, scheduler=scheduler, is_on_a_server=True)
        self._as_released = once_for_each(self._new_grader)
        self._starters = read_starters(course)
        self._grader_for = functools.lru_cache(32)(self._grader_of_some)
        self._notebooks_in = functools.cache(self._find_notebooks)
        self.kernels = start_kernels(request, course.exercises(hidden=True), version.out / SAVED_RUNS, ())

    def _new_grader(self, variant: int | None) -> Grader:
        course = self._version.course.as_students_get_it()
        course = course.as_variant(variant) if variant else course
        key = self.kernels.key_for(course, course.exercises())
        grader = Grader(course, course.exercises(), key, [CoursesSolution(course, key, self.kernels.run_here)])
        return self.kernels.classmates.for_comparing(grader)

    def _grader_of_some(self, variant: int | None, ids: tuple[str, ...]) -> Grader:
        grader = self._as_released(variant)
        return replace(grader, exercises=grader.course.exercises(ids))

    def as_a_check(
        self, upload: Upload, earlier: Sequence[Upload], variant: int | None
    ) -> tuple[GradedAttempt, Grader]:
        """Grade it as the student's own check would: without hidden answers, and with no search for typed-in ones.

        The notebooks for which one of their `earlier` hand-ins still counts are left out, with a note.
        """
        last_attempt_with = {name: each.attempt for each in earlier for name in self._surely_in(each)}
        kept = {name: number for name, number in last_attempt_with.items() if name not in self._surely_in(upload)}
        exercises = upload.exercises
        if kept:
            exercises = [each.id for each in self._version.course.exercises() if each.notebook not in kept]
        grader = self._grader_for(variant, tuple(exercises))  # without any, it grades all
        kernels = self.kernels.of_variant(variant) if self.kernels.of_variant else self.kernels
        kernels = replace(kernels, grader=grader, steps=[with_causes], of_variant=None)
        if upload.attempt is None:  # a check also warns of what a hand-in would lack, and its runs are not needed again
            kernels = replace(kernels, steps=STUDENT_STEPS, runner=kernels.unsaved_runner)
        attempt = grade_attempt(self._found(upload), None, kernels, self._starters)
        for name, number in kept.items():
            message = f"Nothing in this hand-in looks like {name}, so the one in attempt {number} still counts."
            attempt.notes.append(Note(kind="feedback", message=message))
        return attempt, grader

    def for_the_gradebook(
        self, hand_ins: Sequence[Upload], extension: datetime | None, variant: int | None
    ) -> list[GradedAttempt]:
        """Grade those of a student's hand-ins that can count, the oldest first.

        One can if it has a notebook that no later one has, or has for no more of a penalty. A file that is only guessed
        to be a notebook never takes the place of one that surely is.
        """
        late, chosen = self._version.course.catalogue.late, []
        sure = {name for upload in hand_ins for name in self._surely_in(upload)}
        least_cost: dict[str, tuple[float, bool]] = {}  # by notebook
        for upload in reversed(hand_ins):
            found, without = self._found(upload, len(hand_ins)), sure - self._surely_in(upload)
            cost = lateness_of(found, self._version.due, extension, late).cost
            held = self._notebooks_in(upload.folder).keys() - without
            cheaper = [name for name in held if name not in least_cost or cost < least_cost[name]]
            least_cost |= dict.fromkeys(cheaper, cost)
            if cheaper:
                chosen.append((found, without))
        chosen = chosen or [(self._found(hand_ins[-1], len(hand_ins)), set())]
        graded = [
            grade_attempt(found, None, self.kernels, self._starters, without, variant)
            for found, without in chosen[::-1]
        ]
        if variant is None and all(
            each.verdict.status in ("passed", "needs_review") for each in graded[-1].answers.values()
        ):
            entries, expected = chosen[0][0].entries, self._version.course.expected_notebooks
            self.kernels.classmates.add(
                Path(hand_ins[-1].folder).parent.name, lambda: hand_in(entries, expected).notebooks
            )
        return graded

    def _find_notebooks(self, folder: str) -> dict[str, bool]:
        """The course's notebooks that an upload has a file for, and whether that is sure."""
        work = hand_in([on_disk(self._version.out / folder)], self._version.course.expected_notebooks)
        return {name: name not in work.guessed for name in work.notebooks}

    def _surely_in(self, upload: Upload) -> set[str]:
        """The course's notebooks that the upload has, without those for which a file is only guessed."""
        return {name for name, is_sure in self._notebooks_in(upload.folder).items() if is_sure}

    def _found(self, upload: Upload, of: int | None = None) -> FoundAttempt:
        time = self._version.local(upload.time).replace(tzinfo=None).isoformat(timespec="seconds")
        name = f"{Path(upload.folder).parent.name}.html"
        details = Details(number=upload.attempt, of=of, submitted=time, feedback_name=name)
        return FoundAttempt([on_disk(self._version.out / upload.folder)], upload.time, details)


class WarmGraders:
    """Any thread may use it."""

    def __init__(self, private: Sequence[Path], scheduler: str | None) -> None:
        self._private, self._scheduler = private, scheduler
        self._lock = threading.Lock()
        self._starting: dict[Path, threading.Lock] = {}
        self._graders: dict[Path, VersionGrader] = {}  # the one that was used last is last
        self._users = Counter[Path]()

    @contextlib.contextmanager
    def use(self, version: Version) -> Iterator[VersionGrader]:
        key = version.folder
        with self._lock:
            self._users[key] += 1
            starting = self._starting.setdefault(key, threading.Lock())
        try:
            with starting:
                grader = self._graders.get(key) or VersionGrader(version, self._private, self._scheduler)
                with self._lock:
                    self._graders.pop(key, None)
                    self._graders[key] = grader
            yield grader
        finally:
            with self._lock:
                self._users[key] -= 1
                for unused in [each for each in list(self._graders)[:-KEPT_WARM] if not self._users[each]]:
                    self._graders.pop(unused).kernels.close()

    def close(self) -> None:
        with self._lock:
            for grader in self._graders.values():
                grader.kernels.close()
