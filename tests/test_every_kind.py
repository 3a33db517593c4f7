"""Each kind of answer, in each front end."""

import base64
import json
import zlib

import pytest
from every_kind import ALL_RIGHT, ALL_WRONG, SOLUTIONS, WRONG, filled_in, make_every_kind, saved, statuses
from helpers import (
    CONFINEMENT,
    answers,
    check,
    cli,
    grade,
    has_sandbox,
    live,
    make_course,
    markdown,
    released_files,
    result_of,
    rows,
    shown,
)

from checker.author.build import built_starter
from checker.catalogue.course import open_course
from checker.run.launcher import Launcher, Sandbox

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def course(tmp_path_factory, own_environment):
    return make_every_kind(tmp_path_factory.mktemp("kinds"))


@pytest.fixture(scope="module")
def warm(own_environment):
    """Every run here draws a figure, so matplotlib is loaded only once."""
    with Launcher(
        ["numpy", "matplotlib.pyplot"] if has_sandbox() else [], Sandbox() if has_sandbox() else None
    ) as launcher:
        yield launcher


@pytest.fixture(scope="module")
def starter(course):
    return built_starter(open_course(course), "lab.ipynb")


def code(source):
    return {"cell_type": "code", "metadata": {}, "source": source}


def position(cells, id):
    return next(n for n, cell in enumerate(cells) if f"exercise-{id}" in cell["metadata"].get("tags", ()))


def without_metadata(cells):
    return [{"cell_type": cell["cell_type"], "metadata": {}, "source": cell["source"]} for cell in cells]


def without_checks(cells):
    return [cell for cell in cells if "from checker" not in cell["source"]]


def answered_in_new_cells(cells):
    changed = []
    for cell in cells:
        is_answer = "tags" in cell["metadata"]
        changed += [cell | {"source": ""}, *without_metadata([cell])] if is_answer else [cell]
    return changed


def with_scratch_cells(cells):
    return [new for cell in cells for new in (cell, code("scratch = 1"))]


def with_one_exercise_moved(cells):
    start = position(cells, "shown") - 1
    return [*cells[:start], *cells[start + 3 :], *cells[start : start + 3]]


def with_a_copied_cell(cells):
    first = cells[position(cells, "shown")]
    return [*cells, first | {"source": "len(numbers)"}]


REARRANGEMENTS = [
    without_metadata,
    without_checks,
    lambda cells: without_metadata(without_checks(cells)),
    answered_in_new_cells,
    with_scratch_cells,
    with_one_exercise_moved,
    with_a_copied_cell,
]


@pytest.mark.parametrize("rearranged", REARRANGEMENTS)
def test_adding_copying_or_moving_cells_loses_no_place(course, starter, tmp_path, warm, rearranged):
    for work, expected in ((SOLUTIONS, ALL_RIGHT), (SOLUTIONS | WRONG, ALL_WRONG)):
        path = saved(tmp_path / "a.ipynb", rearranged(filled_in(starter, work)))
        assert statuses(check(course, path, warm)) == expected


def test_the_portable_launcher_gives_the_same_messages(course, starter, tmp_path, warm, cold, snapshot):
    path = saved(tmp_path / "a.ipynb", filled_in(starter, SOLUTIONS | WRONG))
    messages = [[a.message for a in answers(check(course, path, launcher)).values()] for launcher in (warm, cold)]
    assert messages[0] == messages[1] == snapshot


def test_an_untouched_starter_has_attempted_nothing(course, starter, tmp_path, warm):
    result = check(course, saved(tmp_path / "a.ipynb", filled_in(starter, {})), warm)
    assert set(statuses(result).values()) == {"not_attempted"}


def test_a_release_keeps_its_secrets_and_judges_alike(course, starter, tmp_path, warm):
    done = cli("release", tmp_path / "out", *CONFINEMENT, cwd=course)
    assert done.returncode == 0, done.stdout + done.stderr
    files = released_files(tmp_path / "out")
    key = zlib.decompress(base64.b64decode(files["exercises.key"].partition(b"\n")[2]))
    tests = "".join(str(getattr(a, "test", "")) for e in open_course(tmp_path / "out").exercises() for a in e.answers)
    everything = b"".join([key, tests.encode(), *files.values()]).decode()
    assert [word for word in ("4711", "Aardvarks", "they grow", "best = n", "[3, 7]") if word in everything] == []
    for work, expected in ((SOLUTIONS, ALL_RIGHT), (SOLUTIONS | WRONG, ALL_WRONG)):
        assert (
            statuses(check(tmp_path / "out", saved(tmp_path / "a.ipynb", filled_in(starter, work)), warm)) == expected
        )


def test_a_class_is_graded_and_its_figures_are_kept(course, starter, tmp_path):
    saved(tmp_path / "in" / "ann.ipynb", filled_in(starter, SOLUTIONS))
    saved(tmp_path / "in" / "bob.ipynb", filled_in(starter, SOLUTIONS | WRONG))
    saved(tmp_path / "in" / "cy.ipynb", filled_in(starter, SOLUTIONS | {"pair": "pair = [-5000, 5010]"}))
    out = tmp_path / "out"
    grade(course, tmp_path / "in", out=out)
    assert (statuses(result_of(out, "ann")), statuses(result_of(out, "bob"))) == (ALL_RIGHT, ALL_WRONG)
    assert statuses(result_of(out, "cy")) == ALL_RIGHT | {"pair": "wrong"}
    assert "4711" not in json.dumps(result_of(out, "cy")["exercises"]) and result_of(out, "ann")["max_score"] == 12
    marks = "\n".join(" ".join(row.values()) for row in rows(out / "marks.csv"))
    assert "Because they grow." in marks and "plt.plot(numbers)" in marks and "A title. (2)" in marks
    figures = list(out.rglob("*.png"))
    assert figures and all(figure.read_bytes().startswith(b"\x89PNG") for figure in figures)
    assert figures[0].name in marks and "<img" in (out / "feedback" / "ann.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("work", "beginning"), [(SOLUTIONS, "Check passed"), (SOLUTIONS | WRONG, "Not yet")])
def test_the_live_notebook_judges_alike(course, starter, work, beginning):
    cells = filled_in(starter, work)
    saved(course / "exercises" / "lab.ipynb", cells)
    sources = [cell["source"] for cell in cells if cell["cell_type"] == "code"]
    outputs = live(course / "exercises", *sources, "check()")
    lines = [shown(output) for source, output in zip(sources, outputs, strict=False) if "\ncheck(" in source]
    assert [line for line in lines[:-1] if not line.startswith(beginning)] == [] and len(lines) == 9
    assert shown(outputs[-1]).count(beginning) == 8, shown(outputs[-1])


def test_a_live_check_names_the_saved_file_that_lacks_the_text(course, starter):
    saved(course / "exercises" / "lab.ipynb", filled_in(starter, {}))
    [outputs] = live(course / "exercises", "from checker import check\ncheck()")
    assert "in the saved exercises/lab.ipynb, nothing is written in the cell for" in shown(outputs)


def test_text_that_is_written_in_markdown_still_reaches_the_marker(tmp_path, warm):
    course = make_course(
        tmp_path, "exercises: [{id: 1, notebook: lab.ipynb, answers: [{name: why, review: R.}]}]", None
    )
    cells = filled_in(built_starter(open_course(course), "lab.ipynb"), {})
    cells.insert(position(cells, 1) + 1, markdown("Because it rains.") | {"metadata": {}})
    assert statuses(check(course, saved(tmp_path / "a.ipynb", cells), warm)) == {"1": "needs_review"}
