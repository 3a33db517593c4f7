"""Rubric items, and how they follow the catalogue."""

from checker.gradebook.assignment import AskedAnswer
from checker.gradebook.rubric import rubric_for


def rubric(*items, saved=None):
    return rubric_for(AskedAnswer(exercise="1", name="why", points=3, items=items), saved)


def listed(rubric):
    return [(item.id, item.say, item.points) for item in rubric.in_use]


def test_without_items_there_are_three_levels_of_which_one_applies():
    levels = rubric().with_item("Vague.", -0.5)
    assert listed(levels) == [(1, "Right", 3), (2, "Partly right", 1.5), (3, "Not right", 0), (4, "Vague.", -0.5)]
    assert [item.is_a_level for item in levels.in_use] == [True, True, True, False]


def test_a_loss_is_put_down_to_the_items_that_are_lacking_and_those_that_take_points_off():
    assert rubric(("A.", 2), ("B.", 1), ("C.", -1)).shortfalls([1, 3]) == ["Lacks “B.”", "Marked “C.”"]
    assert rubric().shortfalls([2]) == ["Marked “Partly right”"]


def test_items_add_up_within_the_answers_points():
    earning = rubric(("A.", 2), ("B.", 1.5), ("C.", -1))
    assert [earning.points_for(chosen, 3) for chosen in ([], [1], [1, 2], [3], [2, 3])] == [0, 2, 3, 0, 0.5]
    assert earning.words_for([3, 1]) == ["A.", "C."]


def test_a_rubric_whose_items_only_take_points_off_starts_full():
    assert [rubric(("A.", -1), ("B.", 0)).points_for(chosen, 3) for chosen in ([], [1])] == [3, 2]
    assert rubric(("A.", -1), ("B.", 0.5)).points_for([], 3) == 0


def test_a_removed_item_counts_for_nothing_and_its_id_is_not_used_again():
    changed = rubric(("A.", 2)).with_changed(1, is_removed=True).with_item("B.", 1)
    assert listed(changed) == [(2, "B.", 1)] and changed.points_for([1], 3) == 0


def test_the_teachers_changes_stay_until_the_catalogue_changes_that_item():
    edited = rubric(("A.", 2)).with_changed(1, say="Better.", points=1)
    assert listed(rubric(("A.", 2), saved=edited)) == [(1, "Better.", 1)]
    followed = rubric(("New.", 1), ("A.", 3), saved=edited)
    assert listed(followed) == [(1, "Better.", 3), (2, "New.", 1)]
    assert listed(rubric(("A.", 3), saved=followed.with_changed(1, points=2)))[0] == (1, "Better.", 2)
    assert rubric(saved=edited) == edited


def test_the_levels_follow_what_the_answer_is_worth():
    worth_more = AskedAnswer(exercise="1", name="why", points=6)
    assert [item.points for item in rubric_for(worth_more, rubric().with_item("Vague.", -1)).in_use] == [6, 3, 0, -1]
