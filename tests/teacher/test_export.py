"""Filling an LMS's gradebook. Every name and id is made up."""

import io
import zipfile

import openpyxl
import pytest
from helpers import RIGHT, cli, document, write, zipped
from in_process import grade_here

from checker.errors import Unusable
from checker.gradebook.assignment import AskedAnswer, AskedExercise, Assignment
from checker.gradebook.attention import Attention
from checker.teacher.export import on_rows
from checker.teacher.lms_gradebooks import ColumnNeeded
from checker.teacher.lms_grades import Export, plan_grades
from checker.teacher.summary import StudentSummary


def scored(student, score=1.5, lms=None, id=None, name=None, is_final=True, attention=()):
    who = {"id": 0, "name": student, "full_name": name, "lms": lms, "lms_id": id}
    return StudentSummary(**who, score=score, max_score=2, is_final=is_final, attention=attention)


def fill(lms, path, students, column=None, scale=False, left_out=(), target=None, replace_grades=False):
    """`left_out` is None for a folder that does not say whether the run was partial."""
    answers = (AskedAnswer(exercise="1", name="a", points=2),)
    exercises = [
        AskedExercise(id=id, notebook="", answers=answers, is_left_out=id != "1") for id in ["1", *(left_out or ())]
    ]
    assignment = Assignment(title="Lab", exercises=exercises, may_lack_exercises=left_out is None)
    plan = plan_grades(Export(lms, path, target or path, column, scale, replace_grades), assignment, students)
    return plan.content, [*plan.notes, *on_rows(plan.rows)]


# @ is the cell that must be filled; everything else must stay, byte for byte.
GRADEBOOKS = {
    "canvas": (
        'Student,ID,SIS Login ID,Section,Lab (55),Current Score\r\n,,,,Manual Posting,\r\n'
        '    Points Possible,,,,2.00,(read only)\r\n"Doe, Zoë",007,zd,"A ""1""",@,\r\n"Doe, Zoë",7,zd2,A,,\r\n',
        scored("doezoe_007", lms="canvas", id="007"),
    ),
    "moodle": (
        "Identifier,Full name,Grade,Maximum Grade,Last modified (grade)\nParticipant 7731,Zoë Doe,@,2.00,-\n"
        "Participant 77,Zoë Doe,,2.00,-\n",
        scored("Zoë Doe_7731", lms="moodle", id="7731", name="Zoë Doe"),
    ),
    "blackboard": (
        '"Last Name","First Name","Username","Total [Total Pts: up to 2 Score] |1","Lab [Total Pts: 2 Score] |48"\n'
        '"Doe","Zoë","zdoe","","@"\n"Roe","Al","aroe","","Needs Grading"',
        scored("zdoe", lms="blackboard", id="zdoe"),
    ),
    "brightspace": (
        "OrgDefinedId,Username,Last Name,First Name,Lab Points Grade <Numeric MaxPoints:2>,End-of-Line Indicator\r\n"
        "#007,#zdoe,Doe,Zoë,@,#\r\n#5120,#aroe,Roe,Al,,#\r\n",
        scored("Zoë Doe_5120", lms="brightspace", id="5120", name="Zoë Doe"),
    ),
}  # fmt: skip


SAVED = {
    "plain": (lambda text: text, "utf-8"),
    "BOM, title and empty rows": (lambda text: "My class,,\n\n" + text + "\n,,,\n", "utf-8-sig"),
    "semicolons": (lambda text: text.replace(",", ";"), "cp1252"),
    "tabs": (lambda text: text.replace(",", "\t"), "utf-16"),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("lms", GRADEBOOKS)
def test_one_cell_is_filled_and_nothing_else_changes(tmp_path, lms, saved):
    (text, student), (change, encoding) = GRADEBOOKS[lms], SAVED[saved]
    path = write(tmp_path / "book.csv", change(text).replace("@", "").encode(encoding))
    filled, remarks = fill(lms, path, [student, scored("stranger")], None, False)
    assert filled == change(text).replace("@", "1.5").encode(encoding)
    assert [remark.partition(":")[0] for remark in remarks[1:]] == ["Not in the gradebook", "No submission"]


def test_a_team_is_no_participant_and_replaced_grades_are_listed(tmp_path):
    text = 'Identifier,Full name,Groups,Grade,Maximum Grade\nParticipant 12,Ann Ash,"1,2",,"1,000.00"\nParticipant 5,Bo,,{},\n'
    students = [scored("t", lms="moodle", id="12", name="Team Red"), scored("b", 1.001, "moodle", "5", "Bo")]
    filled, remarks = fill("moodle", write(tmp_path / "a.csv", text.format(3)), students, None, True)
    assert filled.decode() == text.format(500.5) and "Replaced 3 with 500.5: Bo (row 3)." in remarks


@pytest.mark.parametrize(
    "header", ["Identifier,Full name,Status,Group,Grade", "ID,Vollständiger Name,Status,Gruppe,Grade"]
)
def test_a_moodle_teams_grade_goes_to_each_member_and_to_nobody_else(tmp_path, header):
    members = [
        ("Red Fox", "R&D_1", 1),
        ("Bo", "Team Red", 2),
        ("Cy", "R&D_1", 1),
        ("Di", "R&D_1+", ""),
        ("Ed", "Team Red", 2),
    ]
    lines = [f"Participant {n},{name},Submitted,{team}," for n, (name, team, _) in enumerate(members, 11)]
    teams = [scored("a", 1, "moodle", "14", "Ramp;D 1"), scored("b", 2, "moodle", "11", "Team Red")]
    teams.append(scored("c", 0, "moodle", "14", "Di and Flo"))
    filled, remarks = fill("moodle", write(tmp_path / "a.csv", "\n".join([header, *lines])), teams)
    assert [line.split(",")[-1] for line in filled.decode().splitlines()[1:]] == [str(grade) for *_, grade in members]
    assert remarks == ["Filled in 4 of 5 rows of `Grade`.", "Not in the gradebook: c.", "No submission: Di (row 5)."]


def test_doubt_faults_and_unfinished_reviews_stay_blank(tmp_path):
    text = "Student;ID;SIS Login ID;A (1);B (2)\nPoints Possible;;;5,00;10,00\n"
    text += '"Doe, Jo";1;a;;\n"Doe, Jo";2;b;;\nAl;3;c;;\nBo;4;d;;\nCy;5;e;;EX\nDi;6;f;;{}\nEd;7;g;;\n'
    students = [scored("Jo Doe"), scored("c", None), scored("d", is_final=False), scored("e"), scored("f")]
    students += [scored("g"), scored("Ed")]
    path = write(tmp_path / "book.csv", text.format(""))
    with pytest.raises(ColumnNeeded, match=r"of book\.csv to fill, with --column") as needed:
        fill("canvas", path, students, None, False)
    assert needed.value.candidates == ["A (1)", "B (2)"]
    filled, remarks = fill("canvas", path, students, "b", False)
    assert filled.decode() == text.format("1,5")
    assert all(w in "\n".join(remarks) for w in ("Jo Doe could be", "fault", "unfinished", "excused", "--scale"))
    assert fill("canvas", path, students, "B", True)[0].decode() == text.format("7,5")


CANVAS = "Student,ID,Lab (5)\nPoints Possible,,10\n"


def column_after(tmp_path, grades, student, **options):
    """Exports the same score over each of these grades."""
    path = write(tmp_path / "book.csv", CANVAS + "".join(f"S,s{n},{grade}\n" for n, grade in enumerate(grades)))
    students = [scored(f"s{n}", **student) for n in range(len(grades))]
    filled, remarks = fill("canvas", path, students, **options)
    return [line.split(",")[2] for line in filled.decode().splitlines()[2:]], "\n".join(remarks)


def test_a_student_who_needs_attention_replaces_no_grade_unasked(tmp_path):
    grades, student = ["", "-", "0", "9", "B+"], {"attention": (Attention(reason="a", message="It is the starter."),)}
    column, remarks = column_after(tmp_path, grades, student)
    assert column == ["1.5", "1.5", "0", "9", "B+"]
    assert "Left at 9: S (row 6). It is the starter. To write 1.5, give --replace-grades." in remarks
    assert column_after(tmp_path, grades, student, replace_grades=True)[0] == ["1.5"] * 5


@pytest.mark.parametrize("left_out", [["2", "3"], None], ids=["known", "a folder of the first release"])
def test_a_partial_run_lowers_no_grade_unasked(tmp_path, left_out):
    column, remarks = column_after(tmp_path, ["", "1", "10"], {}, left_out=left_out)
    assert column == ["1.5", "1.5", "10"] and "partial" in remarks
    assert column_after(tmp_path, ["10"], {}, left_out=left_out, replace_grades=True)[0] == ["1.5"]
    assert column_after(tmp_path, ["10"], {}, left_out=[])[0] == ["1.5"]


def test_ids_that_a_spreadsheet_made_decimal_match_and_absent_ids_are_named(tmp_path):
    student = scored("doejane_4821", lms="canvas", id="4821", name="doejane")
    filled, _ = fill("canvas", write(tmp_path / "a.csv", CANVAS + "Jane Doe,4821.0,\n"), [student])
    assert filled.endswith(b"4821.0,1.5\n")
    _, remarks = fill("canvas", write(tmp_path / "b.csv", "Student,Lab (5)\nJane Doe,\n"), [student])
    assert (
        remarks[0].startswith("Filled in 0") and "no `ID` column" in remarks[1] and "nothing to upload" in remarks[-1]
    )


def test_the_maximum_is_found_in_any_column_order_and_number_format(tmp_path):
    path = write(tmp_path / "a.csv", "Lab (5),ID,Student\n2.0E+01,,Points Possible\n,1,Al\n")
    assert fill("canvas", path, [scored("Al")], scale=True)[0].endswith(b"15,1,Al\n")


def test_names_that_differ_only_in_their_vowel_signs_are_two_people(tmp_path):
    filled, _ = fill("canvas", write(tmp_path / "a.csv", CANVAS + "रीमा,1,\nराम,2,\n"), [scored("राम")])
    assert filled.decode().endswith("रीमा,1,\nराम,2,1.5\n")


def test_a_workbook_is_filled_and_keeps_all_else(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["My notes", "=1+1"])
    sheet = book.create_sheet("Grades")
    for row in (["Student", "ID", "Lab (5)", "Twice"], ["Jane Doe", 4821.0, None, "=C2*2"], ["Al", "007", 3]):
        sheet.append(row)
    sheet["C2"].font = openpyxl.styles.Font(bold=True)
    book.save(tmp_path / "book.xlsx")
    students = [scored("doejane_4821", lms="canvas", id="4821")]
    filled = openpyxl.load_workbook(io.BytesIO(fill("canvas", tmp_path / "book.xlsx", students)[0]))
    assert list(filled["Grades"].values)[1:] == [("Jane Doe", 4821, 1.5, "=C2*2"), ("Al", "007", 3, None)]
    assert filled["Grades"]["C2"].font.bold and filled.worksheets[0]["B1"].value == "=1+1"
    as_csv, _ = fill("canvas", tmp_path / "book.xlsx", students, target=tmp_path / "upload.csv")
    assert as_csv.splitlines()[1:] == [b"Jane Doe,4821,1.5,'=C2*2", b"Al,007,3,"]


def test_text_is_not_saved_under_the_name_of_another_kind_of_spreadsheet(tmp_path):
    with pytest.raises(Unusable, match=r"ending \.csv or \.xlsx"):
        fill("canvas", write(tmp_path / "book.csv", CANVAS), [], target=tmp_path / "upload.xls")
    assert fill("canvas", write(tmp_path / "book.xls", CANVAS), [], target=tmp_path / "upload.xls")[0]


def test_a_csv_gradebook_becomes_a_workbook_in_which_text_stays_text(tmp_path):
    path = write(tmp_path / "book.csv", CANVAS + "=1+1,007,\n")
    filled, _ = fill("canvas", path, [scored("007")], target=tmp_path / "upload.xlsx")
    cells = openpyxl.load_workbook(io.BytesIO(filled)).active[3]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=1+1", "s"), ("007", "s"), (1.5, "n")]


@pytest.mark.parametrize(("size", "cause"), [(1, "damaged"), (51 * 2**20, "past the limit")], ids=["damaged", "huge"])
def test_a_workbook_that_cannot_be_read_is_refused(tmp_path, size, cause):
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/workbook.xml", b" " * size)
    with pytest.raises(Unusable, match=cause):
        fill("canvas", tmp_path / "book.xlsx", [])


@pytest.mark.slow
def test_from_a_download_to_a_gradebook(course, tmp_path):
    download = zipped(dict.fromkeys(["doejane_4821_990017_lab.ipynb", "李明_007_990019_a.ipynb"], document(*RIGHT)))
    grade_here(course, write(tmp_path / "submissions.zip", download), out=tmp_path / "out")
    book = write(tmp_path / "book.csv", GRADEBOOKS["canvas"][0].replace("@", ""))
    done = cli("export", "canvas", tmp_path / "out", "--gradebook", book, "--to", tmp_path / "filled.csv")
    assert (tmp_path / "filled.csv").read_bytes() == GRADEBOOKS["canvas"][0].replace("@", "2").encode()
    assert "Not in the gradebook: doejane_4821" in done.stdout
