"""A made-up class, from an LMS's zip through marking, a resubmission and an extension to the gradebook."""

import zipfile

import pytest
from at_the_keyboard import press
from helpers import grade, grades, needs_posix, result_of, rows, write
from made_up_class import GOOD, HOSTILE, PLOT, blackboard, make_rainfall, marking, work

pytestmark = [pytest.mark.slow, needs_posix]
ON_TIME = "01-20-00"
CLASS = [
    ("zoe", "Zoë Adler", ON_TIME, work(plot=PLOT)),
    ("emile", "Émile Roy", ON_TIME, work(GOOD.replace(" ", "  "), "total = sum(numbers[1:])")),
    ("kit", "Kit Oak", "03-09-00", work("It just is.")),
    ("mal", "Mal <b>Ware</b>", ON_TIME, work(HOSTILE)),
    ("nat", "Nat Void", ON_TIME, ""),
]


def test_from_the_download_to_the_gradebook(tmp_path, browser):
    from playwright.sync_api import expect

    course, out = make_rainfall(tmp_path / "course"), tmp_path / "out"
    grade(course, blackboard(tmp_path / "hw.zip", *CLASS), out=out)
    assert result_of(out, "kit")["penalty"] == 2
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))

    with marking(out) as (server, address):
        page.goto(address)
        expect(page.locator(".todo .action")).to_have_text(
            ["Mark 4 answers to why", "Mark 1 answer to the plot", "Look at Nat Void"]
        )
        press(page, "n")
        for _ in range(3):
            if "wet day" in page.inner_text("#answer"):
                expect(page.locator(".whose")).to_contain_text("2 identical answers")
                assert page.locator("#answer .katex-html .mfrac").count() == page.locator("#answer strong").count() == 1
                press(page, "1", "2")
                expect(page.locator("#total")).to_contain_text("3 of 3")
            else:
                assert page.locator("#answer :is(script, img, a, [href])").count() == 0
                press(page, "0")
            press(page, "n")
        assert page.evaluate("window.ran") is None

        press(page, "n")
        expect(page.locator("h1")).to_contain_text("the plot")
        assert page.evaluate("async () => (await document.querySelector('#answer img').decode(), true)")
        for key, total in (("2", "1 of 2"), ("1", "2 of 2"), ("u", "1 of 2"), ("r", "2 of 2"), ("u", "1 of 2")):
            press(page, key)
            expect(page.locator("#total")).to_contain_text(total)
        expect(page.locator("#steps")).to_contain_text("Undone: 2 of 2")
        page.keyboard.type("cLabel the days too.")
        press(page, "Escape", "h")
        expect(page.locator("main")).not_to_contain_text("Zoë")
        press(page, "h")

        page.get_by_role("link", name="Teach again").click()
        expect(page.locator("#exercise-2")).to_contain_text("Lacks “Names the one large value.”")
        page.locator("#exercise-2 li a").first.click()
        page.get_by_role("link", name="Change the items").click()
        page.get_by_label("Points of item 2").fill("0.5")
        press(page, "Enter")
        page.go_back()
        expect(page.locator("#items")).to_contain_text("+0.5")
        page.go_back()
        expect(page.locator("h1")).to_have_text("What to teach again")

        page.get_by_role("link", name="Students", exact=True).click()
        page.get_by_label("Search by name").fill("Roy, Emile")
        page.locator(".everyone tbody tr:visible th a").click()
        expect(page.locator("#notebook")).to_contain_text("sum(numbers[1:])")
        page.get_by_title("Mark total").click()
        expect(page.locator("#answer mark")).to_have_text(["22", "32"])
        page.keyboard.type("p3\n")
        expect(page.locator("#total")).to_contain_text("3 of 5")

        press(page, "o", "n")
        page.get_by_label("Settled").check()
        page.get_by_label("Points to add").fill("+1")
        page.get_by_label("The reason").fill("For the talk.")
        press(page, "Enter")
        expect(page.locator("#score")).to_have_text("1 of 10 Handed in 2026-03-01 20:00:00.")
        server.kill()
    assert all(request.startswith((address, "data:")) for request in requests)

    again = blackboard(
        tmp_path / "again.zip", CLASS[2], ("kit", "Kit Oak", "04-09-00", work("One large value lifts it."))
    )
    extensions = write(tmp_path / "extensions.csv", "student,due\nkit,4 March 2026\n")
    grade(course, again, out=out, options=["--add", "--extensions", extensions])
    book = write(tmp_path / "book.csv", "Username,HW 1 [Total Pts: 10 Score] |48213\nzoe,\nemile,\nkit,\nmal,\nnat,4\n")
    with marking(out):
        press(page, "o", "n")
        expect(page.locator("#flag")).to_contain_text("has changed since this mark")
        press(page, "1", "n")
        page.get_by_role("link", name="Export the grades").click()
        page.get_by_label("Gradebook").set_input_files(book)
        expect(page.locator("#grades-plan details[open] td")).to_have_text(["Nat Void", "4", "1", ""])
        with page.expect_download() as grades_file:
            page.get_by_role("link", name="Download book-filled.csv").click()
        page.get_by_role("button", name="Show what the zip").click()
        with page.expect_download() as zip_file:
            page.get_by_role("button", name="Download the zip").click()
        assert [list(row.values())[1] for row in rows(grades_file.value.path())] == ["8.5", "5.5", "7", "5", "1"]
        feedback = (
            zipfile.ZipFile(zip_file.value.path()).read("HW 1_zoe_attempt_2026-03-01-20-00-00_feedback.html").decode()
        )
    assert (
        "Label the days too." in feedback and "Names the one large value." in feedback and "report.html" not in feedback
    )
    assert {student: score for student, (_, score) in grades(out).items()} == {"zoe": "8.5", "emile": "5.5", "kit": "7", "mal": "5", "nat": "1"}  # fmt: skip

    page.goto((out / "report.html").as_uri())
    names = page.locator(".everyone tbody tr:visible th a")
    assert names.all_inner_texts() == ["Émile Roy", "Kit Oak", "Mal <b>Ware</b>", "Nat Void", "Zoë Adler"]
    page.get_by_role("button", name="Score").click()
    assert names.all_inner_texts()[::4] == ["Nat Void", "Zoë Adler"]
    page.get_by_label("Search by name").fill("emi")
    assert names.all_inner_texts() == ["Émile Roy"]
    page.locator(".everyone tbody tr:visible .wrong a").first.click()
    expect(page.locator(":target")).to_contain_text("total is 22")
    expect(page.locator(":target")).to_contain_text("Your teacher gave total 3 of 5.")
