"""What the search for causes adds to a student's check, as a ratio to the same command with `explain: false`.

    python benchmarks/cause_speed.py FOLDER

FOLDER has a course in lab/ and wrong attempts at it in attempts.json, as for causes.py.
"""

import json
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import nbformat
import peers

CHECK = Path(sys.executable).with_name("check")
RUNS_OF_RIGHT_NOTEBOOK = 9


def ratio(courses, notebook, *command):
    plain, explained = (peers.timed([CHECK, *command, "--notebook", notebook], course, (0, 1))[0] for course in courses)
    return explained / plain


def main(folder):
    attempts = [a for a in json.loads((folder / "attempts.json").read_bytes()) if a["course"] == "lab"]
    with tempfile.TemporaryDirectory() as scratch:
        courses = [shutil.copytree(folder / "lab", Path(scratch, name), copy_function=shutil.copyfile) for name in "ab"]
        catalogue = courses[0] / "exercises.yaml"
        catalogue.write_text(f"explain: false\n{catalogue.read_text()}")
        notebook = shutil.copyfile(next(folder.glob("lab/reference/*.ipynb")), Path(scratch, "lab.ipynb"))
        right = [ratio(courses, notebook, "all") for _ in range(RUNS_OF_RIGHT_NOTEBOOK + 1)][1:]
        wrong = []
        for attempt in attempts:
            nbformat.write(
                nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, attempt["cells"]))), notebook
            )
            wrong.append(ratio(courses, notebook, "all"))
    print(f"a right notebook: {statistics.median(right):.2f} x")
    print(f"{len(wrong)} wrong ones: median {statistics.median(wrong):.2f} x, at most {max(wrong):.2f} x")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
