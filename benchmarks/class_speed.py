"""A class of 100: `check grade` against `nbgrader autograde`, on several kinds of course."""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path

import labs
import made_up
import peers
from grading import grade

from checker.catalogue.course import open_course

STUDENTS = 100
ROUNDS = 3


def shipped(folder, is_bare):
    peers.timed([peers.CHECK, "init", folder], folder.parent)
    catalogue = folder / "exercises.yaml"
    if is_bare:
        catalogue.write_text(catalogue.read_text() + "explain: false\n")
    return folder


def nbgrader_seconds(programs, course, submissions, sample):
    """For the whole class, from its time for one student and for a sample. It grades one after another."""
    students, times = sorted(submissions.iterdir()), []
    for count in (1, sample):
        times.append(peers.nbgrader_autograde(programs, open_course(course), course.parent / "peer", students[:count]))
        shutil.rmtree(course.parent / "peer")
    return times[0] + (times[1] - times[0]) / (sample - 1) * (STUDENTS - 1)


def compare(programs, courses, submissions, sample):
    """The `courses`, by their labels, have the same notebooks. The two sides take turns."""
    ratios, ours, theirs = {label: [] for label in courses}, {label: [] for label in courses}, []
    for _ in range(ROUNDS):
        theirs.append(nbgrader_seconds(programs, next(iter(courses.values())), submissions, sample))
        for label, course in courses.items():
            ours[label].append(grade(course, submissions).seconds)
            ratios[label].append(theirs[-1] / ours[label][-1])
    for label, own in ratios.items():
        seconds = f"{statistics.median(ours[label]):5.1f} s against {statistics.median(theirs):4.0f} s"
        print(f"{label:40} {seconds}: {statistics.median(own):4.1f} x ({min(own):.1f} to {max(own):.1f})", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", type=Path, help="a folder for the peers' environment; it is reused")
    parser.add_argument("--sample", type=int, default=10, help="how many of the submissions nbgrader grades")
    options = parser.parse_args()
    programs = peers.install(options.peers.resolve())
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        for label, lab in {"The ordinary lab": labs.ORDINARY, "The students do all the work": labs.OWN_WORK}.items():
            course = labs.write_course(lab, work / label / "course")
            submissions = labs.write_class(lab, course, work / label / "class", STUDENTS)
            compare(programs, {label: course}, submissions, options.sample)
        made_up.write_class(work / "class", STUDENTS)
        courses = {
            "Shipped, no explanations": shipped(work / "bare", is_bare=True),
            "Shipped, everything on": shipped(work / "full", is_bare=False),
        }
        compare(programs, courses, work / "class", options.sample)


if __name__ == "__main__":
    main()
