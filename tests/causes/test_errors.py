"""A cell or a call that stopped for want of a file or of the network. The words are in __snapshots__/."""

import pytest
from helpers import named
from without_kernel import judge_cells

from checker.kernel.observation import Incident

TOTAL, ODDS = {"total": 32}, {"odds(0.2)": 0.25}
MANY_FILES = ["data/a.csv", "data/b.csv", "data/Rain.CSV", "data/c.csv"]
NO_FILE, BUG = "raise FileNotFoundError(2, 'No file')", "raise ValueError"
MISSING = Incident(kind="missing_file", subject="C:/in/RAINS.csv")
AMBIGUOUS = Incident(kind="ambiguous_file", subject="a.csv", course_files=("data/1/a.csv", "data/2/a.csv"))
REFUSED = Incident(kind="network_refused", subject="an address")
# Each case is how the code fails, what happened around it, the course's files, and the diagnosis.
SURROUNDINGS = {
    "a file that the course lacks": (NO_FILE, [MISSING], MANY_FILES, "missing_file"),
    "among many files": (NO_FILE, [MISSING], [*MANY_FILES, "data/d.csv"], "missing_file"),
    "in a course without files": (NO_FILE, [MISSING], [], "missing_file"),
    "a name that fits two files": (NO_FILE, [AMBIGUOUS, MISSING], [], "ambiguous_file"),
    "the last address": (NO_FILE, [REFUSED.model_copy(update={"subject": "the first"}), REFUSED], [], "no_network"),
    "a download that left no file": (NO_FILE, [REFUSED, MISSING], [], "missing_file"),
    "another error after a caught one": (BUG, [REFUSED], [], None),
    "a file error of another kind": (NO_FILE, [], [], None),
}


@pytest.mark.parametrize(("code", "incidents", "files", "diagnosis"), **named(SURROUNDINGS))
def test_a_failure_is_explained_by_what_the_code_lacked(code, incidents, files, diagnosis, snapshot):
    cells = [f"{code}\ntotal = 32", f"def odds(p):\n    {code}"]
    result = judge_cells(cells, TOTAL | ODDS, supplied=files, incidents={1: incidents, "odds(0.2)": incidents})
    answers = result.exercises[0].answers
    assert [answer.diagnosis for answer in answers] == [diagnosis or "cell_failed", diagnosis or "call_failed"]
    assert [*(answer.message for answer in answers), *result.notes] == snapshot
