"""A student's commands."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

import typer

from checker.cli.options import AsJson, Confined, CourseDir, DataDir, ExerciseId, NewFolder, NotebookFile
from checker.errors import Unusable
from checker.run.launcher import Launcher

commands = typer.Typer()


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
    from checker.catalogue.course import find_root, open_course
    from checker.grade.terminal import say, say_json
    from checker.notebooks.course_folder import CATALOGUE
    from checker.student import overview, term

    folder = course or Path.cwd()
    is_in_a_course = (folder / CATALOGUE).is_file() or (course is None and find_root(folder) is not None)
    if assignments := {} if is_in_a_course else term.open_term(folder):
        document, lines = term.document(assignments), term.lines(assignments)
    else:
        opened = open_course(course)
        document, lines = overview.document(opened), overview.lines(opened)
    if as_json:
        say_json(document)
    else:
        say(*lines)


@commands.command()
def exercise(
    ids: Annotated[list[str], typer.Argument(metavar="IDS", help="Exercises, such as 4 5, or a notebook's name.")],
    notebook: NotebookFile = None,
    course: CourseDir = None,
    data: DataDir = None,
    as_json: AsJson = False,
    sandbox: Confined = False,
) -> None:
    """Run the notebook and give feedback on these exercises."""
    with Launcher() as launcher:
        if not sandbox:
            with contextlib.suppress(OSError):  # it is tried again later, and explained then
                launcher.prepare()  # the kernel starts while the rest loads
        from checker.catalogue.course import open_course
        from checker.student.head_start import libraries_to_load

        opened = open_course(course, data)
        launcher.load(libraries_to_load(opened, ids, notebook))
        from checker.grade import github
        from checker.grade.terminal import result_lines, say, say_json
        from checker.student.checking import check_and_record, checked_files

        result = check_and_record(launcher, opened, ids, notebook, sandbox)
        if as_json:
            say_json(result.model_dump())
        else:
            say(*result_lines(result))
        github.report_student(result, checked_files(opened, result, notebook), sys.stderr if as_json else sys.stdout)
    raise typer.Exit(result.exit_status)


@commands.command("all")
def everything(
    notebook: NotebookFile = None,
    course: CourseDir = None,
    data: DataDir = None,
    as_json: AsJson = False,
    sandbox: Confined = False,
) -> None:
    """Run the notebooks and give feedback on every exercise."""
    exercise([], notebook, course, data, as_json, sandbox)


@commands.command()
def hint(
    id: Annotated[str | None, typer.Argument(metavar="ID", help="Default: the exercise that is next.")] = None,
    course: CourseDir = None,
) -> None:
    """Show one more hint each time."""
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
    id: ExerciseId,
    yes: Annotated[bool, typer.Option("--yes", help="Show it even though the exercise has not passed.")] = False,
    course: CourseDir = None,
) -> None:
    """Show the reference solution, once the exercise has passed or you confirm."""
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
    from checker.student.watch_screen import show_watch

    show_watch(open_course(course, data), notebook)


@commands.command()
def init(folder: NewFolder) -> None:
    """Copy the shipped course to a folder to work in."""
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
    observed = list(examine(opened))
    styles = {"good": "", "remark": "yellow", "stops_grading": "yellow", "stops_checking": "red"}
    say(*(line(f"{each.subject + ':':11}{each.text}", styles[each.state]) for each in observed))
    say(line(conclusion(observed, opened), "bold"))
    failing = ("stops_checking", "stops_grading") if sandbox else ("stops_checking",)
    raise typer.Exit(1 if any(each.state in failing for each in observed) else 0)
