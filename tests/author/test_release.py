import base64
import zlib

import pytest
import yaml
from helpers import cli, make_course, notebook, released_files, write

from checker.author.release import server_at, write_release
from checker.catalogue.course import open_course
from checker.errors import Unusable
from checker.grade.progress_file import progress_file
from checker.grade.starters import given_openings
from checker.student.hints import solution_code

pytestmark = pytest.mark.slow

CATALOGUE = """
    files: [lib/tools.py]
    second_data: other
    exercises:
      - id: 1.10
        notebook: lab.ipynb
        answers:
          - {name: total, mistakes: [{value: total - SEVEN, say: A row is missing.}]}
          - {name: city, expect: Ouagadougou}
          - {name: why, review: Mentions aardvarks.}
      - id: "no"
        notebook: lab.ipynb
        solution: "def twice(x):\\n    return x + x"
        answers: [twice(2), {name: twice(None), raises: TypeError}, {name: twice(31337), hidden: true}]
      - {id: secret, notebook: lab.ipynb, hidden: true, answers: [twice(99991)]}
"""
REFERENCE = ["import tools", "### BEGIN SOLUTION\nSEVEN = 7\ntotal = sum(tools.load())\n### END SOLUTION"]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    course = make_course(folder / "course", CATALOGUE, REFERENCE)
    write(course / "lib" / "tools.py", "def load(): return map(int, open('data/numbers.txt'))")
    write(course / "other" / "numbers.txt", "1\n")
    assert cli("release", folder / "out", cwd=course).returncode == 0
    return folder / "out"


def test_a_release_has_the_starter_the_files_and_a_key(release):
    usual = {"exercises.yaml", "exercises.key", "exercises/lab.ipynb", "data/numbers.txt", "tools.py"}
    assert set(released_files(release)) == usual | {"colab/lab.ipynb"}


def test_no_answer_can_be_read_in_a_release(release):
    secrets = [
        "SEVEN",
        "sum(",
        "Ouagadougou",
        "aardvarks",
        "x + x",
        "31337",
        "99991",
        "expect",
        "solution:",
        "TypeError",
    ]
    everything = b"\n".join(released_files(release).values())
    assert [word for word in secrets if word.encode() in everything] == []


def test_the_key_holds_no_hidden_answer(release):
    key = zlib.decompress(base64.b64decode((release / "exercises.key").read_bytes().partition(b"\n")[2]))
    assert b"Ouagadougou" in key
    assert b"31337" not in key and b"62674" not in key


def test_a_release_checks_work_by_itself(release, tmp_path):
    code = "import tools\ntotal, city, why = 25, 'Ouagadougou', 'So.'\ntwice = lambda x: 2 * x"
    said = cli("exercise", "1.10", "no", "--notebook", notebook(tmp_path / "a.ipynb", code), cwd=release).stdout
    assert "A row is missing." in said
    assert "city is right" in said
    assert "(twice(2), twice(None)) is right" in said


def test_a_release_knows_its_openings(release):
    openings = given_openings(open_course(release))
    assert openings == given_openings(open_course(release.with_name("course")))
    assert "import tools" in openings["lab.ipynb"]


def test_a_release_has_no_solution_to_show(release):
    course = open_course(release)
    with pytest.raises(Unusable, match="does not include a solution"):
        solution_code(course, *course.exercises(["no"]))


def test_a_folder_that_is_not_empty_is_refused(course, release):
    with pytest.raises(Unusable, match="is not empty"):
        write_release(open_course(course), release, confined=False)


def test_nothing_is_released_of_a_course_with_a_problem(tmp_path):
    course = make_course(tmp_path / "course", "exercises: [{id: 1, notebook: lab.ipynb, answers: [x]}]", ["x = 1"])
    notebook(course / "exercises" / "lab.ipynb", "x = ...", "w = 42 # SOLUTION: add one", "## Hidden Test ##\nw == 42")
    done = cli("release", tmp_path / "out", cwd=course)
    assert done.returncode == 1
    assert "exercises/lab.ipynb has a solution region in its cell 2" in done.stdout
    assert "exercises/lab.ipynb has a hidden test in its cell 3" in done.stdout
    assert not (tmp_path / "out").exists()


FOR_A_SERVER = """
    exercises:
      - id: 1
        notebook: lab.ipynb
        answers:
          - {name: total, at_least: 31.5, at_most: 32.5}
          - {name: city, choices: [Ouagadougou, Oslo], expect: Ouagadougou}
          - {name: adds up, at: end, test: "assert total + share == 32.3125", say_if_right: It is thirty-two.}
      - {id: 2, notebook: exam.ipynb, solution: far = 4711, answers: [{name: far, hidden: true}]}
"""


def test_a_release_for_a_server_only_names_the_answers(tmp_path):
    course = open_course(make_course(tmp_path / "rain", FOR_A_SERVER))
    server = server_at(" https://school.example/check/ ", course)
    assert write_release(course, tmp_path / "out", False, server=server) == []
    files = released_files(tmp_path / "out")
    assert "exercises.key" not in files
    catalogue = yaml.safe_load(files["exercises.yaml"])
    assert catalogue["server"] == {"url": "https://school.example/check", "assignment": "rain"}
    assert [exercise["answers"] for exercise in catalogue["exercises"]] == [
        ["total", "city", {"name": "adds up", "at": "end", "test": "assert [total, share]"}],
        ["None"],
    ]
    released = open_course(tmp_path / "out")
    assert list(released.catalogue.notebooks) == ["lab.ipynb", "exam.ipynb"] and len(released.exercises()) == 1
    assert not progress_file(released.root).is_relative_to(released.root)  # the author's must not go out with it


@pytest.mark.parametrize("address", ["", "school.example", "https://a:b@school.example", "https://s.example/link/abc"])
def test_a_server_is_named_by_its_plain_address(course, address):
    with pytest.raises(Unusable, match="--server"):
        server_at(address, open_course(course))
