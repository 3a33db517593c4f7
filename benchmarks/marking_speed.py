"""How long the marking page takes to answer for a class of 1,000, beside a reply of its own that does no work.

    python benchmarks/marking_speed.py

One made-up student is graded, and their record is copied with other texts and marks.
"""

import random
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import made_up
import peers

from checker.batch.publish import publish
from checker.web.app import make_app
from checker.marking_page.desk import Desk
from checker.output.folder import OutputFolder

STUDENTS = 1000
WORDS = [
    "the",
    "alarm",
    "misses",
    "most",
    "fires",
    "but",
    "rarely",
    "rings",
    "for",
    "toast",
    "so",
    "recall",
    "matters",
    "more",
    "than",
    "precision",
    "here",
]


def large_class(scratch):
    made_up.write_class(scratch / "in", 1)
    command = [sys.executable, "-m", "checker", "grade", scratch / "in", "--out", scratch / "out"]
    peers.timed([*command, "--course", made_up.COURSE.root], scratch)
    folder, dice = OutputFolder(scratch / "out"), random.Random(1)
    class_record = folder.finished_class()
    [record] = folder.records(class_record)
    names = {f"s{number}": f"s{number}" for number in range(STUDENTS)}
    for name in names:
        given = {id: dict(answers) for id, answers in record.given.items()}
        for asked in (asked for asked in class_record.answers if asked.rubric):
            text = " ".join(dice.choices(WORDS, k=40)) if dice.random() < 0.7 else "I do not know."
            given[asked.exercise][asked.answer] = given[asked.exercise][asked.answer].model_copy(update={"text": text})
        result = record.result.model_copy(update={"student": name})
        folder.save_record(name, record.model_copy(update={"result": result, "given": given}))
    folder.finish(class_record.model_copy(update={"files": names}))
    return folder.path


def main():
    with tempfile.TemporaryDirectory() as scratch:
        out, times = large_class(Path(scratch)), {}

        def timed(name, action, *arguments, **options):
            start = time.perf_counter()
            outcome = action(*arguments, **options)
            times.setdefault(name, []).append(time.perf_counter() - start)
            return outcome

        timed("all reports, with the search for copies", publish, out)
        desk = timed("start", Desk, out)
        client = make_app(desk, "t", list).test_client()

        def ask(name, path, **form):
            form = form and form | {"tab": "a", "place": form.pop("place", path)}
            reply = timed(
                name, client.open, f"{path}?token=t", method="POST" if form else "GET", data=form, follow_redirects=True
            )
            assert reply.status_code == 200, reply.text
            return reply

        reply = ask("open a question", f"/question/{next(iter(desk.open_counts()))}/")
        while "/question/" in reply.request.path:
            path = reply.request.path
            ask("apply an item", path, toggle=1, state=re.search(r'class="items".*?data-state="(\w+)', reply.text)[1])
            reply = ask("next unmarked", f"{path}/next")
        for _ in range(5):
            ask("no work", "/assets/marking.css")
            ask("overview", "/")
            ask("all students", "/students")
            ask("one student", f"/student/{desk.students['s5'].token}")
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
        print(f"{name:40} {1000 * median:7.0f} ms ({median / floor:.0f} x), at most {1000 * max(seconds):.0f} ms")


if __name__ == "__main__":
    main()
