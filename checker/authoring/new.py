"""A new course: a small working one, or a draft from a solution notebook."""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from checker.authoring.build import build_starters, notebook_bytes
from checker.authoring.foreign import Question, Solution, read_solution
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
from checker.syntax import markers
from checker.syntax.names import mentions, roots, settings, settings_in
from checker.syntax.parsing import parse, try_parse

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
    """Returns what could not be carried over from the notebook."""
    require_empty(folder)
    if notebook:
        left_out = _draft(folder, notebook, answers)
    else:
        left_out = []
        save(folder / "data" / "weather.csv", _SAMPLE_DATA)
        save(folder / CATALOGUE, _HEADER + _SAMPLE)
    save(folder / SCHEMA, schema_text())
    list(build_starters(open_course(folder), force=False))
    return left_out


def _draft(folder: Path, path: Path, names: Sequence[str]) -> list[str]:
    solution, name = read_solution(path), f"{stem(path.name)}.ipynb"
    drafted = _from_names(solution, names) if names else list(_from_questions(solution))
    if not drafted:
        raise Unusable(f"No solution region in {path} sets a variable. Name the answers with --answers NAME...")
    exercises: list[dict[str, Any]] = [{"id": e.get("id") or n, "notebook": name} | e for n, e in enumerate(drafted, 1)]
    beside = submission_at(path).files.content
    catalogue: dict[str, Any] = {"format": 1, "title": stem(path.name)}
    if files := sorted({file.split("/")[0] for file in beside} - {"data"}):
        catalogue["files"] = files
    for file, content in beside.items():
        save(folder / file, content)
    save(folder / REFERENCES / name, notebook_bytes(name, solution.parts))
    save(folder / CATALOGUE, _HEADER + to_yaml(catalogue | {"exercises": exercises}))

    # Only a run shows which variables hold something that can be compared.
    course = open_course(folder)
    with Launcher() as launcher:
        key = make_key(course, [name], partial(run, launcher=launcher), course.supplied)
    faults = {
        answer: right.fault for answers in key.answers.values() for answer, right in answers.items() if right.fault
    }
    for exercise in exercises:
        exercise["answers"] = [a for a in exercise["answers"] if (a if isinstance(a, str) else a["name"]) not in faults]
    if not any(exercise["answers"] for exercise in exercises):
        return [*solution.left_out, f"No answer can be checked yet: {next(iter(faults.values()))}."]
    save(folder / CATALOGUE, _HEADER + to_yaml(catalogue | {"exercises": [e for e in exercises if e["answers"]]}))
    return solution.left_out + [
        f"{answer}: {fault}; name a call or an attribute of it" for answer, fault in faults.items()
    ]


def _from_names(solution: Solution, names: Sequence[str]) -> list[dict[str, Any]]:
    """One exercise for each cell that sets some of them."""
    cells = [settings(part.source) for part in solution.parts if part.kind == "code"]
    by_cell: dict[int, list[str]] = {}
    for name in dict.fromkeys(part for n in names for part in ([n] if "(" in n else n.split(",")) if part):
        variable = re.split(r"\W", name)[0]
        setters = [index for index, names_set in enumerate(cells) if variable in names_set]
        if not setters or try_parse(name) is None:
            raise Unusable(f"The notebook never sets {name}. Check the names after --answers.")
        by_cell.setdefault(setters[-1], []).append(name)
    return [{"answers": by_cell[index]} for index in sorted(by_cell)]


def _from_questions(solution: Solution) -> Iterator[dict[str, Any]]:
    solved = [dict(pair for code in question.code for pair in _solved(code)) for question in solution.questions]
    ids = [question.name for question in solution.questions]
    for number, (question, names) in enumerate(zip(solution.questions, solved, strict=True), 1):
        label = question.name if question.name and ids.count(question.name) == 1 else number
        tests = "\n".join(text for text, _ in question.tests)
        tested = [name for name in names if mentions(tests, name)] or list(names)
        answers: list[Any] = []
        for name, is_function in names.items():
            calls = _calls(name, question) if is_function else {}
            if any(name in later for later in solved[number:]):
                solution.left_out.append(f"{name} in exercise {label}: a later solution sets it again")
            elif name not in tested:
                solution.left_out.append(f"{name}: no test uses it, so it is taken for a working variable")
            elif is_function and not calls:
                solution.left_out.append(f"{name}: a function; list calls to it as answers, such as {name}(2)")
            else:
                answers += [{"name": c, "hidden": True} if hidden else c for c, hidden in calls.items()] or [name]
        if answers:
            yield {"id": label} | ({"points": question.points} if question.points else {}) | {"answers": answers}


def _solved(code: str) -> Iterator[tuple[str, bool]]:
    """The names that a cell's solution regions give, each with whether it is a function."""
    flags = [solved for solved, text in markers.regions(code) for _ in text.split("\n")]
    tree = parse(markers.unmarked(code))
    for statement in tree.body:
        if not any(flags[statement.lineno - 1 : statement.end_lineno]):
            continue
        if isinstance(statement, ast.FunctionDef):
            yield statement.name, True
            continue
        for node in ast.walk(statement):
            if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and not isinstance(statement, ast.ClassDef):
                is_lambda = isinstance(node.value, ast.Lambda)
                yield from ((name, is_lambda) for name, _ in settings_in(node) if not name.startswith("_"))


def _calls(function: str, question: Question) -> dict[str, bool]:
    """The calls with written-out arguments in the question's tests, each with whether it was hidden."""
    calls: dict[str, bool] = {}
    for text, hidden in sorted(question.tests, key=lambda test: test[1]):
        for node in ast.walk(parse(text)):
            is_call = isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == function
            if is_call and roots(ast.unparse(node)) == (function,):
                calls.setdefault(ast.unparse(node), hidden)
    return calls
