"""The least time in which a class could be graded: that of its own code, with no grader around it."""

import contextlib
import io
import json
import os
import statistics
import sys
import time
from pathlib import Path
from typing import NamedTuple

import peers

from checker.notebooks.check_cells import is_check_cell
from checker.run.limits import cores

SAMPLE = 20


class Floor(NamedTuple):
    """In seconds of CPU."""

    first: float  # for one student, with the imports and the given cells
    each: float  # for the own cells of one more

    def seconds(self, students, further=0):
        return (self.first + (students - 1) * self.each + further) / min(cores(), students)


def floor_of(course, submissions):
    """Measures in a new interpreter, which has loaded none of the course's libraries."""
    return Floor(*json.loads(peers.timed([sys.executable, __file__, submissions], course)[1]))


def cells_of(path):
    sources = (
        "".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == "code"
    )
    return [source for source in sources if not is_check_cell(source)]


def seconds_of(student, counts_given):
    seconds = 0
    for path in sorted(student.iterdir()):
        given, variables = cells_of(Path("exercises", path.name)), {}
        for cell in cells_of(path):
            began = time.process_time()
            with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()):
                exec(cell, variables)
            seconds += time.process_time() - began if counts_given or cell not in given else 0
    return seconds


if __name__ == "__main__":
    os.environ["MPLBACKEND"] = "agg"
    first, *others = sorted(Path(sys.argv[1]).iterdir())[: SAMPLE + 1]
    print(json.dumps([seconds_of(first, True), statistics.mean(seconds_of(student, False) for student in others)]))
