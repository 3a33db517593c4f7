"""`check grade` against `nbgrader autograde`, and against the floor that the students' own code sets."""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

import labs
import made_up
import nbformat
import peers
import yaml
from floor import floor_of
from grading import grade, grade_into

from checker.catalogue.course import open_course

ROUNDS = 3
ENDLESS = 5
LIMIT_SECONDS = 30  # for a cell, by default in both tools


class Nbgrader(NamedTuple):
    """It grades one student after another, so its time for a class follows from that for a few."""

    first: float
    each: float

    def seconds(self, students):
        return self.first + (students - 1) * self.each


def nbgrader_on(programs, course, submissions, sample):
    students, times = sorted(submissions.iterdir()), []
    for count in (1, sample):
        times.append(peers.nbgrader_autograde(programs, open_course(course), course.parent / "peer", students[:count]))
        shutil.rmtree(course.parent / "peer")
    return Nbgrader(times[0], (times[1] - times[0]) / (sample - 1))


def report(label, ours, theirs, floor):
    against_floor = f"; floor {floor:.1f} s, {ours / floor:.1f} x" if floor else ""
    print(f"{label:50} {ours:5.1f} s; nbgrader {theirs:.0f} s, {theirs / ours:.1f} x{against_floor}", flush=True)


def compare(options, course, rows):
    """Each of the `rows` has a label, a class, and whether the key is cached. The sides take turns.

    Returns the medians for nbgrader, the floor and the first row.
    """
    ours, theirs, floors = {label: [] for label, _, _ in rows}, [], []
    for _ in range(ROUNDS):
        theirs.append(nbgrader_on(options.programs, course, rows[0][1], options.sample))
        floors.append(floor_of(course, rows[0][1]))
        for label, submissions, is_key_cached in rows:
            ours[label].append(grade(course, submissions, is_key_cached).seconds)
    nbgrader, floor = median_of(theirs), median_of(floors)
    for label, submissions, _ in rows:
        size = len(list(submissions.iterdir()))
        report(label, statistics.median(ours[label]), nbgrader.seconds(size), floor.seconds(size))
    return nbgrader, floor, statistics.median(ours[rows[0][0]])


def median_of(measured):
    return type(measured[0])(*map(statistics.median, zip(*measured, strict=True)))


def with_endless_loops(course, submissions, nbgrader, floor, usual_seconds):
    for number, student in enumerate(sorted(submissions.iterdir())[10 :: 100 // ENDLESS]):
        document = nbformat.read(student / "lab.ipynb", 4)
        document.cells.insert(-1, nbformat.v4.new_code_cell(f"count = {number}\nwhile count >= 0:\n    count += 1"))
        nbformat.write(document, student / "lab.ipynb")
    ours, looping = grade(course, submissions).seconds, ENDLESS * LIMIT_SECONDS
    report(f"{ENDLESS} of 100 loop for ever", ours, nbgrader.seconds(100) + looping, floor.seconds(100, looping))
    print(f"    That is {(ours - usual_seconds) / LIMIT_SECONDS:.1f} limits more than without the loops.")


def grading_again(course, submissions, nbgrader, floor):
    """nbgrader runs only a new hand-in, and has to run all of them for new points."""
    out, last, catalogue = course.parent / "graded", max(submissions.iterdir()), course / "exercises.yaml"
    late = last.rename(course.parent / last.name)
    grade_into(out, course, submissions)
    late.rename(last)
    ours = grade_into(out, course, submissions).seconds
    report("1,000 again, with one new hand-in", ours, nbgrader.seconds(1), floor.seconds(1))
    print(f"    With none, it takes {grade_into(out, course, submissions).seconds:.1f} s.")
    changed = yaml.safe_load(catalogue.read_bytes())
    changed["exercises"][0]["points"] = 3
    catalogue.write_text(yaml.safe_dump(changed))
    report("1,000 again, with other points", grade_into(out, course, submissions).seconds, nbgrader.seconds(1000), 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", type=Path, help="a folder for the peers' environment; it is reused")
    parser.add_argument("--sample", type=int, default=4, help="how many of the submissions nbgrader grades")
    options = parser.parse_args()
    options.programs = peers.install(options.peers.resolve())
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        peers.timed([peers.CHECK, "init", work / "shipped" / "course"], work)
        made_up.write_class(work / "shipped" / "class", 100)
        compare(options, work / "shipped" / "course", [("The shipped course, 100", work / "shipped" / "class", True)])

        course = labs.write_course(labs.OWN_WORK, work / "own" / "course")
        submissions = labs.write_class(labs.OWN_WORK, course, work / "own" / "class", 100)
        compare(options, course, [("The students do all the work, 100", submissions, True)])

        course = labs.write_course(labs.ORDINARY, work / "ordinary" / "course")
        of = {size: labs.write_class(labs.ORDINARY, course, work / str(size), size) for size in (25, 100, 1000)}
        rows = [("The ordinary lab, 100", of[100], True), ("The ordinary lab, 25, with no key cached", of[25], False)]
        nbgrader, floor, seconds = compare(options, course, rows)
        with_endless_loops(course, of[100], nbgrader, floor, seconds)
        grading_again(course, of[1000], nbgrader, floor)


if __name__ == "__main__":
    main()
