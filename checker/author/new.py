"""A new course: a small working one, or one that is made from an assignment."""

from collections.abc import Sequence
from pathlib import Path

from checker.author.build import build_starters, unmarked_uses
from checker.author.importing.importer import closing_lines, import_course
from checker.author.release import require_empty
from checker.author.yaml_files import SCHEMA_LINE
from checker.catalogue.course import open_course
from checker.catalogue.shape import schema_text
from checker.errors import Unusable
from checker.files import save
from checker.notebooks.course_folder import CATALOGUE, SCHEMA

_SAMPLE_DATA = "day,celsius\nMon,14\nTue,17\nWed,16\nThu,21\nFri,30\n"
_SAMPLE = """\
format: 1
title: My course
exercises:
  - id: 1
    notebook: lab.ipynb
    task: Set `mean_celsius` to the mean of the temperatures in `weather`.
    solution: |
      import pandas as pd
      weather = pd.read_csv("data/weather.csv")
      mean_celsius = weather["celsius"].mean()
    answers:
      - name: mean_celsius
        mistakes:
          - value: weather["celsius"].median()
            say: That is the middle temperature. The mean takes every day into account.
    hints:
      - Select the column first, then look through its methods.
"""


def new_course(folder: Path, source: Path | None, answers: Sequence[str]) -> list[str]:
    """Write a course into an empty folder. Returns what to tell the author."""
    require_empty(folder)
    if source is None:
        save(folder / "data" / "weather.csv", _SAMPLE_DATA)
        save(folder / CATALOGUE, SCHEMA_LINE + _SAMPLE)
        _finish(folder)
        return [f"The course is in {folder}. Edit its {CATALOGUE}, then run `check build` and `check validate` there."]
    draft = import_course(folder, source, answers)
    notes = [f"Note: {remark}" for remark in draft.remarks]
    if not draft.carried:
        raise Unusable(*notes, *closing_lines(draft))
    _finish(folder)
    notes += unmarked_uses(open_course(folder))
    return [*notes, f"The course is in {folder}. Run `check validate` there.", *closing_lines(draft)]


def _finish(folder: Path) -> None:
    save(folder / SCHEMA, schema_text())
    list(build_starters(open_course(folder), force=False))  # it writes only while it is iterated
