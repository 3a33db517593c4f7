"""Under GitHub Actions: a job summary and annotations. Elsewhere, nothing."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TextIO

from checker.grade.result import CheckResult, ExerciseResult, points
from checker.grade.terminal import one_line
from checker.judge.verdict import DONE

MAX_SUMMARY_BYTES = 900_000  # past 1 MiB, GitHub drops the whole summary
MAX_ANNOTATIONS = 10  # it shows no more of one level


def report_student(result: CheckResult, files: Mapping[str, Path], stream: TextIO) -> None:
    rows = [_exercise_row(exercise) for exercise in result.exercises]
    score = "No score" if result.score is None else f"{points(result.score)} of {points(result.max_score)} points"
    summarise(score, table(("Exercise", "Status", "Points", "Feedback"), rows))
    for exercise in [exercise for exercise in result.exercises if exercise.status not in DONE][:MAX_ANNOTATIONS]:
        level = "warning" if exercise.status == "not_attempted" else "error"
        messages = [text for status, text, _ in exercise.lines() if status not in DONE]
        annotate(stream, level, exercise.heading, messages, files[exercise.notebook])


def _exercise_row(exercise: ExerciseResult) -> list[str]:
    feedback = " ".join(text for _, text, _ in exercise.lines())
    return [exercise.heading, exercise.status, f"{points(exercise.score)} / {points(exercise.max_score)}", feedback]


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    lines = [" | ".join(map(_markdown, row)) for row in (header, *rows)]
    return [f"| {line} |" for line in (lines[0], " | ".join("---" for _ in header), *lines[1:])] + [""]


def _markdown(text: str) -> str:
    """Write as an HTML entity each character that Markdown could take for markup. `my_name` stays as it is."""
    return re.sub(
        r"[\\`*\[\]<>&|~#!@$:]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.", lambda c: f"&#{ord(c[0])};", one_line(text)
    )


def summarise(title: str, lines: Iterable[str]) -> None:
    path = os.environ.get("GITHUB_STEP_SUMMARY")
    if not path or not os.environ.get("GITHUB_ACTIONS"):
        return
    text = "\n".join([f"## {_markdown(title)}", "", *lines, ""]).encode()
    if len(text) > MAX_SUMMARY_BYTES:
        text = text[:MAX_SUMMARY_BYTES].rpartition(b"\n")[0] + b"\n\nThe rest is cut off.\n"
    with Path(path).open("ab") as summary:
        summary.write(text)


def annotate(stream: TextIO, level: str, title: str, messages: Sequence[str], file: Path | None = None) -> None:
    if not os.environ.get("GITHUB_ACTIONS"):
        return
    properties = {"title": title}
    if path := file and _in_repository(file.resolve()):
        properties = {"file": path, **properties}
    listed = ",".join(f"{name}={_escape_property(value)}" for name, value in properties.items())
    print(f"::{level} {listed}::{'%0A'.join(map(_escape, messages))}", file=stream)


def _in_repository(file: Path) -> str | None:
    """A workflow may check a repository out into a folder of the workspace."""
    workspace = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    if not file.is_relative_to(workspace):
        return None
    root = next(folder for folder in file.parents if folder == workspace or (folder / ".git").exists())
    return file.relative_to(root).as_posix()


def _escape_property(text: str) -> str:
    return _escape(text).replace(":", "%3A").replace(",", "%2C")


def _escape(text: str) -> str:
    return one_line(text).replace("%", "%25")
