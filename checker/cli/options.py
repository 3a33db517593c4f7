"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

CourseDir = Annotated[
    Path | None,
    Option("--course", metavar="DIR", help="The course. Default: the nearest folder upward with an exercises.yaml."),
]
DataDir = Annotated[Path | None, Option("--data", metavar="DIR", help="Stands in for the course's data folder.")]
NotebookFile = Annotated[
    Path | None, Option("--notebook", metavar="FILE", help="The notebook, or a folder of them. Default: exercises/.")
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.")]
Confined = Annotated[bool, Option("--sandbox", help="Confine the notebook, as `check grade` does.")]
Unconfined = Annotated[bool, Option("--no-sandbox", help="Run notebooks with your own rights. Only if you trust them.")]

# Typer would list an argument with its Python type. So each is hidden, and its command's text explains it.
Folder = Annotated[Path, Argument(metavar="DIR", hidden=True)]
