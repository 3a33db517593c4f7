"""A course with variants, from its release to its gradebook."""

import contextlib
import io
import json
import zipfile

import pytest
from dask_cluster import Cluster
from every_kind import filled_in, saved
from helpers import CONFINEMENT, check, cli, grade, grades, make_course, needs_sandbox, result_of, rows, said, write
from serving import PEOPLE, Site

from checker.author.validate import validate_course
from checker.catalogue.course import open_course

pytestmark = pytest.mark.slow
CATALOGUE = """
variants: {count: 3, parameters: {cut: [20, 40, 60]}, sample: {data/numbers.txt: 0.8}}
exercises:
  - id: 1
    notebook: lab.ipynb
    task: Set `mean` to the mean of the numbers above {{ cut }}.
    hints: ["Keep those above {{ cut }}."]
    answers: [{name: mean, mistakes: [{value: sum(n for n in numbers if n > cut), say: "That is the sum above {{ cut }}."}]}]
"""
GIVEN = [
    {"source": "cut = 30", "metadata": {"tags": ["parameters"]}},
    "numbers = list(map(float, open('data/numbers.txt')))",
]
RIGHT = "above = [n for n in numbers if n > cut]\nmean = sum(above) / len(above)"
SLIP = RIGHT.replace("len(above)", "len(numbers)")
STUDENTS = ("ann", "bob", "cy", "dee", "eve", "fay", "gil")


def course_in(folder, catalogue=CATALOGUE, solution=RIGHT):
    make_course(folder, catalogue, [*GIVEN, {"source": solution, "metadata": {"tags": ["exercise-1"]}}])
    write(folder / "data" / "numbers.txt", "".join(f"{n * 1.37:.2f}\n" for n in range(70)))
    return folder


@pytest.fixture(scope="module")
def released(tmp_path_factory, own_environment):
    folder = tmp_path_factory.mktemp("variants")
    roster = write(folder / "roster.csv", "\n".join(["student", *STUDENTS]))
    done = cli("release", folder / "out", "--students", roster, *CONFINEMENT, cwd=course_in(folder / "course"))
    assert done.returncode == 0, done.stdout + done.stderr
    return folder


def work(released, student, code):
    return filled_in((released / "out" / student / "exercises" / "lab.ipynb").read_bytes(), {"1": code})


def test_each_student_gets_their_own_task_rows_hints_and_key(released, tmp_path, warm):
    bob = released / "out" / "bob"
    assert (
        "above 40." in (bob / "exercises" / "lab.ipynb").read_text()
        and "60" not in (bob / "exercises.yaml").read_text()
    )
    assert len({(released / "out" / id / "data" / "numbers.txt").read_text() for id in STUDENTS}) == 3
    assert "Keep those above 40." in cli("hint", 1, cwd=bob).stdout
    path = saved(tmp_path / "a.ipynb", work(released, "bob", RIGHT.replace("/ len(above)", "")))
    assert "That is the sum above 40." in said(check(bob, path, warm))
    assert said(check(released / "course", path, warm)) == said(check(bob, path, warm))  # as CI checks it


@pytest.mark.parametrize("on_a_cluster", [False, True])
def test_a_class_is_graded_by_each_students_own_variant(released, tmp_path, start, on_a_cluster):
    mean_of_ann = json.loads(cli("all", "--json", "--notebook", saved(tmp_path / "a.ipynb", work(released, "ann", RIGHT + " + 1")), cwd=released / "out" / "ann").stdout)  # fmt: skip
    value = float(mean_of_ann["exercises"][0]["answers"][0]["message"].split()[4].rstrip(",.")) - 1
    handed_in = {
        "ann": work(released, "ann", SLIP),
        "bob": work(released, "bob", SLIP),
        "cy": work(released, "cy", SLIP),
        "dee": [
            cell | {"source": cell["source"].replace("cut = 20", "cut = 0")} for cell in work(released, "dee", RIGHT)
        ],
        "eve": work(released, "eve", f"mean = {value}"),
        "fay": work(released, "ann", RIGHT.replace("cut", "20")),
        "newcomer": work(released, "bob", RIGHT),
    }
    for student, cells in handed_in.items():
        saved(tmp_path / "in" / f"{student}.ipynb", cells)
    options, out = [], tmp_path / "graded"
    if on_a_cluster:
        cluster = Cluster(start, tmp_path)
        cluster.add_worker()
        options = ["--scheduler", cluster.address]
    grade(released / "course", tmp_path / "in", out=out, options=options)

    assert {student for student, (_, score) in grades(out).items() if score == "1"} == {"dee", "newcomer"}
    for student in ("eve", "fay"):
        result = result_of(out, student)
        assert result["exercises"][0]["status"] == "needs_review"
        assert [each["reason"] for each in result["attention"]] == ["other_variant"]
    assert "3" in [row["identical"] for row in rows(out / "marks.csv")]  # one slip, in three variants
    assert result_of(out, "bob")["exercises"][0]["answers"][0]["cause"]


def test_validate_names_what_fails_in_one_variant_and_what_is_the_same_in_all(tmp_path):
    too_high = open_course(course_in(tmp_path / "a", CATALOGUE.replace("60]", "600]")))
    [problem] = validate_course(too_high, confined=False).problems
    assert "ZeroDivisionError" in problem and "in variant 3 (cut = 600, 80% of data/numbers.txt)" in problem
    constant = open_course(course_in(tmp_path / "b", solution="mean = len(numbers) / 3"))
    assert any("mean is the same in all variants" in note for note in validate_course(constant, confined=False).notes)


@needs_sandbox
def test_a_server_gives_each_student_a_variant_and_remembers_it(tmp_path):
    course_in(tmp_path / "term" / "lab")
    write(tmp_path / "roster.csv", PEOPLE)

    def starter_of(site, student):
        with zipfile.ZipFile(io.BytesIO(site.visitor(student).client.get("/me/lab/starter.zip").data)) as archive:
            return archive.read("lab/exercises/lab.ipynb")

    with contextlib.closing(Site(tmp_path)) as site:
        starters = {student: starter_of(site, student) for student in ("bob", "ann")}
        assert b"above 20." in starters["bob"] and b"above 40." in starters["ann"]
    with contextlib.closing(Site(tmp_path)) as site:
        assert starter_of(site, "ann") == starters["ann"]
        for student, own in starters.items():
            path = saved(tmp_path / "a.ipynb", filled_in(own, {"1": RIGHT.replace("cut", "40")}))
            assert site.visitor(student).upload("lab/hand-ins", path.read_text()).result.score == (student == "ann")
        site.wait_until_recorded()
        with site.term.assignments["lab"].folder.transaction():
            summaries = site.term.assignments["lab"].folder.summaries()
    assert {each.name: each.score for each in summaries} == {"ann": 1, "bob": 0}
