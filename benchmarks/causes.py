"""Writes what students are told about wrong attempts, for someone to score against the true causes.

    python benchmarks/causes.py lab FOLDER [class]             # the attempts in attempts.json, at the lab in lab.json
    python benchmarks/causes.py refactory FOLDER FIRST LAST    # of the wrong programs in data.zip, shuffled with seed 1
    python benchmarks/causes.py right FOLDER                   # how often a rule on the code fires on right programs

Each attempt is one line of JSON. Everything runs in the sandbox. An attempt is checked as a student checks it, or with
`class` as `check grade` does, which also has the right attempts to go by.
"""

import json
import random
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import labs
import yaml

from checker.catalogue.course import open_course
from checker.causes.suspects import slips_in
from checker.grade.classmates import Classmates
from checker.grade.grader import NO_OPENINGS, with_causes
from checker.grade.libraries import libraries
from checker.notebooks.cells import Cell, Notebook, Submission
from checker.notebooks.parsing import parse
from checker.run.launcher import Sandbox
from checker.run.limits import cores
from checker.run.pool import PoolWithoutTurns
from checker.student.checking import students_grader


def told(course, attempts, classmates=()):
    """Each attempt and each classmate has its `cells`."""
    [name] = course.catalogue.notebooks
    with closing(PoolWithoutTurns(libraries(course, [name]), Sandbox())) as pool:
        grader = students_grader(course, course.exercises(), None, pool.run, confined=True)

        def work_of(attempt):
            cells = [Cell(number=number, source=code) for number, code in enumerate(attempt["cells"], 1)]
            return {name: Submission(Notebook(name=name, cells=cells))}

        others = Classmates(grader, pool.run, NO_OPENINGS)
        for number, classmate in enumerate(classmates):
            others.add(str(number), partial(work_of, classmate))
        grader = others.for_comparing(grader)

        def of_one(attempt):
            result = grader.grade(work_of(attempt), pool.run, [with_causes]).result
            lines = [line.text for e in result.exercises for line in e.lines() if line.status != "passed"]
            return attempt | {"told": lines, "notes": result.notes}

        with ThreadPoolExecutor(cores()) as threads:
            yield from threads.map(of_one, attempts)


def lab(folder, with_class=False):
    with tempfile.TemporaryDirectory() as scratch:
        attempts = write_lab(folder, Path(scratch))
        right = [attempt for attempt in attempts if not attempt.get("causes") and not attempt.get("method")]
        yield from told(open_course(Path(scratch)), attempts, right if with_class else ())


def write_lab(folder, root):
    """Writes the lab as a course, and returns the attempts, each with all its cells."""
    about = json.loads((folder / "lab.json").read_bytes())
    exercises = about["exercises"]
    shutil.copytree(folder / "data", root / "data")
    solutions = (f"### BEGIN SOLUTION\n{exercise['solution']}\n### END SOLUTION" for exercise in exercises)
    labs.write_notebook(root / "reference" / "lab.ipynb", [*about["given"], *solutions])
    entries = [{"notebook": "lab.ipynb", **{key: e[key] for key in ("id", "task", "answers")}} for e in exercises]
    (root / "exercises.yaml").write_text(yaml.safe_dump({"exercises": entries}))
    return [
        attempt | {"cells": [*about["given"], *(attempt["cells"].get(e["id"], e["solution"]) for e in exercises)]}
        for attempt in json.loads((folder / "attempts.json").read_bytes())
    ]


def refactory(folder, first, last):
    programs = sorted(folder.glob("question_*/code/wrong/*.py"))
    random.Random(1).shuffle(programs)
    for question in sorted(folder.glob("question_*")):
        given = "".join(path.read_text() for path in question.glob("code/global.py"))
        reference = (question / "code/reference/reference.py").read_text()
        chosen = [path for path in programs[int(first) : int(last)] if question in path.parents]
        attempts = [{"id": path.stem, "cells": [given, path.read_text()]} for path in chosen]
        with tempfile.TemporaryDirectory() as root:
            yield from told(course_for(question, f"{given}\n{reference}", Path(root)), attempts)


def course_for(question, solution, root):
    calls = list(dict.fromkeys(path.read_text().strip() for path in sorted(question.glob("ans/input_*"))))
    exercise = {"id": 1, "notebook": "a.py", "solution": solution, "answers": calls}
    (root / "exercises.yaml").write_text(yaml.safe_dump({"limits": {"cell_seconds": 1}, "exercises": [exercise]}))
    return open_course(root)


def right(folder):
    programs = sorted(folder.glob("question_*/code/correct/*.py"))
    found = [{s.cause.code for line in parse(p.read_text()).body for s in slips_in(line, True)} for p in programs]
    yield {"programs": len(programs), **Counter(code for codes in found for code in codes)}


if __name__ == "__main__":
    material, folder, *numbers = sys.argv[1:]
    for record in {"lab": lab, "refactory": refactory, "right": right}[material](Path(folder), *numbers):
        print(json.dumps(record), flush=True)
