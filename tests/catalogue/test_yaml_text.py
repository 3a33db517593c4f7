import pytest
from helpers import make_course, write

from checker.catalogue.course import open_course
from checker.values.capture import capture


def load(tmp_path, text):
    return open_course(make_course(tmp_path, text)).catalogue


def one_answer(tmp_path, answer):
    return load(tmp_path, f"exercises: [{{id: 1, notebook: lab.ipynb, answers: [{answer}]}}]").exercises[0].answers[0]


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
    assert answer.code_of(answer.mistakes[0].value) == code


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows_read_the_same(tmp_path, encoding):
    text = "title: Café\nexercises:\n- id: 1\n  notebook: lab.ipynb\n  answers: [x]\n"
    clean = load(tmp_path, text)
    write(tmp_path / "exercises.yaml", text.replace("\n", "\r\n").encode(encoding))
    assert open_course(tmp_path).catalogue == clean
