import json

import jsonschema
import pytest
import yaml
from helpers import ROOT, make_course, write

from checker.catalogue.course import open_course
from checker.catalogue.shape import foreign_keys, schema_text
from checker.errors import Unusable
from checker.values.capture import capture


def load(tmp_path, text):
    return open_course(make_course(tmp_path, text)).catalogue


def problems(tmp_path, text):
    with pytest.raises(Unusable) as refusal:
        load(tmp_path, text)
    return [problem.partition("exercises.yaml:")[2] for problem in refusal.value.args]


def one_answer(tmp_path, answer):
    return load(tmp_path, f"exercises: [{{id: 1, notebook: lab.ipynb, answers: [{answer}]}}]").exercises[0].answers[0]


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
        ("format: 2\nexercises: []\n".replace("[]", "[{}]"), "newer check"),
        ("data: .\nexercises: [{}]", "hand the answers to students"),
        ("exercises: " + "[" * 5000 + "]" * 5000, "limit"),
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


def test_ids_stay_as_typed(tmp_path):
    ids = ["4", "1.10", "010", "no", "1e3", "2026-01-01"]
    text = "exercises:\n" + "".join(f"- {{id: {id}, notebook: lab.ipynb, answers: [x]}}\n" for id in ids)
    assert [exercise.id for exercise in load(tmp_path, text).exercises] == ids


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("1e-6", 1e-6), ("no", "no"), ("true", True), ("1.10", 1.1), ("'1.10'", "1.10"), ("007", "007"), ("0", 0),
        ("{1, 2}", {1, 2}), ("[a, c], choices: [a, b, c]", ["a", "c"]), ("null", None), ("None", None), ("12:30", "12:30"), ("-.inf", float("-inf")), ("1_000", 1000),
        ("[1, two, {3: ~}]", [1, "two", {3: None}]), ("1.10, choices: [1.10, 1.2]", "1.10"),
    ],
)  # fmt: skip
def test_expect_means_what_the_author_meant(tmp_path, written, meant):
    assert repr(one_answer(tmp_path, f"{{name: x, expect: {written}}}").written_value) == repr(capture(meant))


@pytest.mark.parametrize(
    ("options", "written", "code"),
    [("", "[[tp, fp], ['a', 1e-3]]", "[[tp, fp], ['a', 0.001]]"), ("choices: [yes, no],", "no", "'no'"),
     ("expect: Paris,", "Lyon", "'Lyon'"), ("", "null", "None")],
)  # fmt: skip
def test_a_mistakes_value_is_code_unless_the_answer_is_text(tmp_path, options, written, code):
    answer = one_answer(tmp_path, f"{{name: x, {options} mistakes: [{{value: {written}, say: No.}}]}}")
    assert answer.code_of(answer.mistakes[0]) == code


def test_options_pass_from_the_exercise_to_its_answers(tmp_path):
    text = """
        exercises:
          - &first {id: 1, notebook: lab.ipynb, tolerance: 1e-6, any_order: yes, answers: [x, {name: y, any_order: no}]}
          - {<<: *first, id: 2, hints: }
    """
    x, y = load(tmp_path, text).exercises[1].answers
    assert (x.tolerance.absolute, y.tolerance.absolute, x.any_order, y.any_order) == (1e-6, 1e-6, True, False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows_read_the_same(tmp_path, encoding):
    text = "title: Café\nexercises:\n- id: 1\n  notebook: lab.ipynb\n  answers: [x]\n"
    clean = load(tmp_path, text)
    write(tmp_path / "exercises.yaml", text.replace("\n", "\r\n").encode(encoding))
    assert open_course(tmp_path).catalogue == clean


def test_an_empty_list_of_mistakes_goes_with_any_kind(tmp_path):
    assert foreign_keys(one_answer(tmp_path, "{name: x, review: Why., mistakes: []}")) == []


def test_a_notebooks_name_stands_for_its_exercises(tmp_path):
    text = "exercises:\n" + "".join(
        f"- {{id: {id}, notebook: {name}.ipynb, answers: [{{name: x, expect: 1}}]}}\n"
        for id, name in ((1, "lab"), (2, "quiz"), (3, "lab"), ("quiz", "extra"))
    )
    course = open_course(make_course(tmp_path, text, None))
    for asked, ids in ((["Lab.ipynb", "1"], ["1", "3"]), (["lab"], ["1", "3"]), (["quiz"], ["quiz"])):
        assert [exercise.id for exercise in course.exercises(asked)] == ids


def test_the_schema_takes_good_catalogues_and_refuses_a_typo():
    validator = jsonschema.Draft202012Validator(json.loads(schema_text()))
    for folder in (ROOT, ROOT / "examples" / "plants"):
        validator.validate(yaml.safe_load((folder / "exercises.yaml").read_bytes()))
    assert not validator.is_valid({"exercises": [{"id": 1, "notebook": "a.ipynb", "answers": [{"nmae": "x"}]}]})
    assert (ROOT / "exercises.schema.json").read_text() == schema_text(), "run: check schema > exercises.schema.json"
