"""What to teach again."""

from bs4 import BeautifulSoup
from class_without_kernel import KEY, grade
from in_process import Tab, publish_here

WHY = {
    "answers": [
        {"name": "why", "review": [{"say": "Names the storm.", "points": 3}, {"say": "Is short.", "points": 1}]}
    ]
}
FURTHER = [{"answers": ["y"]}, WHY]


def topics_in(out):
    publish_here(out)
    report = BeautifulSoup((out / "report.html").read_text(encoding="utf-8"), "html.parser")
    topics = [" ".join(topic.text.split()) for topic in report.select(".topic")]
    assert [topic[:10] for topic in topics] == [each.text[:10] for each in Tab(out).go("/").follow("Teach again").html.select(".topic h2")]  # fmt: skip
    return topics


def test_the_points_that_many_lost_come_before_one_students_slip(tmp_path):
    students = {f"s{n}": f"x = {'max(rain) / 7' if n < 5 else 'sum(rain)'}\ny = 4\nwhy = 'It rains.'" for n in range(7)}
    students["slip"] = f"{KEY}\nyy = 4\nwhy = 'A storm.'"
    grade(tmp_path, students, solution=f"{KEY}\ny = 4", further=FURTHER)
    first, second, third = topics_in(tmp_path)
    assert "5 of 8 students lost 10 points" in first and "They gave 1.339, and the answer is 16.37." in first
    assert "x = max(rain) / 7" in first and "1 of 8 students lost 1 point" in second and "Still to read: 8" in third

    Tab(tmp_path).open("s0").mark(2)
    first, *_ = topics_in(tmp_path)
    assert "7 of 8 students lost 21 points" in first and "Lacks “Names the storm.” They wrote: It rains." in first


def test_one_mistake_in_several_answers_is_told_once(tmp_path):
    calls = [{"name": f"f({n})", "mistakes": [{"value": n * 2, "say": "Square it."}]} for n in (3, 4)]
    grade(tmp_path, dict.fromkeys("ab", "f = lambda n: n * 2"), calls, "f = lambda n: n**2")
    [topic] = topics_in(tmp_path)
    assert topic.count("Square it.") == 1 and "2 students, in f(3)" in topic
