"""A student's commands."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

import typer

from checker.cli.options import AsJson, Confined, CourseDir, DataDir, Folder, NotebookFile
from checker.errors import Unusable
from checker.notebooks.file_names import CATALOGUE
from checker.run.launcher import Launcher

commands = typer.Typer()

_Ids = Annotated[list[str], typer.Argument(metavar="IDS", hidden=True)]
_Id = Annotated[str, typer.Argument(metavar="ID", hidden=True)]
_OptionalId = Annotated[str | None, typer.Argument(metavar="ID", hidden=True)]
_Link = Annotated[
    str | None, typer.Option(metavar="URL", help="Your personal link to the course's server. It is needed once.")
]


def _print_version(is_wanted: bool) -> None:
    if is_wanted:
        from checker.wheel import own_version

        print(f"check {own_version()}")
        raise typer.Exit


def status(
    context: typer.Context,
    course: CourseDir = None,
    as_json: AsJson = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Runs a notebook, compares its values with the right ones, and says what is wrong and why.

    Without a command, it shows your progress and what to do next.
    """
    if context.invoked_subcommand:
        if course or as_json:
            raise Unusable(f"Put the options after the command: check {context.invoked_subcommand} --course DIR.")
        return
    from checker.student.progress import show_overview

    show_overview(course, as_json)


@commands.command()
def exercise(
    ids: _Ids,
    notebook: NotebookFile = None,
    course: CourseDir = None,
    data: DataDir = None,
    as_json: AsJson = False,
    sandbox: Confined = False,
    link: _Link = None,
) -> None:
    """Run the notebook and give feedback on these exercises.

    IDS are exercises, such as 4 5. A notebook's name stands for all its exercises.
    """
    with Launcher() as launcher:
        with contextlib.suppress(OSError):  # it is tried again later, and explained then
            if not sandbox and not _names_a_server(course):
                launcher.prepare()  # the kernel starts while the rest loads
        from checker.catalogue.course import open_course
        from checker.student.head_start import libraries_to_load

        opened = open_course(course, data)
        launcher.load(libraries_to_load(opened, ids, notebook))
        from checker.grade import github
        from checker.grade.terminal import result_lines, say, say_json
        from checker.student.checking import check_and_record, checked_files

        result = check_and_record(launcher, opened, ids, notebook, sandbox, link)
        if as_json:
            say_json(result.model_dump())
        else:
            say(*result_lines(result))
        github.report_student(result, checked_files(opened, result, notebook), sys.stderr if as_json else sys.stdout)
    raise typer.Exit(result.exit_status)


def _names_a_server(course: Path | None) -> bool:
    """A glance at the catalogue, before what reads it is loaded. A miss only starts a kernel too early or too late."""
    folders = [course] if course else [Path.cwd(), *Path.cwd().parents]
    catalogue = next((folder / CATALOGUE for folder in folders if (folder / CATALOGUE).is_file()), None)
    return catalogue is not None and b"\nserver:" in catalogue.read_bytes()


@commands.command("all")
def everything(
    notebook: NotebookFile = None,
    course: CourseDir = None,
    data: DataDir = None,
    as_json: AsJson = False,
    sandbox: Confined = False,
    link: _Link = None,
) -> None:
    """Run the notebooks and give feedback on every exercise."""
    exercise([], notebook, course, data, as_json, sandbox, link)


@commands.command()
def submit(
    link: _Link = None, notebook: NotebookFile = None, course: CourseDir = None, as_json: AsJson = False
) -> None:
    """Hand in to the course's server, for a receipt and feedback."""
    from checker.catalogue.course import open_course
    from checker.grade.terminal import say, say_json
    from checker.student.client import connect
    from checker.student.submit import feedback_lines, hand_in, server_of, until_the_receipt, work_to_hand_in
    from checker.student.upload import as_saved

    with until_the_receipt():
        opened = open_course(course)
        client = connect(server_of(opened), link)
        work = work_to_hand_in(opened, notebook)
        handed_in = hand_in(client, opened, work, as_saved(opened, work, notebook))
    say(*handed_in.receipt_lines(), "", error=as_json)
    reply = handed_in.with_feedback()
    if as_json:
        say_json(reply.model_dump(include={"format", "receipt", "state", "message", "result", "page"}))
    else:
        say(*feedback_lines(reply))


@commands.command()
def hint(id: _OptionalId = None, course: CourseDir = None) -> None:
    """Show one more hint each time.

    ID is the exercise. Default: the one that is next.
    """
    from checker.catalogue.course import open_course
    from checker.grade.terminal import say
    from checker.student.hints import next_hints
    from checker.student.progress import Progress

    opened = open_course(course)
    progress = Progress.load(opened.root)
    exercises = opened.exercises([id] if id else [])
    say(*next_hints(progress.next_of(exercises) or exercises[-1], progress))
    progress.save(opened.root)


@commands.command()
def solution(
    id: _Id,
    yes: Annotated[bool, typer.Option("--yes", help="Show it even though the exercise has not passed.")] = False,
    course: CourseDir = None,
) -> None:
    """Show the solution to an exercise.

    ID is the exercise. If it has not passed yet, you are asked first.
    """
    from checker.catalogue.course import open_course
    from checker.grade.terminal import say
    from checker.student.hints import solution_code
    from checker.student.progress import Progress

    opened = open_course(course)
    [wanted] = opened.exercises([id])
    code = solution_code(opened, wanted)
    if not yes and not Progress.load(opened.root).is_done(wanted):
        try:
            typer.confirm(f"Exercise {id} has not passed yet. Show its solution anyway?", abort=True, err=True)
        except typer.Abort:
            ways = f"Try `check hint {id}`, or add --yes." if wanted.hints else "To see it, add --yes."
            say(f"Not shown. {ways}", error=True)
            raise typer.Exit(1) from None
    say(*code.expandtabs(4).split("\n"))


@commands.command()
def watch(notebook: NotebookFile = None, course: CourseDir = None, data: DataDir = None) -> None:
    """Check again whenever you save."""
    from checker.catalogue.course import open_course
    from checker.student.watch import show_watch

    show_watch(open_course(course, data), notebook)


@commands.command()
def init(folder: Folder) -> None:
    """Copy the shipped course to a folder to work in.

    DIR is the folder to make.
    """
    from checker.grade.terminal import say
    from checker.student.install import copy_shipped

    for kept in copy_shipped(folder):
        say(f"Kept your own {kept}.")
    say(f"The course is in {folder}. Go there, open a notebook in exercises/, and run `check` to see what is next.")


@commands.command()
def doctor(
    course: CourseDir = None,
    sandbox: Annotated[bool, typer.Option("--sandbox", help="Exit with 1 if there is no sandbox, too.")] = False,
) -> None:
    """Say whether this machine can check and grade the course."""
    from checker.catalogue.course import find_root, open_course
    from checker.grade.terminal import line, say
    from checker.student.doctor import conclusion, examine

    opened = open_course(course) if course or find_root(Path.cwd()) else None
    report = list(examine(opened))
    styles = {"good": "", "remark": "yellow", "stops_grading": "yellow", "stops_checking": "red"}
    say(*(line(f"{each.subject + ':':11}{each.text}", styles[each.state]) for each in report))
    say(line(conclusion(report, opened), "bold"))
    failing = ("stops_checking", "stops_grading") if sandbox else ("stops_checking",)
    raise typer.Exit(1 if any(each.state in failing for each in report) else 0)
