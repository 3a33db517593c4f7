"""A column for each exercise, and the plan that says what an export changes. Every name and id is made up."""

import io
import random

import openpyxl
import pytest
from helpers import write

from checker.errors import Unusable
from checker.gradebook.assignment import AskedAnswer, AskedExercise, Assignment
from checker.gradebook.attention import Attention
from checker.teacher.lms_gradebooks import ColumnNeeded
from checker.teacher.lms_grades import Export, plan_grades
from checker.teacher.summary import ExerciseSummary, StudentSummary


def lab(title="Lab 3", points=None, left_out=()):
    exercises = [
        AskedExercise(
            id=id,
            title="The mean" if id == "1" else None,
            notebook="lab.ipynb",
            answers=[AskedAnswer(exercise=id, name="a", points=worth)],
            is_left_out=id in left_out,
        )
        for id, worth in (points or {"1": 2, "2": 3}).items()
    ]
    return Assignment(title=title, exercises=exercises)


def scored(name="al", earned=(1.5, 3), penalty=0, adjustment=0, **others):
    fields = {"id": 1, "max_score": 5, "is_final": True, "score": sum(earned) - penalty + adjustment} | others
    exercises = [ExerciseSummary("passed", score, 0, 0, 0) for score in earned]
    return StudentSummary(name=name, exercises=exercises, penalty=penalty, adjustment=adjustment, **fields)


@pytest.fixture
def plan(tmp_path):
    def plan(content, students=None, assignment=None, lms="canvas", to="new.csv", per_exercise=True, **options):
        export = Export(lms, write(tmp_path / "book.csv", content), tmp_path / to, per_exercise=per_exercise, **options)
        return plan_grades(export, assignment or lab(), students or [scored()])

    return plan


def canvas(*titles, grades=None, maxima=None):
    header = ",".join(f"{title} ({id})" for id, title in enumerate(titles, 1))
    empty = "," * (len(titles) - 1)
    return f"Student,ID,{header}\nPoints Possible,,{maxima or empty}\nAl,al,{grades or empty}\n"


# The download, the file to upload, and a download after that upload.
GRADEBOOKS = {
    "canvas": (
        'Student,ID,Section,Lab 3 (55),Current Score\r\n,,,Manual Posting,\r\n    Points Possible,,,5.00,(read only)\r\n'
        '"Ash, Al",al,A,,\r\nBo,bo,A,,\r\n',
        'Student,ID,Section,Lab 3 (55),Current Score,Lab 3 Exercise 1,Lab 3 Exercise 2\r\n,,,Manual Posting,,,\r\n'
        '    Points Possible,,,5.00,(read only),2,3\r\n"Ash, Al",al,A,,,1.5,3\r\nBo,bo,A,,,,\r\n',
        "Student,ID,Lab 3 Exercise 2 (57),Lab 3 (55),Lab 3 Exercise 1 (56)\nPoints Possible,,3.00,5.00,2.00\nAl,al,3.00,,%\n",
    ),
    "moodle": (
        "First name,Last name,Email address,Assignment: Lab 3 (Real)\nAl,Ash,al@example.org,-\nBo,B,bo@example.org,-\n",
        "First name,Last name,Email address,Assignment: Lab 3 (Real),Lab 3 Exercise 1,Lab 3 Exercise 2\n"
        "Al,Ash,al@example.org,-,1.5,3\nBo,B,bo@example.org,-,-,-\n",
        "Email address,Assignment: Lab 3 (Real),Lab 3 Exercise 1 (Real),Lab 3 Exercise 1 (Feedback),Lab 3 Exercise 2 (Real)\n"
        "al@example.org,-,%,,3.00\n",
    ),
    "blackboard": (
        '"Username","Lab 3 [Total Pts: 5 Score] |48"\n"al","Needs Grading"',
        '"Username","Lab 3 [Total Pts: 5 Score] |48","Lab 3 Exercise 1","Lab 3 Exercise 2"\n"al","Needs Grading","1.5","3"',
        "Username,Lab 3 [Total Pts: 5 Score] |48,Lab 3 Exercise 1 [Total Pts: 2 Score] |49,"
        "Lab 3 Exercise 2 [Total Pts: 0 Text] |50\nal,,%,3\n",
    ),
    "brightspace": (
        "Username,Lab 3 Points Grade <Numeric MaxPoints:5>,End-of-Line Indicator\n#al,,#\n",
        "Username,Lab 3 Points Grade <Numeric MaxPoints:5>,Lab 3 Exercise 1 Points Grade,Lab 3 Exercise 2 Points Grade,"
        "End-of-Line Indicator\n#al,,1.5,3,#\n",
        "Username,Lab 3 Points Grade <Numeric MaxPoints:5>,Lab 3 Exercise 1 Points Grade <Numeric MaxPoints:2 Weight:5>,"
        "Lab 3 Exercise 2 Points Grade <Numeric MaxPoints:3>,End-of-Line Indicator\n#al,,%,3,#\n",
    ),
}  # fmt: skip


@pytest.mark.parametrize("title", ["Lab 3", "Rainfall"])
@pytest.mark.parametrize("lms", GRADEBOOKS)
def test_columns_are_added_once_and_then_found_again(plan, lms, title):
    download, upload, later = GRADEBOOKS[lms]
    first = plan(download, lms=lms, assignment=lab(title))
    assert first.content.decode() == upload and first.rows[0].outcome == "new"
    assert "2 for `Lab 3 Exercise 1`, 3 for `Lab 3 Exercise 2`" in first.notes[1] and "counts twice" in first.notes[2]
    again = plan(upload, lms=lms, assignment=lab(title))
    assert again.content.decode() == upload and again.rows[0].outcome == "unchanged"
    changed = plan(later.replace("%", "1"), lms=lms, assignment=lab(title))
    assert changed.content.decode() == later.replace("%", "1.5").replace("al,3.00", "al,3").replace(",,3.00\n", ",,3\n")
    assert (changed.rows[0].old[0], changed.rows[0].new, changed.rows[0].outcome) == ("1", ("1.5", "3"), "replaced")
    assert any("out of 0" in note for note in changed.notes) == (lms == "blackboard")


@pytest.mark.parametrize(
    "title", ["Lab 3 Exercise 1", "lab03_q1", "Lab 3 - Ex. 1: The mean", "LAB3: Question 1", "Lab 3: The mean"]
)
def test_a_teachers_own_column_is_found_among_those_like_it(plan, title):
    others = [
        "Lab 3 Exercise 10",
        "Lab 3 Exercise 1.1",
        "Lab 2 Exercise 1",
        "Lab 30 Exercise 1",
        "Lab 3b Q1",
        "Lab 3.1",
    ]
    found = plan(canvas(*others, "Exercise 1", title, grades="9,9,9,9,9,9,9,"))
    assert found.content.endswith(b"al,9,9,9,9,9,9,9,1.5,3\n")
    assert found.notes[-1].endswith("stay as they are: `Lab 3 Exercise 10 (1)`, `Lab 3 Exercise 1.1 (2)`.")


@pytest.mark.parametrize(
    "titles", [["Lab 3 Q1", "Lab 3 Exercise 1"], ["Lab 3 Exercise 1: The median"], ["Lab 3 Exercise 1a"]]
)
def test_a_column_in_doubt_is_neither_filled_nor_doubled(plan, titles):
    with pytest.raises(Unusable, match=f"not clear whether `{titles[0]}.* right column `Lab 3 Exercise 1`"):
        plan(canvas(*titles))


@pytest.mark.parametrize("id", ["mean", "q1", "1.10", "2b"])
def test_columns_are_found_again_whatever_the_id(plan, id):
    assignment = lab("Rain", points={"1.1": 2, id: 3})
    first = plan(canvas("HW 1"), assignment=assignment)
    later = plan(canvas("HW 1", *first.columns), assignment=assignment)
    assert later.columns == ["HW 1 Exercise 1.1 (2)", f"HW 1 Exercise {id} (3)"]


def test_two_exercises_never_share_a_column(plan):
    with pytest.raises(Unusable, match="not clear"):
        plan(canvas("Lab 3 q1"), assignment=lab(points={"1": 2, "q1": 3}))


@pytest.mark.parametrize(
    ("title", "titles", "candidates"),
    [
        ("Lab 3", ["Lab 2 Exercise 1"], ["Lab 2", "Lab 3"]),
        ("Lab 3", ["Lab 2", "Lab 2: Exercise 1"], ["Lab 2", "Lab 3"]),
        ("Rain", ["HW 1", "HW 2"], ["HW 1", "HW 2", "Rain"]),
        ("Exercises", ["Exercises Exercise 1"], ["Exercises"]),
        ("Rain", ["Exercise 1", "Exercise 2"], ["Exercise", "Rain"]),
        ("Python", ["Python Exercise 1", "Python Exercise 2"], ["Python"]),
        ("Rain", ["Rain", "Exercise 1"], ["Exercise", "Rain"]),
    ],
)
def test_columns_that_may_be_another_weeks_need_the_teachers_word(plan, title, titles, candidates):
    with pytest.raises(ColumnNeeded, match="--column") as needed:
        plan(canvas(*titles, maxima="10,10"), assignment=lab(title))
    assert needed.value.candidates == candidates


def test_moodles_weekly_assignments_and_totals_are_not_taken_for_exercises(plan):
    with pytest.raises(ColumnNeeded):
        plan("Username,Assignment: Exercise 1 (Real),Assignment: Exercise 2 (Real)\nal,9,9\n", lms="moodle")
    found = plan("Username,Lab 3 total (Real)\nal,9\n", lms="moodle", assignment=lab(points={"total": 2, "2": 3}))
    assert found.content.endswith(b"al,9,1.5,3\n")


def test_column_names_the_assignment(plan):
    book = canvas("Exercise 1", "Exercise 2", "HW (2026)")
    assert plan(book, column="Exercise").columns == ["Exercise 1 (1)", "Exercise 2 (2)"]
    assert plan(book, column="Exercise 2").columns == ["Exercise 2 Exercise 1", "Exercise 2 Exercise 2"]
    assert plan(book, column="HW (2026)").columns[0] == plan(book, column="HW (2026) (3)").columns[0]
    assert b',"\'=A, ""b"" Exercise 1",' in plan(book, column='=A, "b"').content
    assert plan(canvas("Q1", "Q2", maxima="2,3")).columns == ["Q1 (1)", "Q2 (2)"]


@pytest.mark.parametrize(
    ("student", "grades"),
    [
        (scored(earned=(2, 3), penalty=1), ("1.6", "2.4")),
        (scored(earned=(0, 3), penalty=0.5, adjustment=-1), ("0", "1.5")),
        (scored(earned=(1, 3), adjustment=0.5), ("1.5", "3")),
        (scored(earned=(0, 0), adjustment=1), ("0.4", "0.6")),
        (scored(earned=(1, 3), adjustment=2), ("2.4", "3.6")),
        (scored(earned=(1, 1), penalty=2), ("0", "0")),
    ],
)
def test_a_penalty_or_adjustment_is_shared_among_the_exercises(plan, student, grades):
    found = plan(canvas("Lab 3"), [student])
    assert found.rows[0].new == grades and any("is shared" in note and "Al (row 3)" in note for note in found.notes)
    assert any("above full marks" in note for note in found.notes) == (student.score > 5)


def test_the_columns_add_up_to_the_grade_of_a_single_column(plan):
    chance, worth = random.Random(1), {str(n): 1 for n in range(7)}
    students = []
    for n in range(100):
        earned = [chance.choice([0, 1 / 3, 2 / 3, 1, 0.125]) for _ in worth]
        changes = {"penalty": min(chance.choice([0, 0.7]), sum(earned)), "adjustment": chance.choice([0, 0.1])}
        students.append(scored(f"s{n}", earned, max_score=7, **changes))
    book = "Student,ID,Lab 3 (1)\n" + "".join(f"S,s{n},\n" for n in range(100))
    parts, whole = (plan(book, students, lab(points=worth), per_exercise=each).rows for each in (True, False))
    assert [round(sum(map(float, row.new)), 2) for row in parts] == [float(row.new[0]) for row in whole]
    assert len(parts) == 100 and all(0 <= float(grade) <= 1 for row in parts for grade in row.new)


def test_scale_shares_the_assignments_maximum_and_then_keeps_to_each_columns(plan):
    assert "Add --scale" in plan(canvas("Lab 3", maxima="100")).notes[-1]
    first = plan(canvas("Lab 3", maxima="100"), scale=True)
    assert first.content.endswith(b"Possible,,100,40,60\nAl,al,,30,60\n")
    assert plan(first.content, scale=True).content == first.content
    assert plan(canvas("Lab 3 Q1", "Lab 3 Q2", maxima="10,10"), scale=True).rows[0].new == ("7.5", "10")


def test_points_are_not_counted_twice_unasked(plan):
    with_total, with_parts = (canvas("Lab 3", "Lab 3 Q1", "Lab 3 Q2", grades=grades) for grades in ("4,,", ",1,3"))
    for book, options in ((with_total, {}), (with_parts, {"per_exercise": False, "column": "Lab 3"})):
        left = plan(book, **options)
        assert left.content.decode() == book and "count twice" in left.rows[0].reason
        both = plan(book, replace_grades=True, **options)
        assert both.rows[0].outcome == "new" and plan(both.content, **options).rows[0].outcome == "unchanged"


def test_the_rules_that_keep_a_grade_hold_for_the_whole_row(plan):
    def row(grades, student=None, **options):
        book = canvas("Lab 3", "Lab 3 Q1", "Lab 3 Q2", grades=grades)
        found = plan(book, student and [student], **options)
        assert (found.content.decode() == book) == (found.rows[0].outcome == "left")
        return found.rows[0]

    assert "excused" in row("EX,,", replace_grades=True).reason
    assert row(",EX,").new == ("EX", "3")
    assert "unfinished" in row(",,", scored(is_final=False)).reason
    starter = scored(attention=[Attention(reason="a", message="It is the starter.")])
    assert row(",2,", starter).reason == "It is the starter. To write 1.5 + 3, give --replace-grades."
    assert row(",,", starter).attention == "It is the starter."
    partial = {"student": scored(earned=[1.5], max_score=2), "assignment": lab(left_out=["2"])}
    assert "partial" in row(",2,3", **partial).reason
    assert row(",1,3", **partial).new == ("1.5",)
    assert plan(canvas("Lab 3", grades="EX")).content.endswith(b"al,EX,EX,EX\n")


def test_moodles_worksheet_is_refused_and_its_gradebook_is_read_in_any_language(plan):
    with pytest.raises(Unusable, match=r"^book\.csv is a grading worksheet.*Grades > Export"):
        plan("Identifier,Full name,Grade\nParticipant 1,Al,\n", lms="moodle")
    student = scored("Al Ash_77", lms="moodle", lms_id="77", full_name="Al Ash")
    book = "Vorname,Nachname,Aufgabe: Lab 3 (Punkte)\nAl,Ash,-\n"
    found = plan(book, [student], lms="moodle", column="Aufgabe: Lab 3 (Punkte)")
    assert found.content.endswith(b"Al,Ash,-,1.5,3\n") and not any("Identifier" in note for note in found.notes)


def test_a_workbook_gets_its_columns_as_numbers(plan):
    download = GRADEBOOKS["brightspace"][0]
    workbook, stream = openpyxl.Workbook(), io.BytesIO()
    for line in download.splitlines():
        workbook.active.append(line.split(","))
    workbook.save(stream)
    for content in (download, stream.getvalue()):
        sheet = openpyxl.load_workbook(io.BytesIO(plan(content, lms="brightspace", to="new.xlsx").content)).active
        header, row = sheet.values
        assert ",".join(header) == GRADEBOOKS["brightspace"][1].splitlines()[0] and row == ("#al", None, 1.5, 3, "#")


def test_new_columns_follow_the_files_own_style(plan):
    book = "Kurs\nStudent;ID;Lab 3 (1)\nPoints Possible;;5,00\nZoë;al\n".encode("cp1252")
    found = plan(book, assignment=lab(points={"1": 2.5, "2": 3}))
    assert found.content.decode("cp1252").endswith("Possible;;5,00;2,5;3\nZoë;al;;1,5;3\n")
    with pytest.raises(Unusable, match="Save it as CSV UTF-8"):
        plan(book, column="作业")
