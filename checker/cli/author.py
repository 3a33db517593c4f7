"""An author's commands: new, build, validate, release and schema."""

from pathlib import Path
from typing import Annotated

import typer

from checker.cli.options import AsJson, CourseDir, DataDir, Folder
from checker.errors import Unusable

commands = typer.Typer()
_ForUnconfined = Annotated[bool, typer.Option("--no-sandbox", help="For a course that you grade with --no-sandbox.")]


@commands.command(context_settings={"allow_extra_args": True})
def new(
    context: typer.Context,
    folder: Folder,
    solution: Annotated[
        Path | None,
        typer.Option("--from", metavar="PATH", help="Make it from a solution notebook or an assignment's folder."),
    ] = None,
    answers: Annotated[
        list[str] | None, typer.Option(metavar="NAME...", help="The variables to check, if it has no markers.")
    ] = None,
) -> None:
    """Make a small working course, or import one.

    DIR is the folder to make. --from imports from nbgrader, otter or a solution notebook.
    """
    from checker.author.new import new_course
    from checker.grade.terminal import say

    if context.args and not answers:
        raise Unusable(f"Unexpected {context.args[0]}. Name variables after --answers.")
    if answers and not solution:
        raise Unusable("--answers names variables of a notebook. Give that with --from.")
    say(*new_course(folder, solution, [*(answers or []), *context.args]))


@commands.command()
def build(
    force: Annotated[bool, typer.Option("--force", help="Also replace starters that were edited.")] = False,
    course: CourseDir = None,
) -> None:
    """Write the starter notebooks.

    They are made from the references and the catalogue.
    """
    from checker.author.build import build_starters, unmarked_uses
    from checker.catalogue.course import open_course
    from checker.grade.terminal import say
    from checker.notebooks.file_names import STARTERS

    opened = open_course(course)
    written, edited = build_starters(opened, force)
    say(*(f"Wrote {STARTERS}/{name}." for name in written), *unmarked_uses(opened))
    if edited:
        problems = [f"{STARTERS}/{name} was edited, so it is left alone. --force replaces it." for name in edited]
        raise Unusable(*problems)


@commands.command()
def validate(
    course: CourseDir = None, data: DataDir = None, as_json: AsJson = False, no_sandbox: _ForUnconfined = False
) -> None:
    """Try the course as it will be graded, and list its problems."""
    from checker.author.validate import validate_course
    from checker.catalogue.course import open_course
    from checker.grade.terminal import line, say, say_json

    outcome = validate_course(open_course(course, data), confined=not no_sandbox)
    if as_json:
        say_json({"format": 1, "problems": outcome.problems, "notes": outcome.notes})
    else:
        say(*(line(problem, "red") for problem in outcome.problems), *(f"Note: {note}" for note in outcome.notes))
        say(line(outcome.summary, "bold"))
    raise typer.Exit(1 if outcome.problems else 0)


@commands.command()
def release(
    folder: Folder,
    url: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Where you will put the zip for Colab. Default: students upload it."),
    ] = None,
    server: Annotated[
        str | None, typer.Option(metavar="URL", help="Where `check serve` runs. Checks go there, and no key goes out.")
    ] = None,
    students: Annotated[
        Path | None,
        typer.Option(metavar="ROSTER", exists=True, dir_okay=False, help="With variants: a sheet with `student`."),
    ] = None,
    course: CourseDir = None,
    data: DataDir = None,
    no_sandbox: _ForUnconfined = False,
) -> None:
    """Validate the course, and write what students get.

    DIR is the folder to make.
    """
    from checker.author.release import release_to_students, server_at, write_release, zip_name
    from checker.catalogue.course import open_course
    from checker.grade.terminal import line, say
    from checker.notebooks.file_names import FOR_COLAB, VARIANT_LIST

    opened = open_course(course, data)
    on_server = None if server is None else server_at(server, opened)
    if students and url:
        raise Unusable("With --students, each student has a zip of their own, and uploads it. Leave out --url.")
    if students:
        problems = release_to_students(opened, folder, students, not no_sandbox, on_server)
    else:
        problems = write_release(opened, folder, not no_sandbox, url, on_server)
    if problems:
        say(*(line(problem, "red") for problem in problems), "Nothing was released.")
        raise typer.Exit(1)
    name = zip_name(opened.catalogue.title)
    about_key = "Students can decode its key, so grade with your own course instead."
    if on_server:
        about_key = (
            f"It has no key. Its checks go to {on_server.url}, which must serve this course as {on_server.assignment}."
        )
    if students:
        say(
            f"Each student's release is in {folder}, under their id. {about_key}",
            f"{opened.root / VARIANT_LIST} says whose variant is whose. Keep it, as grading needs it.",
        )
        return
    say(
        f"The release is in {folder}. {about_key}",
        f"For Colab, hand out the notebooks in {folder / FOR_COLAB}"
        + (f", and put {name} from there at {url}" if url else f" together with {name}."),
    )


@commands.command()
def schema() -> None:
    """Print the JSON Schema of exercises.yaml, for an editor."""
    from checker.catalogue.shape import schema_text

    print(schema_text(), end="")
