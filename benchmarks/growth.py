"""How the cost of `check grade` grows: with a very large answer, and with ten times the work of each kind."""

import random
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

import labs
import yaml
from grading import Cost, grade

ROUNDS = 3


class Size(NamedTuple):
    submissions: int
    exercises: int  # in each notebook
    notebooks: int


TENFOLD = {
    "submissions": (Size(100, 5, 1), Size(1000, 5, 1)),
    "exercises": (Size(100, 15, 1), Size(100, 150, 1)),
    "notebooks": (Size(10, 2, 15), Size(10, 2, 150)),
}


def median_cost(course, submissions):
    return Cost(*map(statistics.median, zip(*(grade(course, submissions) for _ in range(ROUNDS)), strict=True)))


def cells(notebook, size, student=None):
    """One student in five has a mistake in each notebook."""
    dice = random.Random(f"{student} {notebook}")
    wrong = dice.randrange(size.exercises) if student is not None and dice.random() < 0.2 else None
    yield f"readings = [{notebook} + n * 0.37 for n in range(50)]"
    for n in range(size.exercises):
        own, sign = f"part_{n}_of_{student}", "-" if n == wrong else "+"
        yield f"{own} = readings[{n % 40}:]\nanswer_{notebook}_{n} = sum({own}) {sign} {n + 1}"


def plain_course(folder, size):
    exercises = [
        {"id": f"{notebook}-{n}", "notebook": f"lab{notebook}.ipynb", "answers": [f"answer_{notebook}_{n}"]}
        for notebook in range(size.notebooks)
        for n in range(size.exercises)
    ]
    for notebook in range(size.notebooks):
        labs.write_notebook(folder / "course" / "reference" / f"lab{notebook}.ipynb", cells(notebook, size))
        for student in range(size.submissions):
            path = folder / "class" / f"made-up-{student:04}" / f"lab{notebook}.ipynb"
            labs.write_notebook(path, cells(notebook, size, student))
    catalogue = {"format": 1, "title": "Readings", "exercises": exercises}
    (folder / "course" / "exercises.yaml").write_text(yaml.safe_dump(catalogue))
    return folder / "course", folder / "class"


def main():
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        course = labs.write_course(labs.LARGE_ANSWER, work / "large")
        submissions, catalogue = (
            labs.write_class(labs.LARGE_ANSWER, course, work / "class", 100),
            course / "exercises.yaml",
        )
        for explain in (True, False):
            catalogue.write_text(yaml.safe_dump(yaml.safe_load(catalogue.read_bytes()) | {"explain": explain}))
            cost = median_cost(course, submissions)
            each = f"{cost.processor_seconds / 100:.2f} s of CPU and {cost.disk_mb / 100:.2f} MB of disk a student"
            print(f"900,000 cells, explain {explain}: {each}; the grader takes {cost.peak_mb:.0f} MB", flush=True)
        for what, sizes in TENFOLD.items():
            small, large = (median_cost(*plain_course(work / str(size), size)) for size in sizes)
            times = f"{small.seconds:.1f} s and {large.seconds:.1f} s, {large.seconds / small.seconds:.1f} x"
            print(f"10 x the {what}: {times}; {small.peak_mb:.0f} MB and {large.peak_mb:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
