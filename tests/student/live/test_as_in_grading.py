"""A live notebook is warned of what grading will lack."""

import pytest
from helpers import (
    named,
)
from notebook_cases import everyday_course, filled_in

from checker.catalogue.course import open_course
from checker.notebooks.needs import uses
from checker.student.live.as_in_grading import incident_for

LIVE_CODE = {
    "a file on their disk": ("pd.read_csv('DISK/mine.txt')", "outside_file_read"),
    "joined with os.path": ("np.loadtxt(os.path.join(folder, 'mine.txt'))", "outside_file_read"),
    "joined with pathlib": ("(Path(folder) / 'mine.txt').read_text()", "outside_file_read"),
    "joined as text": ("open(file=f'{folder}/mine' + '.txt')", "outside_file_read"),
    "an address": ("requests.get('SERVER/mine.txt')", "network_used"),
    "wget": ("!wget -q SERVER/mine.txt", "network_used"),
    "the course's file, on their disk": ("open('DISK/numbers.txt')", None),
    "the course's file, by its address": ("pd.read_csv('SERVER/numbers.txt')", None),
    "an address under urls": ("pd.read_csv('SERVER/export?id=7')", None),
    "a file that is written": ("open('DISK/mine.txt', 'w')", None),
    "a path that is only printed": ("print('DISK/mine.txt')", None),
    "a key of a dict": ("counts.get('a')", None),
}


@pytest.mark.parametrize(("code", "kind"), **named(LIVE_CODE))
def test_what_a_live_notebook_is_warned_of(machine, tmp_path, code, kind):
    course = open_course(everyday_course(tmp_path, machine))
    read = [use.path for use in uses(filled_in(code, machine), {"folder": machine["DISK"]}) if not use.is_written]
    assert [incident.kind for path in read if (incident := incident_for(path, course))] == ([kind] if kind else [])
