"""One student: `check exercise 4`, `check watch` and `check(4)`, against the cells themselves."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
import peers
from made_up import COURSE, solved
from nbclient import NotebookClient

from checker.author.build import notebook_bytes
from checker.notebooks.check_cells import is_check_cell

CHECK = Path(sys.executable).with_name("check")
NAME = "classification_metrics.ipynb"
RUNS = 7


def medians(commands, folder):
    """Taken in turn, so that a slow moment of the machine hits all alike. The first round fills the caches."""
    rounds = [[peers.timed(command, folder)[0] for command in commands] for _ in range(RUNS + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def save_to_feedback(course, notebook):
    document, times = json.loads(notebook.read_bytes()), []
    command = [CHECK, "watch", "--notebook", notebook]
    with subprocess.Popen(command, cwd=course, env=peers.ENVIRONMENT, stdout=subprocess.PIPE, text=True) as watch:
        try:
            for save in range(RUNS + 1):
                cell = nbformat.v4.new_code_cell(f"rings_with_fire = 'save {save}'")  # exercise 1 quotes it back
                notebook.write_text(json.dumps(document | {"cells": [*document["cells"], cell]}))
                began = time.perf_counter()
                next(line for line in watch.stdout if f"save {save}" in line)
                times.append(time.perf_counter() - began)
                time.sleep(1)
        finally:
            watch.terminate()
    return statistics.median(times[1:])


def in_notebook(course, notebook):
    """Round trips of `check(4)` and of a cell that does nothing, after the whole notebook has run."""
    document = nbformat.read(notebook, 4)
    client = NotebookClient(document, allow_errors=True, resources={"metadata": {"path": course / "exercises"}})
    times = {"check(4)": [], "pass": []}
    with client.setup_kernel():
        for index, cell in enumerate(document.cells):
            client.execute_cell(cell, index)
        for code in [*times] * 30:
            began = time.perf_counter()
            cell = client.execute_cell(nbformat.v4.new_code_cell(code), 0)
            times[code].append(time.perf_counter() - began)
            assert code == "pass" or "Check passed" in cell.outputs[0].data["text/plain"]
    return [statistics.median(own) for own in times.values()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", type=Path, help="a folder for the peers' environment; it is reused")
    programs = peers.install(parser.parse_args().peers.resolve())
    os.environ.update(peers.ENVIRONMENT)
    with tempfile.TemporaryDirectory() as scratch:
        course, parts = Path(scratch, "course"), solved(NAME)
        peers.timed([CHECK, "init", course], scratch)
        notebook = course / "exercises" / NAME
        notebook.write_bytes(notebook_bytes(NAME, parts))
        code = [part.source for part in parts if part.kind == "code" and not is_check_cell(part.source)]
        (course / "script.py").write_text("\n".join(code))
        validated = peers.for_peer(notebook, course / "peer.ipynb", peers.assertions(COURSE)[NAME])
        commands = (
            [sys.executable, "script.py"],
            [CHECK, "exercise", "4"],
            [programs / "nbgrader", "validate", validated],
        )
        script, ours, theirs = medians(commands, course)
        check, empty = in_notebook(course, notebook)
        watch = save_to_feedback(course, notebook)
    print(f"plain script        {script:.2f} s")
    for name, seconds in (("check exercise 4", ours), ("nbgrader validate", theirs), ("watch, from a save", watch)):
        print(f"{name:19} {seconds:.2f} s, {seconds / script:.2f} x the script")
    print(f"check(4) again      {1000 * check:.1f} ms, {check / empty:.1f} x an empty cell")


if __name__ == "__main__":
    main()
