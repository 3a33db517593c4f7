"""Notes on a whole notebook. The words are in __snapshots__/."""

from typing import get_args

import pytest
from helpers import named
from without_kernel import judge_cells

from checker.kernel.observation import Incident, IncidentKind

TOTAL = {"total": 32}


def counted(*counts):
    return [{"source": f"total = {count}", "count": count} for count in counts]


NOTES = {
    "an error that costs nothing": (["total = 32", "\n1 / 0"], {}),
    "limits first, and five at most": (["total = 32", *["1 / 0"] * 5, "x = 1"], {"stopped": {7: "timeout"}}),
    "no note on cells that never ran": (["total = 32", "x = 1"], {"stopped": {2: "not_run"}}),
    "no note on a placeholder": (["total = 32", "... + 1"], {}),
    "no note on a knock-on error": (["total = 32", "a = 1 / 0", "a + 1"], {}),
    "run out of order": (counted(9, 8, 7, 6, 5), {}),
    "run in order": (counted(1, 2, 2), {}),
    "run out of order, and right": (counted(40, 32), {}),
}


@pytest.mark.parametrize(("cells", "more"), **named(NOTES))
def test_notes_on_the_whole_notebook(cells, more, snapshot):
    assert list(judge_cells(cells, TOTAL, **more).notes) == snapshot


def test_every_incident_has_its_note(snapshot):
    incidents = [
        Incident(kind=kind, subject="it", course_files=("data/a", "data/b")) for kind in get_args(IncidentKind)
    ]
    many = [Incident(kind="course_file_used", subject=f"{n}.png", course_files=("data/x.png",)) for n in range(5)]
    result = judge_cells(["total = 32", "x = 1"], TOTAL, incidents={1: incidents, 2: [*incidents, *many]})
    assert list(result.notes) == snapshot
