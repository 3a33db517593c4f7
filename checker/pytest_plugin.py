"""`pytest --check`: each exercise of each exercises.yaml is a test."""

from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from checker.errors import Fault, Unusable

if TYPE_CHECKING:
    from checker.grade.result import CheckResult


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("check")
    group.addoption("--check", action="store_true", help="make each exercise in exercises.yaml a test")
    group.addoption("--check-notebook", type=Path, metavar="PATH", help="as `check all --notebook`")
    group.addoption("--check-data", type=Path, metavar="DIR", help="as `check all --data`")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if parent.config.getoption("check") and file_path.name == "exercises.yaml":
        return CourseFile.from_parent(parent, path=file_path)
    return None


class CourseFile(pytest.File):
    """An exercises.yaml, whose exercises are collected as tests."""

    def collect(self) -> Iterator[pytest.Item]:
        from checker.catalogue.course import open_course

        try:
            self.course = open_course(self.path.parent, self.config.getoption("check_data"))
        except Unusable as problem:
            raise self.CollectError(str(problem)) from None
        for exercise in self.course.exercises():
            yield ExerciseItem.from_parent(self, name=f"exercise-{exercise.id}")

    @cached_property
    def outcome(self) -> "CheckResult | Unusable | Fault":
        """Checks the student's work once, for all the exercises."""
        from checker.run.launcher import Launcher
        from checker.run.runner import run
        from checker.student.checking import check_work

        path = self.config.getoption("check_notebook")
        try:
            with Launcher() as launcher:
                return check_work(self.course, self.course.exercises(), path, partial(run, launcher=launcher))
        except (Unusable, Fault) as problem:
            return problem


class ExerciseItem(pytest.Item):
    """A test that passes if the exercise does. It is skipped if the exercise waits for a mark."""

    def setup(self) -> None:
        """Gets the exercise's result. If there is no verdict it fails here, which pytest calls an error."""
        from checker.grade.terminal import one_line

        assert isinstance(self.parent, CourseFile)
        outcome = self.parent.outcome
        if isinstance(outcome, Exception):
            pytest.fail(one_line(str(outcome)), pytrace=False)
        self.result = next(e for e in outcome.exercises if f"exercise-{e.id}" == self.name)
        self.user_properties += [("status", self.result.status), ("score", self.result.score)]
        lines = [text for _, text, _ in self.result.lines()] + [f"Note: {note}" for note in outcome.notes]
        self.feedback = "\n".join(map(one_line, lines))
        if self.result.status == "fault":
            pytest.fail(self.feedback, pytrace=False)

    def runtest(self) -> None:
        if self.result.status == "needs_review":
            pytest.skip(self.feedback)
        if self.result.status != "passed":
            pytest.fail(self.feedback, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
