"""Seeded sequences of grading, adding, marking, editing the sheet and killing, against a simple model of the scores.

Each step runs in a fork, which kills itself just before a statement, a commit or a change to a file that the seed picks.
"""

import itertools
import os
import random
import shutil
import signal
import sys
import traceback
from collections import defaultdict

import pytest
import sqlalchemy
from helpers import make_course, needs_posix, notebook, result_of, rows
from in_process import Tab, grade_here, publish_here, scores, type_in_sheet

from checker.gradebook.folder import open_gradebook
from checker.gradebook.tables import SavedResult

pytestmark = pytest.mark.slow

CATALOGUE = "exercises: [{id: 1, notebook: lab.ipynb, answers: [{name: x, expect: 1, points: 10}, {name: why, review: Why., points: 5}]}]"
STUDENTS = ["ann", "bob", "cy"]
WORK = [(x, why) for x in (0, 1) for why in ("One.", "Two.")]
STEPS = 14


class Model:
    """What the scores should be: the last work that was handed in, and the last mark on its text or else on any."""

    def __init__(self):
        self.work, self.shown = {}, set()
        self.marks = defaultdict(dict)  # by student: the points for each text, the latest last

    def grade(self, work, add):
        self.work |= work
        is_repeated = add and set(work) == self.shown
        self.shown = set(self.work) if is_repeated else set(work) | (self.shown if add else set())

    def mark(self, student, points):
        text = self.work[student][1]
        self.marks[student].pop(text, None)
        self.marks[student][text] = points

    def points(self, student):
        marks = self.marks[student]
        return marks.get(self.work[student][1], [None, *marks.values()][-1])

    def scores(self):
        return {student: str(10 * self.work[student][0] + (self.points(student) or 0)) for student in self.shown}


def run_until_killed(step, moments):
    """Run `step(report)` in a fork that is killed after so many moments. Returns whether it ended, and its reports."""
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            signal.alarm(120)
            passed = itertools.count()

            def moment(*_):
                if next(passed) == moments:
                    os.kill(os.getpid(), signal.SIGKILL)

            for event in ("before_cursor_execute", "commit"):
                sqlalchemy.event.listen(sqlalchemy.Engine, event, moment)
            sys.addaudithook(lambda event, _: event in ("os.rename", "os.remove") and moment())
            step(lambda: os.write(writing, b"."))
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(writing)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with os.fdopen(reading, "rb") as reports:
        assert status in (0, -signal.SIGKILL)
        return status == 0, len(reports.read())


class Sequence:
    def __init__(self, folder, seed):
        self.folder, self.out, self.dice, self.model = folder, folder / "out", random.Random(seed), Model()
        self.course = make_course(folder / "course", CATALOGUE, None)
        # Every notebook runs here first, so that no fork has a kernel to leave behind.
        grade_here(self.course, self.hand_in(dict(enumerate(WORK))), out=folder / "first")

    def hand_in(self, work):
        shutil.rmtree(self.folder / "class", ignore_errors=True)
        for student, (x, why) in work.items():
            notebook(self.folder / "class" / str(student) / "lab.ipynb", f"x, why = {x}, {why!r}")
        return self.folder / "class"

    def grade(self):
        students = self.dice.sample(STUDENTS, self.dice.randint(1, 3))
        work, add = {student: self.dice.choice(WORK) for student in students}, self.dice.random() < 0.6
        folder = self.hand_in(work)

        def step(report):
            grade_here(self.course, folder, out=self.out, add=add, show_progress=lambda done, _: done and report())

        has_ended, finished = run_until_killed(step, self.dice.randrange(250))
        if not has_ended:
            assert not finished or self.count_saved(work) >= finished
            step(lambda: None)
        self.model.grade(work, add)
        if not has_ended and add and self.model.shown != set(shown := scores(self.out)):
            # The killed command had added them, so the second one counts as a repeat, which brings everyone back.
            assert self.model.shown == set(work) and set(shown) == set(self.model.work)
            self.model.shown = set(shown)

    def count_saved(self, work):
        book = open_gradebook(self.out)
        with book.transaction():
            names = {student.id: student.name for student in book.students()}
            texts = {(names[r.student_id], r.given.text) for r in book.results(SavedResult.standing == "counts")}
        return sum({(student, str(x)), (student, why)} <= texts for student, (x, why) in work.items())

    def mark(self):
        student, points = self.dice.choice(sorted(self.model.shown)), self.dice.randint(0, 5)

        def step(report):
            assert Tab(self.out).open(student, alone=True).mark(points=points) == 200

        has_ended, _ = run_until_killed(step, self.dice.randrange(70))
        tab = Tab(self.out).open(student, alone=True)
        if not has_ended:  # the teacher saw no reply, so it is saved whole or not at all, and they type it again
            assert tab.total in (str(points), str(self.model.points(student)).replace("None", "Not marked"))
            step(None)
        self.model.mark(student, points)

    def edit_the_sheet(self):
        student, points = self.dice.choice(sorted(self.model.shown)), self.dice.randint(0, 5)
        in_sheet = {row["student"]: row["points"] for row in rows(self.out / "marks.csv")}
        if in_sheet[student] != str(self.model.points(student)).replace("None", ""):
            publish_here(self.out)  # or the sheet would disagree with the page, which is flagged
        if points != self.model.points(student):
            type_in_sheet(self.out, {student: {"points": points, "flag": ""}})
            self.model.mark(student, points)
            self.export()

    def export(self):
        run_until_killed(lambda _: publish_here(self.out), self.dice.randrange(60))

    def look(self):
        expected = self.model.scores()
        assert scores(self.out) == expected
        assert {
            path.stem: str(result_of(self.out, path.stem)["score"]) for path in self.out.glob("results/*")
        } == expected


@needs_posix
@pytest.mark.parametrize("seed", range(4))
def test_a_kill_at_any_moment_loses_no_mark_and_no_finished_run(tmp_path, shared_runs, seed):
    sequence = Sequence(tmp_path, seed)
    sequence.grade()
    for _ in range(STEPS):
        steps = [sequence.grade, sequence.mark, sequence.edit_the_sheet, sequence.export, sequence.look]
        sequence.dice.choices(steps, [3, 3, 3, 1, 1])[0]()
    sequence.look()
