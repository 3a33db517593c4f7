"""A made-up class, from an LMS's zip through marking, a resubmission and an extension to the gradebook."""

import zipfile

import pytest
from helpers import BROWSER_FLAGS, cli, grade, grades, needs_posix, result_of, rows, tool, write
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


@pytest.fixture
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=tool("chromium"), args=BROWSER_FLAGS)


def test_from_the_download_to_the_gradebook(tmp_path, browser):
    from playwright.sync_api import expect

    course, out = make_rainfall(tmp_path / "course"), tmp_path / "out"
    grade(course, blackboard(tmp_path / "hw.zip", *CLASS), out=out)
    assert result_of(out, "kit")["penalty"] == 2
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))

    def go_to_answer(words):
        page.keyboard.press("o")
        page.get_by_role("link", name="why", exact=True).click()
        for _ in range(6):
            expect(page.locator("#answer")).to_be_visible()
            if words in page.inner_text("#answer"):
                return
            before = page.url
            page.keyboard.press("ArrowRight")
            page.wait_for_url(lambda address, before=before: address != before)
        raise AssertionError(words)

    with marking(out) as (server, address):
        page.goto(address)
        expect(page.locator("h1")).to_have_text("5 answers left to mark")
        go_to_answer("wet day")
        expect(page.locator("main")).to_contain_text("2 identical answers")
        assert page.locator("#answer math mfrac").count() == page.locator("#answer strong").count() == 1
        page.keyboard.type("12")
        expect(page.locator("#total")).to_contain_text("3 of 3")
        page.keyboard.type("n0n0n")  # without waiting
        expect(page.locator("h1")).to_contain_text("the plot")
        assert page.evaluate("async () => (await document.querySelector('#answer img').decode(), true)")
        page.keyboard.type("2")
        expect(page.locator("#total")).to_contain_text("1 of 2")
        page.keyboard.type("1")
        expect(page.locator("#total")).to_contain_text("2 of 2")
        page.keyboard.type("u")
        expect(page.locator("#total")).to_contain_text("1 of 2")
        page.keyboard.press("c")
        page.keyboard.type("Label the days too.")
        page.keyboard.press("Enter")
        page.keyboard.press("h")
        expect(page.locator("main")).not_to_contain_text("Zoë")
        page.keyboard.press("h")

        go_to_answer("window.ran")
        assert page.locator("#answer :is(script, img, a, [href])").count() == 0 and page.evaluate("window.ran") is None
        go_to_answer("wet day")
        other_tab = browser.new_page()
        other_tab.goto(page.url)
        page.get_by_text("Change the items").click()
        page.get_by_label("Points of item 2").fill("0.5")
        page.keyboard.press("Enter")
        expect(page.locator("#total")).to_contain_text("2.5 of 3")
        other_tab.keyboard.press("0")
        expect(other_tab.locator("#notice")).to_contain_text("was not saved")
        expect(other_tab.locator("#total")).to_contain_text("2.5 of 3")

        page.get_by_role("link", name="Émile Roy").click()
        expect(page.locator("#notebook")).to_contain_text("sum(numbers[1:])")
        page.get_by_title("Mark total").click()
        page.get_by_label("Points, in place").fill("3")
        page.keyboard.press("Enter")
        expect(page.locator("#total")).to_contain_text("3 of 5")
        page.keyboard.press("o")
        page.get_by_role("link", name="Nat Void").click()
        page.get_by_role("button", name="Settle").click()
        expect(page.locator("main")).to_contain_text("Settled")
        page.get_by_label("Points to add").fill("+1")
        page.get_by_label("Reason").fill("For the talk.")
        page.keyboard.press("Enter")
        expect(page.locator("#score")).to_have_text("1 of 10")
        server.kill()
    assert all(request.startswith((address.partition("?")[0], "data:")) for request in requests)

    again = blackboard(
        tmp_path / "again.zip", CLASS[2], ("kit", "Kit Oak", "04-09-00", work("One large value lifts it."))
    )
    extensions = write(tmp_path / "extensions.csv", "Student;Days\nOak, Kit;2\n")
    grade(course, again, out=out, options=["--add", "--extensions", extensions])
    assert (result_of(out, "kit")["attempt"], result_of(out, "kit")["penalty"]) == (2, 1)  # the first one is marked 0
    grade(
        course, again, out=out, options=["--add", "--extensions", write(extensions, "student,due\nkit,4 March 2026\n")]
    )
    with marking(out) as (_, address):
        page.goto(address)
        page.keyboard.press("n")
        expect(page.locator("main")).to_contain_text("has changed since this mark")
        page.keyboard.type("1n")
        expect(page.locator("h1")).to_have_text("Nothing is left to mark")
    assert {student: score for student, (_, score) in grades(out).items()} == {"zoe": "8.5", "emile": "5.5", "kit": "7", "mal": "5", "nat": "1"}  # fmt: skip

    book = write(tmp_path / "book.csv", "Username,HW 1 [Total Pts: 10 Score] |48213\nzoe,\nemile,\nkit,\nmal,\nnat,4\n")
    assert cli("export", "blackboard", out, "--gradebook", book, "--to", book).returncode == 0
    assert [list(row.values())[1] for row in rows(book)] == ["8.5", "5.5", "7", "5", "1"]
    cli("export", "feedback", out, "--to", tmp_path / "feedback.zip")
    feedback = (
        zipfile.ZipFile(tmp_path / "feedback.zip").read("HW 1_zoe_attempt_2026-03-01-20-00-00_feedback.html").decode()
    )
    assert (
        "Label the days too." in feedback and "Names the one large value." in feedback and "report.html" not in feedback
    )

    page.goto((out / "report.html").as_uri())
    names = page.locator(".everyone tbody tr:visible a")
    assert names.all_inner_texts() == ["Émile Roy", "Kit Oak", "Mal <b>Ware</b>", "Nat Void", "Zoë Adler"]
    page.get_by_role("button", name="Score").click()
    assert names.all_inner_texts()[::4] == ["Nat Void", "Zoë Adler"]
    page.get_by_label("Search the class").fill("emi")
    assert names.all_inner_texts() == ["Émile Roy"]
    page.locator("#mistakes ~ table a").first.click()
    expect(page.locator(":target")).to_contain_text("total is 22")
    expect(page.locator(":target")).to_contain_text("Your teacher gave total 3 of 5.")
    page.get_by_role("link", name="Back to the class report").click()
    assert page.url.endswith("report.html#mistakes")
