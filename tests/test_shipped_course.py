import subprocess
import sys
from functools import partial

import pandas as pd
import pytest
from helpers import LARKFIELD, ROOT, answers, check, cli, said, snapshot

from checker.author.build import is_edited, is_stale
from checker.catalogue.course import open_course
from checker.grade.key import KeyOptions, obtain_key
from checker.grade.plan import make_job
from checker.notebooks.folders import submission_at
from checker.notebooks.layout import Located
from checker.run.runner import run
from checker.values import leaves

pytestmark = pytest.mark.slow

DATA = [
    ROOT / "data",
    pytest.param(LARKFIELD, marks=[pytest.mark.slow, pytest.mark.skipif(not LARKFIELD.is_dir(), reason="absent")]),
]
EXAMPLES = ROOT / "examples" / "submissions"
NAMES = ("all_right", "typical_mistakes", "broken")
VALUES = {
    "2": [2, 1, 2, 5],
    "3": [0.7, 2 / 3, 0.5, 4 / 7, 0.6],
    "4": [0.457, 0.29],
    "5": [327, 0.277, 103, 224, 80, 772, 0.315, 0.563, 0.404, 0.742],
    "6": [4, 3],
    "7": [60, 30, 0.25, 0.4, None, None],
    "9": [0, 0, 0, 0, 183, 996, float("nan"), 0, 0, 0.845, 163, 0.138, 61, 102, 122, 894, 0.374, 0.333, 0.353, 0.81,
          116, 0.098, 53, 63, 130, 933, 0.457, 0.29, 0.355, 0.836, None],
    "10": [5643, 268 / 5643, 7037, 706 / 7037, 2645, 459 / 2645, 1204, 358 / 1204, 410, 192 / 410, 933, 63, 130, 53],
    "11": [(7 / 8 + 4 / 5 + 3 / 4 + 1 / 2 + 0) / 5, 0.5, 2 / 3],
    "12": [0.85, 0.75, 6 / 7, 11 / 13, 0.8, 100, 50],
    "13": [0.999, 0, None],
    "14": [0.62, 0.48 / 1.24, 0.59, 0.696 / 1.18, 0.5, 0.18],
    "15": [0.6, 1.35 / 3.9, 0, 0.4 / 0.9, "above 1"],
}  # fmt: skip


@pytest.mark.parametrize("data", DATA)
def test_the_references_give_the_lessons_values(warm, data):
    course = open_course(ROOT, data)
    key = obtain_key(course, course.exercises(), partial(run, launcher=warm), KeyOptions())
    for id, values in VALUES.items():
        found = [leaf for expected in key.answers[id].values() for leaf in leaves(expected.value)]
        assert found == pytest.approx(values, nan_ok=True), id


@pytest.mark.parametrize("data", DATA)
def test_the_data_has_the_lessons_counts_and_gaps(data):
    train = pd.read_csv(data / "train.csv").merge(pd.read_csv(data / "extra_features.csv"))
    groups = [
        train.priority == 1, train.team.isin(["payment", "warranty"]), train.prior_escalations_90d > 0,
        train.word_count >= 150, train.channel == "phone",
    ]  # fmt: skip
    counts = [(group.sum(), train.escalated_72h[group].sum()) for group in groups]
    assert counts == [(2385, 693), (5000, 924), (7809, 1156), (3246, 611), (2555, 421)]
    gaps = ["customer_id", "order_value", "customer_tenure_days", "customer_escalation_rate"]
    assert list(train.columns[train.isna().any()]) == gaps
    for path in data.glob("*.csv"):
        assert pd.read_csv(path).dtypes.equals(pd.read_csv(ROOT / "data" / path.name).dtypes)


def test_the_generator_writes_the_committed_data(tmp_path):
    subprocess.run([sys.executable, ROOT / "data" / "generate.py", tmp_path], check=True)
    written = snapshot(tmp_path)
    assert len(written) == 7 and written == {name: (ROOT / name).read_bytes() for name in written}


@pytest.mark.parametrize("folder", [ROOT, ROOT / "examples" / "plants"], ids=["metrics", "plants"])
def test_the_courses_are_valid_and_their_starters_are_built(folder):
    """Each reference earns everything, each starter nothing, and each mistake gets its own message."""
    done = cli("validate", "--course", folder)
    assert done.returncode == 0 and done.stdout.startswith("The course is valid"), done.stdout
    course = open_course(folder)
    assert not any(is_edited(course.starter(name)) or is_stale(course, name) for name in course.catalogue.notebooks)


def test_the_starters_run_untouched_and_earn_nothing(warm):
    course = open_course(ROOT)
    for name in course.catalogue.notebooks:
        starter = submission_at(course.starter(name))
        assert run(make_job(course, starter, [], course.supplied, Located()), warm).failures == {}
    assert {answer.status for answer in answers(check(ROOT, None, warm)).values()} == {"not_attempted"}


def test_the_examples_do_what_their_names_say(warm):
    right, mistakes, broken = (check(ROOT, path, warm) for path in (EXAMPLES / f"{name}.ipynb" for name in NAMES))
    assert right.exit_status == 0
    assert "precision_3 is 45.7. That is a percentage" in said(mistakes)
    assert "Did you mean your ten_recal" in said(mistakes) and "your points" not in said(mistakes)
    assert "The course's data/valid.csv was used for it." in said(broken)


def test_the_checker_knows_no_course():
    code = "".join(path.read_text(encoding="utf-8").lower() for path in (ROOT / "checker").rglob("*.py"))
    assert not any(word in code for word in ("larkfield", "escalated", "ticket_id", "seedling"))
