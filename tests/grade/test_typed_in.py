"""Which right answers are held as typed in, and how many further runs that takes. No kernel is started."""

import contextlib
import json
import tempfile
from pathlib import Path

import pytest
from helpers import make_course, named, write
from without_kernel import notebook_of, run_here

from checker.catalogue.course import open_course
from checker.grade.grader import Grader
from checker.grade.key import key_from
from checker.grade.solution import observe_solution
from checker.grade.typed_in import TypedIn
from checker.notebooks.cells import Files, Submission

RAIN = "town,mm\n" + "".join(f"{town},{mm}\n" for town, mm in zip("ABACABDA", (10.5, 70, 30, 42, 55, 20, 60, 15), strict=True))  # fmt: skip
LOAD = """\
from pathlib import Path
rows = [line.split(',') for line in Path('data/rain.csv').read_text().split()[1:]]
rain, towns = [float(mm) for _, mm in rows], [town for town, _ in rows]"""
SUM = "x = sum(rain)"  # 302.5


class Lab:
    """A course with one exercise, which keeps the jobs that were run after the key was made."""

    def __init__(self, folder, solution=SUM, answers=("x",), top=(), files=(), **keys):
        catalogue = {"exercises": [{"id": 1, "notebook": "lab.ipynb", "answers": answers, **keys}], **dict(top)}
        for name, content in {"data/rain.csv": RAIN, **dict(files)}.items():
            write(folder / name, content)
        self.jobs, self.folder = [], folder
        self.course = course = open_course(make_course(folder, json.dumps(catalogue), [LOAD, solution]))
        key = key_from(course, {"lab.ipynb": observe_solution(course, "lab.ipynb", self.run, course.supplied)}, course.supplied)  # fmt: skip
        self.grader, self.step = Grader(course, course.exercises(), key), TypedIn(course, key, self.run)
        self.jobs.clear()

    def run(self, job):
        self.jobs.append(job)
        box = Path(tempfile.mkdtemp(dir=self.folder))
        for name, content in {**job.student_files.content, **job.course_files.content}.items():
            write(box / name, content)
        with contextlib.chdir(box):
            return run_here(job)

    def grade(self, *cells, files=()):
        submission = Submission(notebook_of([LOAD, *cells]), Files(dict(files)))
        return self.grader.grade({"lab.ipynb": submission}, self.run, [self.step]).result.exercises[0].answers

    def statuses(self, *cells, **options):
        return [answer.status for answer in self.grade(*cells, **options)]


PLAIN = {
    "a number": (SUM, "x = 302.5"),
    "arithmetic": (SUM, "twice = 605\nx = round(twice / 2, 1)"),
    "after computing it": (SUM, f"{SUM}\nx: float = 302.5"),
    "a dict": ("x = dict(zip(towns, rain))", "x = {'A': 15, 'B': 20, 'C': 42, 'D': 60}"),
    "a value that no other rows would change": ("x = len(rows[0])", "x = 2"),
}
DISGUISED = {
    "times zero": (SUM, "x = 605 / 2 + 0 * len(rain)"),
    "times zero inside": (SUM, "x = (605 + len(rain) * 0) / 2"),
    "a correction": (SUM, "x = len(rain)\nif x < 1000:\n    x = 302.5"),
    "a copy of the rows": (SUM, "x = sum([10.5, 70, 30, 42, 55, 20, 60, 15])"),
    "the largest": ("x = max(rain)", "x = 70 if rain else None"),
    "how many differ": ("x = len(set(towns))", "x = 4 if towns else None"),
    "the commonest": ("x = max(towns, key=towns.count)", "x = towns and 'A'"),
    "the best row": ("x = towns[rain.index(max(rain))]", "x = towns and 'B'"),
    "beside a cell that always fails": (SUM, "x = 302.5", "x = sum(rain).total"),
    "below a leftover raise": (SUM, "raise NotImplementedError()\nx = 605 / 2 + 0 * len(rain)"),
}
HONEST = {
    "another way": (SUM, "x = 0\nfor mm in rain:\n    x += mm * 1.5 / 1.5"),
    "a count that was read off": ("x = sum(rain) / len(rain)", "x = sum(rain) / 8"),
    "a label that was read off": ("x = towns.count(max(towns, key=towns.count))", "x = towns.count('A')"),
    "a guess that is then computed": (SUM, "x = 302.5", SUM),
    "the solution types it": ("x = 302.5", "x = 302.5"),
    "the solution needs no data": ("x = sum(range(5))", "x = 10"),
}
HONEST_AFTER_A_RUN = {
    "a change that the code does not show": (SUM, "def add():\n    global x\n    x = sum(rain)\nx = 0\nadd()"),
    "the value is there by chance": ("x = len(set(towns))", "most = 4\nx = len(set(towns[: most * most]))"),
    "it stops on other data": (SUM, "x = 302.5", "assert len(rain) == 8 and max(rain) == 70\nx = min(x, sum(rain))"),
    "the solution types it beside the data": ("x, n = 7, len(rain)", "x = 7"),
}


@pytest.mark.parametrize(("solution", "code"), **named(PLAIN))
def test_a_value_that_is_written_out_is_held_without_another_run(tmp_path, solution, code):
    lab = Lab(tmp_path, solution)
    assert (lab.statuses(code), len(lab.jobs)) == (["needs_review"], 1)


@pytest.mark.parametrize("case", DISGUISED)
def test_other_data_shows_a_value_that_only_seems_computed(tmp_path, case):
    solution, *cells = DISGUISED[case]
    assert Lab(tmp_path, solution).statuses(*cells) == ["needs_review"]


@pytest.mark.parametrize("case", HONEST)
def test_honest_work_passes_without_another_run(tmp_path, case):
    solution, *cells = HONEST[case]
    lab = Lab(tmp_path, solution)
    assert (lab.statuses(*cells), len(lab.jobs)) == (["passed"], 1)


@pytest.mark.parametrize("case", HONEST_AFTER_A_RUN)
def test_honest_work_that_gives_reason_for_a_run_still_passes(tmp_path, case):
    solution, *cells = HONEST_AFTER_A_RUN[case]
    lab = Lab(tmp_path, solution)
    assert lab.statuses(*cells) == ["passed"] and len(lab.jobs) > 1


KINDS = {
    "a call": {"name": "f(rain)"},
    "a written value": {"name": "x", "expect": 302.5},
    "a bound": {"name": "x", "at_least": 300},
    "a test": {"name": "it adds up", "test": "assert x == 302.5", "at": "end"},
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_answer_can_be_held(tmp_path, kind):
    lab = Lab(tmp_path, f"f = sum\n{SUM}", [KINDS[kind]])
    assert lab.statuses("def f(values):\n    return 302.5\nx = f(rain)") == ["needs_review"]
    assert lab.statuses("def f(values):\n    return sum(values)\nx = f(rain)") == ["passed"]


def test_a_held_answer_says_why_and_costs_the_others_nothing(tmp_path):
    lab = Lab(tmp_path, f"{SUM}\nn = len(rain)", ["x", "n"], all_or_nothing=True)
    held, other = lab.grade("x = 302.5\nn = len(rain)")
    assert (held.score, held.typed_in, held.diagnosis, other.score) == (0, True, "typed_in", 0.5)
    assert held.message == (
        "For review: x has the right value, but it does not seem to come from the data, so your teacher will look at it."
    )


CREDITS = {
    "all, at the top": ({"top": {"typed_in_credit": 1}}, ("passed", 1, True)),
    "half, at the top": ({"top": {"typed_in_credit": 0.5}}, ("wrong", 0.5, True)),
    "none, on the exercise": ({"top": {"typed_in_credit": 1}, "typed_in_credit": 0}, ("wrong", 0, True)),
    "all, on the exercise": ({"top": {"typed_in_credit": 0}, "typed_in_credit": 1}, ("passed", 1, False)),
    "all, on the answer": ({"answers": [{"name": "x", "typed_in_credit": 1}]}, ("passed", 1, False)),
    "a choice": ({"choices": [302.5, 400]}, ("passed", 1, False)),
}


@pytest.mark.parametrize(("keys", "outcome"), **named(CREDITS))
def test_nothing_is_held_where_the_catalogue_has_decided(tmp_path, keys, outcome):
    [answer] = Lab(tmp_path, **keys).grade("x = 302.5")
    assert (answer.status, answer.score, answer.typed_in) == outcome


def test_what_follows_from_a_value_that_may_be_read_off_is_not_typed_in(tmp_path):
    lab = Lab(tmp_path, f"{SUM}\nhalf = x / 2", [{"name": "x", "typed_in_credit": 1}, "half"])
    assert lab.statuses("x = 302.5\nhalf = x / 2") == ["passed", "passed"]
    assert lab.statuses("x = 302.5\nhalf = 151.25") == ["passed", "needs_review"]


def test_the_authors_second_data_decides_what_may_be_typed(tmp_path):
    second = {"top": {"second_data": "other"}, "files": {"other/rain.csv": RAIN + "A,1\n"}}
    lab = Lab(tmp_path, f"{SUM}\nmost = max(rain)", ["x", "most"], **second)
    assert lab.statuses("x, most = 302.5, 70") == ["needs_review", "passed"]


@pytest.mark.parametrize(("name", "copy"), [("rain.csv", RAIN + "\n"), ("rain (1).csv", RAIN)], ids=["name", "content"])
def test_a_students_own_copy_of_the_data_changes_too(tmp_path, name, copy):
    cells = LOAD.replace("data/rain.csv", name), "x = min(302.5, sum(rain))"
    assert Lab(tmp_path).statuses(*cells, files={name: copy.encode()}) == ["passed"]


def test_data_that_cannot_be_changed_leaves_only_what_the_code_shows(tmp_path):
    lab = Lab(tmp_path, "raw = Path('data/a.bin').read_bytes()\nx = sum(raw)", files={"data/a.bin": b"\0\5\7"})
    assert lab.statuses("x = 12") == ["needs_review"]
    assert lab.statuses("x = max(12, sum(Path('data/a.bin').read_bytes()))") == ["passed"]


def test_the_solution_runs_once_on_each_other_data_for_a_whole_class(tmp_path):
    lab = Lab(tmp_path)
    for _ in range(2):
        lab.grade("x = 302.5 + 0 * len(rain)")
    of_solution = [job.digest for job in lab.jobs if job.lists_modules]
    assert len(of_solution) == len(set(of_solution)) > 0
