"""The teacher's commands without a new process, which is quicker. A run that is saved needs no kernel either."""

import csv
import json

from bs4 import BeautifulSoup
from helpers import rows

from checker.catalogue.course import open_course
from checker.gradebook.folder import open_gradebook
from checker.teacher.announce import terminal_lines
from checker.teacher.export import Export, export_grades
from checker.teacher.grading import Request, grade_class
from checker.teacher.publish import publish
from checker.web.app import make_app
from checker.web.folders import open_folders
from checker.web.page import Page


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
    """A browser's tab on `check mark`, with a server of its own. It sends forms as the page's script does."""

    def __init__(self, out):
        folders = open_folders(out)
        [self.folder, *_] = folders.values()
        self.book, self.app = self.folder.book, make_app(folders)
        self.client, self.step = self.app.test_client(), 0

    def go(self, path):
        reply = self.client.get(path, follow_redirects=True)
        assert reply.status_code == 200, reply.text
        self.path, self.page, self.html = reply.request.path, reply.text, BeautifulSoup(reply.text, "html.parser")
        return self

    def follow(self, words):
        """Follow the first link with these words."""
        return self.go(next(link["href"] for link in self.html.select("a") if words in link.text))

    def open(self, student, answer="why", alone=False):
        """Go to the student's answer, with those that are like it or alone. Without an answer, to their own page."""
        with self.app.test_request_context(), self.folder.transaction():
            page = Page(self.folder)
            [id] = [each.id for each in page.roster.shown.values() if each.name == student]
            path = page.student(id)
            if answer:
                which = next(each for each in page.assignment.answers if each[1] == answer)
                path = page.own_answer(which, id) if alone else page.answer(which, id)
        return self.go(path)

    def form(self, selector, **changes):
        """The address and the fields of a form, as it is after these changes."""
        form, fields = self.html.select_one(selector), {}
        for field in form.select("input, textarea"):
            if field.get("type") != "checkbox":
                fields[field["name"]] = field.text if field.name == "textarea" else field.get("value", "")
            elif field.has_attr("checked"):
                fields.setdefault(field["name"], []).append(field.get("value", "on"))
        self.step += 1
        return form["action"], fields | {"step": self.step} | changes

    def send(self, address, fields, stay=False):
        """Returns the status. Unless it is to `stay` as it is, the page is then shown anew."""
        reply = self.client.post(address, data=fields, follow_redirects=True)
        self.reply = reply.text
        if reply.status_code == 200 and not stay:
            self.go(reply.request.path if reply.history else self.path)
        return reply.status_code

    def mark(self, *items, stay=False, **fields):
        """`items` are the keys of the boxes that are to be ticked, in place of any others and of typed points."""
        if items:
            boxes = [self.html.select_one(f'#items [data-key="{key}"]')["value"] for key in items]
            fields = {"items": boxes, "points": ""} | fields
        return self.send(*self.form("#mark", **fields), stay=stay)

    def press(self, words):
        """Press a button that fills in the mark."""
        button = next(each for each in self.html.select("[data-fills]") if words in each.text)
        return self.mark(**json.loads(button["data-fills"]))

    def undo(self, action="undo"):
        return self.send(*self.form(f"#{action}"))

    def add_item(self, say, worth):
        return self.send(*self.form("[data-saves=and-empties]", say=say, worth=worth))

    def change_item(self, number, remove=False, **changes):
        answer = self.path
        token = self.follow("Change the items").html.select("[name=remove]")[number - 1]["value"]
        fields = {f"{name}-{token}": value for name, value in changes.items()} | {"remove": [token] * remove}
        status = self.send(*self.form("main form", **fields))
        self.go(answer)
        return status

    def adjust(self, adjustment, reason, **fields):
        return self.send(*self.form("[action$=adjustment]", adjustment=adjustment, reason=reason, **fields))

    def settle(self):
        return self.send(*self.form("[action*=attention]", settled="on"))

    def text(self, selector="main"):
        return " ".join(" ".join(each.text for each in self.html.select(selector)).split())

    @property
    def total(self):
        return self.text("#total strong")
