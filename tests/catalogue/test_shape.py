import json

import jsonschema
import yaml
from helpers import ROOT, make_course

from checker.catalogue.course import open_course
from checker.catalogue.shape import Exercise, foreign_keys, schema_text


def test_options_pass_from_the_exercise_to_its_answers(tmp_path):
    text = """
        exercises:
          - &first {id: 1, notebook: lab.ipynb, tolerance: 1e-6, any_order: yes, answers: [x, {name: y, any_order: no}]}
          - {<<: *first, id: 2, hints: }
    """
    x, y = open_course(make_course(tmp_path, text)).catalogue.exercises[1].answers
    assert (x.tolerance.absolute, y.tolerance.absolute, x.any_order, y.any_order) == (1e-6, 1e-6, True, False)


def test_an_empty_list_of_mistakes_goes_with_any_kind():
    exercise = Exercise(id="1", notebook="lab.ipynb", answers=[{"name": "x", "review": "Why.", "mistakes": []}])
    assert foreign_keys(exercise.answers[0]) == []


def test_the_schema_takes_good_catalogues_and_refuses_a_typo():
    validator = jsonschema.Draft202012Validator(json.loads(schema_text()))
    for folder in (ROOT, ROOT / "examples" / "plants"):
        validator.validate(yaml.safe_load((folder / "exercises.yaml").read_bytes()))
    assert not validator.is_valid({"exercises": [{"id": 1, "notebook": "a.ipynb", "answers": [{"nmae": "x"}]}]})


def test_the_shipped_schema_is_up_to_date():
    assert (ROOT / "exercises.schema.json").read_text() == schema_text(), "run: check schema > exercises.schema.json"
