"""The teacher's commands without a new process, which is quicker. A run that is saved needs no kernel either."""

import csv
import re

from helpers import rows

from checker.catalogue.course import open_course
from checker.gradebook.folder import open_gradebook
from checker.teacher.announce import terminal_lines
from checker.teacher.export import Export, export_grades
from checker.teacher.grading import Request, grade_class
from checker.teacher.publish import publish
from checker.web.app import make_app
from checker.web.views import Page


def grade_here(course, *paths, out, confined=False, show_progress=lambda done, total: None, **options):
    return grade_class(Request(open_course(course), paths, out, confined=confined, **options), show_progress)


def export_here(lms, out, gradebook, **options):
    return "\n".join(export_grades(out, Export(lms, gradebook, gradebook, **options)))


def publish_here(out):
    return publish(open_gradebook(out))


def printed(summary):
    return "\n".join(line.plain for line in terminal_lines(summary))


def scores(out):
    """Each student's score in grades.csv, once the files are up to date."""
    publish_here(out)
    return {row["student"]: row["score"] for row in rows(out / "grades.csv")}


def type_in_sheet(out, changes=None, added=(), answer=None, separator=",", encoding="utf-8-sig"):
    """Change cells of marks.csv, by student, and save it as a spreadsheet would."""
    table = rows(out / "marks.csv")
    for row in table:
        row |= (changes or {}).get(row["student"], {}) if answer in (None, row["answer"]) else {}
    columns = dict.fromkeys(column for row in (*table, *added) for column in row)
    with (out / "marks.csv").open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, columns, delimiter=separator)
        writer.writeheader()
        writer.writerows([*table, {}, *added])


class Tab:
    """A browser's tab on `check mark`, with a server of its own."""

    def __init__(self, out, name="one"):
        self.book, self.name = open_gradebook(out), name
        self.app = make_app(self.book, "secret")
        self.client = self.app.test_client()

    def go(self, path):
        reply = self.client.get(f"{path}?token=secret", follow_redirects=True)
        assert reply.status_code == 200, reply.text
        self.path, self.page = reply.request.path, reply.text
        return self

    def open(self, student, answer="why", alone=False):
        """Go to the student's answer, with those that are identical or alone. Without an answer, to their own page."""
        with self.app.test_request_context(), self.book.transaction():
            page = Page(self.book, None)
            [id] = [id for id, each in page.students.items() if each.name == student]
            path = f"/student/{page.token_of(id)}"
            if answer:
                [which] = [page.question_token(each) for each in self.book.assignment.answers if each[1] == answer]
                answers = page.answers(which)
                own, position = page.group(answers, page.token_of(id))
                path = f"/question/{which}/{(own if alone else answers.groups[position]).token}"
        return self.go(path)

    def post(self, to=None, **fields):
        """Send a form of the page that is open, and return the status."""
        to = to or self.path
        state = re.search(rf'action="{to}\?token=secret" method="post" data-state="(\w+)"', self.page)
        form = {"state": state and state[1], "tab": self.name, "place": self.path, **fields}
        reply = self.client.post(f"{to}?token=secret", data=form, follow_redirects=True)
        self.page = reply.text if reply.status_code == 200 else self.page
        return reply.status_code

    def change_rubric(self, **fields):
        return self.post(self.path.rpartition("/")[0] + "/rubric", **fields)

    def settle(self):
        return self.post(settle=re.search(r'name="settle" value="(\w+)"', self.page)[1])

    @property
    def total(self):
        return re.search(r'id="total".*?<strong>(.*?)<', self.page)[1]
