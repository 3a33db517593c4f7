"""What the kinds share whose answer is an exercise's own cell, or its output."""

from typing import Annotated, Literal

from pydantic import Field

from checker.answers.base import Answer
from checker.judge.notebook_run import NotebookRun
from checker.records import diagnoses
from checker.records.finding import Finding
from checker.records.layout import Whereabouts

CellKey = Annotated[
    Literal["shown", "printed", "text", "figure", "code", "notebook"] | None,
    Field(description="The answer is what the exercise's cell displays or prints, or is marked by hand."),
]


def whereabouts(answer: Answer, run: NotebookRun) -> Whereabouts:
    return run.located.of_answer(answer.exercise, answer.key)


def nothing_written(answer: Answer, run: NotebookRun) -> Finding | None:
    found = whereabouts(answer, run)
    if found.written:
        return None
    return (
        Finding(diagnoses.NOT_WRITTEN, place=run.notebook.place(found.cells[-1]))
        if found.cells
        else Finding(diagnoses.NO_CELL)
    )
