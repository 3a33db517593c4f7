"""Grades real learners' notebooks with no option set, and compares each verdict with a label that was made beforehand.

    python benchmarks/learners.py SAMPLE [--out FOLDER] [--only ASSIGNMENT] [--list]

SAMPLE has a folder for each assignment, with `solution.ipynb`, `data/` and `learners/`. Its `labels.csv` has the
columns assignment, learner, solution_cells (the numbers of the task's cells in the solution), label and reason. Only
rows with the label `right` or `wrong` count. Read the notebooks first, as they are run.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from checker.gradebook.folder import open_gradebook
from checker.gradebook.tables import Student
from checker.notebooks.check_cells import CHECK_IMPORT

CHECK = [sys.executable, "-m", "checker"]
OUTCOMES = ("passed", "waits", "failed", "no exercise")


def exercises_by_cell(course):
    """The exercise of each cell of the solution, by the cell's number before the import added its `check` cells."""
    cells = json.loads((course / "reference" / "solution.ipynb").read_text(encoding="utf-8"))["cells"]
    own = [cell for cell in cells if not "".join(cell["source"]).startswith(CHECK_IMPORT)]
    tags = ((number, tag) for number, cell in enumerate(own, 1) for tag in cell["metadata"].get("tags", ()))
    return {number: tag.removeprefix("exercise-") for number, tag in tags if tag.startswith("exercise-")}


def grade(assignment, out):
    """Imports the solution and grades the learners. Returns the course and the output folder."""
    course, graded = out / "course", out / "graded"
    subprocess.run([*CHECK, "new", course, "--from", assignment / "solution.ipynb"], check=True, capture_output=True)
    subprocess.run([*CHECK, "grade", assignment / "learners", "--course", course, "--out", graded], capture_output=True)
    return course, graded


def groups_in(graded):
    """The group of each answer that is in one, by the learner, the exercise and the answer."""
    book = open_gradebook(graded)
    with book.transaction():
        names = {student.id: student.name for student in book.rows(Student)}
        return {(names[each.student_id], *each.answer_id): each.group_id for each in book.results() if each.group_id}


def outcome_of(answers):
    """An answer waits if the checker itself leaves it open. A wrong one has failed, however many others share it."""
    statuses = {answer["status"] for answer in answers}
    if not statuses:
        return "no exercise"
    if statuses == {"passed"}:
        return "passed"
    return "waits" if statuses <= {"passed", "needs_review"} else "failed"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("sample", type=Path)
    parser.add_argument("--out", type=Path, default=Path(tempfile.mkdtemp()))
    parser.add_argument("--only", action="append")
    parser.add_argument("--list", action="store_true", help="show each answer whose verdict is not its label")
    options = parser.parse_args()
    with (options.sample / "labels.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["label"] in ("right", "wrong")]

    counts, typed_in = Counter(), 0
    to_decide = {"right": set(), "wrong": set()}  # the groups, and the answers that are in none
    for name in options.only or dict.fromkeys(row["assignment"] for row in rows):
        course, graded = grade(options.sample / name, options.out / name)
        exercise_of, groups = exercises_by_cell(course), groups_in(graded)
        for row in (row for row in rows if row["assignment"] == name):
            result = json.loads((graded / "results" / f"{row['learner']}.json").read_text(encoding="utf-8"))
            ids = {exercise_of.get(int(number)) for number in row["solution_cells"].split()}
            exercises = (exercise for exercise in result["exercises"] if exercise["id"] in ids)
            by_id = {(row["learner"], each["id"], one["name"]): one for each in exercises for one in each["answers"]}
            answers = list(by_id.values())
            to_decide[row["label"]] |= {(name, groups.get(id, id)) for id in by_id if by_id[id]["status"] != "passed"}
            typed_in += row["label"] == "right" and any(answer["typed_in"] for answer in answers)
            outcome = outcome_of(answers)
            counts[row["label"], outcome] += 1
            if options.list and (outcome == "passed") != (row["label"] == "right"):
                told = " ".join(answer["message"] for answer in answers if answer["status"] != "passed")
                task = f"{name} {row['learner']} cells {row['solution_cells']}"
                print(f"{task}: {row['label']} ({row['reason']}), {outcome}: {told}")
    for label in ("right", "wrong"):
        print(f"{label}: " + ", ".join(f"{counts[label, outcome]} {outcome}" for outcome in OUTCOMES))
    right, mixed = to_decide["right"], to_decide["right"] & to_decide["wrong"]
    print(f"{len(right)} decisions accept the other right answers, and {len(mixed)} of them also a wrong one.")
    print(f"{typed_in} right answers were held as typed in.")


if __name__ == "__main__":
    main()
