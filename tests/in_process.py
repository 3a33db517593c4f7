"""The teacher's commands without a new process, which is quicker. A run that is saved needs no kernel either."""

from pathlib import Path

from checker.batch.announce import terminal_lines
from checker.batch.exporting import export_grades
from checker.batch.request import Request
from checker.batch.whole_class import grade_class
from checker.catalogue.course import open_course
from checker.lms.gradebooks import Export


def grade_here(course, *paths, out, confined=False, show_progress=lambda done, total: None, **options):
    return grade_class(Request(open_course(course), paths, out, confined=confined, **options), show_progress)


def export_here(lms, out, gradebook, **options):
    return "\n".join(export_grades(out, Export(lms, gradebook, gradebook, **options)))


def printed(summary):
    return "\n".join(line.plain for line in terminal_lines(summary, Path("report.html")))
