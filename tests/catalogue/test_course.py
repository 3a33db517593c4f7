from helpers import make_course

from checker.catalogue.course import open_course


def test_a_notebooks_name_stands_for_its_exercises(tmp_path):
    text = "exercises:\n" + "".join(
        f"- {{id: {id}, notebook: {name}.ipynb, answers: [{{name: x, expect: 1}}]}}\n"
        for id, name in ((1, "lab"), (2, "quiz"), (3, "lab"), ("quiz", "extra"))
    )
    course = open_course(make_course(tmp_path, text, None))
    for asked, ids in ((["Lab.ipynb", "1"], ["1", "3"]), (["lab"], ["1", "3"]), (["quiz"], ["quiz"])):
        assert [exercise.id for exercise in course.exercises(asked)] == ids
