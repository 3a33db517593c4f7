"""How long students wait for `check serve` with the shipped course, beside a reply that does no work.

    python benchmarks/serving_speed.py [STUDENTS]

Twenty made-up students hand in both notebooks to an idle server, one after another. Then 400 others do so within a
minute. Each asks how their hand-in stands as `check submit` does. The clients run on the same machine.
"""

import csv
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import made_up
import peers
import requests

ALONE, MINUTE = 20, 60


class Waited(NamedTuple):
    receipt: float
    feedback: float
    has_score: bool


class Student:
    def __init__(self, link, folder):
        self.server, _, token = link.partition("/link/")
        self.folder, self.browser = folder, requests.Session()
        self.browser.trust_env, self.browser.headers["Authorization"] = False, f"Bearer {token}"

    def ask(self, path, files=None):
        reply = self.browser.request("POST" if files else "GET", f"{self.server}/api/{path}", files=files)
        assert reply.ok, reply.text
        return reply.json()

    def hand_in(self, after=0):
        files = [("files", (path.name, path.read_bytes())) for path in self.folder.iterdir()]
        time.sleep(after)
        start = time.perf_counter()
        reply = self.ask(f"{made_up.COURSE.root.name}/hand-ins", files)
        receipt = time.perf_counter() - start
        while reply["state"] == "waiting":
            time.sleep(reply["wait_seconds"])
            reply = self.ask(f"uploads/{reply['id']}")
        return Waited(receipt, time.perf_counter() - start, reply["result"]["score"] is not None)


def say(what, seconds, floor):
    median = statistics.median(seconds)
    print(f"{what:32} {median:6.2f} s at the median ({median / floor:.0f} x), and at most {max(seconds):.2f} s")


def measure(students):
    floors = []
    for _ in range(20):
        start = time.perf_counter()
        students[0].ask("me")
        floors.append(time.perf_counter() - start)
    floor, alone = statistics.median(floors), []
    for student in students[:ALONE]:
        alone.append(student.hand_in(after=1.5))
    say("feedback from an idle server", [each.feedback for each in alone], floor)

    crowd, dice = students[ALONE:], random.Random(1)
    with ThreadPoolExecutor(len(crowd)) as threads:
        waited = list(threads.map(Student.hand_in, crowd, [dice.uniform(0, MINUTE) for _ in crowd]))
    say(f"receipts for {len(crowd)} in a minute", [each.receipt for each in waited], floor)
    say("their feedback", [each.feedback for each in waited], floor)
    print(f"{sum(each.has_score for each in waited)} of {len(crowd)} got a score.")


def main(scratch, size):
    made_up.write_class(scratch / "in", ALONE + size)
    folders = sorted((scratch / "in").iterdir())
    (scratch / "roster.csv").write_text("\n".join(["student", *(folder.name for folder in folders)]))
    options = ["--out", scratch / "out", "--students", scratch / "roster.csv", "--port", "0"]
    command = [peers.CHECK, "serve", made_up.COURSE.root, *options]
    results = scratch / "out" / made_up.COURSE.root.name / "grades.csv"
    with subprocess.Popen(command, env=peers.ENVIRONMENT, stdout=subprocess.PIPE, text=True) as server:
        try:
            next(line for line in server.stdout if line.startswith("Sign in"))
            with (scratch / "out" / "links.csv").open() as file:
                links = {row["student"]: row["link"] for row in csv.DictReader(file)}
            measure([Student(links[folder.name], folder) for folder in folders])
            start, teacher = time.perf_counter(), requests.Session()
            teacher.trust_env = False
            page = teacher.get(links["teacher"]).url + "hand-ins"
            while "still being graded" in teacher.get(page).text:
                time.sleep(2)
            print(f"The gradebook had them all {time.perf_counter() - start:.0f} s after the last feedback.")
        finally:
            server.send_signal(signal.SIGINT)
            server.communicate()
    print(f"grades.csv has {results.read_text().count(',graded,')} of {len(folders)} students.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 400)
