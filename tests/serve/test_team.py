"""Two assistants who mark side by side."""

from serving import work


def test_assistants_get_different_answers_and_each_mark_says_whose_it_is(site):
    for student in ("ann", "bob"):
        site.visitor(student).upload("rain/hand-ins", work(why=f"So says {student}."))
    site.wait_until_recorded()
    tia, tom = (site.visitor(name).follow("Mark 2 answers") for name in ("tia", "tom"))
    assert tia.text("#answer") != tom.text("#answer") and "open too" not in tom.page
    toms = tom.path
    assert tia.mark(1) == 200 and "by Tia Oak (tia)" in tia.text("#history")
    hers = tia.path
    assert tia.follow("Next unmarked").text("h1") == "What needs you now"
    assert "Tom Elm (tom) has this answer open too" in tia.go(toms).page

    assert tom.mark(3) == tia.mark(1) == 200 and "by Tom Elm (tom): 0." in tia.text("#flag")
    assert "0 of 2" in tom.go(hers).text("#steps") and tom.undo() == 422  # his own last change, which hers replaced
    assert tia.undo() == 200 and (tia.total, tia.go(hers).total) == ("0", "2")
