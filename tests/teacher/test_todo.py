"""The list of what needs the teacher."""

from class_without_kernel import KEY, grade
from in_process import Tab

ANSWERS = ["x", "y", {"name": "why", "review": "Says why."}, {"name": "note", "review": "Any.", "points": 0}]


def test_the_list_is_in_order_of_the_grades_held_up_and_empties_as_the_teacher_works(tmp_path):
    wrong, right = "x = min(rain)\ny = x * 2\nnote = 'Hi.'", f"{KEY}\ny = x * 2\nwhy = 'So.'\nnote = 'Hi.'"
    grade(tmp_path, dict.fromkeys("abc", wrong) | dict.fromkeys("de", right), ANSWERS, f"{KEY}\ny = x * 2")
    tab = Tab(tmp_path).go("/")
    items = [
        (item.select_one(".held strong").text, item.select_one(".action").text) for item in tab.html.select(".todo li")
    ]
    assert items == [
        ("3", "Decide on a group of answers to x"),
        ("2", "Mark 2 answers to why"),
        ("0", "Mark 5 answers to note"),
    ]
    assert "3 students gave 1, and the key has 16.37." in tab.text(".todo")
    for _, action in items:
        assert tab.follow(action).mark(3) == 200 and tab.follow("Next unmarked").path.endswith(f"/{tmp_path.name}/")
    assert tab.text("h1") == "Nothing needs you now" and "5 of 5 students have a final grade" in tab.text()
