"""Writes what students are told about wrong attempts, for someone to score against the true causes.

    python benchmarks/causes.py beginners FOLDER FIRST STEP   # the attempts FIRST, FIRST + STEP, ... in attempts.json
    python benchmarks/causes.py refactory FOLDER FIRST LAST   # of the wrong programs in data.zip, shuffled with seed 1
    python benchmarks/causes.py right FOLDER                  # how often a rule on the code fires on the right programs

Each attempt is one line of JSON. Everything runs in the sandbox.
"""

import json
import random
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import yaml

from checker.catalogue.course import open_course, shipped_root
from checker.causes.suspects import slips_in
from checker.grade.grader import Grader, with_causes
from checker.grade.key import KeyOptions, obtain_key
from checker.grade.libraries import libraries
from checker.notebooks.cells import Cell, Notebook, Submission
from checker.notebooks.parsing import parse
from checker.run.launcher import Launcher, Sandbox
from checker.run.runner import run


def told(course, attempts):
    """Each attempt has `cells`, and the course's `notebook`."""
    with Launcher(libraries(course, course.catalogue.notebooks), Sandbox()) as launcher:
        runner = partial(run, launcher=launcher)
        key = obtain_key(course, course.exercises(), runner, KeyOptions(confined=True))
        for attempt in attempts:
            cells = [Cell(number=number, source=code) for number, code in enumerate(attempt["cells"], 1)]
            submission = Submission(Notebook(name=attempt["notebook"], cells=cells))
            grader = Grader(course, course.exercises([attempt["notebook"]]), key)
            start = time.perf_counter()
            result = grader.grade({attempt["notebook"]: submission}, runner, [with_causes]).result
            lines = [line.text for e in result.exercises for line in e.lines() if line.status in ("wrong", "error")]
            unattempted = [line.text for e in result.exercises for line in e.lines() if line.status == "not_attempted"]
            yield attempt | {"told": lines + unattempted[:3], "seconds": round(time.perf_counter() - start, 2)}


def beginners(folder, first, step):
    attempts = json.loads((folder / "attempts.json").read_bytes())[int(first) :: int(step)]
    for name, root in (("shipped", shipped_root()), ("lab", folder / "lab")):
        yield from told(open_course(root), [attempt for attempt in attempts if attempt["course"] == name])


def refactory(folder, first, last):
    programs = sorted(folder.glob("question_*/code/wrong/*.py"))
    random.Random(1).shuffle(programs)
    for question in sorted(folder.glob("question_*")):
        given = "".join(path.read_text() for path in question.glob("code/global.py"))
        reference = (question / "code/reference/reference.py").read_text()
        chosen = [path for path in programs[int(first) : int(last)] if question in path.parents]
        attempts = [
            {"id": p.stem, "notebook": "a.py", "cells": [given, p.read_text()], "reference": reference} for p in chosen
        ]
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
    for record in {"beginners": beginners, "refactory": refactory, "right": right}[material](Path(folder), *numbers):
        print(json.dumps(record), flush=True)
