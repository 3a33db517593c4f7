"""A made-up class that hands in through Blackboard, with an answer and a figure to mark."""

import contextlib
import re
import signal
import subprocess
import zipfile

from helpers import CHECK, LOAD, TOTAL, document, make_course, markdown

CATALOGUE = """
title: Rainfall
due: 2026-03-01 23:59
late: {per_day: 0.1, grace_minutes: 15, at_most: 0.5}
exercises:
  - {id: 1, title: The total, notebook: lab.ipynb, task: Set `total`., points: 5, answers: [total]}
  - id: 2
    title: Say why
    notebook: lab.ipynb
    task: Why is the mean $\\bar{x}$ above the median?
    answers:
      - name: why
        review: [{say: Names the one large value., points: 2}, {say: Says that the median ignores it., points: 1}]
  - id: 3
    title: Draw it
    notebook: lab.ipynb
    task: Plot the numbers.
    answers: [{name: the plot, cell: figure, points: 2, review: The axes are labelled.}]
"""
PLOT = "import matplotlib.pyplot as plt\nplt.figure(figsize=(5, 2.5))\nplt.bar(['Mon', 'Tue', 'Wed'], numbers)\nplt.ylabel('mm')"
GOOD = "One wet day pulls up the mean $\\bar{x} = \\frac{1}{n}\\sum x_i$, but the **median** only depends on the order."
HOSTILE = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'> [a](javascript:ran=1) $\\href{javascript:ran=1}{x} \\text{<img src=x onerror=ran=1>}$"


def make_rainfall(folder):
    tagged = {"source": PLOT, "metadata": {"tags": ["exercise-3"]}}
    return make_course(folder, CATALOGUE, [LOAD, TOTAL, "why = 'So.'", tagged])


def work(why=GOOD, total=TOTAL, plot=None):
    drawing = {"source": plot or "# Your code here", "metadata": {"tags": ["exercise-3"]}}
    return document(LOAD, total, f"why = {why!r}", markdown("### Exercise 3: Draw it\n\nPlot the numbers."), drawing)


def blackboard(path, *attempts):
    """Each attempt is a username, a name, a day and time in March, and a notebook."""
    with zipfile.ZipFile(path, "w") as archive:
        for username, name, when, content in attempts:
            start = f"HW 1_{username}_attempt_2026-03-{when}-00"
            archive.writestr(f"{start}.txt", f"Name: {name} ({username})\n")
            archive.writestr(f"{start}_lab.ipynb", content)
    return path


@contextlib.contextmanager
def marking(out):
    """Yields the server and its address. It is stopped as a teacher would, unless the test has killed it."""
    with subprocess.Popen([*CHECK, "mark", out, "--no-browser"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server, re.search(r"http\S+", server.stdout.readline())[0]
        finally:
            server.send_signal(signal.SIGTERM)
            server.wait(60)
