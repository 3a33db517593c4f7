import json

import pytest
from helpers import cli, make_course, notebook

pytestmark = pytest.mark.slow

CATALOGUE = """
    exercises:
      - {id: random, notebook: lab.ipynb, answers: [drawn]}
      - {id: free, notebook: lab.ipynb, answers: [given]}
      - {id: object, notebook: lab.ipynb, answers: [thing]}
      - {id: bound, notebook: lab.ipynb, answers: [{name: total / 100, at_least: 0.9}]}
      - id: words
        notebook: lab.ipynb
        hints: [It is 32., Sort first, then add.]
        answers:
          - name: total
            mistakes:
              - {value: 30 + 2, say: Same.}
              - {value: 5, say: First.}
              - {value: 10 / 2, say: Shadowed.}
              - {value: nowhere + 1, say: Broken.}
      - {id: prints, notebook: lab.ipynb, solution: "def hello(): print('hi')", answers: [hello(), {name: hello(1), raises: TypeError}, {name: helo(), raises: KeyError}]}
      - {id: idle, notebook: lab.ipynb, solution: "w, n = 'a', [1]", any_order: true, decimals: 1, answers: [{name: w, tolerance: 1}, "n[0]", n.sort()]}
      - id: tests
        notebook: lab.ipynb
        solution: "def twice(n): return 2 * n"
        answers:
          - {name: shows, test: print(twice(1))}
          - {name: always, test: assert True}
          - {name: uncalled, test: "def check():\\n  assert twice(1) == 2\\nassert twice(0) == 0"}
          - {name: slips, test: "if twice(1) != 2:\\n  print(mesage)\\nassert twice(0) == 0"}
          - {name: stops, test: twice(1) / 0}
          - {name: cases, test: "@pytest.mark.parametrize('n', [1])\\ndef test_it(n):\\n  assert twice(n) == 2"}
      - {id: fails, notebook: other.ipynb, solution: x = 1 / 0, answers: [x]}
"""
REFERENCE = ["import numpy\ndrawn = numpy.random.rand()", "given, total, thing = 1, 32, object()"]
EDITED_STARTER = ["given = 1", "assert total == 32"]
PROBLEMS = [
    "drawn differs between two runs. It needs a seed",
    "starter already earns given",
    "thing cannot be checked",
    "an assert in the starter",
    "does not earn total / 100",
    "hint 1 contains the answer",
    "(`30 + 2`) does not differ",
    "(`10 / 2`) does not get its own message",
    "(`nowhere + 1`) cannot be evaluated",
    "solution of exercise fails, line 1 stopped with ZeroDivisionError",
    "hello() tests nothing",
    "shows cannot fail",
    "always cannot fail",
    "slips uses mesage, which the solution does not have",
    "uncalled cannot be checked: the assertions below line 1 of the test are never run. Call that",
    "does not pass stops, at its line 1. It stopped with ZeroDivisionError",
]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("course"), CATALOGUE, REFERENCE)
    notebook(course / "exercises" / "lab.ipynb", *EDITED_STARTER)
    done = cli("validate", "--json", cwd=course)
    assert done.returncode == 1
    return json.loads(done.stdout)


def test_every_problem_is_reported_at_once_and_nothing_else(report):
    assert [words for words in PROBLEMS if words not in "\n".join(report["problems"])] == []
    assert len(report["problems"]) == len(PROBLEMS)


def test_a_written_out_call_that_the_solution_lacks_gets_a_note(report):
    assert "the solution has no helo" in "\n".join(report["notes"])


def test_a_hint_that_a_comma_has_cut_gets_a_note(report):
    assert '"Sort first" may have been cut' in "\n".join(report["notes"])


def test_a_key_without_an_effect_gets_a_note(report):
    assert [note.partition("idle: ")[2] for note in report["notes"] if "idle" in note] == [
        "`tolerance` has no effect on w. Remove it.",
        "`any_order` has no effect on any of its answers. Remove it.",
    ]
