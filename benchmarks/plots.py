"""Judges real learners' plots with `plot: true`, and compares each verdict with a label that was made beforehand.

    python benchmarks/plots.py SAMPLE [TASK]...

SAMPLE has a folder for each task, with `task.md`, `setup.py`, `solution.py`, `data/` and `attempts/`. Its `labels.csv`
has the columns task, learner, label and reason. Only rows with the label `right` or `wrong` count. Read the code
first, as it is run.
"""

import csv
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import yaml

from checker.author.build import built_starter
from checker.catalogue.course import open_course
from checker.grade.grader import Grader
from checker.grade.key import KeyOptions, obtain_key
from checker.notebooks.cells import Submission
from checker.notebooks.reading import read_notebook
from checker.run.launcher import Sandbox
from checker.run.limits import cores
from checker.run.pool import PoolWithoutTurns

NOTEBOOK, TAG = "lab.ipynb", "exercise-1"
VERDICTS = {"passed": "right", "needs_review": "for the teacher"}


def course_for(task, folder):
    code = [nbformat.v4.new_code_cell((task / name).read_text("utf-8")) for name in ("setup.py", "solution.py")]
    code[1].metadata["tags"] = [TAG]
    (folder / "reference").mkdir(parents=True)
    nbformat.write(nbformat.v4.new_notebook(cells=code), folder / "reference" / NOTEBOOK)
    if (task / "data").is_dir():
        shutil.copytree(task / "data", folder / "data")
    exercise = {"id": 1, "notebook": NOTEBOOK, "task": (task / "task.md").read_text("utf-8")}
    exercise["answers"] = [{"name": "the plot", "plot": True}]
    (folder / "exercises.yaml").write_text(yaml.safe_dump({"exercises": [exercise]}), "utf-8")
    return open_course(folder)


def judged(task, rows, runner):
    """Each row of the labels, with the checker's result."""
    with tempfile.TemporaryDirectory() as folder:
        course = course_for(task, Path(folder))
        grader = Grader(course, course.exercises(), obtain_key(course, course.exercises(), runner, KeyOptions(True)))
        for row in rows:
            notebook = nbformat.reads(built_starter(course, NOTEBOOK).decode(), 4)
            [cell] = [cell for cell in notebook.cells if TAG in cell.metadata.get("tags", ())]
            cell.source = (task / "attempts" / f"{row['learner']}.py").read_text("utf-8")
            work = Submission(read_notebook(NOTEBOOK, nbformat.writes(notebook).encode()))
            yield row, grader.grade({NOTEBOOK: work}, runner).result.exercises[0].answers[0]


def main(sample, *only):
    with (Path(sample) / "labels.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if not only or row["task"] in only]
    pool, counts = PoolWithoutTurns(["pandas", "matplotlib.pyplot", "seaborn"], Sandbox()), Counter()

    def of_task(task):
        return list(judged(Path(sample) / task, [row for row in rows if row["task"] == task], pool.run))

    with ThreadPoolExecutor(cores()) as threads:
        results = [pair for pairs in threads.map(of_task, dict.fromkeys(row["task"] for row in rows)) for pair in pairs]
    pool.close()
    for row, result in results:
        verdict = VERDICTS.get(result.status, "wrong")
        counts[row["label"], verdict] += 1
        print("  " if verdict == row["label"] else "! ", row["task"], row["learner"], row["label"], row["reason"])
        print("     ", result.message)
    for (label, verdict), count in sorted(counts.items()):
        print(f"Labelled {label}, judged {verdict}: {count}")
    labelled = sum(count for (label, _), count in counts.items() if label in ("right", "wrong"))
    print(f"{counts['right', 'right'] + counts['wrong', 'wrong']} of {labelled} get the verdict of their label.")


if __name__ == "__main__":
    main(*sys.argv[1:])
