import pytest
from helpers import make_course

from checker.catalogue.course import open_course
from checker.errors import Unusable


def problems(tmp_path, text):
    with pytest.raises(Unusable) as refusal:
        open_course(make_course(tmp_path, text))
    return [problem.partition("exercises.yaml:")[2] for problem in refusal.value.args]


def test_all_problems_come_at_once_with_line_and_fix(tmp_path):
    found = problems(
        tmp_path,
        """\
        titel: A course
        data: ../elsewhere
        files: [helpers.py]
        exercises:
          - id: 4
            notebook: lab.ipynb
            points: 1
            points: 2
            answers: [{name: x, expect: 1, tolerence: 0.1}]
          - id: "4"
            notebook: lab.ipynb
            decimals: many
            answers: [{name: x, expect: 2}]
          - id: 5
            notebook: absent.ipynb
            answers: [y]
          - notebook: /etc/lab.ipynb
            answers: [f(1, 2)]
        """,
    )
    for line, words in [
        (1, "Did you mean `title`?"),
        (2, "leaves the course folder"),
        (3, "no file helpers.py"),
        (8, "`points` is repeated from line 7"),
        (9, "Did you mean `tolerance`?"),
        (10, "id 4 is repeated from line 5"),
        (12, "whole number"),
        (13, "different values of x"),
        (15, "no reference/absent.ipynb"),
        (17, "`id` is missing"),
        (17, "leaves the course folder"),
        (18, "quote one that has commas"),
    ]:
        assert any(problem.startswith(f"{line}: ") and words in problem for problem in found), (line, words, found)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no exercises"),
        ("exercises: []", "no exercises"),
        ("exercises: [{id: 1, notebook: lab.ipynb, task: Add it, in euros., answers: [x]}]", "`in euros.` is cut off"),
        ("exercises: [{id: 1, notebook: lab.ipynb, answers: [{name: x, expect: 1,000}]}]", "`000` is cut off"),
        ("exercises: 3", "must be a list"),
        ("exercises:\n\t- id: 1", "not tabs"),
        ("exercises:\n  - task: a: b", "not valid YAML"),
        ("format: 2\nexercises: [{}]", "newer check"),
        ("data: .\nexercises: [{}]", "hand the answers to students"),
        ("exercises: " + "[" * 1000 + "]" * 1000, "limit"),
        ("exercises: &loop [*loop]", "limit"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)), "limit"),
        ("exercises: [{id: 1, notebook: lab.ipynb, answers: [{name: x, choices: [a], expect: b}]}]", "among the"),
        ("exercises: [{id: 1, notebook: lab.ipynb, answers: [x, x]}]", "listed twice"),
        ("exercises: [{id: 1, notebook: lab.ipynb, answers: [{name: x, raises: KeyError}]}]", "needs a call"),
        ("exercises: [{id: 1, notebook: lab.ipynb, answers: [{name: f(), raises: A or B}]}]", "one error"),
        (
            "exercises: [{id: 1, notebook: lab.ipynb, answers: [{name: f(), raises: A, expect: 1}]}]",
            "`raises` and `expect`",
        ),
        (
            "exercises: [{id: 1, notebook: lab.ipynb, answers: [{name: x, review: Why., expect: 1}]}]",
            "cannot go together",
        ),
        (
            "exercises: [{id: 1, notebook: lab.ipynb, answers: [{name: x, at_least: 1, expect: 1}]}]",
            "a bound and `expect`",
        ),
        (
            "exercises: [{id: 1, notebook: lab.ipynb, at_most: 0, answers: [{name: x, at_least: 1}]}]",
            "nothing can pass",
        ),
        (
            "exercises: [{id: 1, notebook: lab.ipynb, answers: [{name: x, mistakes: [{value: 1 +, say: a}]}]}]",
            "in a mistake",
        ),
        (
            "exercises: [{id: 1, notebook: lab.ipynb, answers: [{name: x, tolerance: {relativ: 1}}]}]",
            "mean `relative`?",
        ),
        ("exercises: [{id: 1, notebook: lab.ipynb, answers: [x], tolerance: -1}]", "`tolerance` must be greater"),
        (
            "exercises:\n- {id: 1, notebook: a.ipynb, solution: x = 1, answers: [x]}\n"
            "- {id: 2, notebook: a.ipynb, solution: x = y = 2, answers: [y]}",
            "different values of x",
        ),
    ],
    ids=lambda words: words if len(words) < 35 and "\n" not in words else "",
)
def test_a_bad_catalogue_names_its_cause(tmp_path, text, words):
    assert words in "\n".join(problems(tmp_path, text))


def test_a_link_out_of_the_course_is_refused(tmp_path):
    (tmp_path / "course").mkdir()
    (tmp_path / "course" / "out").symlink_to(tmp_path)
    assert "leaves the course" in problems(tmp_path / "course", "data: out\nexercises: [{}]")[0]
