from dataclasses import replace

import pytest
from helpers import job_of, make_course, named, write

from checker.catalogue.course import open_course
from checker.grade.hidden_files import hidden_files_of
from checker.notebooks.cells import Files
from checker.run.job import HiddenFiles
from checker.run.runner import run

CATALOGUE = """
    hidden_files: [data/rest.csv, cases, checks.py]
    exercises: [{id: 1, notebook: lab.ipynb, answers: [f(1), {name: "f('rest.csv')", hidden: true}]}]
"""
ALL = {"data/rest.csv", "cases/one.txt", "checks.py"}
NEEDS = {
    "nothing": ("open('data/numbers.txt'); os.listdir('data'); print(f'{x}', 'the rest')  # rest.csv", set()),
    "a name": ("open('C:/lab/Rest.csv')", {"data/rest.csv"}),
    "a pattern": ("glob('data/*.csv')", {"data/rest.csv"}),
    "a name that is put together": ("open(f'data/{part}.csv')", {"data/rest.csv"}),
    "a shell command": ("!cat data/rest.csv", {"data/rest.csv"}),
    "a folder": ("os.listdir('cases')", {"cases/one.txt"}),
    "a module, which may need any file": ("import checks", ALL),
}


@pytest.mark.parametrize(("solution", "needed"), **named(NEEDS))
def test_cells_get_only_the_hidden_files_that_the_solution_names(tmp_path, solution, needed):
    for name in ALL:
        write(tmp_path / name, "")
    course = open_course(make_course(tmp_path, CATALOGUE, [solution]))
    assert hidden_files_of(course) == HiddenFiles(tuple(sorted(ALL - needed)), ("f('rest.csv')",))
    assert hidden_files_of(course) is hidden_files_of(course)
    assert hidden_files_of(course.as_students_get_it()) == HiddenFiles()


def test_a_hidden_file_is_there_only_for_its_question_and_the_students_own_comes_back(warm):
    hidden = "[open(name + '.txt').read() for name in ('own', 'a')]"
    look = "sorted(open(f'{top}/{name}').read() for top, _, names in os.walk('..') for name in names if '.txt' in name)"
    job = replace(
        job_of("import os", asking=[look, hidden, f"({look})"]),
        course_files=Files({"own.txt": b"first", "cases/a.txt": b"second"}),
        student_files=Files({"own.txt": b"mine"}),
        hidden_files=HiddenFiles(("own.txt", "cases/a.txt"), (hidden,)),
    )
    readings = run(job, warm).readings
    assert [list(reading.value.items) for reading in readings.values()] == [["mine"], ["first", "second"], ["mine"]]
