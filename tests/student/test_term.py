"""`check` in a term's folder."""

import json

from helpers import CATALOGUE, cli, make_course, write

from checker.student.progress import Progress


def test_a_term_shows_each_assignment(tmp_path):
    for name in ("lab10", "lab2"):
        make_course(tmp_path / name, f"title: About {name}\ndue: 2026-03-01 23:59\n{CATALOGUE}")
    write(tmp_path / "lab3" / "exercises.yaml", "exercises: []")
    Progress(statuses={"1": "passed"}).save(tmp_path / "lab2")
    lines = cli(cwd=tmp_path).stdout.splitlines()
    assert lines[0].endswith("1 of 1 done  About lab2, due 2026-03-01 23:59") and "cannot be opened" in lines[1]
    assert lines[-1] == "Next: go into lab10, and run `check` there."
    assert [a["folder"] for a in json.loads(cli("--json", cwd=tmp_path).stdout)["assignments"]] == [
        "lab2",
        "lab3",
        "lab10",
    ]
