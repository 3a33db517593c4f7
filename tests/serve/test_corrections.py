"""Correcting a course that students have handed in to."""

import contextlib

import pytest
from in_process import scores
from serving import Site, until, work

pytestmark = pytest.mark.slow


def edit(folder, old, new):
    path = folder / "term" / "rain" / "exercises.yaml"
    path.write_text(path.read_text().replace(old, new))


def tried(teacher, button):
    assert teacher.go("/assignment/rain/hand-ins").press_button(button) == 200
    until(lambda: "data-shows-again" not in teacher.go(teacher.path).page)
    return teacher


def test_nothing_changes_until_the_teacher_has_seen_whose_score_would(folder):
    out = folder / "out" / "rain"
    with contextlib.closing(Site(folder)) as site:
        ann, bob, una = map(site.visitor, ("ann", "bob", "una"))
        ann.upload("rain/hand-ins", work(total="total = max(numbers)"))
        bob.upload("rain/hand-ins", work())
        site.wait_until_recorded()
        una.go("/").follow("Mark 2 answers").mark(1)

        edit(folder, "answers: [total]", "answers: [totl]")
        assert "cannot be used" in tried(una, "Validate them").page and "totl" in una.page and ".check" not in una.page
        edit(folder, "answers: [totl]", "answers: [{name: total, also_right: [max(numbers)]}]")
        assert tried(una, "Try the files again").text("#changes td") == "Ann Lee 4 of 6 6 of 6"
        assert scores(out) == {"ann": "4", "bob": "6"}
        assert ann.upload("rain/checks", work(total="total = max(numbers)")).result.exercises[0].status == "wrong"

        site.term.grading.queue.close()  # as if the server were killed as the regrade begins
        assert una.press_button("Use it") == 200
    with contextlib.closing(Site(folder)) as site:
        site.wait_until_recorded()
        until(lambda: "has not finished" not in site.visitor("una").page)
        assert scores(out) == {"ann": "6", "bob": "6"} and len(list((out / ".check" / "courses").iterdir())) == 1


def test_a_restart_keeps_the_validated_course(folder):
    edit(folder, "points: 2, answers: [total]", "points: 9, answers: [total]")
    with contextlib.closing(Site(folder)) as site:
        assert site.visitor("ann").upload("rain/checks", work()).result.max_score == 6
        assert "have changed" in site.visitor("una").follow("Hand-ins").page


def test_a_student_who_is_graded_as_the_correction_is_applied_keeps_every_exercise(site, folder):
    site.visitor("ann").upload("rain/hand-ins", work())
    site.wait_until_recorded()
    edit(folder, "points: 2, answers: [total]", "points: 3, answers: [total]")
    tried(site.visitor("una"), "Validate them")
    rain = site.term.assignments["rain"]
    rain.set_version(site.term.corrections["rain"].version)
    site.term.grading.record(rain, "ann")
    site.wait_until_recorded()
    site.term.grading.go_on_with(rain)
    assert scores(folder / "out" / "rain") == {"ann": "5"}
