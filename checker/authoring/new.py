"""A new course: a small working one, or a draft from a solution notebook."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from checker.authoring.build import build_starters
from checker.authoring.draft import DraftAnswer, DraftExercise, draft_from_markers, draft_from_names
from checker.authoring.foreign import read_solution
from checker.authoring.parts import notebook_bytes
from checker.authoring.release import require_empty, to_yaml
from checker.catalogue.course import open_course
from checker.catalogue.schema import schema_text
from checker.disk.saving import save
from checker.errors import Unusable
from checker.grading.key import make_key
from checker.records.course_layout import CATALOGUE, REFERENCES, SCHEMA
from checker.run.launcher import Launcher
from checker.run.runner import run
from checker.submissions.pairing import stem
from checker.submissions.tree import submission_at

_HEADER = f"# yaml-language-server: $schema={SCHEMA}\n"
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


def new_course(folder: Path, notebook: Path | None, answers: Sequence[str]) -> list[str]:
    """Write a course into an empty folder. Returns what could not be carried over from the notebook."""
    require_empty(folder)
    if notebook:
        left_out = _write_draft(folder, notebook, answers)
    else:
        left_out = []
        save(folder / "data" / "weather.csv", _SAMPLE_DATA)
        save(folder / CATALOGUE, _HEADER + _SAMPLE)
    save(folder / SCHEMA, schema_text())
    list(build_starters(open_course(folder), force=False))  # it writes only while it is iterated
    return left_out


def _write_draft(folder: Path, path: Path, answer_names: Sequence[str]) -> list[str]:
    """Write a reference, its files and a catalogue from the notebook at `path`. Returns what was left out."""
    solution = read_solution(path)
    draft = draft_from_names(solution, answer_names) if answer_names else draft_from_markers(solution)
    if not draft.exercises:
        raise Unusable(f"No solution region in {path} sets a variable. Name the answers with --answers NAME...")
    left_out = solution.left_out + draft.left_out

    title = stem(path.name)
    notebook = f"{title}.ipynb"
    files = _copy_files_beside(path, folder)
    save(folder / REFERENCES / notebook, notebook_bytes(notebook, solution.parts))
    save(folder / CATALOGUE, _catalogue_text(title, notebook, files, draft.exercises))

    faults = _faults_by_answer(folder, notebook)
    checkable = _without_answers(draft.exercises, faults)
    if not checkable:
        first_fault = next(iter(faults.values()))
        return [*left_out, f"No answer can be checked yet: {first_fault}."]
    save(folder / CATALOGUE, _catalogue_text(title, notebook, files, checkable))
    return left_out + [f"{answer}: {fault}; name a call or an attribute of it" for answer, fault in faults.items()]


def _copy_files_beside(notebook: Path, folder: Path) -> list[str]:
    """Copy the files that the notebook names. Returns the catalogue's `files`, where data/ needs no entry."""
    files = submission_at(notebook).files.content
    for name, content in files.items():
        save(folder / name, content)
    top_level = {name.split("/")[0] for name in files}
    return sorted(top_level - {"data"})


def _faults_by_answer(folder: Path, notebook: str) -> dict[str, str]:
    """The answers that cannot be checked, each with why. Only a run shows which values can be compared."""
    course = open_course(folder)
    with Launcher() as launcher:
        key = make_key(course, [notebook], partial(run, launcher=launcher), course.supplied)
    faults = {}
    for answers in key.answers.values():
        for name, right in answers.items():
            if right.fault:
                faults[name] = right.fault
    return faults


def _without_answers(exercises: Sequence[DraftExercise], names: Collection[str]) -> list[DraftExercise]:
    """The exercises without the named answers. One that has no answer left goes too."""
    kept = []
    for exercise in exercises:
        answers = [answer for answer in exercise.answers if answer.name not in names]
        if answers:
            kept.append(replace(exercise, answers=answers))
    return kept


def _catalogue_text(title: str, notebook: str, files: list[str], exercises: Sequence[DraftExercise]) -> str:
    catalogue: dict[str, Any] = {"format": 1, "title": title}
    if files:
        catalogue["files"] = files
    catalogue["exercises"] = [_exercise_entry(exercise, notebook) for exercise in exercises]
    return _HEADER + to_yaml(catalogue)


def _exercise_entry(exercise: DraftExercise, notebook: str) -> dict[str, Any]:
    entry: dict[str, Any] = {"id": exercise.id, "notebook": notebook}
    if exercise.points:
        entry["points"] = exercise.points
    entry["answers"] = [_answer_entry(answer) for answer in exercise.answers]
    return entry


def _answer_entry(answer: DraftAnswer) -> str | dict[str, Any]:
    return {"name": answer.name, "hidden": True} if answer.is_hidden else answer.name
