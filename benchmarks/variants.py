"""A class of 100 with 20 variants against the same class without any, once the keys are made."""

import shutil
import statistics
import tempfile
from dataclasses import replace
from pathlib import Path

import labs
import pandas as pd
import peers
import yaml
from grading import grade

STUDENTS, VARIANTS, ROUNDS = 100, 20, 3
PARAMETERS = {"parameters": {"limit": list(range(20, 20 + VARIANTS))}}
ROWS = {"sample": {"data/trips.csv": 0.8}}
# Each with the rows of its data.
CASES = {
    "A small lab, parameters and rows": (labs.OWN_WORK, 3_000, PARAMETERS | ROWS),
    "The ordinary lab, parameters": (labs.ORDINARY, labs.ROWS, PARAMETERS),
    "The ordinary lab, parameters and rows": (labs.ORDINARY, labs.ROWS, PARAMETERS | ROWS),
}


def with_a_parameter(lab, rows):
    def changed(code):
        code = code.replace(":20_000]", ":2_000]").replace("20_000:22_000", "2_000:2_200") if rows < labs.ROWS else code
        return code.replace(" 30", " limit")

    solutions = {name: changed(code) for name, code in lab.solutions.items()}
    slips = [(chance, changed(right), changed(wrong)) for chance, right, wrong in lab.slips]
    return replace(lab, given=["limit = 30", *lab.given], solutions=solutions, slips=slips)


def compare(label, lab, rows, variants, work):
    lab = with_a_parameter(lab, rows)
    plain = labs.write_course(lab, work / "plain")
    pd.read_csv(plain / "data" / "trips.csv", nrows=rows).to_csv(plain / "data" / "trips.csv", index=False)
    submissions = labs.write_class(lab, plain, work / "class", STUDENTS)
    varied = shutil.copytree(plain, work / "varied")
    catalogue = yaml.safe_load((plain / "exercises.yaml").read_text()) | {"variants": {"count": VARIANTS, **variants}}
    (varied / "exercises.yaml").write_text(yaml.safe_dump(catalogue))
    listed = (f"{student.name},{number % VARIANTS + 1}" for number, student in enumerate(sorted(submissions.iterdir())))
    (varied / "variants.csv").write_text("\n".join(["student,variant", *listed]))
    peers.timed([peers.CHECK, "grade", submissions, "--out", work / "keys"], varied)

    pairs = [[grade(course, submissions).seconds for course in (plain, varied)] for _ in range(ROUNDS)]
    without, with_them = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"{label:40} {with_them:5.1f} s against {without:5.1f} s: {with_them / without:.2f} x", flush=True)


if __name__ == "__main__":
    for label, case in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            compare(label, *case, Path(folder))
