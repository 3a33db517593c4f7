"""How long marking takes in a class of 1,000, beside a reply of the page that does no work.

    python benchmarks/marking_speed.py

Twenty made-up students are graded, and their attempts are copied with other texts for review.
"""

import gc
import random
import re
import signal
import statistics
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

import made_up
import peers

from checker.gradebook import recording
from checker.gradebook.folder import open_gradebook
from checker.gradebook.score import scores
from checker.teacher.downloads import FoundStudent
from checker.teacher.publish import publish
from checker.web.app import make_app

STUDENTS, GRADED = 1000, 20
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
    for id, result in score.answers.items():
        given = result.given
        if result.status == "needs_review":
            text = " ".join(dice.choices(SENTENCE.split(), k=40)) if dice.random() < 0.7 else "I do not know."
            given = given.model_copy(update={"text": text})
        answers[id] = recording.GradedAnswer(result.verdict, given)
    runs = {run.notebook: run for run in score.runs.values()}.values()
    notebooks = [recording.GradedNotebook(run.about, book.cells(run.cells), False, False) for run in runs]
    return recording.GradedAttempt("copy", None, score.attempt.details, answers, notebooks)


def start_marking(out, times):
    """Times the real command, until it prints its address and until its first page has come."""
    start = time.perf_counter()
    command = [peers.CHECK, "mark", out, "--no-browser"]
    with subprocess.Popen(command, env=peers.ENVIRONMENT, stdout=subprocess.PIPE, text=True) as server:
        address = re.search(r"http\S+", server.stdout.readline())[0]
        times.setdefault("check mark starts", []).append(time.perf_counter() - start)
        urllib.request.urlopen(address).read()
        times.setdefault("and has sent its first page", []).append(time.perf_counter() - start)
        server.send_signal(signal.SIGINT)


def main(scratch):
    book, times = large_class(scratch), {}
    client = make_app(book, "t").test_client()

    def timed(name, action, *arguments, **options):
        start = time.perf_counter()
        outcome = action(*arguments, **options)
        times.setdefault(name, []).append(time.perf_counter() - start)
        return outcome

    def ask(name, path, **form):
        form = form and form | {"tab": "a", "place": form.pop("place", path)}
        method = "POST" if form else "GET"
        reply = timed(name, client.open, f"{path}?token=t", method=method, data=form, follow_redirects=True)
        assert reply.status_code == 200, reply.text
        return reply

    def apply_an_item(reply):
        state = re.search(r'class="items".*?data-state="(\w+)', reply.text)[1]
        ask("apply an item", reply.request.path, toggle=1, state=state)
        return ask("next unmarked", f"{reply.request.path}/next")

    timed("every file, for the first time", publish, book)
    for _ in range(5):
        start_marking(book.out, times)
    reply = ask("open a question", re.search(r"/question/\w+/", ask("overview", "/").text)[0])
    for _ in range(5):
        while "identical answers" in reply.text:
            reply = apply_an_item(reply)
            timed("a mark on identical answers reaches every file", publish, book)
        reply = apply_an_item(reply)
        timed("a changed mark reaches every file", publish, book)
    for _ in range(200):
        reply = apply_an_item(reply)
    path = reply.request.path
    for _ in range(5):
        ask("no work", "/assets/marking.css")
        ask("overview", "/")
        ask("one student", re.search(r"/student/\w+", ask("all students", "/students").text)[0])
        state = re.search(r'/rubric.*?data-state="(\w+)', ask("one answer", path).text)[1]
        ask(
            "change an item",
            path.rpartition("/")[0] + "/rubric",
            place=path,
            item=1,
            say="Fine.",
            worth=0.1,
            state=state,
        )
        ask("undo", "/undo", place=path)
    floor = statistics.median(times["no work"])
    for name, seconds in times.items():
        median = statistics.median(seconds)
        print(f"{name:48} {1000 * median:7.0f} ms ({median / floor:.0f} x), at most {1000 * max(seconds):.0f} ms")


if __name__ == "__main__":
    gc.set_threshold(50_000)  # as the command does
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
