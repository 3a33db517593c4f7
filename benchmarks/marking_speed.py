"""How long the replies of `check mark` take in a class of 1,000, beside a reply that does no work.

    python benchmarks/marking_speed.py

Twenty made-up students are graded, and their attempts are copied with other texts for review. The real command is then
used over HTTP as a very quick teacher would: they mark and comment, and after every 25 answers visit every other page.
"""

import collections
import gc
import itertools
import random
import re
import signal
import statistics
import subprocess
import tempfile
import time
import urllib.parse
from pathlib import Path

import made_up
import peers
import requests
from bs4 import BeautifulSoup

from checker.gradebook import recording
from checker.gradebook.folder import open_gradebook
from checker.gradebook.groups import GivenValue
from checker.gradebook.score import scores
from checker.gradebook.tables import Group
from checker.teacher.downloads import FoundStudent
from checker.teacher.publish import publish

STUDENTS, GRADED = 1000, 20
ROUNDS, ANSWERS_IN_A_ROUND = 8, 25
PAUSE_SECONDS = 0.25  # between two keys
READING_SECONDS = 5  # on the first page
SENTENCE = "the alarm misses most fires but rarely rings for toast so recall matters more than precision here"


def large_class(scratch):
    made_up.write_class(scratch / "in", GRADED)
    peers.timed(
        [peers.CHECK, "grade", scratch / "in", "--out", scratch / "out", "--course", made_up.COURSE.root], scratch
    )
    book, dice = open_gradebook(scratch / "out"), random.Random(1)
    with book.transaction():
        graded = list(scores(book, book.students()))
        for student in recording.enrol(book, [FoundStudent(f"s{number}", ()) for number in range(STUDENTS - GRADED)]):
            recording.save_attempts(book, student.id, [copy_of(book, dice.choice(graded), dice)], add=False)
    return book


def copy_of(book, score, dice):
    answers = {}
    for id, result in score.as_graded.items():
        given = result.given
        if result.is_to_read:
            text = " ".join(dice.choices(SENTENCE.split(), k=40)) if dice.random() < 0.7 else "I do not know."
            given = given.model_copy(update={"text": text})
        group = book.session.get(Group, result.group_id) if result.group_id else None
        value = group and GivenValue(group.exact, tuple(group.sums), group.text, group.key_text, group.is_foreseen)
        answers[id] = recording.GradedAnswer(result.verdict, given, value=value)
    runs = {run.notebook: run for run in score.runs.values()}.values()
    notebooks = [recording.GradedNotebook(run.about, book.cells(run.cells), False, False) for run in runs]
    return recording.GradedAttempt("copy", None, score.attempt.details, answers, notebooks)


class Teacher:
    def __init__(self, address):
        self.address, self.times = address, collections.defaultdict(list)
        self.browser, self.steps = requests.Session(), itertools.count(1)
        self.browser.trust_env = False
        self.browser.headers["HX-Request"] = "true"  # as the page sends it

    def ask(self, name, link, fields=None):
        """A redirect counts with the reply that it leads to."""
        time.sleep(PAUSE_SECONDS)
        start = time.perf_counter()
        reply = self.browser.request("POST" if fields else "GET", urllib.parse.urljoin(self.address, link), data=fields)
        self.times[name].append(time.perf_counter() - start)
        assert reply.ok, reply.text
        return BeautifulSoup(reply.text[:200_000], "html.parser")

    def follow(self, name, page, selector):
        return self.ask(name, page.select_one(selector)["href"])

    def send(self, name, page, selector, **changes):
        form = page.select_one(selector)
        fields = {each["name"]: each.get("value", "") for each in form.select("input:not([type=checkbox]), textarea")}
        return self.ask(name, form["action"], fields | changes | {"step": next(self.steps)})

    def mark(self, name, page, key, comment=""):
        return self.send(name, page, "#mark", items=page.select_one(f"[data-key='{key}']")["value"], comment=comment)

    def mark_some_answers(self, page):
        for number in range(ANSWERS_IN_A_ROUND):
            self.mark("mark an answer", page, 1 + number % 3)
            if number % 5 == 0:
                self.mark("save a comment", page, 1 + number % 3, "Say which mistake costs more.")
            page = self.follow("next unmarked", page, "[data-key=n]")
        return page

    def visit_the_other_pages(self, page, round):
        self.send("add an item", page, "[data-saves=and-empties]", say=f"Item {round}.", worth="-0.1")
        self.follow("one student", page, "[data-key=s]")
        tabs = {link.text: link["href"] for link in page.select("header nav a")}
        shown = {name: self.ask(name, tabs[name]) for name in list(tabs)[1:]}
        group = self.ask("open a group", shown["Teach again"].select(".topic li > p > a:first-child")[round]["href"])
        decided = self.mark("decide a group", group, 2)
        if round % 2:
            self.send("undo", decided, "#undo")
        else:
            self.follow("To do, after a group", group, "[data-key=o]")
        self.ask("no work", "static/app.css")


def use_the_app(out):
    """The times of the replies, and of starting."""
    start = time.perf_counter()
    command = [peers.CHECK, "mark", out, "--no-browser"]
    with subprocess.Popen(command, env=peers.ENVIRONMENT, stdout=subprocess.PIPE, text=True) as server:
        try:
            teacher = Teacher(re.search(r"http\S+", server.stdout.readline())[0])
            print(f"check mark starts in {time.perf_counter() - start:.1f} s.")
            page = teacher.ask("the first page", "")
            time.sleep(READING_SECONDS)
            page = teacher.follow("open a question", page, "[data-key=n]")
            for round in range(ROUNDS):
                page = teacher.mark_some_answers(page)
                teacher.visit_the_other_pages(page, round)
        finally:
            start = time.perf_counter()
            server.send_signal(signal.SIGINT)
            server.communicate()
    print(f"After Ctrl-C, the files have these marks in {time.perf_counter() - start:.1f} s.")
    return teacher.times


def report(times):
    floor = statistics.median(times.pop("no work"))
    for name, seconds in times.items():
        median = statistics.median(seconds)
        typical = f"{1000 * median:5.0f} ms ({median / floor:3.0f} x)"
        print(f"{name:24} {len(seconds):4} replies {typical}, at most {1000 * max(seconds):.0f} ms")
    everything = sorted(itertools.chain(*times.values()))
    slow = sum(seconds >= 0.1 for seconds in everything)
    percentile = statistics.quantiles(everything, n=100)[-1]
    print(f"{slow} of {len(everything)} replies took 100 ms or more. 99 of 100 took under {1000 * percentile:.0f} ms.")


if __name__ == "__main__":
    gc.set_threshold(50_000)  # as the command does
    with tempfile.TemporaryDirectory() as folder:
        book = large_class(Path(folder))
        publish(book)
        report(use_the_app(book.out))
