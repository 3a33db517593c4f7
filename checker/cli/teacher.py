"""A teacher's commands: grade, mark, serve and export."""

import gc
import sys
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from checker.cli.options import AsJson, CourseDir, DataDir, Folder, Unconfined
from checker.errors import Unusable

commands = typer.Typer()
_TIMES = ["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S"]


class Format(StrEnum):
    canvas = "canvas"
    moodle = "moodle"
    blackboard = "blackboard"
    brightspace = "brightspace"
    gradescope = "gradescope"
    feedback = "feedback"


@commands.command()
def grade(
    paths: Annotated[list[Path], Argument(metavar="PATHS", hidden=True)],
    out: Annotated[Path, Option(metavar="DIR", help="Where the results go. A second run goes on from the first.")],
    exercise: Annotated[
        list[str] | None, Option(metavar="ID", help="Only this exercise or notebook. May be repeated.")
    ] = None,
    add: Annotated[bool, Option("--add", help="Add these students or exercises to what the folder holds.")] = False,
    student: Annotated[
        str | None, Option(metavar="NAME", help="All of PATHS is this one student's work, whatever it is called.")
    ] = None,
    rerun: Annotated[bool, Option("--rerun", help="Ignore saved runs, and run every notebook again.")] = False,
    jobs: Annotated[int | None, Option(metavar="N", min=1, help="Notebooks at once. Default: one a core.")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run the notebooks on a Dask cluster.")] = None,
    due: Annotated[
        datetime | None,
        Option(formats=_TIMES, metavar="'YYYY-MM-DD HH:MM'", help="The deadline, in place of the catalogue's."),
    ] = None,
    extensions: Annotated[
        Path | None, Option(metavar="FILE", help="A sheet with `student` and `due`, or `student` and `days`.")
    ] = None,
    no_sandbox: Unconfined = False,
    course: CourseDir = None,
    data: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Grade a class.

    PATHS are folders, notebooks, zips, or the download from an LMS.
    """
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from checker.catalogue.course import open_course
    from checker.grade.terminal import say, say_json
    from checker.teacher import announce
    from checker.teacher.grading import Request, grade_class

    request = Request(
        course=open_course(course, data),
        paths=paths,
        out=out,
        exercise_ids=exercise or (),
        jobs=jobs,
        scheduler=scheduler,
        confined=not no_sandbox,
        due=due,
        extensions=extensions,
        add=add,
        rerun=rerun,
        student=student,
    )
    gc.freeze()  # all that is loaded by now stays, so collections need not go through it
    sys.setswitchinterval(0.0005)  # a kernel that waits for its thread leaves a core idle
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    try:
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("Grading", total=None)
            summary = grade_class(request, lambda done, total: bar.update(task, completed=done, total=total))
    except KeyboardInterrupt:
        say(f"Stopped. To go on from here, run the same command{' without --rerun' if rerun else ''}.", error=True)
        raise typer.Exit(130) from None
    if as_json:
        say_json(announce.json_document(summary))
    else:
        say(*announce.terminal_lines(summary))
    announce.to_github(summary, sys.stderr if as_json else sys.stdout)
    raise typer.Exit(3 if any(student.status == "fault" for student in summary.students) else 0)


@commands.command()
def mark(
    folder: Folder,
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="Default: a free one, which the folder keeps.")
    ] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the page's address.")] = False,
) -> None:
    """Mark a class, see what to teach again, and export, in the browser.

    DIR is the output folder of `check grade`, or a term's folder of them.
    """
    from checker.web.server import serve

    serve(folder, port, opens_browser=not no_browser)


@commands.command()
def serve(
    term: Annotated[Path, Argument(metavar="TERM", hidden=True)],
    out: Annotated[Path, Option(metavar="DIR", help="Where hand-ins and results go, in a folder for each assignment.")],
    students: Annotated[
        Path | None, Option(metavar="ROSTER", help="A sheet with `student`, and perhaps `name` and `role`.")
    ] = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="Default: only this machine.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535)] = 8765,
    url: Annotated[str | None, Option(metavar="ADDRESS", help="What people open, if a proxy stands in front.")] = None,
    database: Annotated[
        str | None, Option(metavar="URL", envvar="CHECK_DATABASE", help="PostgreSQL, in place of SQLite.")
    ] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run the notebooks on a Dask cluster.")] = None,
) -> None:
    """Let students hand in and get feedback, and a team mark together.

    TERM is a folder of courses, or one course.
    """
    try:
        from checker.serve.server import Settings, serve
    except ModuleNotFoundError as error:
        raise Unusable(
            f"`check serve` needs {error.name}. In the clone of check, run: pip install '.[serve]'"
        ) from None
    serve(Settings(term, out, students, host, port, url, database, scheduler))


@commands.command()
def export(
    format: Annotated[Format, Argument(metavar="FORMAT", hidden=True)],
    to: Annotated[Path, Option(metavar="FILE", help="The file to write. A gradebook can be .csv or .xlsx.")],
    folder: Annotated[Path | None, Argument(metavar="DIR", hidden=True)] = None,
    gradebook: Annotated[Path | None, Option(metavar="FILE", help="The gradebook, as you downloaded it.")] = None,
    column: Annotated[str | None, Option(metavar="NAME", help="The assignment's column, if there are several.")] = None,
    per_exercise: Annotated[
        bool, Option("--per-exercise", help="Fill a column for each exercise instead, and add those that are missing.")
    ] = False,
    scale: Annotated[bool, Option("--scale", help="Scale the scores to each column's own maximum.")] = False,
    replace_grades: Annotated[
        bool,
        Option(
            "--replace-grades",
            help="Write grades even if a student needs attention, the run was partial, or they may count twice.",
        ),
    ] = False,
    no_sandbox: Unconfined = False,
    course: CourseDir = None,
    data: DataDir = None,
) -> None:
    """Hand grades or feedback on to an LMS or to Gradescope.

    It fills in an LMS's gradebook, zips the feedback pages for it, or builds a Gradescope autograder.

    FORMAT is canvas, moodle, blackboard, brightspace, feedback or gradescope. DIR is the output folder of
    `check grade`, or for gradescope the course.
    """
    from checker.files import save
    from checker.grade.terminal import say

    if per_exercise and format in (Format.gradescope, Format.feedback):
        raise Unusable("--per-exercise is for the gradebook of canvas, moodle, blackboard or brightspace.")
    if format == Format.gradescope:
        from checker.author.build import require_sources
        from checker.catalogue.course import find_root, open_course
        from checker.teacher.gradescope import autograder_zip

        opened = open_course(course or (folder and (find_root(folder.resolve(), Path.cwd()) or folder)), data)
        require_sources(opened)
        save(to, autograder_zip(opened, not no_sandbox))
    elif format == Format.feedback:
        from checker.teacher.export import export_feedback

        if folder is None:
            raise Unusable("Give the output folder of `check grade`.")
        say(*export_feedback(folder, to))
    elif folder is None or gradebook is None:
        raise Unusable(f"Give the output folder of `check grade`, and --gradebook FILE from {format.title()}.")
    else:
        from checker.teacher.export import export_grades
        from checker.teacher.lms_grades import Export

        say(*export_grades(folder, Export(format, gradebook, to, column, scale, replace_grades, per_exercise)))
    say(f"Wrote {to}.")
