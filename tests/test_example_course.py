"""examples/bikes, which has a plot, a model and variants, in real kernels."""

import base64
import shutil
import zlib

import pytest
from every_kind import filled_in, saved, statuses
from helpers import CONFINEMENT, ROOT, answers, check, cli, grade, live, released_files, result_of, rows, shown

pytestmark = pytest.mark.slow
CHART = "trips[trips.town == home].groupby('bike').price.mean()"
RIGHT = {
    "1": "long_trips = len(trips[trips.km > far])",
    "2": "query = f\"select bike, avg(km) from trips where town = '{home}' group by 1 order by 2\"",
    "3": f"means = {CHART}\nplt.barh(means.index, means)\nplt.xlabel('Price')\nplt.savefig('a.png')\nplt.close()",
    "4": "model = lambda new: new.km / new.bike.map(dict(city=14, electric=20, cargo=11)) * (60 + 15 * new.rain) > 40",
}
WRONG = RIGHT | {"3": f"{CHART.replace('price', 'km')}.plot.bar()\nplt.show()", "4": "model = lambda new: new.km > 5"}
PLOTLY = f"import plotly.express as px\npx.bar({CHART}).show()"


@pytest.fixture(scope="module")
def folder(tmp_path_factory, own_environment):
    folder = tmp_path_factory.mktemp("bikes")
    course = shutil.copytree(ROOT / "examples" / "bikes", folder / "course")
    catalogue = course / "exercises.yaml"
    catalogue.write_text(catalogue.read_text().replace("count: 4", "count: 1"))
    done = cli("release", folder / "out", "--students", "roster.csv", *CONFINEMENT, cwd=course)
    assert done.returncode == 0, done.stdout + done.stderr
    return folder


def work(folder, cells):
    return filled_in((folder / "out" / "ann" / "exercises" / "bikes.ipynb").read_bytes(), cells)


def test_a_release_has_no_held_out_row_and_tries_only_the_form(folder, tmp_path, cold):
    files = released_files(folder / "out" / "ann")
    key = zlib.decompress(base64.b64decode(files["exercises.key"].partition(b"\n")[2])).decode()
    held_out = (folder / "course" / "reference" / "new_trips.csv").read_text().split()[1:]
    assert "new_trips" not in str(files) and not [row for row in held_out if row[:-2] in key]
    result = check(folder / "out" / "ann", saved(tmp_path / "a.ipynb", work(folder, WRONG)), cold)
    assert "The bars show `km`" in answers(result)["the chart"].message
    assert "Its score comes later" in answers(result)["model"].message


def test_the_teacher_gets_the_pictures_the_groups_and_the_scores(folder, tmp_path):
    unread = RIGHT | {"3": "plt.hexbin(trips.km, trips.price)"}
    for student, cells in {"ann": RIGHT, "ben": WRONG, "cara": WRONG | {"1": "1"}, "dan": unread}.items():
        saved(tmp_path / "in" / f"{student}.ipynb", work(folder, cells))
    grade(folder / "course", tmp_path / "in", out=(out := tmp_path / "graded"))
    assert set(statuses(result_of(out, "ann")).values()) == {"passed"}
    assert [statuses(result_of(out, "ben"))[id] for id in "34"] == ["wrong", "wrong"]
    assert statuses(result_of(out, "dan"))["3"] == "needs_review"
    charts = {row["student"]: row for row in rows(out / "marks.csv") if row["answer"] == "the chart"}
    assert charts["(group)"]["identical"] == "2" and ".png" in charts["dan"]["text"]
    report = (out / "report.html").read_text(encoding="utf-8")
    assert all(words in report for words in ("f1 on the held-out rows", "Your solution", "One guess for all rows"))


def test_the_live_notebook_reads_figures_too(folder):
    given = [cell["source"] for cell in work(folder, {})[:4] if cell["cell_type"] == "code"]
    tries = [line for code in (RIGHT["3"], WRONG["3"], PLOTLY) for line in (code, "check(3)")]
    outputs = live(folder / "out" / "ann" / "exercises", *given, *tries, RIGHT["4"], "check(4)")
    said = [shown(output)[:40] for output in outputs[len(given) + 1 :: 2]]
    assert [text.partition(":")[0] for text in said] == ["Check passed", "Not yet", "Check passed", "For review"], said
